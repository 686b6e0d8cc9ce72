"""Values that a conversion could change, or that a shortcut could lose."""

import csv
import datetime
import decimal
import json
import shutil

import pyarrow
import pyarrow.parquet
import pytest
from support.jobs import cli
from support.tables import json_rows


def write(site, name, **columns):
    path = site.folder / "in" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def rows(site, step, **source):
    site.job(step, input=source)
    site.run()
    return [json.loads(line) for line in cli("cat", site.out).stdout.splitlines()]


def test_a_nan_hides_no_other_member_of_a_mixed_value(site):
    site.write("in/a.jsonl", b'{"u":{"id":1,"x":NaN}}\n{"u":{"id":2}}\n{"u":"s"}\n')
    step = {"aggregate": ["sum(u.id) as total", "count(u) as n"]}
    assert rows(site, step, format="Json") == [{"total": 3, "n": 3}]


def test_a_whole_float_keeps_all_its_digits(site):
    short = pyarrow.array([123456792.0, None], pyarrow.float32())
    write(site, "a.parquet", short=short, long=[2.0**62, -0.0])
    found = rows(site, {}, format="Parquet", types={"short": "Integer", "long": "Integer"})
    assert found == [{"short": 123456792, "long": 2**62}, {"short": None, "long": 0}]


@pytest.mark.parametrize(
    ("folder", "value"), [("1.005", decimal.Decimal("1.01")), ("2026-03-01T12%3A00%3A00", datetime.date(2026, 3, 1))]
)
def test_a_folders_value_is_not_rounded_to_the_files_type(site, folder, value):
    write(site, f"c={folder}/a.parquet", c=[value])
    site.job({}, input={"format": "Parquet"})
    assert "as in the files" in site.failure()["message"]


@pytest.mark.parametrize(
    ("folders", "values", "where"),
    [
        (["09%3A00%3A00", "10%3A00%3A00"], [datetime.time(9), datetime.time(10)], "c <= '10:00'"),
        (["10000000000000000", "99999999999999990"], [10**16, 10**17 - 10], "c > '9999999999999999'"),
        (["0.1", "0.10000000149011612"], pyarrow.array([0.1, 0.1], pyarrow.float32()), "c = 0.1"),
    ],
)
def test_no_folder_is_skipped_that_passes_in_the_files_type(site, folders, values, where):
    for index, folder in enumerate(folders):
        write(site, f"c={folder}/a.parquet", c=values[index : index + 1])
    assert len(rows(site, {}, format="Parquet", where=where)) == 2


def test_text_among_other_values_is_bare_in_cells_and_folders(site):
    site.write("in/a.jsonl", b'{"k":"a","v":"x\\"y"}\n{"k":5,"v":2}\n')
    site.job({}, input={"format": "Json"}, output={"format": "Csv", "partitionBy": ["k"]})
    site.run()
    cells = {path.parent.name: list(csv.reader(path.read_text().splitlines())) for path in site.out.glob("*/*.csv")}
    assert cells == {"k=a": [["v"], ['x"y']], "k=5": [["v"], ["2"]]}


EQUAL_VALUES = {
    "mixed": (["1", "1.0", "10e-1"], ['"1"', "1e300"]),
    "zeros in a mix": (["0", "-0", "-0.00"], ["true", "1e-400"]),
    "long": (["1" + "0" * 50, "1e50", "10.0E+49"], ["false", "1" + "0" * 49 + "1"]),
    "members": (['{"a":1,"b":[2.50]}', '{"b":[2.5],"a":1.0}', '{"a":7,"b":[25e-1],"a":1}'], ["3", '{"a":1}']),
    "list": (["[0.0]", "[-0.0]", "[0]"], ["[0.0,0.0]", "[NaN]"]),
    "object": (['{"x":-0.0,"y":[1]}', '{"x":0.0,"y":[1.0]}', '{"x":0,"y":[1e0]}'], ['{"y":["a"]}', '{"x":1}']),
}


