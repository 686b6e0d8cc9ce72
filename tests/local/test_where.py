"""An input's `where`, beside DuckDB's."""

import datetime
import json
import random
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest
from support.tables import json_rows, write_parquet

NAN = float("nan")
DAYS = [datetime.date(1969, 12, 31), datetime.date(2026, 3, 1), datetime.date(2026, 3, 2)]
TIMES = [datetime.datetime(2026, 3, 1), datetime.datetime(2026, 3, 1, 12, 0, 0, 1000)]
WORDS = ["", "a", "ab", "a\\b", "a%", "é", "z" * 100]
# For each column: its type, its values, and the constants that it is compared with.
COLUMNS = {
    "small": (pa.int8(), [-128, -2, -1, 0, 1, 2, 127], ["-1.5", "1", "1.0", "2", "127", "300", "-300", "-2"]),
    "big": (pa.uint64(), [0, 1, 2**63, 2**64 - 1], ["-1", "1", str(2**63), str(2**64 - 1), str(2**70)]),
    "price": (pa.decimal128(9, 2), [Decimal("-0.01"), Decimal(0), Decimal("1.50")], ["-0.005", "1.5", "1.501", "0"]),
    "ratio": (pa.float64(), [-1.5, -0.0, 0.1, float("inf"), NAN], ["0", "0.1", "5", "'nan'", "'inf'"]),
    "word": (pa.string(), WORDS, [f"'{word}'" for word in WORDS]),
    "flag": (pa.bool_(), [False, True], ["true", "false"]),
    "day": (pa.date32(), DAYS, ["'2026-03-01'", "date '1970-01-01'", "timestamp '2026-03-01 12:00:00'"]),
    "moment": (pa.timestamp("ms"), TIMES, ["date '2026-03-01'", "timestamp '2026-03-01 12:00:00.0005'"]),
}
PATTERNS = ["'a%'", "'_'", "'%\\b'", "'%'"]


def random_condition(rng, depth):
    if depth and rng.random() < 0.7:
        left, right = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
        return rng.choice([f"({left} and {right})", f"({left} or {right})", f"not ({left})"])
    column = rng.choice(list(COLUMNS))

    def constant():
        return "null" if rng.random() < 0.05 else rng.choice(COLUMNS[column][2])

    negation = rng.choice(["", "not"])
    tests = [f"{column} {operator} {constant()}" for operator in ["=", "!=", "<", "<=", ">", ">="]]
    tests.append(f"{column} {negation} in ({', '.join(constant() for _ in range(rng.randint(1, 7)))})")
    tests.append(f"{column} {negation} between {constant()} and {constant()}")
    tests.append(f"{column} is {negation} null")
    tests.append(f"word {negation} like {rng.choice(PATTERNS)}")
    return rng.choice(tests)


def ids_for_each(site, conditions, **input):
    """The ids that each condition keeps. One job reads the input once for each."""
    spec = json.loads(site.job({}, output={"ifExists": "Replace"}).file.read_text())
    spec["spec"]["inputs"] = [
        {"url": "in", "where": condition, "columns": ["id"], "map": {"command": ["sed", f"s/^/{number} /"]}, **input}
        for number, condition in enumerate(conditions)
    ]
    site.file.write_text(json.dumps(spec))
    site.run()
    kept = {condition: [] for condition in conditions}
    for line in site.lines():
        number, row = line.split(b" ", 1)
        kept[conditions[int(number)]].append(int(json.loads(row)["id"]))
    return {condition: sorted(ids) for condition, ids in kept.items()}


@pytest.mark.parametrize("seed, rows_per_group", [(1, 1), (2, 2), (3, 3), (4, 5), (5, 200)])
def test_random_conditions_keep_the_rows_that_duckdb_keeps(site, seed, rows_per_group):
    rng = random.Random(seed)
    columns = {name: pa.array(rng.choices([*values, None], k=150), type) for name, (type, values, _) in COLUMNS.items()}
    table = pa.table({"id": range(150), **columns})
    write_parquet(site, "in/a.parquet", table, row_group_size=rows_per_group)
    database = duckdb.connect()
    database.from_arrow(table).create("rows")
    conditions = list(dict.fromkeys(random_condition(rng, 2) for _ in range(60)))
    for condition, ids in ids_for_each(site, conditions, format="Parquet").items():
        expected = database.sql(f"select id from rows where {condition} order by id").fetchall()
        assert ids == [id for (id,) in expected], condition


def test_an_untyped_cell_is_read_as_the_constant_beside_it(site):
    long = "1" + "0" * 50
    site.write("in/a.csv", f"id,n,day\n0,9,2026-03-01\n1,10.0,2026-03-01T12:00:00+01:00\n2,,\n3,{long}.1,2026-3-2\n")
    expected = {
        "n < 10": [0],
        "n < '10'": [2],
        "n = 1e1": [1],
        "not n > 9": [0],
        f"n > {long}": [3],
        "day > date '2026-03-01'": [1, 3],
        "day = timestamp '2026-03-01 11:00:00'": [1],
    }
    assert ids_for_each(site, list(expected), format="Csv") == expected
    site.job({}, input={"format": "Csv", "where": "day > 5"}, output={"ifExists": "Replace"})
    message = site.run(expect=1)["stderr"]
    assert all(word in message for word in ["a.csv", '"day"', '"2026-03-01"', "not a number"])


def test_json_values_compare_by_their_own_types(site):
    values = [5, "5", 5.5, True, None, {"a": 5}, 'a"b']
    site.write("in/a.json", "".join(json.dumps({"id": id, "v": v, "none": None}) + "\n" for id, v in enumerate(values)))
    expected = {
        "v = 5": [0],
        "v = '5'": [1],
        "v != 5": [1, 2, 3, 5, 6],
        "not v > 5": [0],
        "v = true": [3],
        "v like '%\"b'": [6],
        "v is null": [4],
        "v.a = 5": [5],
        "none > 1 or none is not null": [],
    }
    assert ids_for_each(site, list(expected), format="Json") == expected


@pytest.mark.parametrize("condition", ["word > 5", "n = 'five'", "n like '5%'", "day = 5", "day = '2026-02-30'"])
def test_a_comparison_that_makes_no_sense_is_refused(site, condition):
    write_parquet(site, "in/a.parquet", {"word": ["5"], "n": [5], "day": DAYS[:1]})
    site.job({}, input={"format": "Parquet", "where": condition})
    assert f'the column "{condition.split()[0]}"' in site.run(expect=1)["stderr"]


def test_folders_and_row_groups_that_are_ruled_out_are_not_read(site):
    site.write("in/day=2026-03-01/a.parquet", "this is no Parquet")
    path = write_parquet(site, "in/day=2026-03-02/a.parquet", {"n": range(20)}, row_group_size=10)
    data = path.read_bytes()
    path.write_bytes(data[:4] + bytes(20) + data[24:])
    where = "not (day < date '2026-03-02' or n < 19)"
    assert json_rows(site, where=where) == [{"n": 19, "day": "2026-03-02"}]
    for needs_damaged_rows in ["day = '2026-03-02' and n = 9", "day = '2026-03-02' or n = 19"]:
        site.job({}, input={"format": "Parquet", "where": needs_damaged_rows}, output={"ifExists": "Replace"})
        assert "a.parquet is " in site.run(expect=1)["stderr"]
