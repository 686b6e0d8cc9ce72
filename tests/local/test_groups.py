"""Steps with `groupBy` and `orderBy`, from the job file to the output."""

import collections
import json
import random
from decimal import Decimal

import pyarrow.parquet
import pytest
from support.jobs import sh

JSON = {"format": "Json"}
CSV = {"format": "Csv"}
THREE_PARTS = {"partition": {"count": 3}}


def write_rows(site, rows, name="in/a"):
    site.write(name, "".join(json.dumps(row) + "\n" for row in rows))


def rows_of(data):
    return [json.loads(line) for line in data.split(b"\n")[:-1]]


@pytest.fixture
def clicks(site):
    """In input order, over several files."""
    rng = random.Random(1)
    users = [None, "null", "", "a\tb", "line\nbreak", *(f"u{number}" for number in range(20))]
    rows = [{"id": id, "user": rng.choice(users), "ts": rng.choice([None, *range(-5, 15)])} for id in range(3000)]
    for file in range(3):
        write_rows(site, rows[file * 1000 : (file + 1) * 1000], f"in/{file}")
    return rows


def latest_first(rows):
    return sorted(rows, key=lambda row: (row["ts"] is None, -(row["ts"] or 0)))


def by_user(rows):
    groups = collections.defaultdict(list)
    for row in rows:
        groups[row["user"]].append(row)
    return groups


def test_a_command_reads_each_group_together_and_in_order(site, clicks):
    step = {"groupBy": ["user"], "orderBy": ["ts desc"], "reduce": sh("cat"), **THREE_PARTS}
    status = site.job(step, input=JSON).run()
    rows = rows_of(site.output())
    expected = by_user(latest_first(clicks))
    assert rows == [row for user in by_user(rows) for row in expected[user]]
    assert len(rows) == len(clicks)
    assert all(site.parts())
    assert status["counters"]["reduceInputGroups"] == len(expected)


def test_with_no_groups_one_command_reads_all_rows_in_order(site, clicks):
    site.job({"orderBy": ["ts desc"], "reduce": sh("cat")}, input=JSON).run()
    assert [rows_of(part) for part in site.parts()] == [latest_first(clicks)]


def test_a_function_gets_one_column_as_text_and_null_is_a_group_of_its_own(site):
    write_rows(site, [{"k": key} for key in ["a", None, "null", "a", None, None]])
    site.job({"groupBy": ["k"], "reduce": {"function": "count"}}, input=JSON).run()
    assert sorted(site.lines()) == [b"a\t2", b"null\t1", b"null\t3"]


def test_a_function_gets_several_columns_as_an_array_and_rows_as_json(site):
    write_rows(site, [{"k": "a", "in": {"n": n}, "ts": ts} for n, ts in [(1, 9), (None, 5), (1, 2)]])
    step = {"groupBy": ["k", "in.n"], "orderBy": ["ts"], "reduce": {"function": "collect"}}
    site.job(step, input=JSON).run()
    assert sorted(site.lines()) == [
        b'["a",1]\t{"k":"a","in":{"n":1},"ts":2},{"k":"a","in":{"n":1},"ts":9}',
        b'["a",null]\t{"k":"a","in":{"n":null},"ts":5}',
    ]


def test_the_reducer_first_sees_the_whole_step(site):
    write_rows(site, [{"k": key} for key in range(50, 0, -1)])
    site.job({"groupBy": ["k"], "reduce": {"function": "first", "args": {"count": 2}}}, input=JSON).run()
    assert site.parts() == [b'1\t{"k":1}\n2\t{"k":2}\n']


def test_a_bad_row_is_skipped_in_the_reduce(site):
    write_rows(site, [{"k": "a", "v": value} for value in ["one", "bad", "two"]])
    step = {"groupBy": ["k"], "reduce": sh("awk '/bad/ { exit 1 } { print }'")}
    site.job(step, input=JSON, faults={"skipBadRecords": 1}).run()
    assert [row["v"] for row in rows_of(site.output())] == ["one", "two"]


def test_an_untyped_order_is_refused_before_any_command_runs(site):
    site.write("in/a", "k,v\na,10\na,9\n")
    site.job({"groupBy": ["k"], "orderBy": ["v"], "reduce": sh(site.note("ran"))}, input=CSV)
    failure = json.dumps(site.failure())
    assert "orderBy" in failure and "types" in failure
    assert not site.notes("ran")


def test_the_parts_of_a_sort_are_one_stable_whole(site, clicks):
    site.job({"orderBy": ["ts desc"], **THREE_PARTS}, input=JSON).run()
    assert rows_of(site.output()) == latest_first(clicks)
    assert all(site.parts())


def test_a_limit_of_one_keeps_the_first_of_each_group(site, clicks):
    site.job({"groupBy": ["user"], "limit": 1, **THREE_PARTS}, input=JSON).run()
    kept = sorted(rows_of(site.output()), key=lambda row: row["id"])
    assert kept == [rows[0] for rows in by_user(clicks).values()]


def test_aggregates_of_one_group_meet_in_one_part(site, clicks):
    aggregates = ["count(*) as n", "count(distinct ts) as times", "collect(id) as ids"]
    site.job({"groupBy": ["user"], "aggregate": aggregates, **THREE_PARTS}, input=JSON).run()
    expected = [
        {
            "user": user,
            "n": len(rows),
            "times": len({row["ts"] for row in rows} - {None}),
            "ids": [row["id"] for row in rows],
        }
        for user, rows in by_user(clicks).items()
    ]
    assert sorted(rows_of(site.output()), key=lambda row: row["ids"]) == expected


def test_no_rows_still_give_one_row_of_aggregates(site):
    write_rows(site, [{"v": 1}])
    site.job({"aggregate": ["count(*) as n", "sum(v) as v"]}, input={**JSON, "where": "v > 1"}).run()
    assert site.lines() == [b'{"n":0,"v":null}']


SUM_THEN_SORT = [{"groupBy": ["k"], "aggregate": ["sum(v) as v"]}, {"orderBy": ["v desc"]}]


def test_sums_of_untyped_cells_keep_every_digit_and_sort_as_numbers(site):
    site.write("in/a", "k,v\na,1\na,\na,2\nb,0.1\nb,0.2\nc,9007199254740992\nc,1\nd,10\n")
    site.job(*SUM_THEN_SORT, input=CSV, output=CSV).run()
    assert site.lines() == [b"k,v", b"c,9007199254740993", b"d,10", b"a,3", b"b,0.3"]


def test_sums_of_untyped_cells_are_numbers_in_parquet(site):
    site.write("in/a", "k,v\na,1\na,2\nb,0.1\nb,0.2\n")
    site.job(*SUM_THEN_SORT, input=CSV, output={"format": "Parquet"}).run()
    assert pyarrow.parquet.read_table(site.out).to_pydict() == {"k": ["a", "b"], "v": [3, Decimal("0.3")]}
