"""The default numbers of maps and parts, and that the workers change no byte through them."""

import json
import random

import pytest
from support.jobs import BIN, SORT, WORD_COUNT, sh

CAT = {"map": sh("cat")}
PROGRAMS = str(BIN / "mapreduce-test-programs")
REPLACE = {"ifExists": "Replace"}
# A file counts as 32 KiB, so these few bytes are worth more than 16 maps of a built-in function.
MANY_FILES = 4400


def maps(status):
    return status["maps"]["total"]


def lines_of_each(site):
    return [part.count(b"\n") for part in site.parts()]


def test_a_work_list_is_shared_out_by_its_lines(site):
    work = "".join(f"{number}\n" for number in range(10_000)).encode()
    site.write("in/list", work)
    assert maps(site.job(CAT).run()) == 64
    assert set(lines_of_each(site)) == {156, 157} and site.output() == work


def test_a_range_is_shared_out_by_its_numbers(site):
    assert maps(site.job(CAT, input={"url": None, "format": "Range", "count": 1000}).run()) == 64
    assert set(lines_of_each(site)) == {15, 16} and site.lines() == [b"%d" % number for number in range(1000)]


def test_small_files_are_shared_out_whole_and_a_split_size_does_not_heap_them_up(site):
    for number in range(128):
        site.write(f"in/{number:03}", "a\nb\n" + "c" * number + "\n")
    assert maps(site.job({"map": sh("wc -l")}).run()) == 64
    assert set(site.parts()) == {b"3\n3\n"}
    assert maps(site.job(CAT, input={"splitSize": "64Ki"}, output=REPLACE).run()) == 64


def test_a_gigabyte_that_is_folded_has_a_map_for_each_of_64_slots(site):
    """The file is sparse, and its first record ends the job."""
    with site.write("in/a", "").open("wb") as file:
        file.truncate(10**9)
    input = {"format": "Fixed", "recordBytes": 4}
    site.job({"reduce": {"function": "sum"}}, input=input, faults={"maxAttempts": 1}, workers={"slots": 64})
    assert maps(site.run(expect=1)) == 64


def test_a_trial_has_one_map_and_a_small_result_one_part(site):
    site.write("in/a", "word\n" * 200)
    assert maps(site.job(CAT).run()) == 1
    site.write("in/a", "word\n" * 1000)
    assert maps(site.job({**CAT, "reduce": {"function": "count"}}, output=REPLACE).run()) == 20
    assert site.parts() == [b"word\t1000\n"]


def test_a_short_list_of_slow_work_gets_a_hint_that_spreads_it(site):
    site.write("in/a", "item\n" * 6)
    [hint] = site.job({"map": sh("sleep 3; cat")}).run()["hints"]
    assert "splitSize: 5," in hint
    status = site.job(CAT, input={"splitSize": 5}, output=REPLACE).run()
    assert lines_of_each(site) == [1] * 6 and status["hints"] == []


def test_rows_that_span_lines_stay_whole_in_a_small_file(site):
    site.write("in/a.csv", "note\n" + '"one\ntwo\nthree"\n' * 301)
    site.job(CAT, input={"format": "Csv"}).run()
    assert [json.loads(line) for line in site.lines()] == [{"note": "one\ntwo\nthree"}] * 301


@pytest.fixture(scope="module")
def spread(tmp_path_factory):
    """The same random rows as lines and as JSON, in many files."""
    folder = tmp_path_factory.mktemp("spread")
    rng = random.Random(1)
    for name in ("lines", "json"):
        (folder / name).mkdir()
    for number in range(MANY_FILES):
        key = rng.choice("abcdefgh")
        value = rng.random() * 10 ** rng.randrange(9)
        (folder / f"lines/{number:04}").write_text(f"{key}\t{value}\n")
        (folder / f"json/{number:04}").write_text(json.dumps({"k": key, "n": number % 7, "x": value}) + "\n")
    return folder


def reduce(name, **fields):
    return {"reduce": {"function": name}, **fields}


