"""Random tables, their files in each format, and the rows of an output as Python values."""

import csv
import dataclasses
import datetime
import decimal
import io
import json
import math
from collections.abc import Callable

import pyarrow
import pyarrow.parquet

TEXTS = ["", "a", "A", "ab", "a,b", 'say "hi"', "it's", "two\nlines", "back\\slash", "tab\t\x01", "é😀", " padded "]
TEXTS += ["null", "12", "100%", "long " * 60]
# Stands for a dot in the name of an object's member, which SQL would need quoted.
DOT = "__"


@dataclasses.dataclass(frozen=True)
class Type:
    name: str  # As `types` spells it.
    arrow: pyarrow.DataType
    make: Callable  # From a whole number, so that equal numbers make keys that match.
    parse: Callable  # From a CSV cell or a JSON value.
    is_number: bool = False
    # A computed float may differ from DuckDB's in its last digits, so it is no key and decides no filter.
    is_exact: bool = True


def make_float(number):
    return {3: math.nan, -3: -0.0}.get(number, number / 4)


def make_text(number):
    return TEXTS[number % len(TEXTS)] + (str(number) if abs(number) > len(TEXTS) else "")


def make_date(number):
    return datetime.date(1970, 1, 1) + datetime.timedelta(int(math.fmod(number, 90_000)))


def make_time(number):
    return datetime.datetime(1970, 1, 1) + datetime.timedelta(microseconds=number * 250_001)


def list_of(item):
    def parse(value):
        items = json.loads(value, parse_float=decimal.Decimal) if isinstance(value, str) else value
        return [item.parse(each) for each in items]

    return Type("List", pyarrow.list_(item.arrow), None, parse, is_exact=False)


INTEGER = Type("Integer", pyarrow.int64(), int, int, is_number=True)
FLOAT = Type("Float", pyarrow.float64(), make_float, float, is_number=True)
ROUNDED = dataclasses.replace(FLOAT, is_exact=False)
DECIMAL = Type("Decimal(24,2)", pyarrow.decimal128(24, 2), lambda n: decimal.Decimal(n) / 20, decimal.Decimal, True)
TEXT = Type("Text", pyarrow.string(), make_text, str)
BOOLEAN = Type(
    "Boolean", pyarrow.bool_(), lambda n: n > 0, {True: True, "true": True, False: False, "false": False}.get
)
DATE = Type("Date", pyarrow.date32(), make_date, datetime.date.fromisoformat)
TIMESTAMP = Type("Timestamp", pyarrow.timestamp("us"), make_time, datetime.datetime.fromisoformat)
NUMBERS = [INTEGER, FLOAT, DECIMAL]
TYPES = [*NUMBERS, INTEGER, TEXT, TEXT, BOOLEAN, DATE, TIMESTAMP]
# These keep their type in JSON.
JSON_TYPES = [INTEGER, TEXT, BOOLEAN]


def random_values(rng, type, count):
    spread = rng.choice([2, 6, 6, 40, 1000, 2**32])
    nulls = rng.choices([0, 0.1, 0.5, 1], weights=[6, 8, 4, 1])[0]
    return [None if rng.random() < nulls else type.make(rng.randint(-spread, spread)) for _ in range(count)]


def as_text(value):
    if isinstance(value, bool):
        return json.dumps(value)
    return "NaN" if value != value else str(value)


def csv_file(rng, table):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerow(table.column_names)
    writer.writerows(["" if value is None else as_text(value) for value in row.values()] for row in table.to_pylist())
    return text.getvalue()


def json_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{name}": {json_value(member)}' for name, member in value.items()) + "}"
    if isinstance(value, datetime.date) or value != value:
        return f'"{as_text(value)}"'
    return str(value) if isinstance(value, decimal.Decimal) else json.dumps(value, ensure_ascii=False)


def json_file(rng, table):
    rows = nested(table).to_pylist()
    if rng.random() < 0.5:
        rows = [{name: value for name, value in row.items() if value is not None} for row in rows]
    objects = [json_value(row) for row in rows]
    return "[" + ",\n".join(objects) + "]" if rng.random() < 0.2 else "".join(line + "\n" for line in objects)


def parquet_file(rng, table):
    file = io.BytesIO()
    group_rows = 1 + len(table) // rng.choice([1, 3, 10])
    pyarrow.parquet.write_table(nested(table), file, row_group_size=group_rows, use_dictionary=rng.random() < 0.5)
    return file.getvalue()


FILE_MAKERS = {"Csv": csv_file, "Json": json_file, "Parquet": parquet_file}


def nested(table):
    """Puts each column with a DOT in its name into an object."""
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        outer, _, member = name.partition(DOT)
        columns[outer] = pyarrow.StructArray.from_arrays([column.combine_chunks()], [member]) if member else column
    return pyarrow.table(columns)


def read_part(format, part):
    """Its rows, with Parquet's values or JSON's or CSV's."""
    if format == "Parquet":
        return pyarrow.parquet.read_table(io.BytesIO(part)).to_pylist()
    if format == "Csv":
        header, *lines = csv.reader(io.StringIO(part.decode(), newline=""))
        return [{name: cell or None for name, cell in zip(header, line or [""], strict=True)} for line in lines]
    return [json.loads(line, parse_float=decimal.Decimal) for line in part.splitlines()]


def read_rows(format, parts, columns):
    """An output's rows, each a list of values in the order of `columns`."""
    types = {name.replace(DOT, "."): type for name, type in columns.items()}

    def parse(value, type):
        return value if value is None or format == "Parquet" else type.parse(value)

    rows = []
    for part in filter(None, parts):
        for row in read_part(format, part):
            assert row.keys() == types.keys()
            rows.append([parse(row[name], type) for name, type in types.items()])
    return rows
