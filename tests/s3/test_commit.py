"""The commit on a real S3 server, behind a proxy that injects faults."""

import itertools
import os
import signal

import pytest
from support.jobs import WORD_COUNT, cli, count_words, finish, sh, text, until, workers
from support.s3 import error

DATA = text(1, 3000)


@pytest.fixture
def job(site, bucket):
    bucket.put("in/a", DATA)
    places = {"input": {"url": bucket.url("in"), "splitSize": "20k"}, "output": {"url": bucket.url("out")}}
    return lambda *steps, **fields: site.job(*steps, **places, **fields)


def parts(count):
    return {**WORD_COUNT, "partition": {"count": count}}


def test_a_burst_of_slow_down_costs_no_attempt(bucket, proxy, job):
    counter = itertools.count()
    refused = []

    def hook(request):
        if next(counter) % 12 < 8:
            return request.forward()
        refused.append(request.key)
        return error(503, "SlowDown")

    proxy.hook = hook
    status = job(parts(2), faults={"maxAttempts": 1, "backupTasks": "Disabled"}).run()
    assert len(refused) >= 8
    assert bucket.sorted_lines() == count_words(DATA) and status["attempts"] == status["maps"]["total"] + 2


@pytest.mark.parametrize("fault", ["error in a 200", "lost reply", "lost claim reply"])
def test_a_bad_reply_does_not_fail_the_commit(bucket, proxy, job, fault):
    """The first reply is bad for each part, or every one for the claim."""
    hit = []

    def is_target(request):
        if fault == "lost claim reply":
            return request.writes and request.is_about_claim
        return request.completes and request.key not in hit

    def hook(request):
        if not is_target(request):
            return request.forward()
        hit.append(request.key)
        if fault == "error in a 200":
            return error(200, "InternalError")
        request.forward()
        return None

    proxy.hook = hook
    job(parts(2)).run()
    assert bucket.sorted_lines() == count_words(DATA) and len(hit) >= 2 and proxy.open_uploads(bucket) == []


def test_a_reset_connection_fails_no_write(bucket, proxy, job):
    """Each file is written at the second try."""
    to_reset = {"out/_work/claim", "out/part-00000", "out/part-00001", "out/_SUCCESS"}

    def hook(request):
        if request.command == "PUT" and request.key in to_reset:
            to_reset.remove(request.key)
            return request.reset()
        return request.forward()

    proxy.hook = hook
    job(parts(2)).run()
    assert not to_reset
    assert bucket.sorted_lines() == count_words(DATA)


def test_a_store_that_ignores_conditions_is_refused(proxy, job):
    proxy.hook = lambda request: (200, b"", [("ETag", '"1"')]) if request.command == "PUT" else request.forward()
    assert "ignores conditional writes" in job(parts(1)).run(expect=1)["failure"]["message"]


def test_a_failed_job_leaves_no_upload_and_blocks_nothing(bucket, proxy, job):
    job({"reduce": sh("cat; [ $mapreduce_task_partition != 3 ]"), "partition": {"count": 4}}).run(expect=1)
    assert proxy.upload_keys and proxy.open_uploads(bucket) == []
    assert bucket.keys("out/") == ["out/_failed/cause.json", "out/_failed/plan.json", "out/_work/claim"]
    job(parts(1)).run()
    assert bucket.keys("out/") == ["out/_SUCCESS", "out/_work/claim", "out/part-00000"]


def test_only_one_job_gets_an_output(site, bucket, proxy, job):
    first = job({"map": sh(f"if [ $mapreduce_task_partition = 3 ]; then {site.hold()}; fi; cat")}).start()
    until(site.held)
    assert "in use by another job" in job(parts(1)).run("--overwrite", expect=1)["failure"]["message"]
    site.release()
    finish(first)
    assert b"".join(bucket.parts()) == DATA


def test_an_idle_job_only_reads_its_claim(site, proxy, job):
    """In a bucket with versions, each write would stay for ever."""
    process = job({"map": sh(f"{site.hold()}; cat")}).start()
    until(site.held)
    methods = []

    def hook(request):
        if request.is_about_claim:
            methods.append(request.command)
        return request.forward()

    proxy.hook = hook
    # The first few may still be journaling the job's start.
    until(lambda: methods.count("GET") >= 5 or len(methods) >= 12)
    assert methods[-4:] == ["GET"] * 4
    site.release()
    finish(process)


