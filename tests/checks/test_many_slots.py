"""Default settings on 64 slots. The mappers sleep, so two cores can show how busy the slots are."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support.jobs import ROOT, SORT, WORD_COUNT, Site, resource, sh, text

SLOTS = 64
#: How long the slots would take if all were always busy.
IDEAL_SECONDS = 30


def work_list(site):
    site.write("in/list", "".join(f"{number}\n" for number in range(10_000)))
    return {}, 10_000


def small_files(site):
    for number in range(500):
        site.write(f"in/{number:03}", f"{number}\n")
    return {}, 500


def numbers(site):
    return {"url": None, "format": "Range", "count": 1000}, 1000


def hundred_megabytes(site):
    site.write("in/a", (b"x" * 99 + b"\n") * 1_000_000)
    return {}, 1_000_000


@pytest.mark.parametrize("make_input", [work_list, small_files, numbers, hundred_megabytes])
def test_sleeping_mappers_keep_the_slots_busy(site, make_input):
    input, lines = make_input(site)
    pause = IDEAL_SECONDS * SLOTS / lines
    script = f"""n=$(wc -l); start=$(date +%s.%N); sleep $(awk "BEGIN {{ print $n * {pause} }}")
        echo $start $(date +%s.%N) >>{site.folder}/times; printf 'lines\\t%d\\n' $n"""
    step = {"map": sh(script), "reduce": {"function": "sum"}}
    status = site.job(step, input=input, workers={"slots": SLOTS}).run()
    assert site.lines() == [b"lines\t%d" % lines]
    times = [float(time) for time in (site.folder / "times").read_text().split()]
    busy = IDEAL_SECONDS / (max(times) - min(times))
    print(f"\n{make_input.__name__}: {status['maps']['total']} maps, {busy:.0%} busy")
    assert busy >= 0.8


def test_a_word_count_has_a_map_for_each_slot(site, inputs):
    status = site.job(WORD_COUNT, input={"url": str(inputs / "text")}, workers={"slots": SLOTS}).run()
    assert status["maps"]["total"] >= SLOTS


@pytest.fixture(scope="module")
def released_binary():
    if folder := os.environ.get("RELEASED_BIN"):
        return Path(folder) / "mapreduce"
    return Path(subprocess.check_output([ROOT / "tests/checks/build-release"], text=True).strip()) / "bin/mapreduce"


@pytest.mark.parametrize("split_size", [3000, "64Ki"])
@pytest.mark.parametrize("method", ["Hash", "Range"])
@pytest.mark.parametrize(
    "step", [WORD_COUNT, {**WORD_COUNT, **SORT}, {**SORT, "map": sh("echo $mapreduce_task_partition; wc")}]
)
def test_a_job_that_sets_its_sizes_keeps_the_last_releases_bytes(site, released_binary, step, method, split_size):
    for number in range(40):
        site.write(f"in/{number:02}", text(number, 2000 if number == 7 else 5, vocabulary=20))
    site.job({**step, "partition": {"count": 5, "method": method}}, input={"splitSize": split_size}).run()
    assert site.parts() == parts_of_release(site, released_binary) and len(site.parts()) == 5


@pytest.mark.parametrize("lines", [2000, 100_000])
def test_so_does_a_chain(site, released_binary, lines):
    site.write("in/a", text(1, lines))
    show_task = sh('sed "s/^/$mapreduce_task_partition /"')
    steps = [{**SORT, "partition": {"count": 2}}, {**SORT, "map": show_task, "partition": {"count": 2}}]
    site.job(*steps, input={"splitSize": "1Mi"}).run()
    assert site.parts() == parts_of_release(site, released_binary)


def parts_of_release(site, released_binary):
    spec = json.loads(site.file.read_text())["spec"]
    released = Site(site.folder / "released")
    released.write("job.yaml", json.dumps(resource({**spec, "inputs": [{**spec["inputs"][0], "url": "../in"}]})))
    subprocess.run([released_binary, "run", released.file], check=True, capture_output=True)
    return released.parts()
