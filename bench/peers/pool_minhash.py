"""pool_minhash.py IN_DIR OUT_DIR: the example's buckets in a multiprocessing.Pool, with all of them in memory."""

import sys
from multiprocessing import Pool
from os import sched_getaffinity
from pathlib import Path

from helpers.minhash import buckets
from orjson import loads


def buckets_of_file(path: Path) -> list[tuple[int, list[bytes]]]:
    with path.open("rb") as lines:
        return [(document["id"], buckets(document["text"])) for document in map(loads, lines)]


def copy_survivors(path: Path, dropped: set[int], out: Path) -> None:
    with path.open("rb") as lines, (out / path.name).open("wb") as kept:
        kept.writelines(line for line in lines if loads(line)["id"] not in dropped)


def root(parents: dict[int, int], document: int) -> int:
    while document in parents:
        document = parents[document]
    return document


def main(source: Path, out: Path) -> None:
    paths = sorted(source.iterdir())
    firsts: dict[bytes, int] = {}
    parents: dict[int, int] = {}
    with Pool(len(sched_getaffinity(0))) as pool:
        for documents in pool.imap(buckets_of_file, paths):
            for document, its_buckets in documents:
                for bucket in its_buckets:
                    one = root(parents, document)
                    other = root(parents, firsts.setdefault(bucket, document))
                    if one != other:
                        parents[max(one, other)] = min(one, other)
        out.mkdir()
        pool.starmap(copy_survivors, [(path, set(parents), out) for path in paths])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