HASH = {"count": 3}
RANGE = {"count": 3, "method": "Range"}
BY_KEY = {"groupBy": ["k"], "partition": HASH}
FOLLOW_THE_SLOTS = {
    "sum": ("lines", reduce("sum", partition=HASH)),
    "collect": ("lines", reduce("collect", partition=HASH)),
    "mean by range": ("lines", reduce("mean", partition=RANGE)),
    "a closure and a fold of integers": ("lines", reduce("addIntegers", map={"function": "toSortable"})),
    "aggregates": ("json", {**BY_KEY, "aggregate": ["sum(x) as s", "first(x) as f", "collect(n) as c"]}),
    "first rows": ("json", {**BY_KEY, "orderBy": ["n"], "limit": 5}),
}
FOLLOW_THE_INPUT = {
    "ties across ranges": ("lines", {**SORT, "partition": RANGE}),
    "another combiner": ("lines", reduce("count", combine={"function": "max"})),
    "a fold of floats": ("lines", reduce("addFloats")),
    "a command that sees the maps": ("lines", {"reduce": sh("echo $mapreduce_job_maps")}),
    "a random order": ("json", {"orderBy": ["random(1)"], "limit": 20}),
}


@pytest.mark.parametrize("case", FOLLOW_THE_SLOTS | FOLLOW_THE_INPUT)
def test_slots_change_the_maps_only_where_no_byte_changes(site, spread, case):
    folder, step = (FOLLOW_THE_SLOTS | FOLLOW_THE_INPUT)[case]
    input = {"url": str(spread / folder), "format": folder.title()}
    fields = {"executable": PROGRAMS} if "fold" in case else {}
    counts = set()
    results = []
    for slots in (1, 17):
        counts.add(maps(site.job(step, input=input, output=REPLACE, workers={"slots": slots}, **fields).run()))
        results.append(site.parts())
    assert results[0] == results[1] and any(results[0])
    assert len(counts) == (2 if case in FOLLOW_THE_SLOTS else 1)


def test_a_counter_that_follows_the_slots_reaches_no_program(site):
    site.write("in/a", '{"k": 1}\n')
    show = {"map": sh("echo ${MAPREDUCE_COUNTER_mapInputRecords} ${MAPREDUCE_COUNTER_mapOutputRecords:-none}")}
    site.job({"groupBy": ["k"], "aggregate": ["count(*) as n"]}, show, input={"format": "Json"}).run()
    assert site.lines() == [b"1 none"]


def test_a_job_that_sets_its_sizes_keeps_the_cuts_of_its_later_steps(site):
    site.write("in/a", "".join(f"{number}\n" for number in range(10_000)))
    site.job({**SORT, "partition": {"count": 2}}, {"map": sh("cat")}, input={"splitSize": "16Ki"}).run()
    assert lines_of_each(site) == [10_000]


def test_a_map_that_was_cut_for_many_slots_is_replayed_on_few(site):
    for number in range(1000):
        site.write(f"in/{number:03}", "key\tnone\n" if number == 900 else "key\t1\n")
    task = site.job(reduce("sum"), workers={"slots": 8}).failure()["task"]
    assert task == "step-1-map-7@8"
    replayed = site.job(reduce("sum"), workers={"slots": 1}).run("--task", task, expect=1)
    assert replayed["failure"]["input"].endswith("in/900")


@pytest.mark.parametrize(
    "workers, field",
    [
        ({"resources": {"requests": {"memory": "4GB"}}}, "resources.requests.memory"),
        ({"maxReplicas": 2}, "maxReplicas"),
    ],
)
def test_a_mistake_in_the_workers_sizes_is_named(site, workers, field):
    assert f"workers.{field}" in site.job({}, workers=workers).run(expect=2)["stderr"]


def test_the_largest_map_starts_first(site):
    for name, size in {"a": 10, "b": 10, "c": 1000}.items():
        site.write(f"in/{name}", "x" * size)
    step = {**WORD_COUNT, "map": sh(f"{site.note('started')}; cat >/dev/null")}
    site.job(step, input={"format": "WholeFile", "splitSize": 1}, workers={"slots": 1}).run()
    assert site.notes("started")[0] == "step-1-map-2"
