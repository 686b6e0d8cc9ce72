"""Times a command with all of its processes."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(order=True)
class Run:
    wall: float
    cpu: float
    #: The highest sum of the processes' proportional set sizes, if it was sampled.
    mebibytes: float
    #: The part of `cpu` that is spent outside the kernel.
    user: float


def tree_kibibytes(pid: int) -> int:
    total = 0
    with contextlib.suppress(OSError, IndexError):
        total += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        for thread in Path(f"/proc/{pid}/task").iterdir():
            total += sum(tree_kibibytes(int(child)) for child in (thread / "children").read_text().split())
    return total


def measure(command: str, env: dict[str, str] | None = None, sample_seconds: float | None = None) -> Run:
    """Sampling memory takes CPU time from the command, so a run that is sampled should not be the one that is timed."""
    peak, done = 0, threading.Event()

    def sample(pid: int) -> None:
        nonlocal peak
        while sample_seconds and not done.wait(sample_seconds):
            peak = max(peak, tree_kibibytes(pid))

    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(["bash", "-eo", "pipefail", "-c", command], env=env, stdout=log, stderr=log)
        threading.Thread(target=sample, args=(process.pid,)).start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        done.set()
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command}\n{log.read().decode(errors='replace')[-3000:]}")
    return Run(wall, usage.ru_utime + usage.ru_stime, peak / 1024, usage.ru_utime)
