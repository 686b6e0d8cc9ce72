"""What a run with `reuse` skips, what it says, and what it leaves stored."""

import gzip
import json
import random
import shutil
import subprocess
import venv
from pathlib import Path

import pyarrow.parquet
import pytest
from support.jobs import MAPREDUCE, SORT, WORD_COUNT, Site, count_words, finish, kill, sh, text, until
from support.reuse import files_of, flip_a_byte, ran, reused, said, stored_files, warm, warm_as_cold

PARTS = 8
REPORT = {"groupBy": ["url"], "aggregate": ["count(*) as hits", "sum(bytes) as bytes"]}


def write_texts(site, *days):
    for day in days:
        site.write(f"in/{day:02}.txt", text(day, 30))


def write_logs(site, *days, **extra):
    for day in days:
        rng = random.Random(day)
        rows = [{"url": f"/{row % 40}", "bytes": rng.randrange(100, 120), **extra} for row in range(200)]
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        site.write(f"in/dt=2026-03-{day:02}/log.json.gz", gzip.compress(lines.encode()))


def test_an_unchanged_job_runs_no_program_and_a_new_file_only_its_own_map(site):
    write_texts(site, 1, 2, 4)
    site.job({"map": sh(f"{site.note('maps')}; tr ' ' '\\n'"), "reduce": sh(f"{site.note('reduces')}; uniq -c")})
    assert "no work yet" in said(warm(site))
    first = files_of(site.out)
    status = warm(site)
    assert reused(status) == [(3, PARTS)] and files_of(site.out) == first
    assert "reused 3 of 3 maps and 8 of 8 reduces" in status["stderr"]
    assert len(site.notes("maps")) == 3 and len(site.notes("reduces")) == PARTS
    write_texts(site, 3)
    assert reused(warm(site)) == [(3, 0)]
    assert len(site.notes("maps")) == 4


@pytest.mark.parametrize("step", [WORD_COUNT, {"map": sh("tr a b")}], ids=["shuffled", "map-only"])
def test_added_changed_deleted_and_renamed_files_all_count(site, step):
    write_texts(site, 2, 3, 4, 5)
    warm(site.job(step))
    write_texts(site, 1)
    assert ran(warm_as_cold(site)) == [1]
    site.write("in/03.txt", text(33, 30))
    assert ran(warm_as_cold(site)) == [1]
    (site.folder / "in/02.txt").unlink()
    assert ran(warm_as_cold(site)) == [0]
    (site.folder / "in/04.txt").rename(site.folder / "in/00.txt")
    assert ran(warm_as_cold(site)) == [1]
    if step == WORD_COUNT:
        assert sorted(site.lines()) == count_words(*(path.read_bytes() for path in site.folder.glob("in/*")))


@pytest.mark.parametrize("ending", ["fails", "is killed"])
def test_the_finished_steps_of_a_run_that_does_not_succeed_serve_the_next(site, ending):
    write_texts(site, 1, 2)
    first = {"map": sh(f"{site.note('first')}; cat"), **SORT}
    if ending == "fails":
        warm(site.job(first, {"map": sh("exit 1")}, faults={"maxAttempts": 1}), expect=1)
    else:
        process = site.job(first, {"map": sh(site.hold())}).start("--reuse", site.folder / "store")
        until(site.held)
        kill(process)
    status = warm(site.job(first, {"map": sh("cat")}))
    assert reused(status) == [(2, PARTS), (0, 0)] and len(site.notes("first")) == 2
    assert "the step is new or has changed" in said(status)
    assert sorted(site.lines()) == sorted((text(1, 30) + text(2, 30)).splitlines())


def test_a_resumed_run_keeps_the_stored_work_of_the_steps_that_it_does_not_run(site):
    write_texts(site, 1, 2)
    site.job({"map": sh("cat")}, WORD_COUNT, {"map": sh(f"{site.hold()}; cat")})
    site.release()
    warm(site)
    (site.folder / "go").unlink()
    (site.folder / "held.notes").unlink()
    # The first two steps are now reused, and only the second's parts are restored.
    site.job({"map": sh("cat")}, WORD_COUNT, {"map": sh(f"{site.hold()}; sort")})
    process = site.start("--reuse", site.folder / "store", "--overwrite")
    until(lambda: site.held() and b"StageDone" in site.journal())
    kill(process)
    site.release()
    assert "resuming" in said(warm(site, "--resume"))
    assert sorted(site.lines()) == count_words(text(1, 30), text(2, 30))
    write_texts(site, 3)
    assert ran(warm_as_cold(site))[:2] == [1, 1]


