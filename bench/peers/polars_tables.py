"""polars_tables.py WORKLOAD IN_DIR OUT_DIR"""

import sys
from datetime import date
from pathlib import Path

import polars as pl
from lineitem import types

workload, source, out = sys.argv[1:]
Path(out).mkdir()
lineitem = pl.scan_parquet(f"{source}/lineitem.parquet")
price = pl.sum("l_extendedprice").alias("price")
count = pl.len().alias("n")
target: str | pl.PartitionBy = f"{out}/part-0.parquet"
match workload:
    case "few_groups":
        groups = lineitem.filter(pl.col("l_shipdate") <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus")
        rows = groups.agg(pl.sum("l_quantity").alias("quantity"), price, pl.mean("l_discount").alias("discount"), count)
    case "many_groups":
        rows = lineitem.group_by("l_orderkey").agg(price, count)
    case "join":
        orders = pl.scan_parquet(f"{source}/orders.parquet")
        rows = lineitem.join(orders, left_on="l_orderkey", right_on="o_orderkey")
        rows = rows.select("l_orderkey", "l_partkey", "l_quantity", "l_extendedprice", "o_custkey", "o_orderdate")
    case "sort":
        rows = lineitem.sort("l_shipdate")
    case "csv":
        rows = pl.scan_csv(f"{source}/lineitem.csv", schema=types(pl.Int64, pl.Float64, pl.String, pl.Date))
    case "logs":
        schema = pl.Schema({"url": pl.String, "status": pl.Int32, "bytes": pl.Int64, "latency_ms": pl.Float64})
        schema["user"] = pl.Struct({"id": pl.Int64})
        rows = pl.concat(
            pl.scan_ndjson(day / "*.json.gz", schema=schema).with_columns(dt=pl.lit(day.name.removeprefix("dt=")))
            for day in sorted(Path(source).iterdir())
        )
        groups = rows.filter(pl.col("status") >= 500).group_by("dt", "url")
        rows = groups.agg(
            count,
            pl.sum("bytes"),
            mean=pl.mean("latency_ms"),
            p95=pl.col("latency_ms").quantile(0.95, "linear"),
            users=pl.col("user").struct.field("id").n_unique(),
        )
        target = pl.PartitionBy(out, key="dt", include_key=False)
    case "dedup":
        rows = pl.scan_ndjson(f"{source}/*.jsonl", schema={"id": pl.Int64, "text": pl.String})
        rows = rows.unique("text", keep="first")
    case "text_groups":
        groups = pl.scan_parquet(f"{source}/visits.parquet").group_by("url")
        rows = groups.agg(count, pl.sum("bytes"), pl.mean("latency"))
    case "text_join":
        rows = pl.scan_parquet(f"{source}/visits.parquet").join(pl.scan_parquet(f"{source}/pages.parquet"), on="url")
    case "sort_wide":
        rows = pl.scan_parquet(f"{source}/wide.parquet").sort("id")
    case "nested_latest":
        rows = pl.scan_parquet(f"{source}/events.parquet").filter(pl.col("ts") == pl.max("ts").over("account"))
    case "small_files":
        rows = pl.scan_parquet(f"{source}/*.parquet").group_by("city").agg(count, pl.sum("cents"))
if workload == "dedup":
    rows.sink_ndjson(f"{out}/part-0.jsonl", maintain_order=False)
else:
    rows.sink_parquet(target, compression="zstd", maintain_order=workload.startswith("sort"))
