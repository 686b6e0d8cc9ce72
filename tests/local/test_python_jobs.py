"""Python programs through the command: from job files in Python, and in YAML beside other programs."""

import gzip
import json

import mapreduce as mr
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.jobs import cli, count_words, sh, text
from support.scripts import script

WORDS = """
def words(line):
    for word in line.split():
        yield word, 1
"""


@pytest.mark.parametrize("name", ["job.py", "word-count.v2.py", "select.py"])
def test_word_count(site, name):
    data = text(1, 2000)
    site.write("in/a", data)
    script(site, WORDS + "job = mr.lines('in', split_size='8Ki').map(words).reduce(mr.sum).write('out')", name).run()
    assert sorted(site.lines()) == count_words(data)


def test_modules_beside_the_job_come_along_and_no_others(site):
    site.write("in/a", "x\n")
    site.write("helpers/__init__.py", "")
    site.write("helpers/loud.py", "def shout(line):\n    import late\n    return line.upper() + late.END")
    site.write("late.py", "END = '!' + open('data/end.txt').read()")
    site.write("data/end.txt", "?")
    site.write("unused.py", "")
    source = """
        import os
        from helpers.loud import shout

        listed = mr.lines("in").map(shout).map(lambda line: [line, *sorted(os.listdir())])
        job = listed.write("out").configure(files=["data/end.txt"])
    """
    script(site, source).run()
    assert site.lines() == [b"X!?", b"data", b"helpers", b"job.py", b"late.py"]


def test_parameters_counters_and_one_instance_for_each_slot(site):
    source = """
        import os
        FACTOR = mr.param("factor", 2)

        class Scale:
            def __init__(self):
                self.token = os.urandom(8).hex()

            def __call__(self, number):
                mr.counter("numbers")
                mr.counter("total", number * FACTOR)
                return (os.getpid(), self.token), os.environ["mapreduce_task_id"]

        job = mr.range(100, split_size="10").map(Scale).reduce(lambda slot, tasks: (slot, len(set(tasks)))).write("out")
    """
    counters = script(site, source).run("--param", "factor=3")["counters"]
    assert counters["numbers"] == 100 and counters["total"] == 3 * 4950
    slots = [line.split() for line in site.lines()]
    assert len({pid for pid, _, _ in slots}) == len(slots) < sum(int(tasks) for _, _, tasks in slots) == 10


@pytest.mark.parametrize(("name", "settings"), [("a.gz", ""), ("a.txt", "split_size='1Gi'")])
def test_a_job_with_one_map_is_loaded_into_one_slot(site, name, settings):
    data = text(1, 2000)
    site.write(f"in/{name}", gzip.compress(data) if name.endswith(".gz") else data)
    source = f"""
        with open({str(site.folder / "loads")!r}, "a") as loads:
            print("loaded", file=loads)

        job = mr.lines("in", {settings}).map(str.upper).write("out").configure(workers={{"slots": 4}})
    """
    script(site, source).run("--workers", "1")
    # The command loads it too, to learn what the job is.
    assert (site.folder / "loads").read_text() == "loaded\n" * 2


def test_only_the_last_map_is_repeated():
    doubled = mr.range(2).map(lambda n: (n, n + 1)).map(lambda pair: (pair[0], pair[1] * 2)).reduce(mr.sum)
    assert doubled.repeat(3).collect() == [(0, 8), (1, 16)]


def test_a_dataset_that_is_read_twice_is_computed_once():
    calls = []
    rows = mr.range(2).map(lambda n: calls.append(n) or {"n": n})
    assert rows.join(rows, "n").union(rows).collect() == [{"n": 0}, {"n": 1}] * 2
    assert calls == [0, 1]


def test_readers(tmp_path):
    (tmp_path / "a").write_text("n,day\n1,\n")
    assert mr.lines(tmp_path / "a", skip_rows=1).collect() == ["1,"]
    assert mr.csv(tmp_path / "a").collect() == [{"n": "1", "day": ""}]
    assert mr.csv(tmp_path / "a", types={"n": "Integer", "day": "Date"}).collect() == [{"n": 1, "day": None}]
    assert mr.files(tmp_path).collect() == [(f"file://{tmp_path}/a", b"n,day\n1,\n")]
    with pytest.raises(ValueError, match='there is no field "skipRow"'):
        mr.lines(tmp_path / "a", skip_row=1).collect()


def test_lines_numbers_and_files_can_be_limited_and_shuffled(tmp_path):
    (tmp_path / "a").write_bytes(b"one\ttab\n\xff\n{}\n")
    assert mr.lines(tmp_path).limit(2).collect() == ["one\ttab", "\udcff"]
    assert mr.files(tmp_path).limit(1).collect() == [(f"file://{tmp_path}/a", b"one\ttab\n\xff\n{}\n")]
    assert mr.range(2).union(mr.range(3)).limit(4).collect() == [0, 1, 0, 1]
    shuffled = mr.range(1000).shuffle(1).collect()
    assert shuffled != sorted(shuffled) == list(range(1000))
    assert mr.range(1000).shuffle(1).limit(5).collect() == shuffled[:5]


RECORDS = ["{a}", "a\tb", '{"a": 1}', "\udcff", b"\xff", ("k",), ("k", 1), ((1, "a"), 2.0, None), {"a": 1}, {"b": (1,)}]


