"""Table jobs on other shapes of input than TPC-H's."""

from workloads import PARQUET, Json, Workload, table_peers


def shape(job: str, inputs: str, files: str, step: Json, sorted_by: str | None = None) -> Workload:
    peers = {tool: table_peers(job)[tool] for tool in ("DuckDB", "Polars")}
    settings = {"url": f"$IN/{files}", **PARQUET}
    return Workload([inputs], [step], peers=peers, settings=settings, table=PARQUET, sorted_by=sorted_by)


SHAPES = {
    "shapes: text keys": shape(
        "text_groups",
        "visits",
        "visits.parquet",
        {"groupBy": ["url"], "aggregate": ["count(*) as n", "sum(bytes) as bytes", "mean(latency) as latency"]},
    ),
    "shapes: join on text": shape(
        "text_join",
        "visits",
        "visits.parquet",
        {"join": {"with": {"url": "$IN/pages.parquet", **PARQUET}, "using": ["url"]}},
    ),
    "shapes: wide rows": shape("sort_wide", "wide_rows", "wide.parquet", {"orderBy": ["id"]}, sorted_by="id"),
    "shapes: nested columns": shape(
        "nested_latest", "nested_rows", "events.parquet", {"groupBy": ["account"], "orderBy": ["ts desc"], "limit": 1}
    ),
    "shapes: small files": shape(
        "small_files",
        "small_tables",
        "*.parquet",
        {"groupBy": ["city"], "aggregate": ["count(*) as n", "sum(cents) as cents"]},
    ),
}
