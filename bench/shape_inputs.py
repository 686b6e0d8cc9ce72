"""Parquet tables of other shapes than TPC-H's. `scale` is 1 at the full size."""

from pathlib import Path

import duckdb

URL = "'https://shop.example/section-' || {0} % 500 || '/item-' || {0}"
WIDE_KINDS = (
    "hash(i, {}) % 100000",
    "(hash(i, {}) % 1000000) / 100",
    "'label ' || hash(i, {}) % 50",
    "hash(i, {}) % 2 = 0",
)
WIDE_COLUMNS = 200
SMALL_FILES = 5000


def write(path: Path, rows: range, columns: str) -> None:
    """In `columns`, `i` is the row's number and `h` a hash of it."""
    numbers = f"select i, (hash(i) >> 1)::bigint h from range({rows.start}, {rows.stop}) t(i)"
    duckdb.execute(f"copy (select {columns} from ({numbers})) to '{path}' (format parquet)")


def visits(folder: Path, scale: float) -> None:
    columns = f"{URL.format('(h % 1000000)')} url, (h >> 20) % 10000 bytes, (h >> 34) % 100000 / 7 latency"
    write(folder / "visits.parquet", range(int(10_000_000 * scale)), columns)
    write(folder / "pages.parquet", range(int(1_000_000 * scale)), f"{URL.format('i')} url, h % 1000 author")


def wide_rows(folder: Path, scale: float) -> None:
    columns = (f"{WIDE_KINDS[number % len(WIDE_KINDS)].format(number)} c{number}" for number in range(WIDE_COLUMNS))
    write(folder / "wide.parquet", range(int(500_000 * scale)), ", ".join(["h id", *columns]))


def nested_rows(folder: Path, scale: float) -> None:
    columns = """
        h % 1000000 account, i ts,
        {'city': 'city ' || (h >> 20) % 5000, 'point': {'x': (h >> 8) % 3600 / 10, 'y': (h >> 16) % 1800 / 10}} place,
        ['tag ' || hash(i, n) % 300 for n in range((h >> 40) % 6)] tags"""
    write(folder / "events.parquet", range(int(4_000_000 * scale)), columns)


def small_tables(folder: Path, scale: float) -> None:
    for number in range(max(2, int(SMALL_FILES * scale))):
        rows = range(number * 1000, (number + 1) * 1000)
        write(folder / f"{number:04}.parquet", rows, "i id, 'city ' || h % 500 city, (h >> 20) % 10000 cents")
