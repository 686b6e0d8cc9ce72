# /// script
# dependencies = ["rensa==0.5.0"]
# ///
"""Prepares text for training: filters it, removes exact and near duplicates, shuffles it, and writes shards."""

from typing import Any

import mapreduce as mr
from helpers.duplicates import without_near_duplicates

#: Each task of the last step cuts its own rows into shards, so its last one is smaller.
SHARD_SIZE = mr.param("shard", "128Mi")
MIN_WORDS = 20
MIN_SHARE_OF_LETTERS = 0.6


def is_prose(document: dict[str, Any]) -> bool:
    text = document["text"] or ""
    if len(text.split()) < MIN_WORDS:
        mr.counter("dropped.short")
        return False
    if sum(map(str.isalpha, text)) < MIN_SHARE_OF_LETTERS * len(text):
        mr.counter("dropped.symbols")
        return False
    return True


prose = mr.json("../data/articles").filter(is_prose)
distinct = prose.group_by("text", order_by="id").limit(1)

job = without_near_duplicates(distinct).shuffle(seed=7).write("../out/clean-text", format="Json", part_size=SHARD_SIZE)
