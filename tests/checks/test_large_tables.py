"""Tables far larger than 256 MiB, against DuckDB. `CHECK_SCALE=0.01` runs them on a hundredth of the rows."""

import os
import shutil

import duckdb
import pytest
from measure import measure
from support.jobs import MAPREDUCE

SCALE = float(os.environ.get("CHECK_SCALE", "1"))
PARQUET = {"format": "Parquet"}


@pytest.fixture
def database(site):
    with duckdb.connect(config={"temp_directory": str(site.folder / "duckdb")}) as connection:
        yield connection
    shutil.rmtree(site.folder)


def make_table(database, path, rows, columns):
    """`i` is the row's number and `h` a hash of it. Returns the table's name in a query."""
    source = f"(select range i, (hash(range) >> 1)::bigint h from range({int(rows * SCALE)}))"
    database.execute(f"copy (select {columns} from {source}) to '{path}' (format parquet)")
    return f"read_parquet('{path}')"


def run_within_limit(site, label):
    run = measure(f"{MAPREDUCE} run {site.file} --memory 256Mi", sample_seconds=0.01)
    print(f"\n{label}: {run.mebibytes:.0f} MiB, {run.wall:.1f} s, {run.cpu:.1f} s of CPU", end="")
    assert run.mebibytes <= 256


def fingerprint(database, columns, table):
    return database.execute(f"select count(*), sum(hash({columns})) from {table}").fetchone()


def test_a_quantile_and_a_distinct_count_over_one_two_gigabyte_group(site, database):
    # Each row has 16 bytes of values, and few values come twice.
    columns = "'all' as kind, (h % 1000000007) / 8 as latency, h >> 33 as visitor"
    table = make_table(database, site.folder / "in", 125_000_000, columns)
    step = {"groupBy": ["kind"], "aggregate": ["quantile(latency, 0.95) as p95", "count(distinct visitor) as visitors"]}
    run_within_limit(site.job(step, input=PARQUET, output=PARQUET), "one group")

    [(p95, visitors)] = database.execute(f"select p95, visitors from '{site.out}/*.parquet'").fetchall()
    expected = database.execute(f"select quantile_cont(latency, 0.95), count(distinct visitor) from {table}").fetchone()
    assert p95 == pytest.approx(expected[0], rel=1e-14)
    assert visitors == expected[1]


def test_a_join_of_two_large_sides_with_a_hot_key_in_each(site, database):
    """A hot key has half of its side's rows, which is more than fits in memory, and two rows on the other side."""

    def side(name, hot_here, hot_there):
        key = f"case when i < 2 then {hot_there} when h % 2 = 0 then {hot_here} else i end"
        return make_table(database, site.folder / name, 20_000_000, f"{key} as k, md5('{name}' || i) as {name}_note")

    left = side("in", hot_here=-1, hot_there=-2)
    right = side("other", hot_here=-2, hot_there=-1)
    step = {"join": {"with": {"url": "other", **PARQUET}, "using": ["k"]}}
    run_within_limit(site.job(step, input=PARQUET, output=PARQUET), "join")

    columns = "k, in_note, other_note"
    expected = fingerprint(database, columns, f"{left} l join {right} r using (k)")
    assert fingerprint(database, columns, f"'{site.out}/*.parquet'") == expected


def test_five_thousand_output_folders(site, database):
    table = make_table(database, site.folder / "in", 10_000_000, "h % 5000 as shop, i, md5(i::text) as note")
    run_within_limit(site.job({}, input=PARQUET, output={**PARQUET, "partitionBy": ["shop"]}), "5,000 folders")

    assert len(list(site.out.glob("shop=*"))) == 5000
    assert len(list(site.out.glob("shop=*/*"))) < 5100 or SCALE < 1
    written = f"read_parquet('{site.out}/shop=*/*.parquet', hive_partitioning = true)"
    assert fingerprint(database, "shop, i, note", written) == fingerprint(database, "shop, i, note", table)