def test_maps_of_equal_parts_share_one_stored_output_and_each_counts(site):
    for name in "abc":
        site.write(f"in/{name}", "same words\n")
    warm(site.job({}, WORD_COUNT))
    site.write("in/d", "same words\n")
    assert ran(warm(site)) == [1, 0] and sorted(site.lines()) == [b"same\t4", b"words\t4"]
    site.write("in/e", "other words\n")
    assert ran(warm_as_cold(site)) == [1, 1] and b"words\t5" in site.lines()


def test_a_plan_that_its_input_refutes_is_replaced_in_each_run_and_still_reuses(site):
    """The schema of JSON is first taken from a few files, and a CSV file is first cut at line ends."""
    write_logs(site, *range(10, 19))
    write_logs(site, 19, late=True)
    warm(site.job({"groupBy": ["url"], "limit": 1}, input={"format": "Json"}))
    write_logs(site, 9)
    assert ran(warm_as_cold(site)) == [1]

    site.write("csv/a.csv", "n,text\n" + '1,"a\n2,b\n3,c"\n' * 50)
    warm(site.job({"aggregate": ["sum(n) as n"]}, input={"url": "csv", "format": "Csv", "splitSize": 100}))
    site.write("csv/b.csv", "n,text\n7,d\n")
    assert ran(warm_as_cold(site)) == [1] and site.lines() == [b'{"n":57}']


def test_a_branch_that_has_not_changed_is_skipped(site):
    site.write("in/a", "a\n")
    site.write("other/b", "b\n")
    left = {"name": "left", "map": sh("sed s/a/left/")}
    right = {"from": [{"url": "other"}], "map": sh("cat")}
    warm(site.job(left, right, {"inputs": [{"step": "left"}], **WORD_COUNT}))
    site.write("other/b", "right\n")
    assert ran(warm_as_cold(site)) == [0, 1, 1] and sorted(site.lines()) == [b"left\t1", b"right\t1"]
    site.write("in/a", "a a\n")
    assert ran(warm_as_cold(site)) == [1, 0, 1]


def test_a_script_that_is_edited_while_it_runs_is_not_stored(site):
    write_texts(site, 1)
    old = f"#!/bin/sh\n{site.hold()}; echo old\n"
    site.write("script", old)
    site.job({"map": {"command": ["script"]}}, files=[{"name": "script", "url": "script"}])
    process = site.start("--reuse", site.folder / "store")
    until(site.held)
    site.write("script", "#!/bin/sh\necho new\n")
    site.release()
    assert "changed while it ran" in said(finish(process))
    site.write("script", old)
    assert ran(warm(site)) == [1]


def test_work_of_another_build_is_computed_again(site):
    write_texts(site, 1)
    warm(site.job(WORD_COUNT))
    other = site.write("other-build", Path(MAPREDUCE).read_bytes() + b"\0")
    other.chmod(0o755)
    command = [other, "run", site.file, "--json", "--overwrite", "--reuse", site.folder / "store"]
    status = json.loads(subprocess.check_output(command))
    other.unlink()
    assert ran(status) == [1] and "another release" in said(status)


def test_a_replay_cuts_as_the_run_did_and_touches_no_stored_work(site):
    write_texts(site, 1, 2)
    warm(site.job({"map": sh(f"{site.note('maps')}; cat")}))
    before = stored_files(site)
    site.run("--reuse", site.folder / "store", "--task", "step-1-map-1")
    *of_run, replayed = site.notes("maps")
    assert len(of_run) == 2 and replayed in of_run and stored_files(site) == before


def test_a_fixed_reduce_command_keeps_the_maps(site):
    write_texts(site, 1, 2)
    warm(site.job({"map": sh("cat"), "reduce": sh("head -1")}))
    assert reused(warm_as_cold(site.job({"map": sh("cat"), "reduce": sh("cat")}))) == [(2, 0)]