@pytest.mark.parametrize(("equal", "others"), EQUAL_VALUES.values(), ids=EQUAL_VALUES)
def test_equal_values_are_one_key(site, equal, others):
    site.write("in/a.jsonl", "".join(f'{{"k":{value}}}\n' for value in equal + others))
    source = {"format": "Json", "splitSize": "30"}
    groups = json_rows(site, {"groupBy": ["k"], "aggregate": ["count(*) as n"]}, **source)
    assert sorted(group["n"] for group in groups) == [1, 1, 3]
    assert json_rows(site, {"aggregate": ["count(distinct k) as n"]}, **source) == [{"n": 3}]
    join = {"with": {"url": "in", "format": "Json"}, "using": ["k"]}
    for partition in [None, {"count": 3}]:
        assert len(json_rows(site, {"join": join, "partition": partition}, **source)) == 3 * 3 + 2


def test_a_row_keeps_its_own_spelling_of_its_key(site):
    site.write("in/a.jsonl", '{"k":1.0}\n{"k":1}\n{"k":"a"}\n')
    json_rows(site, {"groupBy": ["k"], "limit": 1}, format="Json")
    assert sorted(site.lines()) == [b'{"k":"a"}', b'{"k":1.0}']


@pytest.mark.parametrize("format", ["Json", "Parquet"])
def test_a_nan_among_other_values_is_written_as_json(site, format):
    site.write("in/a.jsonl", '{"v":NaN,"l":[-Infinity,"x"]}\n{"v":{"a NaN":[Infinity,"\\"NaN"]},"l":[]}\n')
    site.job({}, input={"format": "Json"}, output={"format": format}).run()
    lines = cli("cat", site.out).stdout.splitlines()
    assert [json.loads(line, parse_constant=pytest.fail) for line in lines] == [
        {"v": "NaN", "l": ["-Infinity", "x"]},
        {"v": {"a NaN": ["Infinity", '"NaN']}, "l": []},
    ]
    if format == "Parquet":
        stored = pyarrow.parquet.read_table(site.out / "part-00000.parquet").to_pylist()
        assert stored[0] == {"v": '"NaN"', "l": ['"-Infinity"', '"x"']}


def test_reuse_sees_the_folders_that_only_the_files_type_keeps(site):
    write(site, "c=95/a.parquet", c=[95])
    source = {"format": "Parquet", "where": "c > '9'"}
    site.job({}, input=source, output={"ifExists": "Replace"}, reuse={"url": "kept"}).run()
    write(site, "c=100/a.parquet", c=[100])
    site.run()
    assert site.lines() == [b'{"c":100}', b'{"c":95}']
    shutil.rmtree(site.folder / "in/c=100")
    site.run()
    assert site.lines() == [b'{"c":95}']


def test_a_python_map_gets_a_csv_row_of_empty_cells(site):
    site.write("in/a.csv", "a,b\n1,\n,\n\n,x\n")
    module = {"name": "cells.py", "content": 'def show(row):\n    yield f\'{row["a"]}|{row["b"]}\'\n'}
    site.job({"map": {"python": "cells:show"}}, input={"format": "Csv"}, files=[module]).run()
    assert site.lines() == [b"1|", b"|", b"|x"]


def test_a_time_in_a_named_zone_is_converted_in_utc(site):
    midnight = datetime.datetime(2026, 3, 1, tzinfo=datetime.UTC)
    zoned = pyarrow.array([midnight], pyarrow.timestamp("ms", "Europe/Paris"))
    write(site, "a.parquet", day=zoned, text=zoned, time=zoned, exported=["2026-03-01 12:00:00 UTC"])
    types = {"day": "Date", "text": "Text", "time": "Timestamp", "exported": "Timestamp"}
    assert rows(site, {}, format="Parquet", types=types) == [
        {
            "day": "2026-03-01",
            "text": "2026-03-01T00:00:00Z",
            "time": "2026-03-01T00:00:00",
            "exported": "2026-03-01T12:00:00",
        }
    ]
