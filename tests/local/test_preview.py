"""`--sample` and `--until`."""

import gzip
import json
import sqlite3

import pyarrow
import pyarrow.parquet
import pytest
from support.jobs import ROOT, SORT, WORD_COUNT, cli, sh

ROWS = [{"n": n, "k": "ab"[n % 2]} for n in range(12)]
FILES = [ROWS[:3], [], ROWS[3:8], ROWS[8:]]


def preview(site, *flags, expect=0):
    """The printed lines of a run that must leave no file behind."""
    before = sorted(site.folder.rglob("*"))
    done = cli("run", site.file, *flags, expect=expect, env=site.env)
    assert sorted(site.folder.rglob("*")) == before
    return done.stdout.decode().splitlines() if expect == 0 else done.stderr


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def parquet(rows):
    table = pyarrow.Table.from_pylist(rows, pyarrow.schema([("n", "int64"), ("k", "string")]))
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(table, sink, row_group_size=2)
    return sink.getvalue().to_pybytes()


TABLES = {
    "Csv": ("csv", lambda rows: "n,k\n" + "".join(f"{row['n']},{row['k']}\n" for row in rows)),
    "Json": ("json.gz", lambda rows: gzip.compress(json.dumps(rows).encode())),
    "Parquet": ("parquet", parquet),
    "Lines": ("txt", json_lines),
}


@pytest.mark.parametrize("format", TABLES)
def test_a_sample_is_the_first_rows_across_files(site, format):
    suffix, encode = TABLES[format]
    for index, rows in enumerate(FILES):
        site.write(f"in/{index}.{suffix}", encode(rows))
    site.job({"map": sh("cat")}, input={"format": format, "splitSize": "16"})
    for count in 1, 3, 6, 99:
        assert [int(json.loads(line)["n"]) for line in preview(site, "--sample", count)] == list(range(12))[:count]
    total = {"groupBy": ["k"], "aggregate": ["sum(n) as total"]}
    site.job(total, input={"format": format}, output={"format": "Parquet"})
    assert [json.loads(line) for line in preview(site, "--sample", 6)] == [
        {"k": "a", "total": 6},
        {"k": "b", "total": 9},
    ]


def test_a_sample_of_the_other_formats(site):
    site.write("in/a", "aabb")
    site.write("in/b", "ccdd")
    site.job({}, input={"format": "Fixed", "recordBytes": 2, "keyBytes": 1})
    assert preview(site, "--sample", 3) == ["a\ta", "b\tb", "c\tc"]
    site.job({}, input={"format": "WholeFile"})
    assert preview(site, "--sample", 1) == [f"file://{site.folder}/in/a\taabb"]
    site.job({}, output={"url": "records", "format": "Records"}).run()
    assert preview(site.job({}, input={"url": "records", "format": "Records"}), "--sample", 1) == ["aabb"]
    site.job({}, inputs=[{"format": "Range", "count": 10**15}, {"url": "in"}])
    assert preview(site, "--sample", 2) == ["0", "1", "aabb", "ccdd"]


def test_a_sample_of_a_custom_reader_spans_its_splits():
    database = sqlite3.connect(f"file:{ROOT}/examples/data/shop/sales.db?mode=ro", uri=True)
    sums = database.execute("SELECT product, sum(cents) FROM (SELECT * FROM sales ORDER BY rowid LIMIT 35) GROUP BY 1")
    printed = cli("run", ROOT / "examples/rust/sqlite.yaml", "--sample", 35).stdout.splitlines()
    assert {row["key"]: int(row["value"]) for row in map(json.loads, printed)} == dict(sums)


def test_a_sample_reads_no_further(site):
    with site.write("in/huge", "c\nb\na\n" + "z\n" * 2_000_000).open("r+") as file:
        file.truncate(1 << 40)
    site.write("in/later.gz", "no gzip")
    assert preview(site.job({**SORT, "partition": {"count": 4, "method": "Range"}}), "--sample", 3) == ["a", "b", "c"]
    (site.folder / "in/huge").unlink()
    site.write("table.csv", "n\n1\n2\nno number\n")
    site.job({"aggregate": ["sum(n) as n"]}, input={"url": "table.csv", "format": "Csv", "types": {"n": "Integer"}})
    assert preview(site, "--sample", 2) == ['{"n":3}']


def test_both_sides_of_a_join_are_sampled_and_no_step_is(site):
    site.write("in/a", json_lines(ROWS))
    join = {"with": {"url": "in", "format": "Json", "columns": ["k"]}, "using": ["k"]}
    site.job({"join": join}, {"aggregate": ["count(*) as pairs"]}, input={"format": "Json"})
    assert preview(site, "--sample", 4) == ['{"pairs":8}']


def test_until_runs_only_what_its_step_needs(site):
    site.write("in/a", "x y\nx\nz\n")
    site.write("other/a", json_lines(ROWS))
    broken = {"map": sh("! grep x")}
    branch = {"name": "branch", "from": [{"url": "other", "format": "Json"}], "aggregate": ["max(n) as most"]}
    steps = [WORD_COUNT, {"name": "broken", **broken}, branch, {"inputs": [{"step": "broken"}]}]
    site.job(*steps, output={"format": "Parquet"}, faults={"maxAttempts": 1})
    assert preview(site, "--until", "step-1") == ["x\t2", "y\t1", "z\t1"]
    assert preview(site, "--until", "step-1", "--sample", 1) == ["x\t1", "y\t1"]
    assert preview(site, "--until", "branch") == ['{"most":11}']
    assert 'did you mean "branch"?' in preview(site, "--until", "brunch", expect=2)
    replay = preview(site, "--until", "broken", "--sample", 1, expect=1).split("its record: mapreduce ")[1].split()
    assert 'on the record "x\\t1"' in cli(*replay, expect=1).stderr


def test_a_preview_leaves_an_earlier_output_alone(site):
    site.write("in/a", "a\nb\n")
    site.job({}).run()
    assert preview(site, "--sample", 1, "--overwrite") == ["a"] and site.lines() == [b"a", b"b"]
    assert "'--json'" in preview(site, "--sample", 1, "--json", expect=2)
    assert "--sample" in preview(site, "--sample", 0, expect=2)


def test_a_preview_leaves_stored_work_alone(site):
    site.write("in/a", "x y\nx\n")
    site.job(WORD_COUNT, SORT, reuse={"url": "stored"})
    assert preview(site, "--sample", 1) == ["x\t1", "y\t1"]
    site.run()
    times = {path: path.stat().st_mtime_ns for path in (site.folder / "stored").rglob("*")}
    assert preview(site, "--until", "step-1") == ["x\t2", "y\t1"]
    assert preview(site, "--sample", 1) == ["x\t1", "y\t1"]
    assert times and times == {path: path.stat().st_mtime_ns for path in times}


PYTHON_JOB = """
import mapreduce as mr

def words(line):
    for word in line.split():
        yield (word, len(word)), 1

def as_row(pair):
    (word, length), count = pair
    return {"word": word, "count": count}

job = mr.lines("in").map(words).reduce(mr.sum).map(as_row).sort("count desc").write("out", format="Parquet")
"""


def test_a_python_job_takes_both_flags(site):
    site.write("in/a", "x y x\nz\n")
    site.file = site.write("job.py", PYTHON_JOB)
    assert [json.loads(line) for line in preview(site, "--sample", 1)] == [
        {"word": "x", "count": 2},
        {"word": "y", "count": 1},
    ]
    first_step = site.run()["steps"][0]["name"]
    assert preview(site, "--until", first_step) == ["x\t1\t2", "y\t1\t1", "z\t1\t1"]
