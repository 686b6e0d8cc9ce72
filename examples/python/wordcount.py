"""Counts the words of some text files."""

from collections.abc import Iterator

import mapreduce as mr


def words(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word, 1


job = mr.lines("../data/books").map(words).reduce(mr.sum).write("../out/words")
