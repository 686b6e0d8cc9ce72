"""Outputs that hold rows, as other tools read them."""

import datetime
import decimal
import json
import math
import random
import shutil

import duckdb
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest
from support.jobs import cli
from support.tables import write_parquet

AWKWARD = ["", "a,b", 'say "hi"', "two\nlines", "back\\slash", "tab\t\x01", "é😀", " padded "]
SUFFIXES = {"Csv": ".csv", "Json": ".jsonl", "Parquet": ".parquet"}
REPLACE_DAYS = {"format": "Parquet", "partitionBy": ["day"], "ifExists": "ReplacePartitions"}


def copy(site, table, split_size="1Gi", **output):
    """A job that passes a table's rows to the output."""
    (site.folder / "in").mkdir(exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(table), site.folder / "in/a.parquet", row_group_size=5000)
    return site.job({}, input={"format": "Parquet", "splitSize": split_size}, output=output)


def files(site):
    """The visible files' bytes, by name."""
    paths = sorted(path for path in site.out.rglob("*") if path.is_file())
    named = {str(path.relative_to(site.out)): path for path in paths}
    return {name: path.read_bytes() for name, path in named.items() if not name.startswith("_")}


def listed(site):
    return [part["name"] for part in json.loads((site.out / "_SUCCESS").read_text())["parts"]]


def cat(site):
    return [json.loads(line) for line in cli("cat", site.out).stdout.splitlines()]


def random_table(rows):
    rng = random.Random(1)

    def column(value, kind=None):
        return pyarrow.array([None if rng.random() < 0.1 else value() for _ in range(rows)], kind)

    start = datetime.datetime(1600, 1, 1)
    return pyarrow.table(
        {
            "id": range(rows),
            "whole": column(lambda: rng.randrange(-(2**63), 2**63)),
            "float": column(lambda: rng.choice([math.inf, -math.inf, 1e300, 0.1, rng.random()])),
            "price": column(lambda: decimal.Decimal(rng.randrange(-2000, 2000)).scaleb(-3), pyarrow.decimal128(9, 3)),
            "text": column(lambda: rng.choice(AWKWARD)),
            "truth": column(lambda: rng.random() < 0.5),
            "date": column(lambda: start.date() + datetime.timedelta(rng.randrange(300_000))),
            "time": column(lambda: start + datetime.timedelta(microseconds=rng.randrange(2**54))),
        }
    )


@pytest.mark.parametrize(
    ("format", "compression", "suffix"),
    [("Parquet", None, ""), ("Csv", None, ""), ("Json", None, ""), ("Csv", "Gzip", ".gz"), ("Json", "Zstd", ".zst")],
)
def test_duckdb_reads_back_every_value(site, format, compression, suffix):
    table = random_table(12_000)
    copy(site, table, "100k", format=format, compression=compression).run()
    assert len(files(site)) > 1 and all(name.endswith(SUFFIXES[format] + suffix) for name in files(site))
    original = duckdb.from_arrow(table)
    columns = {name: str(kind) for name, kind in zip(original.columns, original.types, strict=True)}
    reader = {
        "Parquet": f"read_parquet('{site.out}/part-*')",
        "Json": f"read_json('{site.out}/part-*', columns={columns})",
        "Csv": f"read_csv('{site.out}/part-*', columns={columns}, header=true, allow_quoted_nulls=false)",
    }[format]
    assert duckdb.sql(f"from {reader} order by id").fetchall() == original.fetchall()


@pytest.mark.parametrize("format", ["Json", "Parquet"])
def test_values_that_json_has_no_type_for(site, format):
    table = {
        "float": [math.nan],
        "single": pyarrow.array([0.1], pyarrow.float32()),
        "bytes": [b"\xff\x00a"],
        "zoned": pyarrow.array([1500], pyarrow.timestamp("ms", "Europe/Paris")),
        "nested": [{"list": [1, None], "none": None}],
        "map": pyarrow.array([[(1, "a")]], pyarrow.map_(pyarrow.int32(), pyarrow.string())),
        "null": [None],
    }
    copy(site, table, format=format).run()
    assert cli("cat", site.out).stdout.decode() == (
        '{"float":"NaN","single":0.1,"bytes":"/wBh","zoned":"1970-01-01T00:00:01.500Z",'
        '"nested":{"list":[1,null],"none":null},"map":{"1":"a"},"null":null}\n'
    )
    assert duckdb.sql(f"""select "null" from '{site.out}/part-*{SUFFIXES[format]}'""").fetchall() == [(None,)]


