"""What is timed: for each workload, our job and each peer's best way to the same output."""

from dataclasses import dataclass, field
from typing import Any

import lineitem

Json = dict[str, Any]


@dataclass
class Workload:
    """In commands and queries, `$IN` is the first input's folder, `$IN2` the second's, and `$OUT` the output's.

    In our job, `$BIN` is the folder of the build that is timed.
    """

    inputs: list[str]
    steps: list[Json]
    #: DuckDB's query; `lines` is the first input as one column, `l`.
    sql: str | None = None
    peers: dict[str, str] = field(default_factory=dict)
    #: Whether the outputs must agree in order, and not only as sets of lines.
    ordered: bool = False
    settings: Json = field(default_factory=dict)
    fields: Json = field(default_factory=dict)
    memory: str | None = None
    #: Our job's output fields, if it writes a table. Outputs are then compared as rows.
    table: Json | None = None
    #: The column by which every tool's table must be sorted.
    sorted_by: str | None = None
    #: Our job as a Python file with its flags, in place of `steps`.
    job_file: str | None = None
    #: Peers that use other hashes, so that their outputs need only have about as many rows as ours.
    approximate: list[str] = field(default_factory=list)


def function(name: str, **args: Any) -> Json:
    return {"function": name, "args": args}


def jvm(job: str, hadoop_job: str, options: str = "", heap: str = "6g", parts: int = 4) -> dict[str, str]:
    return {
        "Spark": f"HEAP={heap} PARTS={parts} $PEERS/jvm spark spark_job.py {job} $IN $OUT",
        "Hadoop": f"$PEERS/jvm hadoop {hadoop_job} $IN $OUT {options}",
    }


def polars(job: str) -> dict[str, str]:
    return {"Polars": f"$PYTHON $PEERS/polars_job.py {job} $IN $OUT"}


def gnu_sort(memory: str) -> dict[str, str]:
    return {"GNU sort": f"mkdir $OUT; sort --parallel=$(nproc) -S {memory} -o $OUT/part-0 $IN/*"}


COUNT = [{"map": function("words"), "reduce": function("sum")}]
WORDS = "select unnest(string_split(replace(l, '\t', ' '), ' ')) w from lines"
COUNT_SQL = f"select w, count(*) from ({WORDS}) where w <> '' group by w"
WHOLE_FILES = "select replace(content, chr(10), ' ') l from read_text('$IN/*')"
SORT = [{"reduce": function("identity"), "partition": {"method": "Range"}}]
SORT_SQL = "from lines order by l"
SELECT = [{"map": function("select", key="city", value="cents"), "reduce": function("sum")}]
EVENTS = "read_csv('$IN/*', delim='\t', header=false, columns={k: varchar, t: bigint, v: varchar})"
SCRIPTS = [{"name": name, "url": f"$ROOT/examples/python/{name}"} for name in ("mapper.py", "reducer.py")]
SORT_BUFFER = "mapreduce.task.io.sort.mb"

HEADLINE = {
    "word count": Workload(["text"], COUNT, COUNT_SQL, polars("wc") | jvm("wc", "wchash", f"{SORT_BUFFER}=100")),
    "word count, user's Rust": Workload(
        ["text"],
        [{"map": function("split"), "reduce": function("add")}],
        peers={"built-in": "$MAPREDUCE run $ROOT/examples/wordcount.yaml --input $IN --output $OUT"},
        fields={"executable": "$BIN/wordcount"},
    ),
    "sort": Workload(
        ["records"],
        SORT,
        SORT_SQL,
        polars("sort") | gnu_sort("4G") | jvm("sort", "sort", f"{SORT_BUFFER}=100"),
        ordered=True,
    ),
    "sort in 256 MiB": Workload(["records"], SORT, SORT_SQL, gnu_sort("256M"), ordered=True, memory="256Mi"),
    "join": Workload(
        ["users", "many_events"],
        [{"reduce": function("join")}],
        f"select k, name, t, v from {EVENTS.replace('IN', 'IN2').replace('bigint', 'varchar')}"
        " join read_csv('$IN/*', delim='\t', header=false, columns={k: varchar, name: varchar}) users using (k)",
        {
            "Polars": "$PYTHON $PEERS/polars_job.py join $IN2 $OUT $IN",
            "Spark": "HEAP=6g PARTS=4 $PEERS/jvm spark spark_job.py join $IN2 $OUT $IN",
            "Hadoop": "$PEERS/jvm hadoop join $IN2 $OUT users=$IN",
        },
        fields={"executable": "$BIN/join"},
    ),
    "grep": Workload(
        ["records"],
        [{"map": function("grep", pattern="xyz")}],
        "from lines where contains(l, 'xyz')",
        {"ripgrep": "mkdir $OUT; rg -j$(nproc) -F -I -N xyz $IN >$OUT/part-0 || [ $? = 1 ]"},
    ),
    "Python word count": Workload(
        ["text128"],
        [{"map": {"command": ["$PYTHON", "mapper.py"]}, "reduce": {"command": ["$PYTHON", "reducer.py"]}}],
        peers={
            "shell pipeline": "mkdir $OUT; cd $ROOT/examples/python;"
            " cat $IN/* | $PYTHON mapper.py | sort --parallel=$(nproc) -S 4G | $PYTHON reducer.py >$OUT/part-0"
        },
        fields={"files": SCRIPTS},
    ),
    "1 KB job": Workload(["tiny"], COUNT, COUNT_SQL),
}

