"""Python jobs in a stock image, whose Python is another release than the one that reads the job file."""

import os
import subprocess
import tempfile
import urllib.parse

import mapreduce as mr
import pytest
import yaml
from support.gate import Gate
from support.jobs import ROOT, cli, count_words, resource, text, until
from support.kube import cluster, images_of
from support.packages import STEMS_JOB, Index, stem_words, stemmer_wheels

FILES = [b"HOLD\n" + text(seed, 300) for seed in range(6)]
WORKERS = {"replicas": 2, "slots": 1, "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}}}
# Below `gates/`, which a Gate lets anyone read.
LINKS = "gates/wheels/index.html"


@pytest.fixture(scope="module", autouse=True)
def default_image():
    with tempfile.TemporaryDirectory() as root:
        subprocess.run([ROOT / "tests/python-root", root], check=True)
        os.chmod(root, 0o755)
        cluster("image", os.environ["PYTHON_IMAGE"], root)


@pytest.fixture
def gate(bucket):
    return Gate(bucket)


@pytest.fixture
def script(site, bucket, monkeypatch):
    """The job and its input. This machine gets its packages from an index of its own."""
    for name, source in STEMS_JOB.items():
        site.write(name, source)
    for number, data in enumerate(FILES):
        bucket.put(f"in/{number}", data)
    index = Index(site.folder / "index")
    index.publish(stemmer_wheels(1))
    for name, value in index.settings(cache=site.folder / "cache").items():
        monkeypatch.setenv(name, value)
    yield site.folder / "stems.py"
    index.shutdown()


def offer_to_pods(bucket, wheels):
    for name, data in wheels:
        bucket.put(f"gates/wheels/{name}", data)
    page = "".join(f'<a href="{name}">{name}</a>' for name, _ in wheels)
    bucket.s3.put_object(Bucket=bucket.name, Key=LINKS, Body=page, ContentType="text/html")


def pod_fields(bucket, **variables):
    server = os.environ["S3_ENDPOINT_IN_CLUSTER"]
    variables.update(
        PIP_NO_INDEX="1",
        PIP_FIND_LINKS=f"{server}/{bucket.name}/{LINKS}",
        PIP_TRUSTED_HOST=urllib.parse.urlsplit(server).hostname,
    )
    env = [{"name": name, "value": value} for name, value in variables.items()]
    return {"env": env, "envFrom": [{"secretRef": {"name": "s3"}}], "workers": WORKERS}


def write_base(site, ns, **variables):
    return site.write("base.yaml", yaml.safe_dump(resource(pod_fields(ns.bucket, **variables), namespace=ns.name)))


def flags(bucket, target):
    urls = ["--param", f"source={bucket.url('in')}", "--param", f"target={bucket.url(target)}"]
    return [*urls, "--set", "inputs.0.splitSize=4Ki", "--set", "steps.0.partition.count=3"]


@pytest.mark.parametrize("way", ["submit", "kubectl apply"])
def test_the_bytes_are_those_of_a_local_run_though_pods_die_and_the_index_moves_on(site, ns, bucket, gate, script, way):
    cli("run", script, *flags(bucket, "local"))
    assert bucket.sorted_lines("local") == count_words(stem_words(b"".join(FILES), 1))

    offer_to_pods(bucket, stemmer_wheels(1))
    base = write_base(site, ns, HOLD=gate.before("true")["command"][-1])
    if way == "submit":
        cli("submit", script, "--base", base, *flags(bucket, "out"), "--detach")
    else:
        printed = cli("submit", script, "--base", base, *flags(bucket, "out"), "--print").stdout
        ns.kubectl("apply", "-f", "-", stdin=printed)
    ns.reaches(lambda _: gate.arrivals())
    first_pods = {arrival.pod for arrival in gate.wait_for_pods(2)}
    assert images_of(ns.pods("worker")) == {os.environ["PYTHON_IMAGE"]}

    offer_to_pods(bucket, stemmer_wheels(2))
    ns.replace("master")
    ns.replace("worker", count=1)
    until(lambda: {arrival.pod for arrival in gate.arrivals()} - first_pods, pause=0.3)
    gate.open()
    assert ns.finished()["pods"]["masters"] == 2
    assert bucket.parts("out") == bucket.parts("local")
    assert bucket.keys("out/_work") == ["out/_work/claim"]


def test_submit_from_a_script_returns_the_counters(site, ns, bucket, gate, script):
    offer_to_pods(bucket, stemmer_wheels(1))
    params = {"source": bucket.url("in"), "target": bucket.url("out")}
    status = mr.submit(script, params=params, base=write_base(site, ns))
    assert status.counters["mapInputRecords"] == sum(data.count(b"\n") for data in FILES)


def test_an_image_with_no_python_and_a_missing_package_are_named(ns, bucket, gate):
    bucket.put("in/a", b"a\n")
    offer_to_pods(bucket, stemmer_wheels(1))
    step = {"map": {"python": "string:capwords"}}
    ns.start(step, name="busybox", out="busybox", image=os.environ["BUSYBOX_IMAGE"], workers=WORKERS)
    ns.start(step, name="missing", out="missing", python={"requirements": ["stemer"]}, **pod_fields(bucket))
    assert "set spec.image to one such as" in ns.finished("busybox", "Failed")["failure"]["message"]
    assert "cannot install stemer" in ns.finished("missing", "Failed")["failure"]["message"]