def test_our_notes_on_columns_stay_out_of_parquet_files(site):
    site.write("in/a.csv", "key,value\na,1\na,2\n")
    step = {"groupBy": ["key"], "aggregate": ["collect(value) as all"]}
    site.job(step, input={"format": "Csv"}, output={"format": "Parquet"}).run()
    schema = pyarrow.parquet.read_schema(site.out / listed(site)[0])
    assert "mapreduce" not in schema.to_string(truncate_metadata=False)
    assert cat(site) == [{"key": "a", "all": ["1", "2"]}]


def test_other_tools_read_our_folders(site):
    names = ["a/b", "50%", "_hidden", "x=y", "é 😀", "..", "null", None]
    rows = [{"id": id, "name": names[id % 8], "year": 2020 + id % 3} for id in range(12_000)]
    copy(site, pyarrow.Table.from_pylist(rows), "20k", format="Parquet", partitionBy=["year", "name"]).run()
    assert sorted(listed(site)) == sorted(files(site))
    assert pyarrow.parquet.read_schema(site.out / listed(site)[0]).names == ["id"]
    pattern = f"{site.out}/**/*.parquet"
    readers = {
        "cat": cat(site),
        "DuckDB": duckdb.sql(f"from '{pattern}'").to_arrow_table().to_pylist(),
        "Polars": polars.read_parquet(pattern, hive_partitioning=True).to_dicts(),
        "pyarrow": pyarrow.dataset.dataset(site.out, partitioning="hive").to_table().to_pylist(),
    }
    for reader, found in readers.items():
        assert sorted(found, key=lambda row: row["id"]) == rows, reader


def test_cat_prints_one_header_and_the_folders_columns(site):
    table = {"day": ["1", "a,b", None], "text": ['two\n"lines"', "", None], "list": [[1, 2], [], None]}
    copy(site, table, format="Csv", partitionBy=["day"]).run()
    expected = 'text,list,day\n"two\n""lines""","[1,2]",1\n,,\n"",[],"a,b"\n'
    assert cli("cat", site.out).stdout.decode() == expected
    copy(site, table, format="Json", partitionBy=["day"]).run("--overwrite")
    assert cat(site)[0] == {"text": 'two\n"lines"', "list": [1, 2], "day": "1"}


def test_5000_folders_have_the_same_bytes_for_any_memory(site):
    ids = range(100_000)
    table = {"id": ids, "folder": [id * 7 % 5000 for id in ids], "text": [f"{id:0400}" for id in ids]}
    copy(site, table, format="Parquet", partitionBy=["folder"]).run("--memory", "256Mi")
    small = files(site)
    assert len(small) == 5000
    first = pyarrow.parquet.read_table(site.out / "folder=0/part-00000.parquet")
    assert first["id"].to_pylist() == list(range(0, 100_000, 5000))
    site.run("--memory", "2Gi", "--overwrite")
    assert files(site) == small


@pytest.mark.parametrize("format", ["Csv", "Json", "Parquet"])
def test_part_size_cuts_rows_into_files_that_sort_in_their_order(site, format):
    copy(site, random_table(30_000), format=format, partSize="100k").run()
    sizes = [len(data) for data in files(site).values()]
    assert len(sizes) > 5 and all(80_000 < size < 130_000 for size in sizes[:-1]), sizes
    paths = [str(site.out / name) for name in files(site)]
    read = {"Csv": duckdb.read_csv, "Json": duckdb.read_json, "Parquet": duckdb.read_parquet}[format]
    assert read(paths).select("id").fetchall() == [(id,) for id in range(30_000)]


