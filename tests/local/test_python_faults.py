"""Mistakes in Python jobs get one clear message, and what a function does harms only its attempt."""

import heapq
import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import islice

import mapreduce as mr
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.jobs import cli
from support.scripts import script

ONCE = ".configure(faults={'max_attempts': 1})"


def test_an_exception_shows_the_users_traceback_the_record_and_its_file(site):
    site.write("in/a.txt", "1\nseven\n")
    source = """
        def parse(line):
            return int(line)

        job = mr.lines("in").map(lambda line: (parse(line), 1)).write("out")
    """
    status = script(site, source).run(expect=1)
    failure = status["failure"]
    assert failure["input"].endswith("in/a.txt") and failure["offset"] == 2
    assert "raised ValueError on the record 'seven'" in failure["message"]
    assert 'File "job.py", line 3, in parse\n    return int(line)' in failure["message"]
    assert "return int(line)" in status["stderr"] and "_slot.py" not in status["stderr"]


def test_collect_raises_the_functions_own_exception():
    with pytest.raises(ZeroDivisionError) as raised:
        mr.range(3).map(lambda number: (1 / (number - 2),)).collect()
    assert raised.value.__notes__ == ["Raised by <lambda> on the record 2"]


def circular(_):
    loop = []
    loop.append(loop)
    return "key", loop


@pytest.mark.parametrize(
    ("function", "cure"),
    [
        (lambda _: ["a", 1], "a list means several records"),
        (lambda _: 5, "gave 5 for the record 0: a value of the type int will not do; return a str, bytes, a dict"),
        (lambda _: [["a", 1]], "each record must be a str, bytes, a dict or a tuple"),
        (lambda _: ([1], 1), "a key of the type list cannot be sorted; use a str"),
        (lambda _: ((1, object()), 1), "a key of the type object cannot be sorted"),
        (lambda _: (float("nan"), 1), "NaN cannot be sorted"),
        (lambda _: {"a": 1}, "use group_by before reduce"),
        (lambda _: (), "to give nothing, return None"),
        (lambda _: ((7, "a"), "1"), 'at the key "7\\ta": a value of the type str cannot be added'),
        (lambda _: ("a", lambda: 1), "cannot be pickled"),
        (circular, "a value holds itself"),
    ],
)
def test_a_bad_record_names_the_cure(function, cure):
    with pytest.raises(RuntimeError) as raised:
        mr.range(1).map(function).reduce(mr.sum).collect()
    assert cure in str(raised.value)


def test_a_reducer_that_forgets_its_key_is_told_so():
    with pytest.raises(RuntimeError, match=r"no key is added to a reducer's result, so return \(key, result\)"):
        mr.range(1).map(lambda number: (number, 1)).reduce(lambda key, values: sum(values)).collect()


def test_a_file_that_was_left_behind_names_the_cure(site):
    site.write("stop.txt", "the")
    source = """
        STOP = open("stop.txt").read()
        job = mr.range(1).map(lambda _: STOP).write("out")
    """
    assert ".configure(files=" in script(site, source).failure()["message"]


def test_a_job_file_that_makes_another_job_in_a_task_is_refused(site):
    site.write("strict", "")
    source = """
        import os
        numbers = mr.range(4).filter(bool) if os.path.exists("strict") else mr.range(4)
        job = numbers.map(str).write("out")
    """
    assert (
        "was to call bool, str at steps[0].map, but in a task it calls str" in script(site, source).failure()["message"]
    )


def test_a_tuple_of_several_types_is_not_sorted_as_text():
    with pytest.raises(RuntimeError, match="give each of them a column of its own"):
        mr.range(12).map(lambda number: (("a", number), 1)).reduce(mr.sum).sort("key").collect()


def test_a_parameter_must_be_declared_on_import(site):
    script(site, "\njob = mr.range(1).map(lambda _: mr.param('word', 'a')).write('out')")
    assert "call it at the top of the job file" in site.failure()["message"]


def test_values_cannot_outlive_their_reducer():
    kept = []
    mr.range(1).map(lambda number: (number, 1)).reduce(lambda key, values: kept.append(values)).collect()
    with pytest.raises(RuntimeError, match="only while its reducer runs"):
        next(kept[0])


def reduced(use, count):
    """What `use` makes of a key's values, which are the numbers below `count`."""
    pairs = mr.range(count).map(lambda number: ("key", number))
    [(_, result)] = pairs.reduce(lambda key, values: (key, use(values))).collect()
    return result


