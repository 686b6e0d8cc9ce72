# /// script
# dependencies = ["rensa==0.5.0"]
# ///
"""Keeps one of each family of documents that are nearly the same: the one with the least id."""

import mapreduce as mr
from helpers.duplicates import without_near_duplicates

documents = mr.json("../data/articles")
job = without_near_duplicates(documents).write("../out/near-duplicates", format="Json")