def test_a_changed_object_fails_the_job(bucket, proxy, job):
    def hook(request):
        if "Range" in request.headers:
            bucket.put("in/a", DATA[::-1])
        return request.forward()

    proxy.hook = hook
    assert "in/a changed" in job(parts(1)).run(expect=1)["failure"]["message"]


def test_a_worker_that_starts_late_never_gets_another_version_of_a_file(site, bucket, job):
    bucket.put("script", f"#!/bin/sh\ntouch {site.folder}/started; sleep 999\n".encode())
    process = job({"map": {"command": ["script"]}}, files=[{"name": "script", "url": bucket.url("script")}]).start()
    until((site.folder / "started").exists)
    bucket.put("script", b"#!/bin/sh\ncat\n")
    os.kill(workers(process)[0], signal.SIGKILL)
    assert b"/script changed" in process.communicate(timeout=60)[1] and process.returncode == 1


def test_a_job_that_is_refused_leaves_no_file_that_was_brought_along(bucket, job):
    name = "out/_work/0123456789abcdef/files/0-data"
    bucket.put(name, b"data")
    site = job({}, files=[{"name": "data", "url": bucket.url(name).replace("s3:", "s3a:")}])
    site.run("--input", bucket.url("mistyped"), expect=1)
    assert bucket.keys("out") == []


def abort_upload(bucket, key):
    """As a lifecycle rule does to an upload that has been open for too long."""
    [upload] = bucket.uploads(key)
    bucket.s3.abort_multipart_upload(Bucket=bucket.name, Key=key, UploadId=upload["UploadId"])


def test_a_part_whose_upload_was_aborted_is_made_again(site, bucket, proxy, job):
    job(parts(7)).run()
    one_waits = sh(f"{site.note('maps')}; if [ $mapreduce_task_partition = 1 ]; then {site.hold()}; fi; cat")
    process = job({"map": one_waits}, faults={"backupTasks": "Disabled"}).start("--overwrite")
    until(lambda: site.held() and b"out/part-00000" in bucket.get("out/_work/claim"))
    abort_upload(bucket, "out/part-00000")
    site.release()
    status = finish(process)
    assert b"".join(bucket.parts()) == DATA and proxy.open_uploads(bucket) == []
    assert len(site.notes("maps")) == status["maps"]["total"] + 1


def test_an_aborted_side_file_of_an_earlier_step_leaves_the_old_output_whole(site, bucket, proxy, job):
    job(parts(3)).run()
    old = bucket.contents()
    with_side_file = sh("[ $mapreduce_task_partition != 0 ] || echo side >$mapreduce_task_output_dir/side; cat")
    steps = [{"map": with_side_file}, {"map": sh(f"{site.hold()}; cat")}]
    process = job(*steps, faults={"backupTasks": "Disabled"}).start("--overwrite")
    until(site.held)
    abort_upload(bucket, "out/side")
    site.release()
    stderr = process.communicate(timeout=120)[1].decode()
    assert process.returncode == 1 and "out/side" in stderr, stderr
    assert old.items() <= bucket.contents().items() and len(bucket.parts()) == 3
    assert proxy.open_uploads(bucket) == []


@pytest.mark.parametrize("cleaned", [False, True])
def test_a_commit_that_can_never_finish_blocks_nothing(site, bucket, proxy, job, cleaned):
    job(parts(3)).run()
    doomed = []

    def hook(request):
        if request.completes and request.key == "out/part-00001" and not doomed:
            doomed.append(request.query["uploadId"])
        if request.completes and request.query["uploadId"] in doomed:
            return error(400, "InvalidPart")
        return request.forward()

    proxy.hook = hook
    assert "InvalidPart" in job(parts(2)).run("--overwrite", expect=1)["failure"]["message"]
    if cleaned:
        cli("clean", bucket.url("out"), env=site.env)
    assert bucket.keys("out/_SUCCESS") == []
    assert "_SUCCESS" in site.job({}, input={"url": bucket.url("out")}).failure()["message"]
    job(parts(1)).run("--overwrite")
    assert list(bucket.contents()) == ["_SUCCESS", "part-00000"] and bucket.sorted_lines() == count_words(DATA)
    assert proxy.open_uploads(bucket) == []
