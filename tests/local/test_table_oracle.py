"""Random jobs on random tables give DuckDB's rows. TABLE_SEEDS=1000 tries more of them."""

import json
import math
import os
import random
import re

import pytest
from support.random_jobs import RandomJob
from support.random_tables import DOT, read_rows

SEEDS = int(os.environ.get("TABLE_SEEDS", "80"))


def with_dots(fields):
    return json.loads(re.sub(rf"(?<=\d){DOT}(?=id)", ".", json.dumps(fields)))


def sort_key(value):
    """Orders the values of one column. Floats that are nearly equal tie."""
    if value is None or value != value:
        return (value is None, True)
    if isinstance(value, list):
        return (False, False, [sort_key(item) for item in value])
    return (False, False, float(f"{value:.11g}") if isinstance(value, float) else value)


def is_same(ours, theirs):
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-5) or (math.isnan(ours) and math.isnan(theirs))
    return ours == theirs


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_job_gives_duckdbs_rows_in_the_same_bytes(site, seed):
    rng = random.Random(seed)
    job = RandomJob(rng, site)
    format = rng.choice(["Parquet", "Json", "Csv"])
    site.job(*with_dots(job.steps), input=with_dots(job.input), output={"format": format})
    print(site.file.read_text())
    site.run("--workers", rng.choice([2, 3]))
    parts = site.parts()

    ours = read_rows(format, parts, job.result.columns)
    theirs = job.expected()
    if format == "Csv":
        # Python's reader gives the same for an empty cell and for "".
        theirs = [[None if value == "" else value for value in row] for row in theirs]
    if not job.result.is_ordered:
        ours.sort(key=sort_key)
        theirs.sort(key=sort_key)
    assert len(ours) == len(theirs)
    for number, (our_row, their_row) in enumerate(zip(ours, theirs, strict=True)):
        assert is_same(our_row, their_row), f"row {number} of {list(job.result.columns)}"

    site.run("--overwrite", "--workers", 1, "--memory", "80Mi")
    assert site.parts() == parts
