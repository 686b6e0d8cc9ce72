# /// script
# dependencies = ["polars"]
# ///
"""Computes a column with Polars, for a whole batch of rows at a time, and sums it for each city."""

from typing import Any

import mapreduce as mr
import polars as pl


def with_revenue(batch: Any) -> pl.DataFrame:
    return pl.DataFrame(batch).select("city", revenue=pl.col("quantity") * pl.col("price"))


sales = mr.csv("../data/shop/sales.csv", types={"quantity": "Integer", "price": "Decimal(10,2)"})

job = (
    sales.map_batches(with_revenue)
    .group_by("city")
    .aggregate(revenue="sum(revenue)")
    .write("../out/polars-batches", format="Parquet")
)