@pytest.mark.parametrize("format", ["Lines", "Records"])
def test_part_size_cuts_the_records_of_a_program(site, format):
    data = b"".join(b"key%d\tvalue\n" % number for number in range(20_000))
    site.write("in/a", data)
    output = {"format": format, "partSize": "50k"}
    site.job({"map": {"command": ["cat"]}}, input={"splitSize": "1Gi"}, output=output).run()
    sizes = [len(part) for part in site.parts()]
    assert len(sizes) > 4 and all(50_000 <= size < 56_000 for size in sizes[:-1]), sizes
    assert listed(site) == list(files(site)) and cli("cat", site.out).stdout == data


@pytest.mark.parametrize("partition_by", [None, ["day"]])
def test_only_a_result_with_no_rows_has_an_empty_part(site, partition_by):
    copy(site, {"day": ["a"] * 20_000, "id": range(20_000)})
    output = {"format": "Parquet", "partitionBy": partition_by, "ifExists": "Replace"}

    def run(condition):
        site.job({}, input={"format": "Parquet", "splitSize": "20k", "where": condition}, output=output)
        assert site.run()["maps"]["total"] > 2

    run("id < 0")
    assert list(files(site)) == ["part-00000.parquet"]
    assert duckdb.read_parquet(f"{site.out}/*.parquet").types == ["VARCHAR", "BIGINT"]
    run("id = 19999")
    assert len(files(site)) == (1 if partition_by else 2)
    assert cat(site) == [{"day": "a", "id": 19_999}]


def test_types_convert_columns_or_name_the_bad_value(site):
    types = {"price": "Decimal(5,2)", "day": "Date"}
    copy(site, {"price": ["1.5", "x"], "day": ["2026-03-01"] * 2}, format="Parquet", types=types)
    message = site.failure()["message"]
    assert "price" in message and '"x"' in message
    copy(site, {"price": ["1.5"], "day": ["2026-03-01"]}, format="Parquet", types=types).run()
    rows = duckdb.read_parquet(f"{site.out}/*.parquet").fetchall()
    assert rows == [(decimal.Decimal("1.50"), datetime.date(2026, 3, 1))]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ({"types": {"missing": "Text"}}, 'output.types names the column "missing"'),
        ({"partitionBy": ["missing"]}, 'output.partitionBy names the column "missing"'),
        ({"partitionBy": ["list"]}, "cannot name a folder"),
        ({"partitionBy": ["_id"]}, "readers skip"),
        ({"partitionBy": ["long"]}, "too long"),
    ],
)
def test_a_column_that_cannot_be_written_so(site, output, cause):
    copy(site, {"list": [[1]], "_id": [1], "long": ["x" * 300]}, format="Json", **output)
    assert cause in site.failure()["message"]


def days(site):
    return {row["day"]: row["value"] for row in cat(site)}


def test_replace_partitions_keeps_the_other_folders(site):
    copy(site, {"day": ["a", "b", "c"], "value": [1, 1, 1]}, **REPLACE_DAYS, partSize="1Mi").run()
    status = copy(site, {"day": ["b", "d"], "value": [2, 2]}, **REPLACE_DAYS).run("--overwrite")
    assert "kept 2 folders" in status["notices"][0]
    assert days(site) == {"a": 1, "b": 2, "c": 1, "d": 2} and listed(site) == list(files(site))

    # An old day has expired, and this run has no rows.
    shutil.rmtree(site.out / "day=a")
    copy(site, pyarrow.table({"day": ["a"], "value": [3]}).slice(0, 0), **REPLACE_DAYS).run()
    assert days(site) == {"b": 2, "c": 1, "d": 2} and listed(site) == list(files(site))

    copy(site, {"day": ["e"], "value": ["x"]}, **{**REPLACE_DAYS, "ifExists": "Replace"}).run()
    assert [path.name for path in site.out.glob("day=*")] == ["day=e"]


