"""Times a nightly report over 100 days of gzipped logs: cold, cold while storing its work, warm, and in DuckDB."""

import argparse
import gzip
import json
import os
import random
import shutil
import statistics
import sys
from pathlib import Path

from measure import measure
from table_inputs import json_lines, requests

ROOT = Path(__file__).resolve().parents[1]
MAPREDUCE = os.environ.get("MAPREDUCE", str(ROOT / "target/release/mapreduce"))
DAYS = 100
#: A day is a random series of these blocks, each a gzip member of about 4 MB of rows. So the input is made in seconds.
BLOCKS = 24
ROWS_IN_BLOCK = 25_000
BLOCKS_IN_DAY = 14
WARM_OVER_COLD = 10
WARM_OVER_DUCKDB = 20
MOST_COST_OF_STORING = 0.15


class Logs:
    def __init__(self, folder: Path, scale: float) -> None:
        self.folder = folder
        self.rng = random.Random(15)
        texts = [json_lines(requests(self.rng, int(ROWS_IN_BLOCK * scale))) for _ in range(BLOCKS)]
        self.blocks = [(len(text), gzip.compress(text, 6)) for text in texts]
        self.unpacked_bytes = 0

    def day(self, number: int) -> Path:
        return self.folder / f"day={number:03}"

    def write(self, number: int) -> None:
        chosen = self.rng.sample(self.blocks, BLOCKS_IN_DAY)
        self.day(number).mkdir(parents=True)
        (self.day(number) / "log.json.gz").write_bytes(b"".join(packed for _, packed in chosen))
        self.unpacked_bytes += sum(size for size, _ in chosen)


def write_job(folder: Path) -> Path:
    spec = {
        "inputs": [{"url": "in", "format": "Json"}],
        "steps": [{"groupBy": ["url"], "aggregate": ["count(*) as hits", "sum(bytes) as bytes"]}],
        "output": {"url": "out", "format": "Json"},
    }
    job = {"apiVersion": "mapreduce.dev/v1alpha1", "kind": "MapReduceJob", "metadata": {"name": "hits"}, "spec": spec}
    path = folder / "job.yaml"
    path.write_text(json.dumps(job))
    return path


def rows_of(folder: Path) -> list[tuple[object, ...]]:
    lines = [line for part in folder.glob("part-*") for line in part.read_text().splitlines()]
    return sorted(tuple(json.loads(line).values()) for line in lines)


def parts_of(folder: Path) -> list[bytes]:
    return [part.read_bytes() for part in sorted(folder.glob("part-*"))]


def time_one_night(folder: Path, logs: Logs, night: int) -> dict[str, float]:
    """Adds a day, so that `store` has all days but one, and returns each way's seconds."""
    logs.write(night)
    env = {**os.environ, "PYTHONPATH": str(ROOT / "bench")}
    run = f"{MAPREDUCE} run {folder}/job.yaml"
    commands = {
        "warm": f"{run} --reuse {folder}/store --output",
        "cold": f"{run} --output",
        "storing": f"{run} --reuse {folder}/empty --output",
        "duckdb": f"{ROOT}/bench/peers/offline {sys.executable} {ROOT}/bench/peers/duckdb_tables.py hits {folder}/in",
    }
    seconds = {way: measure(f"{command} {folder}/{way}", env).wall for way, command in commands.items()}
    if parts_of(folder / "warm") != parts_of(folder / "storing"):
        raise SystemExit("the warm run's parts are not those of the cold run")
    if not rows_of(folder / "warm") == rows_of(folder / "cold") == rows_of(folder / "duckdb"):
        raise SystemExit("the reports differ")
    for name in [*commands, "empty"]:
        shutil.rmtree(folder / name)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="nights to time; the medians count")
    parser.add_argument("--scale", type=float, default=1, help="of a day's rows; the targets are for 1")
    options = parser.parse_args()
    folder = Path(os.environ.get("BENCH_DIR", "/var/tmp/mapreduce-bench")) / "reuse"
    shutil.rmtree(folder, ignore_errors=True)
    logs = Logs(folder / "in", options.scale)
    for day in range(DAYS):
        logs.write(day)
    print(f"{DAYS} days, {logs.unpacked_bytes / 1e9:.2f} GB unpacked")
    measure(f"{MAPREDUCE} run {write_job(folder)} --reuse {folder}/store")

    nights = [time_one_night(folder, logs, DAYS + night) for night in range(options.runs)]
    shutil.rmtree(folder)
    median = {way: statistics.median(night[way] for night in nights) for way in nights[0]}
    for way, seconds in median.items():
        print(f"{way:8} {seconds:7.2f} s")
    over_cold = median["cold"] / median["warm"]
    over_duckdb = median["duckdb"] / median["warm"]
    cost = median["storing"] / median["cold"] - 1
    print(f"warm is {over_cold:.1f}x as fast as cold (target {WARM_OVER_COLD}x)")
    print(f"warm is {over_duckdb:.1f}x as fast as DuckDB (target {WARM_OVER_DUCKDB}x)")
    print(f"storing costs {cost:+.1%} (target at most {MOST_COST_OF_STORING:.0%})")
    if over_cold < WARM_OVER_COLD or over_duckdb < WARM_OVER_DUCKDB or cost > MOST_COST_OF_STORING:
        raise SystemExit("a target is missed")


if __name__ == "__main__":
    main()
