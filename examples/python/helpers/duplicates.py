"""Removes near duplicates from rows that have a `text` and a unique `id`."""

from collections.abc import Iterator
from typing import Any

import mapreduce as mr

from helpers.graph import Edge, components, edge
from helpers.minhash import buckets


def into_buckets(document: dict[str, Any]) -> list[tuple[bytes, Any]]:
    return [(bucket, document["id"]) for bucket in buckets(document["text"])]


def link_to_first(bucket: bytes, ids: Iterator[Any]) -> Iterator[Edge]:
    """One edge for each document connects a bucket. All pairs of a million copies would be 500 billion."""
    first = next(ids)
    for other in ids:
        yield edge(other, first)


def without_near_duplicates(documents: mr.Dataset) -> mr.Dataset:
    """Documents that are linked by buckets make a family, of which the least id survives."""
    copies = components(documents.map(into_buckets).reduce(link_to_first))
    return documents.join(copies, using="id", kind="Anti")
