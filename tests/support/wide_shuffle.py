"""Sorts with many maps and parts, or many slots, and watches what each process takes."""

import contextlib
import os
import random
import time
from pathlib import Path
from typing import NamedTuple

from support.jobs import SORT, finish, workers

LINE_BYTES = 15


class Peaks(NamedTuple):
    """The most that was seen of the master, and of any worker's own process. Memory leaves out the program's code."""

    master_mebibytes: float
    worker_mebibytes: float
    worker_files: int


def mebibytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


def watch(process):
    peaks = Peaks(0, 0, 0)
    while process.poll() is None:
        # A process may end while it is looked at.
        with contextlib.suppress(OSError, IndexError):
            for worker in workers(process):
                seen = Peaks(mebibytes(process.pid), mebibytes(worker), len(os.listdir(f"/proc/{worker}/fd")))
                peaks = Peaks(*map(max, peaks, seen))
        time.sleep(0.05)
    return peaks


def sort(site, maps, parts, lines_per_map, flags, **fields):
    """Returns the job's status and the peaks, once its output has been checked."""
    rng = random.Random(1)
    lines = [rng.randbytes(LINE_BYTES // 2).hex().encode() for _ in range(maps * lines_per_map)]
    site.write("in/a", b"\n".join(lines) + b"\n")
    site.job({**SORT, "partition": {"count": parts}}, input={"splitSize": lines_per_map * LINE_BYTES}, **fields)
    with open(site.folder / "stderr", "wb") as stderr:
        process = site.start(*flags, stderr=stderr)
        peaks = watch(process)
    assert process.returncode == 0, (site.folder / "stderr").read_text()
    status = finish(process)

    assert (status["maps"]["total"], status["reduces"]["total"]) == (maps, parts)
    assert all(part.splitlines() == sorted(part.splitlines()) for part in site.parts())
    assert sorted(site.lines()) == sorted(lines)
    return status, peaks
