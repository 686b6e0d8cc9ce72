"""Each step's figures, and its one name."""

import json
import re

from support.jobs import WORD_COUNT, cli, kill, sh, until


def tasks(count):
    return {"total": count, "completed": count, "reused": 0}


def test_stages_and_rounds_add_up_under_their_step(site):
    site.write("in/a", '{"k": "a"}\n{"k": "b"}\n{"k": "a"}\n')
    tally = {"name": "tally", "map": sh("cat"), "groupBy": ["k"], "aggregate": ["count(*) as n"]}
    settle = sh("cat; echo reporter:counter:g,left,$((2 - MAPREDUCE_ROUND)) >&2")
    status = site.job(tally, {"map": settle, "repeat": 9, "untilZero": "g.left"}).run()
    first, second = status["steps"]
    assert (first["name"], first["rounds"], first["maps"], first["reduces"]) == ("tally", 1, tasks(2), tasks(1))
    # The fourth map writes the last round's result as the output.
    assert (second["name"], second["rounds"], second["maps"], second["reduces"]) == ("step-2", 3, tasks(4), tasks(0))
    assert first["counters"]["reduceOutputRecords"] == 2 and second["counters"]["g.left"] == 3
    for name, total in status["counters"].items():
        assert sum(step["counters"].get(name, 0) for step in status["steps"]) == total
    assert first["seconds"] > 0 and second["seconds"] > 0
    manifest = json.loads((site.out / "_SUCCESS").read_text())
    assert manifest["version"] == 1 and manifest["steps"] == status["steps"]
    assert re.search(r"tally: maps 2/2, reduces 1/1, [\d.]+ s\n  step-2: maps 4/4, 3 rounds, ", status["stderr"])


def test_a_finished_step_keeps_its_figures_under_a_new_master(site):
    site.write("in/a", "x y x\n")
    process = site.job(
        {**WORD_COUNT, "map": sh("sleep 0.5; sed 's/ /\\t1\\n/g; s/$/\\t1/'")}, {"map": sh(site.hold())}
    ).start()
    until(lambda: site.held() and b"StageDone" in site.journal())
    kill(process)
    site.release()
    status = site.run("--resume")
    first = status["steps"][0]
    assert status["attempts"] == 1
    assert first["seconds"] >= 0.5 and first["maps"] == tasks(1) and first["counters"]["mapOutputRecords"] == 3


def test_a_failed_job_shows_how_far_each_step_came(site):
    site.write("in/a", "a\n")
    steps = site.job({}, {"map": sh("exit 1")}, {}).run(expect=1)["steps"]
    assert [(step["rounds"], step["maps"]["completed"]) for step in steps] == [(1, 1), (1, 0), (0, 0)]


def test_a_step_has_one_name(site):
    site.write("in/a", "a\n")
    site.job({}, {"name": "clean", "map": sh("echo I am $mapreduce_task_id >&2; exit 1")}, faults={"maxAttempts": 1})
    status = site.run(expect=1)
    assert (status["step"], status["failure"]["step"], status["failure"]["task"]) == ("clean", "clean", "clean-map-0")
    for name in "clean-map-0", "s2-map-0":
        assert cli("logs", site.out, "--task", name).stdout.startswith(b"==> clean-map-0 <==\nI am clean-map-0\n")
        assert site.run("--task", name, expect=1)["failure"]["task"] == "clean-map-0"
    assert "a name looks like step-1-map-7" in site.run("--task", "claen-map-0", expect=2)["stderr"]


def test_any_names_give_distinct_and_harmless_task_names(site):
    site.write("in/a", "a\n")
    names = [None, "step-1", "same", "same", "../a b", "..;a/b", "-x"]
    step = {"map": sh(f"{site.note('ran')}; echo kept >&2; cat")}
    status = site.job(*({**step, "name": name} if name else step for name in names)).run()
    assert [step["name"] for step in status["steps"]] == ["step-1-1", "step-1", "same", "same-4", *names[4:]]
    labels = ["step-1-1", "step-1", "same", "same-4", "___a_b", "___a_b-6", "_x"]
    assert site.notes("ran") == [f"{label}-map-0" for label in labels]
    assert cli("logs", site.out).stdout.count(b"kept") == len(names)
