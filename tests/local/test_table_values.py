"""Values that a conversion could change, or that a shortcut could lose."""

import csv
import datetime
import decimal
import json

import pyarrow
import pyarrow.parquet
import pytest
from support.jobs import cli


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
