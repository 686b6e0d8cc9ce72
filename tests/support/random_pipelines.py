"""Seeded random pipelines, each beside the plain Python that it must equal.

A job file imports this module too, so it needs only `mapreduce` and the standard library.
"""

import functools
import json
import math
import random
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import mapreduce as mr

#: Among them are keys that Python calls equal, and keys whose bytes are the start of another's.
KEYS = [0, 1, 1.0, True, -1, 0.5, -2.25, 2**70, 2.0**70, None, "", "a", "a\0", "é\t", b"", b"a", b"\xff\0"]
KEYS += [(), (1,), (1.0,), (1, "a"), ("a", None), (("a",), 2), date(2026, 3, 1), Decimal("0.1"), Decimal(1)]


def input_rows(seed):
    rng = random.Random(seed)
    count = rng.choice([1, 40, 40, 600])
    return [{"id": number, "g": rng.choice(["a", "b", "ü", None]), "n": rng.randrange(50)} for number in range(count)]


def row(id, g, n):
    """Every row has these columns, and the last four follow from `n`."""
    day = date(2026, 1, 1) + timedelta(days=n % 400)
    return {"id": id, "g": g, "n": n, "x": n / 10, "day": day, "price": Decimal(n) / 4, "raw": bytes([n % 256])}


def grouped(records, key, value=lambda record: record):
    groups = {}
    for record in records:
        groups.setdefault(key(record), []).append(value(record))
    return groups


class Pipeline:
    """A dataset, and the rows that it must give. Their order is known only while `is_ordered`."""

    def __init__(self, dataset, rows, is_ordered):
        self.dataset = dataset
        self.rows = rows
        self.is_ordered = is_ordered

    def mapped(self, function):
        rows = [made for given in self.rows for made in function(given)]
        return Pipeline(self.dataset.map(function), rows, self.is_ordered)


def a_map(source, rng):
    modulus = rng.randrange(2, 9)

    def generate(given):
        for copy in range(given["n"] % 3):
            yield row(given["id"] * 2 + copy, given["g"], (given["n"] + copy) * modulus % 97)

    return source.mapped(rng.choice([generate, lambda given: [given], lambda given: list(generate(given))]))


def a_filter(source, rng):
    day = date(2026, 1, 1) + timedelta(days=rng.randrange(30))

    class IsLate:
        def __call__(self, given):
            return given["day"] >= day

    return Pipeline(source.dataset.filter(IsLate), list(filter(IsLate(), source.rows)), source.is_ordered)


def a_batch_map(source, rng):
    return Pipeline(source.dataset.map_batches(lambda batch: batch), source.rows, source.is_ordered)


def keyed(given):
    return KEYS[(given["id"] + given["n"]) % len(KEYS)]


def from_pair(pair):
    key, result = pair
    return row(KEYS.index(key), type(result).__name__, int(result * 8) % 1000)


def a_fold(source, rng):
    column = rng.choice(["n", "x", "price"])
    add = math.fsum if column == "x" else sum

    def mean(values):
        exact = sum(map(Fraction, values)) / len(values)
        return Decimal(exact.numerator) / exact.denominator if column == "price" else float(exact)

    fold, reference = rng.choice([(mr.sum, add), (mr.count, len), (mr.min, min), (mr.max, max), (mr.mean, mean)])
    dataset = source.dataset.map(lambda given: (keyed(given), given[column])).reduce(fold, parts=rng.choice([None, 3]))
    groups = grouped(source.rows, keyed, lambda given: given[column])
    return Pipeline(dataset.map(from_pair), [from_pair((key, reference(all))) for key, all in groups.items()], False)


def digest(numbers, is_ordered):
    """It depends on the order only where that is known."""
    numbers = list(numbers) if is_ordered else sorted(numbers)
    return functools.reduce(lambda total, number: (total * 31 + number) % 1009, numbers, 7)


def a_reduce(source, rng):
    def reduce(key, values):
        return row(KEYS.index(key), None, digest((n + day.day for n, day in values), source.is_ordered))

    dataset = source.dataset.map(lambda given: (keyed(given), given["n"], given["day"])).reduce(reduce)
    groups = grouped(source.rows, keyed, lambda given: (given["n"], given["day"]))
    return Pipeline(dataset, [reduce(*group) for group in groups.items()], False)


def a_combined_reduce(source, rng):
    def reduce(key, values):
        return from_pair((key, sum(values)))

    combine = rng.choice([mr.sum, lambda key, values: (key, sum(values))])
    dataset = source.dataset.map(lambda given: (keyed(given), given["n"])).reduce(reduce, combine)
    groups = grouped(source.rows, keyed, lambda given: given["n"])
    return Pipeline(dataset, [reduce(*group) for group in groups.items()], False)


