"""What the next run does with the work of one that was killed."""

import os

import pytest
from support.jobs import kill, sh, text, until

DATA = text(5, 2000)


def kill_in_the_second_step(site, first="cat"):
    """The first step is finished, and two parts of the second's three. Returns with nothing held any more."""
    site.write("in/a", DATA)
    site.write("first", f"#!/bin/sh\n{site.note('first')}; {first}\n")
    reduce = sh(f"if [ $mapreduce_task_partition = 2 ]; then {site.hold()}; fi; {site.note('parts')}; cat")
    steps = [{"map": {"command": ["first"]}}, {"reduce": reduce, "partition": {"count": 3, "method": "Range"}}]
    files = [{"name": "first", "url": "first"}]
    site.job(*steps, input={"splitSize": "1Gi"}, files=files, faults={"backupTasks": "Disabled"})
    process = site.start("--workers", "3")
    until(lambda: site.held() and all(b"out/part-0000%d" % part in site.journal() for part in (0, 1)))
    kill(process)
    assert not site.parts()
    site.release()


def notice(status):
    """What the run said about the earlier one, on its terminal too."""
    [notice] = status["notices"]
    assert notice in status["stderr"]
    return notice


def test_a_run_that_is_asked_to_resumes_and_says_so(site):
    kill_in_the_second_step(site)
    # Neither a mistyped command in between nor a setting that cannot change the result spoils the work.
    assert "no input matches" in site.failure("--input", site.folder / "mistyped")["message"]
    status = site.run("--resume", "--set", "faults.maxAttempts=9")
    assert site.lines() == sorted(DATA.splitlines()) and not (site.out / "_work").exists()
    assert len(site.notes("first")) == 1 and len(site.notes("parts")) == 3
    assert "resuming" in notice(status)


@pytest.mark.parametrize("changed", ["module", "variable"])
def test_a_users_program_starts_afresh_unless_asked_and_says_so(site, changed):
    site.write("module", "old")
    site.env["VARIABLE"] = "old"
    kill_in_the_second_step(site, first=f'sed "s/^/$(cat {site.folder}/module) $VARIABLE /"')
    if changed == "module":
        site.write("module", "new")
    else:
        site.env["VARIABLE"] = "new"
    status = site.run()
    prefix = {"module": b"new old ", "variable": b"old new "}[changed]
    assert site.lines() == sorted(prefix + line for line in DATA.splitlines())
    assert "--resume" in notice(status) and "resuming" not in notice(status)


def rewrite(path, data):
    """Leaves the file's size and mtime as they were."""
    before = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


@pytest.mark.parametrize("changed", ["input", "program", "skips"])
def test_a_run_whose_job_has_changed_does_not_resume_even_if_asked(site, changed):
    kill_in_the_second_step(site, first="tr a a")
    flags = []
    expected = DATA.replace(b"a", b"z")
    if changed == "input":
        rewrite(site.folder / "in/a", expected)
    elif changed == "program":
        program = site.folder / "first"
        rewrite(program, program.read_bytes().replace(b"tr a a", b"tr a z"))
    else:
        flags = ["--set", "faults.skipBadRecords=1"]
        expected = DATA
    status = site.run("--resume", *flags)
    assert site.lines() == sorted(expected.splitlines()) and not (site.out / "_work").exists()
    assert len(site.notes("first")) == 2 and len(site.notes("parts")) == 5
    assert "resuming" not in notice(status)


@pytest.mark.parametrize("killed_in", [1, 2, 3])
def test_a_resumed_run_reads_a_further_input_in_every_round(site, killed_in):
    site.write("in/a", "a\n")
    site.write("further/b", "b\n")
    one_round_waits = sh(
        f"case $mapreduce_task_id in *.round-{killed_in - 1}-*) {site.hold()};; esac; {site.note('maps')}; cat"
    )
    step = {"map": one_round_waits, "repeat": 3, "inputs": [{"url": "further"}]}
    process = site.job(step, faults={"backupTasks": "Disabled"}).start()
    until(site.held)
    if killed_in > 1:
        until(lambda: b"/part-00000" in site.journal() and b"/part-00001" in site.journal())
    kill(process)
    site.release()
    site.run("--resume")
    assert sorted(site.lines()) == [b"a", b"b", b"b", b"b"]
    first_round = [task for task in site.notes("maps") if ".round-0-" in task]
    assert len(first_round) == 2 or killed_in == 1, "the run must have resumed"