@pytest.mark.parametrize(
    "use",
    [
        lambda values: sum(values) / len(list(values)),
        lambda values: [[value for value in values] for _ in range(2)],
        lambda values: (next(values), max(values), min(values)),
        lambda values: (list(islice(values, 1)), sum(values), sum(values)),
        lambda values: (sum(values), list(islice(values, 1))),
    ],
)
def test_a_second_loop_over_values_names_the_cure(use):
    with pytest.raises(RuntimeError, match=r"only once.*values = list\(values\)"):
        reduced(use, 3)


def in_chunks(values):
    chunks = []
    while chunk := list(islice(values, 2)):
        chunks.append(chunk)
    return chunks


def test_a_slice_after_the_last_one_names_the_cure():
    with pytest.raises(RuntimeError, match=r"slices.*values = iter\(values\)"):
        reduced(in_chunks, 3)


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize(
    "use",
    [
        lambda values: (next(values), list(values)),
        lambda values: (next(values), next(values, None), list(values)),
        lambda values: [list(run) for _, run in itertools.groupby(values, lambda number: number // 2)],
        lambda values: (list(islice(values, 1)), list(values)),
        lambda values: list(itertools.zip_longest(values, values, values)),
        lambda values: heapq.nlargest(3, values),
        lambda values: in_chunks(iter(values)),
    ],
)
def test_values_may_be_read_piece_by_piece(use, count):
    assert reduced(use, count) == use(iter(range(count)))


@pytest.mark.parametrize("read", [next, list])
def test_values_on_another_thread_name_the_cure(read):
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match=r"hand another thread list\(values\)"):
        reduced(lambda values: pool.submit(read, values).result(), 1)


@pytest.mark.parametrize("calls", ["", ".reduce(mr.sum)", ".reduce(lambda key, _: (1, key))", ".shuffle()"])
def test_a_tuple_with_a_line_break_names_the_cure(site, calls):
    script(site, f"\njob = mr.range(1).map(lambda _: ('a\\nb', 1)){calls}.write('out'){ONCE}")
    message = site.failure()["message"]
    assert "holds a line break" in message and "give a dict" in message and "Records" not in message


@pytest.mark.parametrize(
    ("source", "cure"),
    [
        ("", "has no `job` at its top level; add one"),
        ("task = mr.range(1).write('out')", "rename `task` to `job`"),
        ("job = mr.range(1)", "end it with .write(url)"),
        ("import no_such_package", "missing module 'no_such_package'; list its package"),
        ("job = mr.range(1).reduce(sum)", "use mr.sum"),
        ("job = mr.range(1).sort('n')", "sort works on rows; map each record to a dict first"),
        ("job = mr.range(1).reduce(mr.mean, combine=mr.sum)", "leave out combine"),
        ("job = mr.json('in').group_by(['a', 'b'])", 'as in group_by("a", "b")'),
        ("job = (", "SyntaxError"),
        ("job = mr.range(1).write('out', formt='Csv')", "formt"),
    ],
)
def test_a_bad_job_file_names_the_cure(site, source, cure):
    said = script(site, "\n" + source).run(expect=2)["stderr"]
    assert cure in said and "_describe" not in said


@pytest.mark.parametrize(
    ("name", "cure"),
    [("absent:f", "missing module 'absent'; list its package"), ("os:absent", "the module os has no 'absent'")],
)
def test_a_bad_program_in_yaml_names_the_cure(site, name, cure):
    site.write("in/a", "a\n")
    message = site.job({"map": {"python": name}}).failure()["message"]
    assert "steps[0].map" in message and cure in message


def misbehaving(site, deed, ending=""):
    """A job whose function does the deed on the record 1, but only the first time that it gets there."""
    source = f"""
        import ctypes, os, sys, time
        MARK = {str(site.folder / "done")!r}

        def work(number):
            if number == 1 and not os.path.exists(MARK):
                open(MARK, "w").close()
                {deed}
            return str(number)

        job = mr.range(3, split_size="3").map(work).write("out"){ending}
    """
    return script(site, source)


@pytest.mark.parametrize(
    "deed",
    [
        "print('x' * 200_000); os.write(1, b'raw'); sys.stdin.read()",
        "sys.exit(0)",
        "os._exit(0)",
        "ctypes.string_at(0)",
        "os.fork() and os.wait()",
        "os.wait() if os.fork() else sys.exit(3)",
        "os._exit(1) if os.fork() else time.sleep(1000)",
        "breakpoint()",
    ],
)
def test_a_function_harms_only_its_attempt(site, deed):
    misbehaving(site, deed).run()
    assert (site.folder / "done").exists() and site.lines() == [b"0", b"1", b"2"]


@pytest.mark.parametrize(
    ("deed", "said"),
    [
        ("print('last words'); sys.exit(4)", ["work called sys.exit(4) on the record 1", "last words"]),
        ("print('last words'); ctypes.string_at(0)", ["Segmentation fault", "line 8 in work", "last words"]),
    ],
)
def test_an_ended_attempt_says_how(site, deed, said):
    stderr = misbehaving(site, deed, ONCE).run(expect=1)["stderr"]
    assert [words for words in said if words not in stderr] == []


def test_a_function_that_hangs_times_out(site):
    ending = ".configure(faults={'max_attempts': 1, 'task_timeout_seconds': 3})"
    assert "taskTimeoutSeconds" in misbehaving(site, "time.sleep(1000)", ending).failure()["message"]


def test_idle_slots_give_up_their_memory_before_a_task_is_ended(site):
    site.write("in/numbers.txt", "1\n" * 5000)
    source = f"""
        import time

        MODEL = b"x" * (100 << 20)

        def count(key, values):
            with open({str(site.folder / "starts")!r}, "a") as starts:
                starts.write("started")
            hoard = b"x" * (300 << 20)
            time.sleep(1)
            return key, sum(values) + hoard.count(b"y")

        job = mr.lines("in").map(lambda line: (line, 1)).reduce(count).write("out").configure(workers={{"slots": 3}})
    """
    script(site, source).run("--memory", "600Mi", "--workers", "1")
    assert site.lines() == [b"1\t5000"] and (site.folder / "starts").read_text() == "started"


def test_a_function_that_takes_too_much_memory_is_run_again(site):
    misbehaving(site, "hoard = b'x' * (400 << 20); time.sleep(1000)").run("--memory", "300Mi", "--workers", "1")
    assert (site.folder / "done").exists() and site.lines() == [b"0", b"1", b"2"]


@pytest.mark.parametrize(
    "calls",
    [
        "mr.parquet('in.parquet').map(check)",
        "mr.json('in.json', types={'day': 'Date'}).map(check)",
        "mr.parquet('in.parquet').map_batches(lambda batch: batch).map(check)",
        "mr.parquet('in.parquet').filter(bool).map(lambda row: (row['n'], row)).reduce(lambda _, r: r).map(check)",
        "mr.parquet('in.parquet').map(lambda row: (0, row)).reduce(lambda key, rows: map(check, rows))",
        "mr.parquet('in.parquet').map(dict).shuffle().map(check)",
        "mr.parquet('in.parquet').group_by('day').reduce(lambda key, rows: map(check, rows))",
    ],
)
def test_bad_records_are_skipped_and_the_others_keep_their_types(site, calls):
    rows = [{"n": n, "day": date(2026, 3, 1)} for n in range(20)]
    pq.write_table(pa.Table.from_pylist(rows), site.folder / "in.parquet")
    site.write("in.json", "".join(json.dumps(row, default=str) + "\n" for row in rows))
    source = f"""
        def check(row):
            assert row["n"] % 8 != 3
            return row["n"], row["day"].year

        job = {calls}.write("out").configure(faults={{"skip_bad_records": 3}})
    """
    script(site, source).run()
    assert sorted(site.lines()) == sorted(b"%d\t2026" % n for n in range(20) if n % 8 != 3)
    skipped = [json.loads(line) for line in (site.out / "_skipped/records.jsonl").read_text().splitlines()]
    shown = [json.loads(entry["record"][entry["record"].index("{") :]) for entry in skipped]
    assert sorted(row["n"] for row in shown) == [3, 11, 19]


def test_a_class_that_cannot_be_made_blames_no_record(site):
    source = """
        class Model:
            def __init__(self):
                raise OSError("no weights")

            def __call__(self, number): ...

        job = mr.range(3).map(Model).write("out").configure(faults={"skip_bad_records": 9})
    """
    assert "Model() raised OSError" in script(site, source).failure()["message"]


def test_a_replay_names_the_record_once(site):
    script(site, "\njob = mr.range(3, split_size='3').map(lambda n: str(1 / (n - 2))).write('out')")
    said = cli("run", site.file, "--task", "s1-map-0", env=site.env, expect=1).stderr
    assert said.count("on the record") == 1 and "on the record 2" in said


def test_a_batch_says_how_to_make_a_table_of_it(site):
    site.write("in.json", '{"n": 1}')
    script(site, f"\njob = mr.json('in.json').map_batches(lambda batch: batch.to_pandas()).write('out'){ONCE}")
    assert "a Batch has no to_pandas; first pass it to pyarrow.table" in site.failure()["message"]


def test_a_replay_stops_in_breakpoint(site):
    source = """
        def work(number):
            secret = number * 111
            if number == 2:
                breakpoint()
            return str(number)

        job = mr.range(3, split_size="3").map(work).write("out")
    """
    script(site, source)
    said = cli("run", site.file, "--task", "s1-map-0", input=b"p secret + 1\nc\n", env=site.env).stderr
    assert "(Pdb) 223" in said and "succeeded" in said
