"""pool_python.py words|sessions IN_DIR OUT_DIR: the user's functions in a multiprocessing.Pool on all cores."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from multiprocessing import Pool
from os import sched_getaffinity
from pathlib import Path
from typing import Any

from functions import sessionise, tsv, words
from orjson import loads

CORES = len(sched_getaffinity(0))


def count(path: Path) -> dict[str, int]:
    counts: dict[str, int] = defaultdict(int)
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            for word, amount in words(line):
                counts[word] += amount
    return counts


def group(paths: list[Path]) -> dict[str, list[int]]:
    times = defaultdict(list)
    for path in paths:
        with path.open("rb") as lines:
            for click in map(loads, lines):
                times[click["user"]].append(click["ts"])
    return times


def merged(parts: Iterator[dict[str, Any]]) -> dict[str, Any]:
    whole = next(parts)
    for part in parts:
        for key, value in part.items():
            whole[key] += value
    return whole


def main(workload: str, source: Path, out: Path) -> None:
    paths = sorted(source.iterdir())
    records: Iterable[tuple[object, ...]]
    with Pool(CORES) as pool:
        if workload == "words":
            records = merged(pool.imap_unordered(count, paths)).items()
        else:
            shares = [paths[core::CORES] for core in range(CORES)]
            users = merged(pool.imap_unordered(group, shares))
            records = (sessionise(user, times) for user, times in users.items())
    out.mkdir()
    (out / "part-0").write_text("".join(tsv(record) + "\n" for record in records), "utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