def test_a_programs_files_params_env_and_version_are_part_of_its_name(site):
    write_texts(site, 1)
    script = '#!/bin/sh\nsed "s/^/$MAPREDUCE_PARAM_P $E %s/"\n'
    site.write("script", script % "a")
    fields = {"files": [{"name": "script", "url": "script"}], "params": {"p": "a"}}
    site.job(WORD_COUNT, {"map": {"command": ["script"]}}, env=[{"name": "E", "value": "a"}], **fields)
    warm(site)
    # The same text in a new file, as after a fresh checkout.
    (site.folder / "script").unlink()
    site.write("script", script % "a")
    assert ran(warm(site)) == [0, 0]
    site.write("script", script % "b")
    flags = []
    for change in [[], ["--param", "p=b"], ["--set", "env.0.value=b"]]:
        flags += change
        status = warm_as_cold(site, *flags)
        assert ran(status) == [0, PARTS] and "files, packages, image, env or params" in said(status)
    before = set(stored_files(site))
    status = warm(site, *flags, "--set", "reuse.version=2")
    assert ran(status) == [1, PARTS] and "reuse.version has changed" in said(status)
    assert not before & set(stored_files(site))


def test_a_python_job_file_follows_the_module_that_it_imports(site):
    write_texts(site, 1, 2)
    site.write("helper.py", "def words(line):\n    return [(word, 1) for word in line.split()]\n")
    job = 'job = mr.lines("in").map(helper.words).reduce(mr.sum).write("out")\n'
    site.file = site.write("count.py", "import mapreduce as mr\nimport helper\n" + job)
    warm(site)
    assert reused(warm(site)) == [(2, PARTS)]
    write_texts(site, 3)
    assert ran(warm(site)) == [1] and sorted(site.lines()) == count_words(*(text(day, 30) for day in (1, 2, 3)))
    site.write("helper.py", "def words(line):\n    return 'lines', 1\n")
    assert ran(warm(site)) == [3] and site.lines() == [b"lines\t90"]


@pytest.mark.parametrize("way", ["editable", "PYTHONPATH"])
def test_python_code_that_no_version_pins_is_part_of_a_name(site, way):
    site.write("in/a", "line\n")
    project = site.write("my project/library.py", "TEXT = 'old'\n").parent
    if way == "editable":
        # What pip leaves of an editable install.
        venv.create(site.folder / "venv")
        [packages] = site.folder.glob("venv/lib/*/site-packages")
        site.write(packages / "library.pth", str(project))
        origin = {"url": project.as_uri(), "dir_info": {"editable": True}}
        site.write(packages / "library-1.dist-info/direct_url.json", json.dumps(origin))
        site.env["MAPREDUCE_PYTHON"] = str(site.folder / "venv/bin/python")
    else:
        site.env["PYTHONPATH"] = str(project)
    logic = {"name": "logic.py", "content": "import library\ndef text(line):\n    return library.TEXT\n"}
    warm(site.job({"map": {"python": "logic:text"}}, files=[logic]))
    assert ran(warm(site)) == [0]
    site.write(project / "library.py", "TEXT = 'newer'\n")
    assert ran(warm(site)) == [1] and site.lines() == [b"newer"]


def test_a_map_that_prints_its_number_gives_the_same_when_an_earlier_file_comes(site):
    write_texts(site, 2, 3)
    warm(site.job({"map": sh("echo $mapreduce_task_id $mapreduce_task_partition $mapreduce_job_maps")}))
    write_texts(site, 1)
    assert ran(warm_as_cold(site)) == [1]
    assert len(set(site.lines())) == 3


def test_a_program_that_reads_an_earlier_steps_counter_runs_again_when_that_changes(site):
    site.write("in/a", "x\n")
    warm(site.job({"map": sh("uniq")}, {"map": sh("echo $MAPREDUCE_COUNTER_mapInputRecords")}))
    site.write("in/a", "x\nx\n")
    warm(site)
    assert site.lines() == [b"2"]


def test_rounds_are_reused_and_end_where_they_did(site):
    site.write("in/a", "3\n")
    count_down = sh('read n; echo $((n - 1)); echo "reporter:counter:rounds,left,$((n - 1))" >&2')
    site.job({"map": count_down, "repeat": 9, "untilZero": "rounds.left"}, {"map": sh("cat")})
    warm(site)
    status = warm_as_cold(site)
    assert ran(status) == [0, 0] and status["steps"][0]["rounds"] == 3 and site.lines() == [b"0"]


def test_a_step_that_reuses_in_one_of_its_rounds_is_not_said_to_reuse_nothing(site):
    write_texts(site, 1)
    warm(site.job({"map": sh("cat"), "repeat": 2}))
    write_texts(site, 2)
    assert said(warm(site)) == "reused 1 of 4 maps"


