"""Gives notice to the worker of a local run."""

import contextlib
import os
import signal
from pathlib import Path

from support.jobs import command_line, count_words, descendants, finish, sh, text, until, workers

MAPS = 6
PARTS = 6


def is_gone(pid):
    return not command_line(pid)


def scratch_of(worker):
    arguments = command_line(worker)
    return Path(arguments[arguments.index("--scratch") + 1])


class HeldCount:
    """A word count with one slot, whose maps are all finished and whose first reduce waits."""

    DATA = text(1, 3000)

    def __init__(self, site, **fields):
        self.site = site
        site.write("in/a", self.DATA)
        site.env["MAPREDUCE_GRACE_SECONDS"] = "600"
        step = {
            "map": sh(f"{site.note('maps')}; tr ' ' '\\n' | grep ."),
            "reduce": sh(f"""{site.hold()}; uniq -c | awk '{{print $2 "\\t" $1}}'"""),
            "partition": {"count": PARTS},
        }
        splits = {"splitSize": len(self.DATA) // MAPS + 1}
        faults = {"maxAttempts": 1, "backupTasks": "Disabled"}
        self.process = site.job(step, input=splits, workers={"slots": 1}, faults=faults, **fields).start()
        until(site.held)

    def drain(self, find_packs=None):
        """Returns the one pack, once the worker has left."""
        [worker] = workers(self.process)
        # A local worker comes back to the same disk, which a pod does not. So it must not find its results there.
        (scratch_of(worker) / "results").unlink()
        os.kill(worker, signal.SIGTERM)
        [pack] = until(find_packs or (lambda: list(self.site.out.glob("_work/*/step-1/maps-*"))))
        # The reduce may hold the worker up. Its failure must not count, though it has only one attempt.
        for pid in descendants(worker):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        until(lambda: is_gone(worker))
        return pack

    def finish(self, read_lines=None):
        """Lets the job end, checks its output, and returns its status."""
        self.site.release()
        status = finish(self.process)
        assert sorted((read_lines or self.site.lines)()) == count_words(self.DATA)
        assert status["counters"]["mapInputRecords"] == self.DATA.count(b"\n")
        return status
