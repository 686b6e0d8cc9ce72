# /// script
# dependencies = ["polars==2.2.0"]
# ///
"""Run with --input and --output."""

from typing import Any

import mapreduce as mr
import polars as pl
from q1_frames import COLUMNS, KEYS, LAST_DAY, TOTALS, report, totals


def batch_totals(batch: Any) -> pl.DataFrame:
    return totals(pl.DataFrame(batch).lazy()).collect()


def batch_report(batch: Any) -> pl.DataFrame:
    return report(pl.DataFrame(batch).lazy()).collect()


job = (
    mr.parquet("in", columns=COLUMNS, where=f"l_shipdate <= '{LAST_DAY}'")
    .map_batches(batch_totals)
    .group_by(*KEYS)
    .aggregate(**{total: f"sum({total})" for total in TOTALS})
    .map_batches(batch_report)
    .sort(*KEYS)
    .write("out", format="Parquet")
)
