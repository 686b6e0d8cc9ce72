"""The commit on a real S3 server, behind a proxy that injects faults."""

import contextlib
import itertools
import json
import os
import random
import signal
import socket
import struct
import threading
import time

import pytest
from support.jobs import WORD_COUNT, cli, command_line, count_words, descendants, finish, sh, text, until
from support.s3 import Handler, error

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
    proxy.hook = lambda request: error(503, "SlowDown") if next(counter) % 12 >= 8 else request.forward()
    status = job(parts(2), faults={"maxAttempts": 1, "backupTasks": "Disabled"}).run()
    assert bucket.sorted_lines() == count_words(DATA) and status["attempts"] == status["maps"]["total"] + 2


@pytest.mark.parametrize("fault", ["error in a 200", "lost reply", "lost claim reply"])
def test_a_bad_reply_does_not_fail_the_commit(bucket, proxy, job, fault):
    hit = set()

    def hook(request):
        renews = request.command == "PUT" and request.path.endswith("claim")
        target = (renews and request.body) if "claim" in fault else (request.completes and request.path)
        if not target or target in hit:
            return request.forward()
        hit.add(target)
        return error(200, "InternalError") if fault == "error in a 200" else request.forward() and None

    proxy.hook = hook
    job(parts(2)).run()
    assert bucket.sorted_lines() == count_words(DATA) and len(hit) >= 2 and proxy.open_uploads(bucket) == []


def test_a_reset_connection_fails_no_write(bucket, proxy, job):
    writes = itertools.count()

    def hook(request):
        if request.command == "PUT" and "uploadId" not in request.path and next(writes) % 2:
            request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return os.close(request.connection.detach())
        return request.forward()

    proxy.hook = hook
    job(parts(2)).run()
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
    wait = f"touch {site.folder}/started; until [ -e {site.folder}/go ]; do sleep 0.02; done"
    first = job({"map": sh(f"if [ $mapreduce_task_partition = 3 ]; then {wait}; fi; cat")}).start()
    until(lambda: (site.folder / "started").exists())
    assert "in use by another job" in job(parts(1)).run("--overwrite", expect=1)["failure"]["message"]
    site.write("go", "")
    finish(first)
    assert b"".join(bucket.parts()) == DATA


def test_a_changed_object_fails_the_job(bucket, proxy, job):
    def hook(request):
        if "Range" in request.headers:
            bucket.put("in/a", DATA[::-1])
        return request.forward()

    proxy.hook = hook
    assert "in/a changed" in job(parts(1)).run(expect=1)["failure"]["message"]


@pytest.mark.parametrize("then", ["run", "clean"])
def test_the_master_may_die_at_every_write(site, bucket, proxy, job, then):
    """Each write is in turn the last that a master makes, while it replaces three parts by two."""
    job(parts(2)).run()
    new = bucket.parts()
    for last in itertools.count():
        job(parts(3)).run("--overwrite")
        old, writes, started = bucket.parts(), itertools.count(), threading.Event()

        def hook(request, last=last, writes=writes, started=started):
            reply = request.forward()
            if request.command not in ("GET", "HEAD") and next(writes) == last:
                started.wait()
                started.process.kill()
            return reply

        proxy.hook = hook
        started.process = job(parts(2)).start("--overwrite")
        started.set()
        started.process.communicate()
        proxy.hook = Handler.forward
        if started.process.returncode == 0:
            break
        if bucket.keys("out/_SUCCESS"):
            listed = json.loads(bucket.get("out/_SUCCESS"))["parts"]
            assert bucket.parts() == (old if len(listed) == 3 else new)
        if then == "run":
            site.run("--overwrite")
        else:
            cli("clean", bucket.url("out"))
        assert bucket.parts() in ([new] if then == "run" else [old, new]) and proxy.open_uploads(bucket) == []
        assert bucket.keys("out/_S") == ["out/_SUCCESS"] and bucket.keys("out/_work") == ["out/_work/claim"]
    assert last > 12


def test_random_kills_and_stops_change_no_byte(site, bucket, proxy, job):
    """CHAOS_RUNS=200 is the full check."""
    slow = sh("sleep 0.02; cat")
    job({"map": slow, "reduce": slow, "partition": {"count": 4}}, parts(3)).run()
    clean = bucket.parts()
    for seed in range(int(os.environ.get("CHAOS_RUNS", 12))):
        rng = random.Random(seed)
        proxy.hook = lambda request, rng=rng: error(503, "SlowDown") if rng.random() < 0.01 else request.forward()
        process = site.start("--overwrite", "--workers", "3")
        for _ in range(rng.randrange(1, 4)):
            time.sleep(rng.random() * 0.4)
            workers = [pid for pid in descendants(process.pid) if command_line(pid)[1:2] == ["worker"]]
            if process.poll() is not None:
                break
            victim = rng.choice([process.pid, *workers])
            with contextlib.suppress(ProcessLookupError):
                if rng.random() < 0.3:
                    os.kill(victim, signal.SIGSTOP)
                    time.sleep(rng.random() * 0.3)
                    os.kill(victim, signal.SIGCONT)
                else:
                    os.kill(victim, signal.SIGKILL)
                    if victim == process.pid:
                        process.communicate()
                        process = site.start("--overwrite", "--workers", "3")
        finish(process)
        assert bucket.parts() == clean and proxy.open_uploads(bucket) == [], f"seed {seed}"
        proxy.upload_keys.clear()


def test_a_worker_that_starts_late_never_gets_another_version_of_a_file(site, bucket, job):
    bucket.put("script", f"#!/bin/sh\ntouch {site.folder}/started; sleep 999\n".encode())
    process = job({"map": {"command": ["script"]}}, files=[{"name": "script", "url": bucket.url("script")}]).start()
    until((site.folder / "started").exists)
    bucket.put("script", b"#!/bin/sh\ncat\n")
    os.kill(next(pid for pid in descendants(process.pid) if command_line(pid)[1:2] == ["worker"]), signal.SIGKILL)
    assert b"/script changed" in process.communicate(timeout=60)[1] and process.returncode == 1


def test_a_job_that_is_refused_leaves_no_file_that_was_brought_along(bucket, job):
    name = "out/_work/0123456789abcdef/files/0-data"
    bucket.put(name, b"data")
    site = job({}, files=[{"name": "data", "url": bucket.url(name).replace("s3:", "s3a:")}])
    site.run("--input", bucket.url("mistyped"), expect=1)
    assert bucket.keys("out") == []
