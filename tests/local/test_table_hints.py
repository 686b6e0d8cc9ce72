"""Mistakes that a newcomer makes with tables, and the cures that their errors name."""

import pytest
from support.jobs import ROOT, cli
from support.tables import write_parquet

COUNT = {"groupBy": ["city"], "aggregate": ["count(*) as n"]}
JOIN = {"with": {"url": "in", "format": "Json"}, "using": ["user_id"]}


@pytest.mark.parametrize(
    ("name", "data", "format"),
    [
        ("a.csv", "city\nOslo\n", "Csv"),
        ("a.json", '[\n {\n  "city": "Oslo"\n }\n]\n', "Json"),
        ("city=Oslo/a.jsonl", '{"id": 1}\n', None),
        ("a.parquet", None, "Parquet"),
    ],
)
def test_a_table_that_is_read_as_lines(site, name, data, format):
    if data:
        site.write(f"in/{name}", data)
    else:
        write_parquet(site, f"in/{name}", {"city": ["Oslo"]})
    site.job(COUNT)
    if format:
        assert f"inputs[0] is read as lines, so give it format: {format}" in site.failure()["message"]
    site.job(COUNT, input={"format": format}).run()
    assert site.lines() == [b'{"city":"Oslo","n":1}']


@pytest.mark.parametrize(
    ("step", "output"),
    [
        ({"join": {**JOIN, "using": ["userid = user_id"]}}, {}),
        ({"join": {**JOIN, "using": ["user_id = userid"]}}, {}),
        ({"orderBy": ["userid"]}, {}),
        ({}, {"partitionBy": ["userid"]}),
    ],
)
def test_a_mistyped_column_gets_the_nearest_name(site, step, output):
    site.write("in/a.jsonl", '{"user_id": 1}\n')
    site.job(step, input={"format": "Json"}, output=output)
    assert 'did you mean "user_id"?' in site.failure()["message"]


def test_at_takes_no_words():
    done = cli("run", ROOT / "examples/tables/nightly-report.yaml", "--at", "yesterday", expect=2)
    assert "--at needs a time" in done.stderr and "date -d yesterday" in done.stderr


@pytest.mark.parametrize("step", [{}, {"groupBy": ["day"], "aggregate": ["count(*) as n"]}])
def test_types_does_not_hide_a_header_in_another_case(site, step):
    site.write("in/a.csv", "DAY,n\n01/03/2026,1\n")
    site.job(step, input={"format": "Csv", "types": {"day": "Date"}})
    assert 'did you mean "DAY"?' in site.failure()["message"]
    site.write("in/a.csv", "day,n\n01/03/2026,1\n")
    assert "not a Date such as 2026-03-01" in site.failure()["message"]


def test_text_that_is_no_rows_is_blamed_where_it_begins(site):
    first = site.write("in/a", "\nplain text\nmore\n")
    site.write("in/b", "other\ntext\n")
    failure = site.job({"limit": 2}).failure()
    assert '"plain text"' in failure["message"]
    assert failure["input"] == f"file://{first}" and failure["offset"] == 1


def test_json_that_is_read_as_csv(site):
    site.write("in/a.jsonl", '{"city":"Oslo","n":1}\n{"city":"Rome"}\n')
    site.job({"limit": 5}, input={"format": "Csv"})
    assert "read them with format: Json" in site.failure()["message"]


def test_columns_names_a_damaged_file_once(site):
    path = site.write("in/a.parquet", b"PAR1" + bytes(100))
    said = cli("columns", path, expect=1).stderr
    assert said.count("a.parquet") == 1 and "is cut short" in said