WIDE = {
    **{
        f"sort, {label}": Workload([name], SORT, SORT_SQL, ordered=True)
        for label, name in [
            ("URLs", "urls"),
            ("sorted", "ascending"),
            ("reversed", "descending"),
            ("skewed", "skewed"),
            ("all equal", "equal"),
            ("tiny records", "short"),
            ("1 MB records", "long"),
        ]
    },
    **{
        f"count, {label}": Workload([name], COUNT, COUNT_SQL)
        for label, name in [
            ("all distinct", "distinct"),
            ("gzip", "gzipped"),
            ("zstd", "zstd"),
        ]
    },
    "count, 100,000 files": Workload(["small_files"], COUNT, COUNT_SQL.replace("from lines", f"from ({WHOLE_FILES})")),
    "sort, 1,000 parts": Workload(
        ["urls"], [{**SORT[0], "partition": {"method": "Range", "count": 1000}}], SORT_SQL, ordered=True
    ),
    "select, CSV": Workload(
        ["csv"], SELECT, "select city, sum(cents) from read_csv('$IN/*') group by 1", settings={"format": "Csv"}
    ),
    "select, JSON": Workload(["json"], SELECT, "select city, sum(cents) from read_ndjson('$IN/*') group by 1"),
    "extract": Workload(
        ["log"],
        [{"map": function("extract", pattern='"GET ([^ ]+)', key="$1"), "reduce": function("count")}],
        """select regexp_extract(l, '"GET ([^ ]+)', 1), count(*) from lines group by 1""",
    ),
    "secondary sort": Workload(
        ["events"],
        [
            {
                **SORT[0],
                "key": {"fields": 2, "groupFields": 1, "order": [{"field": 2, "numeric": True, "descending": True}]},
            }
        ],
        f"from {EVENTS} order by k, t desc",
        ordered=True,
    ),
    "ten rounds": Workload(
        ["users"],
        [{**SORT[0], "repeat": 10}],
        "create table t as from lines order by l;"
        + " create or replace table t as from t order by l;" * 8
        + " from t order by l",
        ordered=True,
    ),
}


def table_peers(job: str) -> dict[str, str]:
    return {
        "DuckDB": f"$PYTHON $PEERS/duckdb_tables.py {job} $IN $OUT",
        "Polars": f"$PYTHON $PEERS/polars_tables.py {job} $IN $OUT",
        "Spark": f"HEAP=6g PARTS=4 $PEERS/jvm spark spark_tables.py {job} $IN $OUT",
        "Daft": f"$PEERS/offline $PYTHON $PEERS/daft_tables.py {job} $IN $OUT",
    }


PARQUET = {"format": "Parquet"}
LINEITEM = {"url": "$IN/lineitem.parquet", **PARQUET}
ORDERS = {"url": "$IN/orders.parquet", **PARQUET, "columns": ["o_orderkey", "o_custkey", "o_orderdate"]}
PRICE_AND_COUNT = ["sum(l_extendedprice) as price", "count(*) as n"]
BY_SHIP_DATE = [{"orderBy": ["l_shipdate"]}]

TABLES = {
    "tables, few groups": Workload(
        ["tpch"],
        [
            {
                "groupBy": ["l_returnflag", "l_linestatus"],
                "aggregate": ["sum(l_quantity) as quantity", "mean(l_discount) as discount", *PRICE_AND_COUNT],
            }
        ],
        peers=table_peers("few_groups"),
        settings={**LINEITEM, "where": "l_shipdate <= '1998-09-02'"},
        table=PARQUET,
    ),
    "tables, many groups": Workload(
        ["tpch"],
        [{"groupBy": ["l_orderkey"], "aggregate": PRICE_AND_COUNT}],
        peers=table_peers("many_groups"),
        settings=LINEITEM,
        table=PARQUET,
    ),
    "tables, join": Workload(
        ["tpch"],
        [{"join": {"with": ORDERS, "using": ["l_orderkey = o_orderkey"]}}],
        peers=table_peers("join"),
        settings={**LINEITEM, "columns": ["l_orderkey", "l_partkey", "l_quantity", "l_extendedprice"]},
        table=PARQUET,
    ),
    "tables, sort": Workload(
        ["tpch"], BY_SHIP_DATE, peers=table_peers("sort"), settings=LINEITEM, table=PARQUET, sorted_by="l_shipdate"
    ),
    "tables, sort in 256 MiB": Workload(
        ["tpch"],
        BY_SHIP_DATE,
        peers={"DuckDB": table_peers("sort_256mb")["DuckDB"]},
        settings=LINEITEM,
        memory="256Mi",
        table=PARQUET,
        sorted_by="l_shipdate",
    ),
    "tables, CSV": Workload(
        ["tpch_csv"],
        [{}],
        peers=table_peers("csv"),
        settings={"format": "Csv", "types": lineitem.types("Integer", "Float", "Text", "Date")},
        table=PARQUET,
    ),
    "tables, logs": Workload(
        ["json_logs"],
        [
            {
                "groupBy": ["dt", "url"],
                "aggregate": [
                    "count(*) as n",
                    "sum(bytes) as bytes",
                    "mean(latency_ms) as mean",
                    "quantile(latency_ms, 0.95) as p95",
                    "count(distinct user.id) as users",
                ],
            }
        ],
        peers=table_peers("logs"),
        settings={"format": "Json", "where": "status >= 500"},
        table={**PARQUET, "partitionBy": ["dt"]},
    ),
    "tables, dedup": Workload(
        ["documents"],
        [{"groupBy": ["text"], "limit": 1}],
        peers=table_peers("dedup"),
        settings={"format": "Json"},
        table={"format": "Json"},
    ),
}