def test_a_sort_is_reused_only_whole(site):
    write_texts(site, 1, 2)
    warm(site.job({**SORT, "partition": {"method": "Range", "count": 3}}))
    assert reused(warm_as_cold(site)) == [(2, 3)]
    write_texts(site, 3)
    status = warm_as_cold(site)
    assert reused(status) == [(0, 0)] and "only whole" in said(status)


def test_a_new_column_reaches_the_parts_of_old_files(site):
    write_logs(site, 1, 2)
    warm(site.job({}, input={"format": "Json"}, output={"format": "Parquet", "partitionBy": ["dt"]}))
    assert ran(warm_as_cold(site)) == [0]
    write_logs(site, 3)
    assert ran(warm_as_cold(site)) == [1]
    write_logs(site, 4, agent="curl")
    assert ran(warm_as_cold(site)) == [4]


def test_a_stored_result_takes_its_types_from_the_folders_that_the_output_keeps_now(site):
    output = {"format": "Parquet", "partitionBy": ["day"], "ifExists": "ReplacePartitions"}
    site.job({}, input={"format": "Json"}, output=output)
    site.write("in/a", '{"day": 2, "n": null}\n')
    for name, value, expected in [("numbers", 1.5, pyarrow.float64()), ("texts", "x", pyarrow.string())]:
        earlier = site.write(f"{name}.json", json.dumps({"day": 1, "n": value}))
        out = site.folder / name
        site.run("--input", earlier, "--output", out)
        assert ran(warm(site, "--output", out)) == [1]
        [part] = out.glob("day=2/*")
        assert pyarrow.parquet.read_schema(part).field("n").type == expected
        assert ran(warm(site, "--output", out)) == [0]


@pytest.mark.parametrize("partition", [{}, {"partition": {"count": 3}}], ids=["broadcast", "shuffled"])
def test_a_join_follows_both_of_its_sides(site, partition):
    write_logs(site, 2, 3)
    site.write("in/dt=2026-03-04/nulls.json", '{"url": null, "bytes": 1}\n' * 9)
    site.write("pages/a.json", '{"url": "/1", "title": "old"}\n')
    join = {"with": {"url": "pages", "format": "Json"}, "using": ["url"], "kind": "Left"}
    warm(site.job({"join": join, **partition}, input={"format": "Json"}))
    write_logs(site, 1)
    # With no shuffle, the part that is no longer the first is written again.
    assert ran(warm_as_cold(site)) == [1 if partition else 2]
    site.write("pages/a.json", '{"url": "/1", "title": "new"}\n')
    warm_as_cold(site)
    assert b"new" in site.output() and b"old" not in site.output()


def test_a_random_order_does_not_move_with_an_earlier_file(site):
    write_logs(site, 2, 3)
    warm(site.job({"groupBy": ["url"], "orderBy": ["random(7)"], "limit": 2}, input={"format": "Json"}))
    write_logs(site, 1)
    assert ran(warm_as_cold(site)) == [1]


def test_thirty_nights_on_a_sliding_window_each_map_one_day_and_store_no_more(site):
    window = {"format": "Json", "where": "bytes > 0 and dt >= ${params.since}"}
    site.job({**REPORT, "partition": {"count": 2}}, input=window, params={"since": "2026-03-01"})
    write_logs(site, 1, 2, 3)
    warm(site)
    stored = []
    for night in range(1, 31):
        # Text is compared, so March may have 33 days.
        write_logs(site, night + 3)
        status = warm(site, "--param", f"since=2026-03-{night + 1:02}")
        assert reused(status) == [(2, 0)]
        files = stored_files(site)
        stored.append((len(files), sum(path.stat().st_size for path in files)))
    assert sum(json.loads(line)["hits"] for line in site.lines()) == 3 * 200
    counts, sizes = zip(*stored, strict=True)
    # At most a pack of map output for each day of the window, two parts and the index.
    assert max(counts) <= 3 + 2 + 1 and max(sizes) < 1.05 * sizes[0]


@pytest.mark.parametrize("what", ["skipped bad input", "side files"])
def test_work_with_more_than_a_part_to_show_is_done_again(site, what):
    write_texts(site, 1)
    if what == "side files":
        site.write("in/odd", "odd\n")
        site.job({"map": sh("if grep -q odd; then echo side >$mapreduce_task_output_dir/side; fi")})
    else:
        site.write("in/odd.gz", "not gzip")
        site.job(WORD_COUNT, faults={"skipBadFiles": 1})
    assert what in said(warm(site))
    assert ran(warm_as_cold(site)) == [1]
    assert (site.out / ("side" if what == "side files" else "_skipped/records.jsonl")).exists()


