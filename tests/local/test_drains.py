"""Workers that are given notice, and the map output that they hand over."""

import os
import signal

import pytest
from support.drains import MAPS, HeldCount, is_gone, scratch_of
from support.jobs import finish, sh, until, workers


def test_a_drained_worker_hands_its_maps_over_and_they_are_cleared_away(site):
    job = HeldCount(site)
    job.drain()
    status = job.finish()
    assert len(site.notes("maps")) == MAPS and status["shuffleBytes"]["remote"] > 0
    assert not (site.out / "_work").exists()


def test_a_drained_worker_finishes_its_map_and_takes_no_other(site):
    site.write("in/a", "a\nb\nc\n")
    note_worker = f"awk '{{print $4}}' /proc/$PPID/stat >>{site.folder}/workers.notes"
    step = {"map": sh(f"{note_worker}; {site.hold()}; cat"), "reduce": {"function": "identity"}}
    process = site.job(step, input={"splitSize": 2}, workers={"slots": 1}).start()
    until(site.held)
    [worker] = workers(process)
    os.kill(worker, signal.SIGTERM)
    until((scratch_of(worker) / "drained").exists)
    site.release()
    finish(process)
    assert sorted(site.lines()) == [b"a", b"b", b"c"]
    first, *others = map(int, site.notes("workers"))
    assert first == worker and len(others) == 2 and worker not in others


def test_drains_never_count_against_a_task(site):
    site.write("in/a", "a\n")
    site.env["MAPREDUCE_GRACE_SECONDS"] = "0"
    process = site.job({"map": sh(f"{site.hold()}; cat")}, faults={"maxAttempts": 1}).start()
    for attempts in range(1, 9):
        until(lambda attempts=attempts: len(site.held()) == attempts)
        [worker] = workers(process)
        os.kill(worker, signal.SIGTERM)
    until(lambda: len(site.held()) == 9)
    site.release()
    assert finish(process)["attempts"] == 9 and site.lines() == [b"a"]


def test_a_new_master_knows_what_was_handed_over(site):
    job = HeldCount(site)
    job.drain()
    until(lambda: b"MapsStored" in site.journal())
    job.process.send_signal(signal.SIGINT)
    assert job.process.wait() == 130
    job.process = site.start("--resume")
    job.finish()
    assert len(site.notes("maps")) == MAPS


def flip_byte(share):
    def damage(path):
        data = bytearray(path.read_bytes())
        data[int((len(data) - 1) * share)] ^= 1
        path.write_bytes(data)

    return damage


DAMAGES = {
    "missing": lambda path: path.unlink(),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "in a record": flip_byte(0.8),
    "in the index": flip_byte(1),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_maps_of_a_damaged_pack_run_again(site, damage):
    job = HeldCount(site)
    pack = job.drain()
    # With one slot, the last reduces have not begun to fetch.
    DAMAGES[damage](pack)
    job.finish()
    assert len(site.notes("maps")) == 2 * MAPS


def test_ctrl_c_does_not_wait_for_a_drain(site):
    site.write("in/a", "a\n")
    site.env["MAPREDUCE_GRACE_SECONDS"] = "100000"
    process = site.job({"map": sh(f"{site.hold()}; cat")}).start()
    until(site.held)
    [worker] = workers(process)
    os.kill(worker, signal.SIGTERM)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=90) == 130 and is_gone(worker)
