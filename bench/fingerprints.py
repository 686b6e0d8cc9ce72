"""Short summaries of outputs. Two outputs agree if their fingerprints are equal."""

import itertools
import subprocess
from dataclasses import dataclass
from pathlib import Path

import duckdb

NUMBERS = ("INT", "DECIMAL", "DOUBLE", "FLOAT")
#: Added before rounding, so that a value such as 0.0125 does not lie where its last bit decides.
NUDGE = 0.000314159


@dataclass(frozen=True)
class Fingerprint:
    #: Bytes of lines, or rows of a table.
    size: int
    checksum: int


def of_lines(out: Path, ordered: bool) -> Fingerprint:
    order = "cat" if ordered else "LC_ALL=C sort -S 2G -T .."
    checksum, size = subprocess.check_output(f"cat part* | {order} | cksum", shell=True, cwd=out).split()
    return Fingerprint(int(size), int(checksum))


def table_files(out: Path) -> list[str]:
    return sorted(str(path) for path in out.rglob("[!._]*") if path.is_file())


def of_table(out: Path) -> Fingerprint:
    """The order of rows and of columns does not count, nor does a number's type. Numbers keep three decimals."""
    files = table_files(out)
    reader = "read_parquet" if files[0].endswith(".parquet") else "read_ndjson"
    table = f"{reader}({files}, hive_partitioning = true)"
    cells = []
    for name, column_type, *_ in sorted(duckdb.execute(f"describe from {table}").fetchall()):
        is_number = any(word in column_type for word in NUMBERS) and not column_type.startswith("STRUCT")
        cells.append(f'round("{name}"::double + {NUDGE}, 3)' if is_number else f'"{name}"::varchar')
    [(rows, checksum)] = duckdb.execute(f"select count(*), sum(hash({', '.join(cells)})) from {table}").fetchall()
    return Fingerprint(rows, checksum)


def is_sorted(out: Path, column: str, names_are_ordered: bool) -> bool:
    """Whether each Parquet file is in order, and begins where the one before it ends."""
    ranges = []
    for file in table_files(out):
        values = duckdb.execute(f"select {column} from '{file}'").fetchnumpy()[column]
        if (values[:-1] > values[1:]).any():
            return False
        if len(values):
            ranges.append((values[0], values[-1]))
    if not names_are_ordered:
        ranges.sort()
    return all(end <= start for (_, end), (start, _) in itertools.pairwise(ranges))
