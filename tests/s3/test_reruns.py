"""What a job makes of what other runs have left in S3."""

import os
import threading

import pytest
from support.jobs import ROOT, SORT, WORD_COUNT, cli, count_words, kill, text, until

DATA = text(1, 300)


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_job_of_built_in_functions_resumes_unasked_and_says_so(site, bucket, proxy, rewritten):
    """The second step's further input lies in S3, where the proxy can hold it."""
    path = site.write("in/a", DATA)
    bucket.put("further/a", b"further\n")
    reached = threading.Event()
    killed = threading.Event()

    def hold_reads(request):
        if "Range" in request.headers:
            reached.set()
            killed.wait()
        return request.forward()

    proxy.hook = hold_reads
    process = site.job(SORT, {**WORD_COUNT, "inputs": [{"url": bucket.url("further")}]}).start()
    until(lambda: reached.is_set() and b"/step-" in site.journal())
    kill(process)
    killed.set()
    if rewritten:
        before = path.stat()
        path.write_bytes(DATA.replace(b"a", b"z"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    status = site.run()
    assert sorted(site.lines()) == count_words(path.read_bytes(), b"further")
    [notice] = status["notices"]
    assert notice in status["stderr"] and ("resuming" in notice) != rewritten
    all_tasks = status["maps"]["total"] + status["reduces"]["total"]
    assert (status["attempts"] >= all_tasks) == rewritten


@pytest.mark.parametrize("url", ["out", "out/part-*"])
@pytest.mark.parametrize("damage", ["missing", "shorter"])
def test_an_output_that_differs_from_its_manifest_is_refused(site, bucket, url, damage):
    site.write("in/a", DATA)
    site.job({**WORD_COUNT, "partition": {"count": 3}}, output={"url": bucket.url("out")}).run()
    if damage == "missing":
        bucket.s3.delete_object(Bucket=bucket.name, Key="out/part-00001")
    else:
        bucket.put("out/part-00001", bucket.get("out/part-00001").split(b"\n", 1)[1])
    assert "part-00001" in site.job({}, input={"url": bucket.url(url)}).failure()["message"]


def test_a_job_never_reads_its_own_earlier_output(site, bucket):
    site.write("in/a", DATA)
    site.job({}, output={"url": bucket.url("data/day"), "compression": "Gzip"}).run()
    output = {"url": bucket.url("data/out"), "compression": "Gzip", "ifExists": "Replace"}
    site.job(WORD_COUNT, input={"url": bucket.url("data/**/*.gz")}, output=output)
    assert "overlaps" in site.run(expect=1)["failure"]["message"]


def test_an_earlier_releases_output_and_released_claim_are_no_obstacle(site, bucket):
    stored = ROOT / "tests/stored"
    for path in (stored / "text-1").iterdir():
        bucket.put(f"out/{path.name}", path.read_bytes())
    bucket.put("out/_work/claim", (stored / "released-claim-1").read_bytes())
    site.job(SORT, input={"url": bucket.url("out")}).run()
    assert site.lines() == [b"blue\t2", b"green\t1", b"red\t3"]
    cli("clean", bucket.url("out"))
    assert len(bucket.parts()) == 3

    bucket.put("out/_work/claim", (stored / "released-claim-1").read_bytes())
    site.write("in/a", "a\n")
    status = site.job({}, output={"url": bucket.url("out")}).run("--overwrite")
    assert bucket.parts() == [b"a\n"] and not status.get("notices")
