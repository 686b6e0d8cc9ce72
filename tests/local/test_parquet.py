"""Parquet inputs, their folders, `types` and `mapreduce columns`."""

import datetime
import gzip
import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest
from support.jobs import Site, cli
from support.tables import assert_same_values, copied_table, json_rows, write_parquet

COUNT = {"aggregate": ["count(*) as rows"]}


def failure(site, *steps, **input):
    site.job(*steps or [{}], input={"format": "Parquet", **input})
    return site.run(expect=1)["stderr"]


def table_of_many_types(rows):
    rng = random.Random(1)

    def column(make, arrow_type=None):
        return pa.array([None if rng.random() < 0.1 else make() for _ in range(rows)], arrow_type)

    def word():
        return rng.choice(["", "é😀", "a\nb", "x" * 40])

    def time():
        return datetime.datetime(2026, 3, 1) + datetime.timedelta(milliseconds=rng.randrange(10**10))

    pair = pa.struct([pa.field("id", pa.int32(), nullable=False), ("tags", pa.large_list(pa.string()))])
    return pa.table(
        {
            "small": column(lambda: rng.randrange(-128, 128), pa.int8()),
            "unsigned": column(lambda: rng.getrandbits(64), pa.uint64()),
            "float": column(lambda: rng.choice([-0.0, float("nan"), rng.random()])),
            "decimal": column(lambda: Decimal(rng.randrange(-(10**6), 10**6)).scaleb(-2), pa.decimal128(9, 2)),
            "dictionary": column(word).dictionary_encode(),
            "large": column(word, pa.large_string()),
            "view": column(word, pa.string_view()),
            "bytes": column(lambda: rng.randbytes(3), pa.binary(3)),
            "day": column(lambda: time().date()),
            "zoned": column(time, pa.timestamp("ms", "Europe/Paris")),
            "object": column(lambda: {"id": rng.randrange(9), "tags": [word()] * rng.randrange(3)}, pair),
            "map": column(lambda: [(word(), rng.random())], pa.map_(pa.string(), pa.float64())),
            "nothing": pa.nulls(rows),
        }
    )


@pytest.mark.parametrize("codec, split_size", [("none", "1Gi"), ("snappy", "10Ki"), ("zstd", "3Ki")])
def test_every_type_keeps_its_values_at_any_split_size(site, codec, split_size):
    table = table_of_many_types(2000)
    write_parquet(site, "in/a.parquet", table, compression=codec, row_group_size=300, data_page_size=500)
    assert_same_values(copied_table(site, splitSize=split_size), table)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_delta_encodings_of_text(site, version):
    words = [None if n % 7 == 0 else f"word {n * n}" for n in range(1000)]
    table = pa.table({"a": words, "b": words, "lists": [[word] for word in words], "none": pa.nulls(1000, pa.string())})
    encodings = {
        "a": "DELTA_LENGTH_BYTE_ARRAY",
        **dict.fromkeys(["b", "lists.list.element", "none"], "DELTA_BYTE_ARRAY"),
    }
    options = {"use_dictionary": False, "column_encoding": encodings, "data_page_version": version}
    write_parquet(site, "in/a.parquet", table, **options)
    assert_same_values(copied_table(site), table)


def test_a_row_group_that_is_not_held_whole(site):
    rng = random.Random(2)
    blobs = [rng.randbytes(rng.randrange(10_000)) for _ in range(8000)]
    table = pa.table({"id": range(len(blobs)), "blob": blobs})
    write_parquet(site, "in/a.parquet", table, compression="none", write_batch_size=50)
    assert copied_table(site).equals(table)
    assert [row["id"] for row in json_rows(site, {"limit": 2})] == [0, 1]
    assert copied_table(site, {"orderBy": ["blob"], "partition": {"count": 2}}).equals(table.sort_by("blob"))


