"""TPC-H's first query in Polars, in two halves. Polars alone applies `totals` to the table, and we to each batch."""

import polars as pl

LAST_DAY = "1998-09-02"
KEYS = ["l_returnflag", "l_linestatus"]
COLUMNS = [*KEYS, "l_quantity", "l_extendedprice", "l_discount", "l_tax"]
TOTALS = ["sum_qty", "sum_base_price", "sum_disc_price", "sum_charge", "sum_disc", "count_order"]


def totals(items: pl.LazyFrame) -> pl.LazyFrame:
    discounted = pl.col("l_extendedprice") * (1 - pl.col("l_discount"))
    return items.group_by(KEYS).agg(
        sum_qty=pl.sum("l_quantity"),
        sum_base_price=pl.sum("l_extendedprice"),
        sum_disc_price=discounted.sum(),
        sum_charge=(discounted * (1 + pl.col("l_tax"))).sum(),
        sum_disc=pl.sum("l_discount"),
        count_order=pl.len(),
    )


def report(groups: pl.LazyFrame) -> pl.LazyFrame:
    def mean(total: str) -> pl.Expr:
        return pl.col(total).cast(pl.Float64) / pl.col("count_order")

    means = groups.with_columns(avg_qty=mean("sum_qty"), avg_price=mean("sum_base_price"), avg_disc=mean("sum_disc"))
    return means.drop("sum_disc")