def a_repeat(source, rng):
    def halve(given):
        return [(given["id"] // 2, given["n"])]

    def merge(key, values):
        values = list(values)
        mr.counter("merged", len(values) - 1)
        return row(key, "merged", sum(values) % 500)

    times = rng.randrange(1, 4)
    until_zero = rng.choice([None, "merged"]) if len(source.rows) < 50 else None
    rows = source.rows
    for _ in range(30 if until_zero else times):
        groups = grouped(rows, lambda given: given["id"] // 2, lambda given: given["n"])
        has_merged = len(groups) < len(rows)
        rows = [merge(*group) for group in groups.items()]
        if until_zero and not has_merged:
            break
    dataset = source.dataset.map(halve).reduce(merge).repeat(30 if until_zero else times, until_zero)
    return Pipeline(dataset, rows, False)


def a_group_reduce(source, rng):
    def reduce(key, rows):
        g, day = key
        return row(day.toordinal() % 1000, g, digest((given["id"] + given["raw"][0] for given in rows), True))

    dataset = source.dataset.group_by("g", "day", order_by=["price desc", "id"]).reduce(reduce)
    ordered = sorted(source.rows, key=lambda given: (-given["price"], given["id"]))
    groups = grouped(ordered, lambda given: (given["g"], given["day"]))
    return Pipeline(dataset, [reduce(*group) for group in groups.items()], False)


def an_aggregate(source, rng):
    def to_row(totals):
        return row(totals["rows"], totals["g"], int(totals["price"] * 4) % 1000 + totals["last"].day)

    dataset = source.dataset.group_by("g").aggregate(rows="count(*)", price="sum(price)", last="max(day)")
    totals = [
        {"g": g, "rows": len(rows), "price": sum(r["price"] for r in rows), "last": max(r["day"] for r in rows)}
        for g, rows in grouped(source.rows, lambda given: given["g"]).items()
    ]
    return Pipeline(dataset.map(to_row), [to_row(group) for group in totals], False)


def in_total_order(rows):
    return sorted(rows, key=lambda given: (-given["n"], given["id"], given["g"] is None, given["g"] or ""))


def a_sort(source, rng):
    dataset = source.dataset.sort("x desc", "id", "g", parts=rng.choice([None, 3]))
    return Pipeline(dataset, in_total_order(source.rows), True)


def a_limit(source, rng):
    source = source if source.is_ordered and rng.random() < 0.5 else a_sort(source, rng)
    count = rng.choice([0, 1, 25, 25])
    return Pipeline(source.dataset.limit(count), source.rows[:count], True)


def a_group_limit(source, rng):
    dataset = source.dataset.group_by("g", order_by=["n desc", "id"]).limit(3)
    groups = grouped(in_total_order(source.rows), lambda given: given["g"])
    return Pipeline(dataset, [given for rows in groups.values() for given in rows[:3]], False)


def a_shuffle(source, rng):
    return Pipeline(source.dataset.shuffle(rng.randrange(9)), source.rows, False)


def a_union(source, rng):
    other = rng.choice([source, a_map(source, rng)])
    return Pipeline(source.dataset.union(other.dataset), source.rows + other.rows, source.is_ordered)


def a_join(source, rng):
    kind = rng.choice(["Inner", "Left", "Semi", "Anti"])
    right = source.mapped(lambda given: [{"n": given["n"] + 1, "bonus": given["id"]}] * (given["id"] % 7 == 0))
    bonuses = grouped(right.rows, lambda given: given["n"], lambda given: given["bonus"])
    rows = []
    for given in source.rows:
        matches = bonuses.get(given["n"], [])
        if kind in ("Inner", "Left"):
            rows += [given | {"bonus": bonus} for bonus in matches or [None] * (kind == "Left")]
        elif bool(matches) == (kind == "Semi"):
            rows.append(given)
    joined = Pipeline(source.dataset.join(right.dataset, "n", kind), rows[:], False)
    return joined.mapped(lambda given: [row(given["id"], given["g"], given["n"] + (given.get("bonus") or 0) % 5)])


OPERATIONS = [a_map, a_filter, a_batch_map, a_fold, a_reduce, a_combined_reduce, a_repeat, a_group_reduce]
OPERATIONS += [an_aggregate, a_sort, a_limit, a_group_limit, a_shuffle, a_union, a_join]


def write_input(seed, path):
    path.write_text("".join(json.dumps(given) + "\n" for given in input_rows(seed)))


def pipeline(seed, path):
    """The pipeline of a seed, over the file that `write_input` has made. Each result is the `repr` of a row."""
    rng = random.Random(seed)
    columns = rng.choice([None, ["id", "g", "n"]])
    read = Pipeline(mr.json(path, columns=columns, split_size="4Ki"), input_rows(seed), True)
    result = read.mapped(lambda given: [row(**given)])
    for _ in range(rng.randrange(1, 5)):
        result = rng.choice(OPERATIONS)(result, rng)
    # A column gives all of its decimals as many places as any has.
    return result.mapped(lambda given: [repr(given | {"price": given["price"].normalize()})])
