"""The example's nightly report on the cluster, from S3 to S3."""

import json

import duckdb
import pytest
import yaml
from support.gate import Gate
from support.jobs import ROOT, cli, resource, until
from support.kube import call

EXAMPLE = ROOT / "examples/tables/nightly-report.yaml"
REQUESTS = ROOT / "examples/data/requests"


@pytest.fixture(autouse=True)
def requests(bucket):
    for path in REQUESTS.glob("*/*"):
        bucket.put(f"in/{path.relative_to(REQUESTS)}", path.read_bytes())


def report_job(bucket, day):
    """The schedule's job for one day."""
    spec = yaml.safe_load(EXAMPLE.read_text())["spec"]["jobTemplate"]["spec"]
    spec["params"] |= {"logs": bucket.url("in"), "report": bucket.url("out"), "day": day}
    return spec


def check_report(bucket, site, days):
    for key in bucket.keys("out/dt="):
        site.write(key, bucket.get(key))
    written = duckdb.sql(f"select dt::text, url, hits, bytes, p95, users from '{site.out}/*/*.parquet' order by all")
    expected = duckdb.sql(f"""
        select dt::text, url, count(*), sum(bytes), quantile_cont(latency_ms, 0.95), count(distinct "user".id)
        from '{REQUESTS}/*/*.jsonl' where status >= 500 and dt::text in {days} group by all order by all""").fetchall()
    assert {row[0] for row in expected} == set(days)
    assert written.fetchall() == [pytest.approx(row) for row in expected]


def test_two_nights_add_up_to_one_report(ns, bucket, site):
    context = call("kubectl", "config", "current-context").strip()
    flags = ["--namespace", ns.name, "--context", context, "--generate-name"]
    flags += ["--param", f"logs={bucket.url('in')}", "--param", f"report={bucket.url('out')}"]
    for night in "2026-03-02T01:15", "2026-03-03T01:15":
        cli("submit", EXAMPLE, "--at", night, *flags)
    check_report(bucket, site, ["2026-03-01", "2026-03-02"])


def test_a_running_report_keeps_its_parameters_and_outlives_its_worker(ns, bucket, site):
    gate = Gate(bucket)
    spec = report_job(bucket, "2026-03-02")
    # This step reads the finished groups, so the worker dies when part of the job is done.
    spec["steps"].append({"map": gate.before("cat")})
    ns.apply(resource({**spec, "workers": {"replicas": 1}}))
    until(gate.arrivals)

    for change in {"day": "2026-03-03"}, {"minStatus": 400}, {"added": "x"}, None:
        assert "only suspend, workers.replicas" in ns.patch({"params": change}, check=False)

    ns.replace("worker")
    until(lambda: len({arrival.pod for arrival in gate.arrivals()}) == 2)
    gate.open()
    ns.finished()
    check_report(bucket, site, ["2026-03-02"])


def test_branches_joins_and_a_count_of_parts_pass_the_api_server(ns, bucket):
    failures = {"name": "failures", "groupBy": ["url"], "aggregate": ["count(*) as hits"], "partition": {"count": 2}}
    urls = {"from": [{"url": bucket.url("in"), "format": "Json", "columns": ["url"]}], "groupBy": ["url"], "limit": 1}
    urls["join"] = {"with": {"step": "failures"}, "using": ["url"]}
    source = {"url": bucket.url("in"), "format": "Json", "where": "status >= 500"}
    ns.start(failures, urls, inputs=[source])
    ns.finished()
    rows = [json.loads(line) for part in bucket.parts() for line in part.splitlines()]
    expected = duckdb.sql(f"select url, count(*) from '{REQUESTS}/*/*.jsonl' where status >= 500 group by url")
    assert sorted((row["url"], row["hits"]) for row in rows) == sorted(expected.fetchall()) != []