def test_times_from_spark_reach_the_year_9999(site):
    table = pa.table({"time": [datetime.datetime(9999, 12, 31, 1, 2, 3, 4), None, datetime.datetime(1600, 1, 1)]})
    write_parquet(site, "in/a.parquet", table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert_same_values(copied_table(site), table)


def test_files_are_matched_by_name_and_widened(site):
    write_parquet(site, "in/a.parquet", {"n": pa.array([1], pa.int8()), "user": [{"id": 7}], "price": [2]})
    write_parquet(site, "in/b.parquet", {"user": [{"name": "x"}], "new": [True], "n": [2**40], "price": [0.5]})
    assert json_rows(site) == [
        {"n": 1, "user": {"id": 7, "name": None}, "price": 2.0, "new": None},
        {"n": 2**40, "user": {"id": None, "name": "x"}, "price": 0.5, "new": True},
    ]
    assert json_rows(site, columns=["user.id", "n"]) == [{"user.id": 7, "n": 1}, {"user.id": None, "n": 2**40}]
    assert json_rows(site, columns=["new"]) == [{"new": None}, {"new": True}]
    assert json_rows(site, COUNT) == [{"rows": 2}]


def test_a_clash_names_both_files_and_matters_only_if_the_column_is_used(site):
    write_parquet(site, "in/a.parquet", {"k": [1], "user": [{"id": 7}]})
    write_parquet(site, "in/b.parquet", {"k": [2], "user": [{"id": "x"}]})
    message = failure(site)
    assert all(word in message for word in ["a.parquet", "b.parquet", '"user.id"', "Integer", "Text"])
    assert json_rows(site, columns=["k"]) == [{"k": 1}, {"k": 2}]


def test_a_missing_column_is_an_error_unless_types_names_it(site):
    write_parquet(site, "in/a.parquet", {"status": [1]})
    assert 'did you mean "status"' in failure(site, columns=["Status"])
    assert json_rows(site, types={"later": "Date"}) == [{"status": 1, "later": None}]


def test_types_convert_exactly_or_name_the_value(site):
    table = {"text": ["1e2", ""], "float": [0.25, 3.0], "user": [{"id": "7"}, None], "raw": [b"a", None]}
    write_parquet(site, "in/a.parquet", table)
    types = {"text": "Integer", "float": "Decimal(4,2)", "user.id": "Integer", "raw": "Text"}
    assert copied_table(site, types=types).to_pydict() == {
        "text": [100, None],
        "float": [Decimal("0.25"), Decimal("3.00")],
        "user": [{"id": 7}, None],
        "raw": ["a", None],
    }
    for lossy in ["Integer", "Decimal(4,1)"]:
        site.job({}, input={"format": "Parquet", "types": {"float": lossy}}, output={"ifExists": "Replace"})
        message = site.run(expect=1)["stderr"]
        assert all(word in message for word in ["a.parquet", '"float"', '"0.25"'])


def test_folders_are_columns(site):
    site = Site(site.folder / "unrelated=1")
    for number, folder in enumerate(["day=1/city=a%2Fb", "day=2/city=__HIVE_DEFAULT_PARTITION__", "old"]):
        write_parquet(site, f"in/{folder}/a.parquet", {"n": [number]})
    assert json_rows(site, types={"day": "Integer"}) == [
        {"n": 0, "day": 1, "city": "a/b"},
        {"n": 1, "day": 2, "city": None},
        {"n": 2, "day": None, "city": None},
    ]
    for url in ["in/day=1", "in/*=1/*/*.parquet", "in/day=1/city=a%2Fb/a.parquet"]:
        assert json_rows(site, url=url) == [{"n": 0, "day": "1", "city": "a/b"}]


def test_a_folder_gives_the_value_and_the_file_the_type(site):
    write_parquet(site, "in/hour=10/a.parquet", {"hour": [3]})
    write_parquet(site, "in/hour=8/a.parquet", {"hour": [8]})
    assert json_rows(site, where="hour > 9") == json_rows(site, where="hour > '9'") == [{"hour": 10}]


def test_a_csv_row_gains_only_the_folders_that_the_job_names(site):
    site.write("in/day=1/hour=2/a.csv", "k\na\n")
    assert json_rows(site, format="Csv") == [{"k": "a"}]
    assert json_rows(site, format="Csv", where="day = 1") == [{"k": "a", "day": "1"}]


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: data[:-20], "is cut short"),
        (lambda data: b"k,v\n" * 9, "is not a Parquet file"),
        (lambda data: data[:-8] + b"\xff\xff\xff\x7fPAR1", "claims a length"),
        (lambda data: data[:4] + b"\x15\x04\x15\xfe\xff\xff\xff\x0f\x15\x10" + data[14:], "a page claims"),
    ],
)
def test_a_damaged_file_is_a_bad_file(site, damage, cause):
    good = write_parquet(site, "in/good.parquet", {"n": range(100)})
    site.write("in/bad.parquet", damage(good.read_bytes()))
    message = failure(site)
    assert "bad.parquet" in message and cause in message
    site.job({}, input={"format": "Parquet"}, faults={"skipBadFiles": 1}).run()
    assert len(site.lines()) == 100