@pytest.mark.parametrize("harm", ["flip", "truncate", "delete"])
@pytest.mark.parametrize("kind", ["index-", "part-", "maps-"])
def test_damaged_work_is_computed_again_and_then_stored_again(site, kind, harm):
    write_texts(site, 1, 2)
    site.job({"map": sh("cat")}, {**WORD_COUNT, "partition": {"count": 2}})
    warm(site)
    victims = [path for path in stored_files(site) if path.name.startswith(kind)]
    assert victims
    for path in victims:
        if harm == "flip":
            flip_a_byte(path, random.Random(1))
        elif harm == "truncate":
            path.write_bytes(path.read_bytes()[:-1])
        else:
            path.unlink()
    write_texts(site, 3)
    status = warm_as_cold(site)
    assert sum(ran(status)) > 2
    assert "damaged" in said(status) or (kind, harm) == ("index-", "delete")
    write_texts(site, 4)
    assert ran(warm(site)) == [1, 1]


def test_a_damaged_result_of_an_unchanged_chain_is_made_from_the_step_before(site):
    write_texts(site, 1)
    warm(site.job({"map": sh("cat")}, {"map": sh("echo last")}))
    [last] = [path for path in stored_files(site) if path.read_bytes() == b"last\n"]
    last.write_bytes(b"lost\n")
    assert ran(warm(site)) == [0, 1] and site.lines() == [b"last"]


def test_a_folder_that_cannot_be_written_costs_only_the_reuse(site):
    write_texts(site, 1)
    site.write("store", "a file, where a folder should be")
    status = warm(site.job(WORD_COUNT))
    assert "not stored for reuse" in said(status) and sorted(site.lines()) == count_words(text(1, 30))


@pytest.mark.parametrize("url", ["in", "in/store", "out", "out/store"])
def test_the_folder_may_lie_in_an_input_or_in_the_output(site, url):
    write_texts(site, 1)
    site.job(WORD_COUNT, reuse={"url": url}).run()
    write_texts(site, 2)
    assert reused(site.run("--overwrite")) == [(1, 0)]
    assert sorted(site.lines()) == count_words(text(1, 30), text(2, 30))


def test_clean_up_spares_other_jobs_and_foreign_files_and_finds_what_a_killed_run_left(site):
    write_texts(site, 1)
    site.job(WORD_COUNT)
    warm(site, "--set", "metadata.name=other")
    warm(site, "--set", "metadata.namespace=other")
    of_others = set(stored_files(site))
    process = site.job({}, {"map": sh(site.hold())}).start("--reuse", site.folder / "store", "--overwrite")
    until(site.held)
    kill(process)
    of_killed = set(stored_files(site)) - of_others
    folder = min(of_killed).parent
    foreign = {folder / "notes.txt", folder.parent / "part-00000", site.folder / "store/index-0123456789abcdef"}
    for path in foreign:
        path.write_text("mine")
    warm(site.job(SORT))
    left = set(stored_files(site))
    assert of_others | foreign <= left and not of_killed & left
    assert ran(warm(site.job(WORD_COUNT), "--set", "metadata.name=other")) == [0]


@pytest.mark.parametrize("overtaken", [1, 2])
def test_a_run_keeps_its_stored_work_while_one_other_passes_it_and_its_result_in_any_case(site, overtaken):
    write_texts(site, 1, 2)
    slow = Site(site.folder / "slow")
    shutil.copytree(site.folder / "in", slow.folder / "in")
    slow.job(WORD_COUNT, {"map": sh(f"{slow.hold()}; cat")})
    process = slow.start("--reuse", site.folder / "store")
    try:
        until(slow.held)
        of_slow = {path for path in stored_files(site) if path.name.startswith(("index-", "maps-", "part-"))}
        for _ in range(overtaken):
            warm(site.job(SORT))
        # The second run cannot tell the slow one from one that was killed.
        assert of_slow and of_slow & set(stored_files(site)) == (of_slow if overtaken == 1 else set())
    finally:
        slow.release()
    finish(process)
    assert sorted(slow.lines()) == count_words(text(1, 30), text(2, 30))
    assert sum(path.name.startswith(("index-", "running-")) for path in stored_files(site)) == 1
    if overtaken == 1:
        assert ran(slow.run("--reuse", site.folder / "store", "--overwrite")) == [0, 0]