def test_a_functions_records_can_be_limited_and_shuffled():
    mapped = mr.range(len(RECORDS)).map(lambda position: RECORDS[position])
    assert mapped.limit(9).collect() == RECORDS[:9]
    shuffled = mapped.shuffle(1).collect()
    assert shuffled != RECORDS and sorted(map(repr, shuffled)) == sorted(map(repr, RECORDS))
    assert mapped.shuffle(1).limit(4).limit(3).collect() == shuffled[:3]
    assert mapped.limit(0).shuffle().collect() == []
    counts = mr.range(3).map(lambda number: (number % 2, 1)).reduce(mr.sum)
    assert counts.limit(1).collect() == [(0, 2)]
    assert counts.shuffle().sort("value").limit(1).collect() == [{"key": 1, "value": 1}]


def test_a_union_of_any_records_can_be_limited(tmp_path):
    (tmp_path / "a").write_text('{"a": 1}\n')
    united = mr.lines(tmp_path).union(mr.json(tmp_path), mr.range(1).map(str), mr.range(2))
    assert united.limit(4).collect() == ['{"a": 1}', {"a": 1}, "0", 0]


@pytest.mark.parametrize("call", ["shuffle(3)", "limit(9)"])
def test_limited_and_shuffled_records_are_written_as_they_were(site, call):
    site.write("in/a", b"{a}\nb\tc\n\xff\n")
    source = f"""
        made = mr.lines("in").map(lambda line: [line, (line, 1)])
        job = made.union(mr.range(2)).{call}.write("out")
    """
    script(site, source).run()
    assert sorted(site.lines()) == [b"0", b"1", b"b\tc", b"b\tc\t1", b"{a}", b"{a}\t1", b"\xff", b"\xff\t1"]


def test_a_run_until_a_limit_prints_its_records(site):
    script(site, "\njob = mr.range(3).map(lambda n: (n, 'a')).limit(2).map(repr).write('out')")
    assert cli("run", site.file, "--until", "limit", env=site.env).stdout == b"0\ta\n1\ta\n"


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_with_source_gives_the_url_and_the_row(site, format):
    site.write("in.csv", "a\nb\n")
    site.write("in.json", '{"a": "b"}\n')
    pq.write_table(pa.table({"a": ["b"]}), site.folder / "in.parquet")
    path = site.folder / f"in.{format}"
    record = (f"file://{path}", {"a": "b"})
    rows = getattr(mr, format)(path, with_source=True)
    assert rows.collect() == rows.limit(1).collect() == [record]
    script(site, f"\njob = mr.{format}('{path}', with_source=True).map(repr).write('out')").run()
    assert site.lines() == [repr(record).encode()]


def test_a_csv_row_of_empty_cells_is_a_row(tmp_path):
    (tmp_path / "a").write_text("a,b\n,\n")
    assert mr.csv(tmp_path).collect() == [{"a": "", "b": ""}]


def test_a_thread_that_an_import_starts_holds_up_nothing(site):
    source = """
        import threading
        threading.Thread(target=threading.Event().wait).start()
        job = mr.range(1).map(str).write("out")
    """
    script(site, source).run()
    assert site.lines() == [b"0"]


def test_collect_keeps_a_record_as_it_was_when_it_was_given():
    def reuse_one_dict(_):
        row = {}
        for row["n"] in range(2):
            yield row

    assert mr.range(1).map(reuse_one_dict).collect() == [{"n": 0}, {"n": 1}]


PROGRAMS = (
    WORDS
    + """
def tag(line, label, times):
    return line, (label,) * times

class Describe:
    def __init__(self, label):
        self.label = label

    def __call__(self, key, values):
        return self.label, repr(key), repr(list(values))
"""
)


def python(name, **args):
    return {"python": f"programs:{name}", "args": args}


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        ([{"map": python("words"), "reduce": {"function": "sum"}}], ["a\t2", "b\t1"]),
        ([{"map": python("words"), "reduce": {"python": "mapreduce:sum"}}], ["a\t2", "b\t1"]),
        ([{"map": python("words"), "reduce": sh("uniq")}], ["a\t1", "b\t1"]),
        ([{"map": python("words")}, {"map": sh("tr a-z A-Z")}], ["A\t1", "B\t1", "A\t1"]),
        ([{"map": python("words")}, {"reduce": {"function": "sum"}}], ["a\t2", "b\t1"]),
        ([{"map": python("tag", label="x", times=2)}], ["a b a\tx\tx"]),
        ([{"map": python("words")}, {"reduce": python("Describe", label="x")}], ["x\t'a'\t[1, 1]", "x\t'b'\t[1]"]),
        ([{"map": sh("printf 'k\\t1'"), "reduce": python("Describe", label="x")}], ["x\t'k'\t['1']"]),
        (
            [{"map": python("words"), "groupBy": ["key"], "limit": 1}],
            ['{"key":"a","value":1}', '{"key":"b","value":1}'],
        ),
    ],
)
def test_python_programs_in_yaml_meet_other_programs(site, steps, lines):
    site.write("in/a", "a b a\n")
    site.job(*steps, files=[{"name": "programs.py", "content": PROGRAMS}]).run()
    assert [line.decode() for line in site.lines()] == lines


def test_a_key_may_have_more_values_than_memory(site):
    source = """
        pairs = mr.range(6000).map(lambda number: ("key", number, "x" * 50_000))
        job = pairs.reduce(lambda key, values: {"sum": sum(number for number, _ in values)}).write("out")
    """
    script(site, source).run("--memory", "200Mi", "--workers", "1")
    assert json.loads(site.output()) == {"sum": sum(range(6000))}


@pytest.mark.parametrize(("env", "threads"), [([], b"1"), ([{"name": "POLARS_MAX_THREADS", "value": "3"}], b"3")])
def test_polars_gets_one_thread_unless_asked(site, env, threads):
    source = f"""
        import polars

        job = mr.range(1).map(lambda _: str(polars.thread_pool_size())).write("out").configure(env={env})
    """
    script(site, source).run()
    assert site.lines() == [threads]
