"""What a job leaves in its output folder."""

import gzip
import json

from support.jobs import SORT, cli, sh


def test_success_names_the_job_the_parts_and_the_counters(site):
    site.write("in/a", "a\nb\nc\nd\n")
    site.job({"map": sh("echo $mapreduce_job_id; sed 1,2d"), **SORT, "partition": {"count": 2}}).run()
    success = json.loads((site.out / "_SUCCESS").read_text())
    assert set(site.lines()) == {success["job"].encode(), b"c", b"d"}
    assert success["parts"] == [{"name": f"part-0000{n}", "size": len(part)} for n, part in enumerate(site.parts())]
    assert (success["counters"]["mapInputRecords"], success["counters"]["reduceOutputRecords"]) == (4, 3)


def test_gzip_adds_its_suffix_and_cat_reads_it(site):
    site.write("in/a", "a\n")
    site.job({}, output={"compression": "Gzip"}).run()
    assert gzip.decompress((site.out / "part-00000.gz").read_bytes()) == cli("cat", site.out).stdout == b"a\n"


def test_a_failure_leaves_its_plan_its_cause_and_a_capped_log(site):
    path = site.write("in/a", "a\n")
    status = site.job({"map": sh("seq 300000 >&2; exit 1")}, faults={"maxAttempts": 1}).run(expect=1)
    assert {c["type"] for c in status["conditions"] if c["status"] == "True"} == {"Failed", "Finished", "Stalled"}
    assert json.loads((site.out / "_failed/cause.json").read_text())["failure"]["task"] == "step-1-map-0"
    assert status["failure"]["task"] == "step-1-map-0" and str(path) in (site.out / "_failed/plan.json").read_text()
    (log,) = (path.read_text() for path in site.out.glob("_logs/*/*"))
    assert log.startswith("1\n2\n") and log.endswith("\n300000\n") and len(log) < 40_000


def test_a_skipped_record_has_its_bytes_its_source_and_its_error(site):
    path = site.write("in/a", "a\t1\nb\tone\n")
    site.job({"reduce": {"function": "sum"}}, faults={"skipBadRecords": 1}).run()
    entry = json.loads((site.out / "_skipped/records.jsonl").read_text())
    assert (entry["record"], entry["source"], entry["offset"]) == ("b\tone", f"file://{path}", 4)
    assert "not a number" in entry["error"]
