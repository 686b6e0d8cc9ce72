"""Spark reads our partitioned outputs. It is the one that `bench/run` installs, and has no network."""

import datetime
import json
import os
import pickle
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow
from support.jobs import ROOT
from support.tables import write_parquet

BENCH_DIR = Path(os.environ.get("BENCH_DIR", "/var/tmp/mapreduce-bench"))
NAMES = ["a/b", "50%", "_hidden", "x=y", "é 😀", "..", "null", None]
TEXTS = ["a,b", 'say "hi"', "two\nlines", "back\\slash", None]
PLAIN = [{"id": id, "name": NAMES[id % 8], "year": 2020 + id % 3, "text": TEXTS[id % 5]} for id in range(48)]
TYPED = {
    "price": Decimal("-1.50"),
    "day": datetime.date(1500, 3, 1),
    "time": datetime.datetime(2026, 3, 1, 12, 0, 0, 500),
    "float": 0.1,
    "truth": True,
    "bytes": b"\xff\x00",
    "user": {"id": 7, "tags": ["a", None]},
    "nothing": None,
}


def read_with_spark(folder):
    """The rows of each output in a folder, by its name."""
    settings = {"BENCH_DIR": BENCH_DIR, "PYTHON": BENCH_DIR / "venv/bin/python", "TMPDIR": folder}
    env = {**os.environ, **settings, "HEAP": "1g", "PARTS": "1"}
    peers = ROOT / "bench/peers"
    script = os.path.relpath(Path(__file__).with_name("spark_rows.py"), peers)
    subprocess.run([peers / "jvm", "spark", script, folder], env=env, check=True)
    found = {path.stem: pickle.loads(path.read_bytes()) for path in folder.glob("*.pickle")}
    return {name: sorted(rows, key=lambda row: row["id"]) for name, rows in found.items()}


def test_spark_reads_our_folders(site):
    expected = {"Csv": PLAIN, "Json": PLAIN, "Parquet": [{**row, **TYPED} for row in PLAIN]}
    for format, rows in expected.items():
        write_parquet(site, "in/a.parquet", pyarrow.Table.from_pylist(rows))
        output = {"url": format, "format": format, "partitionBy": ["year", "name"]}
        site.job({}, input={"format": "Parquet"}, output=output).run()

    # Two types that only we make: values of several types, and a sum of numbers as they are written.
    rows = [{"id": 1, "mixed": 0.1, "n": 0.1}, {"id": 1, "mixed": "a", "n": 0.2}, {"id": 2, "mixed": [1], "n": 10**19}]
    site.write("mixed.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    step = {"groupBy": ["id"], "aggregate": ["last(mixed) as mixed", "sum(n) as n"]}
    output = {"url": "ours", "format": "Parquet", "partitionBy": ["id"]}
    site.job(step, input={"url": "mixed.jsonl", "format": "Json"}, output=output).run()
    expected["ours"] = [{"id": 1, "mixed": '"a"', "n": Decimal("0.3")}, {"id": 2, "mixed": "[1]", "n": 10**19}]

    assert read_with_spark(site.folder) == expected
