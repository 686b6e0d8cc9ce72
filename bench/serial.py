"""Measures the part of a 1 GB word count and sort that more cores cannot shorten, and predicts their times from it.

That part is all the time before the stage's tasks begin (start and plan) and after they are done (commit).
Only the deletion of large scratch files is left out, since all cores share it.
Run it after `bench/run --prepare '^(word count|sort)$'`, which makes the inputs.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from workloads import HEADLINE

ROOT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("BENCH_DIR", "/var/tmp/mapreduce-bench"))
MAPREDUCE = os.environ.get("MAPREDUCE", f"{ROOT}/target/release/mapreduce")
RUNS = 9
CORES = (16, 64)
#: The greatest share of a job's CPU time that its serial part may be.
BOUND = 0.03


@dataclass
class Times:
    """Medians, in seconds."""

    start_and_plan: float
    commit: float
    deletion: float
    cpu: float

    @property
    def serial(self) -> float:
        return self.start_and_plan + self.commit


def run_once(job: Path) -> Times:
    shutil.rmtree(job.parent / "out", ignore_errors=True)
    os.sync()
    with tempfile.TemporaryFile("w+") as log:
        started = time.time()
        process = subprocess.Popen([MAPREDUCE, "run", job], env={**os.environ, "MAPREDUCE_LOG": "info"}, stderr=log)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        ended = time.time()
        log.seek(0)
        lines = log.readlines()
    if process.returncode:
        raise SystemExit("".join(lines))
    events = [json.loads(line) for line in lines if line.startswith("{")]
    at = {event["message"]: datetime.fromisoformat(event["timestamp"]).timestamp() for event in events}
    (deletion,) = (event["seconds"] for event in events if event["message"] == "the large scratch files are deleted")
    commit = ended - at["the tasks are done"] - deletion
    return Times(at["the tasks begin"] - started, commit, deletion, usage.ru_utime + usage.ru_stime)


def measure(name: str, runs: int, **fields: Any) -> Times:
    workload = HEADLINE[name]
    inputs = [{"url": str(HOME / "in" / workload.inputs[0])}]
    spec = {"inputs": inputs, "steps": workload.steps, "output": {"url": "out"}, **fields}
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        job = Path(folder) / "job.yaml"
        job.write_text(json.dumps({"apiVersion": "mapreduce.dev/v1alpha1", "kind": "MapReduceJob", "spec": spec}))
        every = [run_once(job) for _ in range(runs)]
    return Times(
        statistics.median(times.start_and_plan for times in every),
        statistics.median(times.commit for times in every),
        statistics.median(times.deletion for times in every),
        statistics.median(times.cpu for times in every),
    )


def predict(name: str, cores: int, serial: float) -> float:
    """Amdahl's law, with the CPU time of the plan and the processes that so many cores would get."""
    return serial + measure(name, runs=3, workers={"slots": cores}).cpu / cores


def main() -> None:
    headings = ["Workload", "Start and plan, ms", "Commit, ms", "Shared deletion, ms", "CPU s", "Serial share of CPU"]
    headings += [f"Predicted s on {cores} cores" for cores in CORES]
    print(f"| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    shares = []
    for name in ("word count", "sort"):
        times = measure(name, RUNS)
        shares.append(times.serial / times.cpu)
        cells = [name, f"{times.start_and_plan * 1000:.0f}", f"{times.commit * 1000:.0f}"]
        cells += [f"{times.deletion * 1000:.0f}", f"{times.cpu:.2f}", f"{shares[-1]:.1%}"]
        cells += [f"{predict(name, cores, times.serial):.2f}" for cores in CORES]
        print(f"| {' | '.join(cells)} |", flush=True)
    print("\nThe last two columns are predictions. They assume that disk and memory keep up, and that no core idles.")
    if max(shares) >= BOUND:
        sys.exit(f"The serial part is {BOUND:.0%} of the CPU time or more.")


if __name__ == "__main__":
    main()
