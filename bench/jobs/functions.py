"""The user's functions of the Python workloads. Our jobs and the peers call the same ones."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

SESSION_GAP = 1800


def words(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


def sessionise(user: str, times: Iterable[int]) -> tuple[str, int, int]:
    """The user, and the numbers of their sessions and clicks."""
    ordered = sorted(times)
    pauses = sum(after - before > SESSION_GAP for before, after in pairwise(ordered))
    return user, 1 + pauses, len(ordered)


def tsv(record: Iterable[object]) -> str:
    return "\t".join(map(str, record))
