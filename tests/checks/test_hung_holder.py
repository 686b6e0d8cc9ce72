"""A worker whose disk hangs, while it still answers the master."""

import os

from support.drains import scratch_of
from support.jobs import SORT, finish, sh, text, until, workers


def test_fetches_time_out_and_the_map_runs_elsewhere(site):
    data = site.write("in/a", text(1, 3000)).read_bytes()
    step = {"map": sh(f"{site.hold()}; cat"), **SORT, "partition": {"count": 2}}
    splits = {"splitSize": len(data) // 2 + 1}
    site.job(step, input=splits, workers={"slots": 1}, faults={"backupTasks": "Disabled"})
    process = site.start("--workers=2")
    until(lambda: len(site.held()) == 2)
    # To open a pipe that has no writer takes for ever.
    [output] = scratch_of(workers(process)[0]).glob("outputs/*")
    output.unlink()
    os.mkfifo(output)
    site.release()
    finish(process)
    assert len(site.held()) == 3 and sorted(site.lines()) == sorted(data.splitlines())