def columns(*args, **options):
    return [tuple(line.split("\t")) for line in cli("columns", *args, **options).stdout.decode().splitlines()]


def test_columns_of_each_format(site):
    write_parquet(site, "parquet/day=1/a.parquet", {"price": [Decimal("1.50")], "user": [{"tags": ["a"]}]})
    assert columns(site.folder / "parquet") == [
        ("price", "Decimal(3,2)"),
        ("user", "Object"),
        ("user.tags", "List(Text)"),
        ("day", "Text (untyped)"),
    ]
    site.write("json/a.jsonl.gz", gzip.compress(b'{"n":1,"any":1}\n' * 50_000 + b'{"any":"x","late":true}\n'))
    assert columns(site.folder / "json") == [("n", "Integer"), ("any", "Json"), ("late", "Boolean")]
    csv = site.write("csv/part", "k|v\na|1\n")
    assert "--format" in cli("columns", csv, expect=2).stderr
    assert columns(csv, "--format", "csv", "--delimiter", "|") == [("k", "Text (untyped)"), ("v", "Text (untyped)")]


@pytest.mark.parametrize("fields", [{}, {"columns": ["id"], "where": "id > 0"}])
def test_with_source_names_each_rows_file(site, fields):
    paths = [write_parquet(site, f"in/{id}.parquet", {"id": [id]}) for id in (1, 2)]
    site.job({"map": {"command": ["cat"]}}, input={"format": "Parquet", "withSource": True, **fields}).run()
    assert site.lines() == [b'file://%s\t{"id":%d}' % (bytes(path), id) for id, path in enumerate(paths, 1)]


@pytest.mark.parametrize(
    "step",
    [{}, {"orderBy": ["n"]}, {"map": {"command": ["awk", "/:4}/ { exit 1 } 1"]}}],
    ids=["copy", "sort", "program"],
)
def test_rows_that_do_not_fit_their_types_can_be_skipped(site, step):
    write_parquet(site, "in/a.parquet", {"n": ["0", "1", "two", "3", "4", "five", "6"]}, row_group_size=4)
    source = {"format": "Parquet", "types": {"n": "Integer"}, "where": "n > 0"}
    assert '"two"' in site.job(step, input=source).failure()["message"]
    site.job(step, input=source, faults={"skipBadRecords": 3}).run()
    bad = ["two", "4", "five"] if "map" in step else ["two", "five"]
    assert site.lines() == [b'{"n":%d}' % n for n in (1, 3, 4, 6) if str(n) not in bad]
    skipped = [json.loads(line)["record"] for path in site.out.glob("_skipped/*") for line in path.open()]
    assert skipped == [f'{{"n":"{text}"}}' for text in bad]


def test_a_python_map_gets_the_source_and_the_row(site):
    write_parquet(site, "in/a.parquet", {"id": [7]})
    module = {"name": "named.py", "content": "def name(pair):\n    yield f'{pair[0][-9:]} {pair[1][\"id\"]}'\n"}
    site.job({"map": {"python": "named:name"}}, input={"format": "Parquet", "withSource": True}, files=[module]).run()
    assert site.lines() == [b"a.parquet 7"]
