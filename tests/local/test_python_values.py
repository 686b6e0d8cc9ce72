"""Python's values keep their types: as keys, between steps, as text and as rows."""

import collections
import dataclasses
import json
import math
import random
import zoneinfo
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction

import mapreduce as mr
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.scripts import script

Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Box:
    size: int


VALUES = [
    None,
    True,
    0,
    -(2**63),
    2**63,
    -(10**50),
    10**5000,
    1.0,
    -0.0,
    math.inf,
    math.nan,
    "",
    "é\n\0",
    "\udcff",
    b"\xff",
]
VALUES += [Decimal("1.50"), Decimal("1E+3"), Decimal("NaN"), Fraction(1, 3), date.min, datetime.max, time(1, 2, 3, 4)]
VALUES += [
    datetime(1969, 1, 1, tzinfo=UTC),
    datetime(2026, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Oslo")),
    timedelta(-1, 5),
]
VALUES += [
    (),
    (1, (2,)),
    [1, [None]],
    {1: {"a": ()}},
    {3},
    Point(1, 2),
    Box(4),
    collections.Counter("aab"),
    bytearray(2),
]


def records(*given):
    return mr.range(1).map(lambda _: list(given))


def alike(one, other):
    return type(one) is type(other) and (one == other if isinstance(one, int) else repr(one) == repr(other))


def test_values_pass_a_shuffle_and_a_step_unchanged():
    first = records(*enumerate(VALUES)).reduce(lambda key, values: (key, next(values)))
    found = first.reduce(lambda key, values: (key, next(values))).collect()
    assert len(found) == len(VALUES)
    assert [key for key, value in found if not alike(value, VALUES[key])] == []


def test_equal_keys_are_one_key_in_one_form():
    keys = [1.0, True, 1, Decimal("1.00"), -0.0, False, Decimal("0.5"), 0.5, 2.0**80, 2**80, Point(1.0, "a"), (1, "a")]
    found = records(*[(key, None) for key in keys]).reduce(mr.count).collect()
    assert repr(found) == repr([(0, 2), (0.5, 2), (1, 4), (2**80, 2), ((1, "a"), 2)])


@pytest.mark.parametrize("kind", ["number", "text", "bytes", "tuple"])
def test_keys_come_in_pythons_order(kind):
    rng = random.Random(kind)

    def number():
        whole = rng.randrange(-(10 ** rng.randrange(25)), 10 ** rng.randrange(25))
        tiny = rng.choice([5e-324, 1e-300, 0.1, math.inf]) * rng.choice([1, -1])
        return rng.choice([whole, whole / 7, Decimal(whole).scaleb(-rng.randrange(30)), tiny])

    def text():
        return "".join(rng.choices("\0\1aÿ\ud800\uffff😀", k=rng.randrange(4)))

    make = {
        "number": number,
        "text": text,
        "bytes": lambda: bytes(rng.choices([0, 1, 255], k=rng.randrange(4))),
        "tuple": lambda: (text(), (rng.randrange(-2, 2),) * rng.randrange(3), number())[: rng.randrange(4)],
    }[kind]
    keys = [make() for _ in range(1000)]
    assert records(*[(key, 1) for key in keys]).reduce(mr.sum).collect() == sorted(collections.Counter(keys).items())


def test_folds_are_exact():
    def fold(reducer, *values):
        [(_, result)] = records(*[("key", value) for value in values]).reduce(reducer).collect()
        return repr(result)

    assert fold(mr.sum, 2**63 - 1, 2**63 - 1, True, 10**30) == repr(2**64 - 1 + 10**30)
    assert fold(mr.sum, 1e100, 0.1, 1, -1e100) == "1.1"
    assert fold(mr.sum, Decimal("0.10"), 2) == "Decimal('2.10')"
    assert fold(mr.sum, math.inf, 1.0) == "inf" and fold(mr.sum, math.inf, -math.inf) == "nan"
    assert fold(mr.mean, 1, 2, 3) == "2.0" and fold(mr.mean, Decimal(1), 2) == "Decimal('1.5')"
    assert fold(mr.min, 2, 1.0, 1, 1.5) == "1.0" and fold(mr.max, (2, "a"), (10, "b"), (10,)) == "(10, 'b')"


def test_records_as_lines(site):
    site.write("in/a", b"caf\xe9 \xed\x95\x9c\n")
    source = r"""
        from datetime import *
        from decimal import Decimal

        def records(line):
            yield line
            yield b"\xff"
            yield ("a", 1), 1e16, 1e-5, 2.0, None, True, Decimal("1.50"), date(2026, 3, 1), [1, "b"]
            yield {"n": 2**70, "at": datetime(2026, 3, 1, 12, tzinfo=UTC), "set": {2, 1}, 5: b"a", "x": float("nan")}

        job = mr.lines("in").map(records).write("out")
    """
    script(site, source).run()
    assert site.lines() == [
        b"caf\xe9 \xed\x95\x9c",
        b"\xff",
        b'a\t1\t1e+16\t1e-05\t2.0\t\ttrue\t1.50\t2026-03-01\t[1,"b"]',
        b'{"n":%d,"at":"2026-03-01T12:00:00Z","set":[1,2],"5":"YQ==","x":"NaN"}' % 2**70,
    ]


def test_a_row_that_passes_unchanged_keeps_its_text(site):
    rows = [b'{ "a": 1.10,  "b": "\\u00e9" }', b'{"a": 2, "b": 1e400}', b'{"a": 3}']
    site.write("in/a", b"\n".join(rows))
    source = """
        def mark(row):
            if row["a"] == 3:
                row["late"] = True
            return row

        job = mr.json("in").filter(lambda row: row["a"] != 2).map(mark).write("out")
    """
    script(site, source).run()
    assert site.lines() == [rows[0], b'{"a":3,"late":true}']


TABLE = pa.table(
    {
        "id": pa.array([1, 2], pa.int32()),
        "day": [date(1, 1, 1), None],
        "at": pa.array([datetime(2026, 3, 1, 1, 2, 3, 4), None], pa.timestamp("ns")),
        "utc": pa.array([datetime(1969, 3, 1, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
        "price": pa.array([Decimal("1.50"), Decimal("-0.01")], pa.decimal128(9, 2)),
        "x": [math.inf, math.nan],
        "raw": [b"\xff\0", b""],
        "took": [timedelta(days=1), None],
        "clock": [time(23, 59), None],
        "big": pa.array([2**64 - 1, 0], pa.uint64()),
        "user": [{"tags": ["a", None], "born": date(2000, 1, 2)}, None],
    }
)


@pytest.mark.parametrize(
    ("calls", "keeps_schema"),
    [
        (".map(dict)", False),
        (".filter(bool)", True),
        (".map(lambda row: row)", True),
        (".map_batches(lambda batch: batch)", True),
        (".group_by('id', 'day', parts=1).reduce(lambda key, rows: rows)", False),
        (".map(lambda row: (0, row)).reduce(lambda key, rows: rows)", False),
    ],
)
def test_rows_keep_their_types_from_parquet_to_parquet(site, calls, keeps_schema):
    pq.write_table(TABLE, site.folder / "in.parquet")
    script(site, f"\njob = mr.parquet('in.parquet'){calls}.write('out', format='Parquet')").run()
    found = pq.read_table(site.out)
    rows = [row | {"big": int(row["big"])} for row in found.to_pylist()]
    assert repr(rows) == repr(TABLE.to_pylist())
    assert found.schema.equals(TABLE.schema) == keeps_schema


def test_a_changed_row_keeps_its_place_among_unchanged_ones(tmp_path):
    def mark(row):
        if row["n"] == 2:
            row["n"] = -2
        return [row, row]

    pq.write_table(pa.table({"n": range(4)}), tmp_path / "in.parquet")
    assert [row["n"] for row in mr.parquet(tmp_path).map(mark).collect()] == [0, 0, 1, 1, -2, -2, 3, 3]


def test_a_type_that_shows_late_widens_its_column(site):
    source = """
        from decimal import Decimal

        def row(number):
            if number < 30_000:
                return {"n": number, "price": Decimal("1.5"), "any": 1}
            return {"n": 0.5, "price": Decimal("0.125"), "any": "a", "late": b"b"}

        job = mr.range(30_001, split_size="1Mi").map(row).write("out", format="Parquet")
    """
    script(site, source).run()
    found = pq.read_table(site.out).to_pylist()
    assert found[1] == {"n": 1.0, "price": Decimal("1.5"), "any": "1", "late": None}
    assert found[-1] == {"n": 0.5, "price": Decimal("0.125"), "any": '"a"', "late": b"b"}


def test_polars_and_pyarrow_take_and_give_batches(tmp_path):
    (tmp_path / "in").write_text("".join(json.dumps({"n": n, "word": "ab"[n % 2]}) + "\n" for n in range(4)))

    def in_polars(batch):
        word = pl.col("word")
        return pl.DataFrame(batch).with_columns(word.cast(pl.Categorical), pair=pl.concat_list(word, word))

    def in_pyarrow(batch):
        yield pa.record_batch(batch).slice(2)
        yield pa.table(batch).slice(0, 1)

    found = mr.json(tmp_path / "in").map_batches(in_polars).map_batches(in_pyarrow).sort("word", "n").collect()
    assert found == [{"n": n, "word": word, "pair": [word, word]} for n, word in [(0, "a"), (2, "a"), (3, "b")]]


def test_polars_may_give_a_column_of_nulls_or_no_rows():
    rows = mr.range(2).map(lambda n: {"n": n, "none": None, "nones": [None]})
    assert rows.map_batches(pl.DataFrame).collect() == rows.collect()
    assert rows.map_batches(lambda batch: pl.DataFrame(batch).clear()).sort("n").collect() == []
    with pytest.raises(RuntimeError, match="it is one column; return a table"):
        rows.map_batches(lambda batch: pl.DataFrame(batch)["n"]).collect()


def test_a_whole_decimal_stays_a_decimal_in_a_row():
    row = {"decimal": Decimal(16), "widest": Decimal(10**37), "long": 2**70, "longs": [2**70]}
    assert repr(records(row).sort("long").collect()) == repr([row])


def test_a_decimal_of_38_digits_is_told_from_a_long_integer(tmp_path):
    pq.write_table(pa.table({"n": pa.array([Decimal(7)], pa.decimal128(38, 0))}), tmp_path / "in.parquet")
    (tmp_path / "small.json").write_text('{"n": 7}')
    (tmp_path / "long.json").write_text(json.dumps({"n": 2**70}))
    long = mr.json(tmp_path / "long.json", columns="n")
    for rows, number in [
        (mr.parquet(tmp_path / "in.parquet"), Decimal(7)),
        (mr.json(tmp_path / "small.json", types={"n": "Decimal(38,0)"}), Decimal(7)),
        (long, 2**70),
    ]:
        assert repr(rows.collect()) == repr(rows.sort("n").collect()) == repr([{"n": number}])
        assert repr(rows.group_by("n").reduce(lambda key, _: (key,)).collect()) == repr([(number,)])
        totals = rows.group_by("n").aggregate(sum="sum(n)", max="max(n)")
        assert repr(totals.collect()) == repr([{"n": number, "sum": number, "max": number}])
    assert repr(long.union(mr.json(tmp_path / "small.json")).sort("n").collect()) == repr([{"n": 7}, {"n": 2**70}])


@pytest.mark.parametrize("kind", [pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.duration("ns"), pa.time64("ns")])
def test_times_within_one_microsecond_are_one_group(tmp_path, kind):
    nanos = [1999, 2000, 1000, 1001]
    pq.write_table(pa.table({"at": pa.array(nanos, kind), "nanos": nanos}), tmp_path / "in.parquet")
    groups = mr.parquet(tmp_path).group_by("at", order_by="at", parts=3)
    found = groups.reduce(lambda at, rows: (at, [row["nanos"] for row in rows])).collect()
    assert [members for _, members in sorted(found)] == [[1000, 1001, 1999], [2000]]


def test_equal_keys_are_one_group_in_one_form():
    keys = [True, 1.0, 1, False, -0.0, "true", 0.5, None]
    groups = records(*[{"k": key} for key in keys]).group_by("k")
    found = groups.reduce(lambda key, rows: (repr(key), repr([row["k"] for row in rows]))).collect()
    assert dict(found) == {
        "1": "[True, 1.0, 1]",
        "0": "[False, -0.0]",
        "'true'": "['true']",
        "0.5": "[0.5]",
        "None": "[None]",
    }
    pairs = records({"k": (True, "a")}, {"k": (1, "a")}).group_by("k")
    assert pairs.reduce(lambda _, rows: (len(list(rows)),)).collect() == [(2,)]


def test_steps_on_tables_tell_a_bool_from_a_number_whatever_made_the_rows(tmp_path):
    keys = [True, 1.0, 1, False, -0.0, 0]
    (tmp_path / "in").write_text("".join(json.dumps({"k": key}) + "\n" for key in keys))
    right = records({"k": 1, "name": "one"}, {"k": False, "name": "no"})
    for rows in (mr.json(tmp_path / "in"), records(*[{"k": key} for key in keys])):
        counts = rows.group_by("k").aggregate(n="count(*)").collect()
        assert {repr(row["k"]): row["n"] for row in counts} == {"True": 1, "1": 2, "False": 1, "0": 2}
        joined = rows.join(right, "k").collect()
        assert {repr(row["k"]): row["name"] for row in joined} == {"1.0": "one", "1": "one", "False": "no"}
        numbers = rows.map(lambda row: {"k": int(row["k"])})
        assert numbers.group_by("k").aggregate(n="count(*)").collect() == [{"k": 0, "n": 3}, {"k": 1, "n": 3}]


def test_batches_end_at_the_same_rows_for_any_memory_and_workers(site):
    pq.write_table(pa.table({"n": range(300_000)}), site.folder / "in.parquet", row_group_size=70_000)
    source = """
        import pyarrow as pa

        sizes = mr.parquet("in.parquet", split_size="1Gi").map_batches(lambda batch: pa.table({"rows": [len(batch)]}))
        job = sizes.write("out", if_exists="Replace")
    """
    for flags in (["--memory", "400Mi", "--workers", "1"], ["--memory", "4Gi", "--workers", "2"]):
        script(site, source).run(*flags)
        assert [json.loads(line)["rows"] for line in site.lines()] == [131_072, 131_072, 37_856]


def test_stored_batches_of_several_types_become_rows_in_their_order():
    def with_cell(cell):
        return records({"n": 0}).map_batches(lambda _: pa.table({"group": [0], "cell": [cell]}))

    plain = records({"group": 0, "cell": 0.5})
    rows = plain.union(with_cell(1), plain, with_cell("a"))
    found = rows.map_batches(lambda batch: batch).group_by("group").aggregate(cells="collect(cell)").collect()
    assert found == [{"group": 0, "cells": [0.5, 1, 0.5, "a"]}]