@pytest.mark.parametrize(
    ("columns", "output", "cause"),
    [
        ({"value": [1.5]}, {}, '"value" is Integer, and the result\'s is Float'),
        ({"other": [1]}, {}, 'lacks its column "value"'),
        ({"value": [1], "more": [1]}, {}, 'lacks the result\'s column "more"'),
        ({"value": [1]}, {"format": "Csv"}, "its format is Parquet"),
        ({"value": [1]}, {"partitionBy": ["value"]}, 'its partitionBy is ["day"]'),
    ],
)
def test_replace_partitions_refuses_what_clashes(site, columns, output, cause):
    copy(site, {"day": ["a"], "value": [1]}, **REPLACE_DAYS).run()
    status = copy(site, {"day": ["b"], **columns}, **{**REPLACE_DAYS, **output}).run(expect=1)
    assert cause in status["failure"]["message"] and status["maps"]["total"] == 0
    assert days(site) == {"a": 1}


def test_replace_partitions_judges_json_by_all_of_its_rows(site):
    for day, values in [("a", [0.5]), ("b", [1] * 200_000 + [0.5])]:
        site.write("in/a.json", "".join(f'{{"day":"{day}","value":{value}}}\n' for value in values))
        site.job({}, input={"format": "Json"}, output=REPLACE_DAYS).run()
    assert duckdb.sql(f"select sum(value) from '{site.out}/*/*.parquet'").fetchall() == [(200_001,)]


def test_a_night_of_nulls_takes_the_types_of_the_others(site):
    typed = {"day": "b", "n": 1, "tags": ["x"], "user": {"id": 1.5, "name": "ann"}}
    nulls = {"day": "a", "n": None, "tags": [], "user": {"id": None, "name": "bob"}}
    site.write("in/a.json", json.dumps(nulls))
    site.job({}, input={"format": "Json"}, output=REPLACE_DAYS)
    assert 'output.types: {"n": Text}' in site.failure()["message"]
    for row in [typed, nulls]:
        site.write("in/a.json", json.dumps(row))
        site.run()
    assert pyarrow.dataset.dataset(site.out, partitioning="hive").to_table().to_pylist() == [nulls, typed]
    assert duckdb.sql(f"from '{site.out}/*/*.parquet'").to_arrow_table().to_pylist() == [nulls, typed]


def test_parquet_keeps_every_digit_of_a_sum_of_cells(site):
    site.write("in/a.csv", "n,tiny\n9223372036854775807,1e-30\n0.1,\n0.2,\n")
    site.job({"aggregate": ["sum(n) as n"]}, input={"format": "Csv"}, output={"format": "Parquet"}).run()
    assert duckdb.read_parquet(f"{site.out}/*.parquet").fetchall() == [(decimal.Decimal("9223372036854775807.3"),)]
    shutil.rmtree(site.out)
    site.job({"aggregate": ["sum(tiny) as n"]}, input={"format": "Csv"}, output={"format": "Parquet"})
    assert "output.types" in site.failure()["message"]


READERS = {"program": {"map": {"command": ["cat"]}}, "copy": {}, "rows": {"limit": 10}}


def read_back(site, step, url="written"):
    site.job(step, input={"url": url, "format": "Csv"}, output={"ifExists": "Replace"}).run()
    return cat(site)


@pytest.mark.parametrize("step", READERS.values(), ids=READERS)
def test_a_csv_file_of_one_column_keeps_its_blank_rows(site, step):
    copy(site, {"a;b": ["x", None, "", " ", "y"]}, url="written", format="Csv").run()
    assert len(duckdb.read_csv(f"{site.folder}/written/*.csv", delimiter=",").fetchall()) == 5
    assert read_back(site, step) == [{"a;b": text} for text in ["x", "", "", " ", "y"]]


@pytest.mark.parametrize("step", READERS.values(), ids=READERS)
def test_only_our_own_csv_folders_give_their_columns_unasked(site, step):
    rows = [{"id": "1", "day": "a/b", "hour": "7"}, {"id": "2", "day": "c", "hour": None}]
    copy(site, pyarrow.Table.from_pylist(rows), url="written/run=1", format="Csv", partitionBy=["day", "hour"]).run()
    assert read_back(site, step) == rows
    assert read_back(site, step, "written/run=1/day=c") == rows[1:]
    (site.folder / "written/run=1/_SUCCESS").unlink()
    assert read_back(site, step) == [{"id": "1"}, {"id": "2"}]


