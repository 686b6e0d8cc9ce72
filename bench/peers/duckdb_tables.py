"""duckdb_tables.py WORKLOAD IN_DIR OUT_DIR"""

import os
import sys

import duckdb
from lineitem import types

workload, source, out = sys.argv[1:]
LINEITEM = f"'{source}/lineitem.parquet'"
SORT = f"from {LINEITEM} order by l_shipdate"
CSV_TYPES = types(integer="bigint", real="double", text="varchar", date="date")
QUERIES = {
    "few_groups": f"""
        select l_returnflag, l_linestatus, sum(l_quantity) quantity, sum(l_extendedprice) price,
            avg(l_discount) discount, count(*) n
        from {LINEITEM} where l_shipdate <= date '1998-09-02' group by all""",
    "many_groups": f"select l_orderkey, sum(l_extendedprice) price, count(*) n from {LINEITEM} group by all",
    "join": f"""
        select l_orderkey, l_partkey, l_quantity, l_extendedprice, o_custkey, o_orderdate
        from {LINEITEM} join '{source}/orders.parquet' on l_orderkey = o_orderkey""",
    "sort": SORT,
    "sort_256mb": SORT,
    "csv": f"from read_csv('{source}/lineitem.csv', header = true, columns = {CSV_TYPES})",
    "logs": f"""
        select dt, url, count(*) n, sum(bytes)::bigint bytes, avg(latency_ms) mean,
            quantile_cont(latency_ms, 0.95) p95, count(distinct "user".id) users
        from read_ndjson('{source}/*/*.json.gz', hive_partitioning = true,
            columns = {{url: varchar, status: int, bytes: bigint, latency_ms: double, "user": 'struct(id bigint)'}})
        where status >= 500 group by all""",
    "hits": f"""
        select url, count(*) hits, sum(bytes)::bigint bytes
        from read_ndjson('{source}/*/*.json.gz', columns = {{url: varchar, bytes: bigint}}) group by url""",
    "dedup": f"""
        select min(id) id, text
        from read_ndjson('{source}/*.jsonl', columns = {{id: bigint, text: varchar}}) group by text""",
    "text_groups": f"""
        select url, count(*) n, sum(bytes)::bigint bytes, avg(latency) latency
        from '{source}/visits.parquet' group by url""",
    "text_join": f"from '{source}/visits.parquet' join '{source}/pages.parquet' using (url)",
    "sort_wide": f"from '{source}/wide.parquet' order by id",
    "nested_latest": f"select distinct on (account) * from '{source}/events.parquet' order by account, ts desc",
    "small_files": f"select city, count(*) n, sum(cents)::bigint cents from '{source}/*.parquet' group by city",
}
PARQUET = "format parquet, compression zstd"
JSON = f"'{out}/part-0.jsonl' (format json)"
TARGETS = {"logs": f"'{out}' ({PARQUET}, partition_by dt)", "dedup": JSON, "hits": JSON}

os.mkdir(out)
database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": f"{out}.tmp"})
database.execute("set enable_progress_bar = false")
if workload == "sort_256mb":
    database.execute("set memory_limit = '256MiB'")
if not workload.startswith("sort"):
    database.execute("set preserve_insertion_order = false")
target = TARGETS.get(workload, f"'{out}/part-0.parquet' ({PARQUET})")
database.execute(f"copy ({QUERIES[workload]}) to {target}")
database.close()
