"""Inputs with no rows, of which nothing tells the columns."""

import json

import duckdb
import pytest
from support.jobs import cli, resource

EMPTY = {"url": "empty.jsonl", "format": "Json"}
ROWS = {"url": "rows.jsonl", "format": "Json"}
ROW = {"id": 1, "day": "a", "ms": 1.5}


@pytest.fixture
def run(tmp_path):
    (tmp_path / "empty.jsonl").write_text("")
    (tmp_path / "rows.jsonl").write_text(json.dumps(ROW) + "\n")

    def run_job(source, *steps, **output):
        job = resource({"inputs": [source], "steps": steps, "output": {"url": "out", **output}})
        (tmp_path / "job.json").write_text(json.dumps(job))
        cli("run", tmp_path / "job.json")
        return [json.loads(line) for line in cli("cat", tmp_path / "out").stdout.splitlines()]

    return run_job


@pytest.mark.parametrize("kind", ["Inner", "Left", "Full", "Semi", "Anti"])
@pytest.mark.parametrize("empty_side", ["left", "right"])
def test_a_join_takes_an_empty_side(run, kind, empty_side):
    left, right = (EMPTY, ROWS) if empty_side == "left" else (ROWS, EMPTY)
    keeps_the_row = kind == "Full" or (empty_side == "right" and kind in ("Left", "Anti"))
    assert run(left, {"join": {"with": right, "using": ["id"], "kind": kind}}) == [ROW] * keeps_the_row


@pytest.mark.parametrize("step", [{}, {"orderBy": ["id"]}, {"groupBy": ["id"], "limit": 1}])
@pytest.mark.parametrize("where", [None, "ms > 1"])
def test_an_empty_result_is_a_parquet_file_that_others_read(run, tmp_path, step, where):
    assert run({**EMPTY, "where": where}, step, format="Parquet") == []
    assert duckdb.read_parquet(f"{tmp_path}/out/*.parquet").fetchall() == []


def test_a_count_of_no_words_has_its_columns(run, tmp_path):
    run({"url": "empty.jsonl"}, {"map": {"function": "words"}, "reduce": {"function": "sum"}}, format="Parquet")
    assert duckdb.read_parquet(f"{tmp_path}/out/*.parquet").columns == ["key", "value"]


@pytest.mark.parametrize("step", [{}, {"groupBy": ["day", "id"], "aggregate": ["sum(ms) as ms"]}])
@pytest.mark.parametrize("nights", [(ROWS, EMPTY), (EMPTY, ROWS)])
def test_an_empty_night_fits_beside_any_other(run, tmp_path, step, nights):
    for source in nights:
        rows = run(source, step, format="Parquet", partitionBy=["day"], ifExists="ReplacePartitions")
    assert rows == [ROW]
    assert duckdb.sql(f"select id, day, ms from '{tmp_path}/out/**/*.parquet'").fetchall() == [(1, "a", 1.5)]


LEFT_JOIN = {"join": {"with": EMPTY, "using": ["id"], "kind": "Left"}}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            [{**LEFT_JOIN, "groupBy": ["day", "city"], "aggregate": ["count(price) as n"]}],
            {"day": "a", "city": None, "n": 0},
        ),
        ([LEFT_JOIN, {"orderBy": ["price"]}], ROW),
        ([LEFT_JOIN, LEFT_JOIN, {"aggregate": ["sum(price) as price", "sum(ms) as ms"]}], {"price": None, "ms": 1.5}),
        ([{**LEFT_JOIN, "name": "a"}, {"from": [{"step": "a", "where": "price is null"}]}], ROW),
        ([{"join": {**LEFT_JOIN["join"], "with": {**EMPTY, "columns": ["id", "price"]}}}], {**ROW, "price": None}),
        ([LEFT_JOIN, {"map": {"command": ["cat"]}}], ROW),
        ([LEFT_JOIN, {"groupBy": ["city"], "reduce": {"command": ["cat"]}}], ROW),
    ],
)
def test_later_steps_may_name_the_columns_of_an_empty_side(run, steps, expected):
    assert run(ROWS, *steps) == [expected]


def test_the_output_may_name_the_columns_of_an_empty_side(run):
    rows = run(ROWS, LEFT_JOIN, format="Parquet", partitionBy=["city"], types={"price": "Float"})
    assert rows == [{**ROW, "price": None, "city": None}]