def scattered(site, folder_of):
    """A copy of 8 maps into 4 MiB of folders, which is enough for several parts."""
    rng = random.Random(1)
    rows = [{"id": id, "text": rng.randbytes(150).hex(), "folder": folder_of(id)} for id in range(16_000)]
    write_parquet(site, "in/a.parquet", pyarrow.Table.from_pylist(rows), row_group_size=500, compression="none")
    output = {"format": "Parquet", "partitionBy": ["folder"]}
    site.job({}, input={"format": "Parquet", "splitSize": "640k"}, output=output)
    return rows


def test_rows_of_many_folders_are_shuffled_into_few_files(site):
    # The first folder has most rows, and must not be left to one task.
    rows = scattered(site, lambda id: id * 7 % 199 if id % 5 < 2 else 0)
    status = site.run("--workers", "1")
    assert status["maps"]["total"] > 4 and status["reduces"]["total"] == 2
    written = files(site)
    assert len(written) == 200 and len(list(site.out.glob("folder=0/*"))) == 2
    assert cat(site) == sorted(rows, key=lambda row: f"{row['folder']}/")
    site.run("--workers", "2", "--memory", "160Mi", "--overwrite")
    assert files(site) == written


@pytest.mark.parametrize("folder_of", [lambda id: id % 3, lambda id: id // 400], ids=["few", "in order"])
def test_a_copy_to_folders_needs_no_shuffle_if_each_map_has_few(site, folder_of):
    rows = scattered(site, folder_of)
    status = site.run()
    assert status["maps"]["total"] > 4 and status["reduces"]["total"] == 0
    assert sorted(cat(site), key=lambda row: row["id"]) == rows


def test_a_step_counts_its_rows_once_however_many_stages_it_takes(site):
    site.write("in/a.jsonl", "".join(f'{{"k":{id % 3},"id":{id}}}\n' for id in range(10)))
    step = {"map": {"command": ["head", "-n", "8"]}, "groupBy": ["k"], "reduce": {"command": ["cat"]}}
    counters = site.job(step, input={"format": "Json"}, output={"format": "Parquet"}).run()["counters"]
    assert counters == {"mapInputRecords": 10, "mapOutputRecords": 8, "reduceInputGroups": 3, "reduceOutputRecords": 8}
    join = {"with": {"url": "in", "format": "Json", "columns": ["id"]}, "using": ["id"], "kind": "Full"}
    step = {"join": join, "groupBy": ["k"], "aggregate": ["count(*) as n"]}
    counters = site.job(step, input={"format": "Json"}).run("--overwrite")["counters"]
    assert counters == {"mapInputRecords": 20, "mapOutputRecords": 20, "reduceInputGroups": 3, "reduceOutputRecords": 3}


def test_lists_share_the_limit_on_a_record(site):
    write_parquet(site, "in/a.parquet", {"k": [1] * 200, "text": ["x" * 20_000] * 200})
    step = {"groupBy": ["k"], "aggregate": [f"collect(text) as list{number}" for number in range(8)]}
    site.job(step, input={"format": "Parquet"})
    assert "share the limit on a record" in site.failure("--memory", "128Mi")["message"]
    site.job({**step, "aggregate": step["aggregate"][:1]}, input={"format": "Parquet"}).run("--memory", "256Mi")
    assert cat(site) == [{"k": 1, "list0": ["x" * 20_000] * 200}]


def test_cat_prints_one_folder(site):
    rows = [{"id": id, "day": day, "hour": hour} for id, (day, hour) in enumerate([("a", 1), ("a", 2), ("ab", 1)])]
    copy(site, pyarrow.Table.from_pylist(rows), format="Parquet", partitionBy=["day", "hour"]).run()
    for folder, expected in [("day=a", rows[:2]), ("day=a/hour=2/", rows[1:2])]:
        assert [json.loads(line) for line in cli("cat", f"{site.out}/{folder}").stdout.splitlines()] == expected
    assert "has no folder" in cli("cat", site.out / "day=c", expect=1).stderr
    (site.out / "_SUCCESS").unlink()
    assert "no whole output" in cli("cat", site.out / "day=a", expect=1).stderr
