"""The Hadoop Streaming contract between a task and its command."""

import gzip
import io
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.jobs import cli, sh, text


def test_one_part_equals_the_shell_pipeline(site):
    data = b"".join(line.replace(b" ", b"\t", 1) + b"\n" for line in text(2, 20_000, vocabulary=50).splitlines())
    site.write("in/a", data)
    site.job({"map": sh("tr a-f A-F"), "reduce": sh("uniq -c"), "partition": {"count": 1}}, input={"splitSize": "50k"})
    site.run()
    pipeline = "tr a-f A-F | LC_ALL=C sort -s -t '\t' -k1,1 | uniq -c"
    assert site.output() == subprocess.check_output(pipeline, shell=True, input=data)


def test_variables_counters_and_rounds(site):
    site.write("in/a", "start\n")
    script = """cat; echo reporter:counter:my,rounds,5 >&2; echo reporter:status:busy >&2; echo kept >&2
    echo $MAPREDUCE_ROUND ${MAPREDUCE_COUNTER_my_rounds:-none} $mapreduce_task_id $mapreduce_task_ismap $GREETING"""
    status = site.job({"map": sh(script), "repeat": 2}, env=[{"name": "GREETING", "value": "hi there"}]).run()
    assert site.lines() == [
        b"start",
        b"0 none step-1.round-0-map-0 true hi there",
        b"1 5 step-1.round-1-map-0 true hi there",
    ]
    assert status["counters"]["my.rounds"] == 10
    assert cli("logs", site.out, "--task", "s2-map-0").stdout == b"==> step-1.round-1-map-0 <==\nkept\n"


def test_a_command_is_told_its_split_and_has_a_local_folder(site):
    site.write("in/a", "one\ntwo\n")
    script = 'test -w "$mapreduce_job_local_dir" && echo $mapreduce_map_input_start $mapreduce_map_input_length $(cat)'
    site.job({"map": sh(script)}, input={"splitSize": 4}).run()
    assert site.lines() == [b"0 4 one", b"4 4 two"]


def test_a_step_has_inputs_of_its_own(site):
    site.write("in/a", "k\tfirst\n")
    site.write("more", "k\n")
    second = {"inputs": [{"url": "more", "map": sh("sed 's/$/\tsecond/'")}], "reduce": {"function": "collect"}}
    site.job({}, second).run()
    assert site.lines() == [b"k\tfirst,second"]


@pytest.mark.parametrize(
    "script, lines",
    [
        ("head -n 1", 1),
        ("seq 300000; seq 300000 >&2; wc -l", 300_001),
        ("exec <&-; echo done", 1),
        ("printf 'no ending'", 1),
    ],
)
def test_pipes_never_deadlock(site, script, lines):
    site.write("in/a", text(3, 20_000))
    site.job({"map": sh(script)}, input={"splitSize": "1Gi"}).run()
    assert len(site.lines()) == lines


@pytest.mark.parametrize("ending, exit_status", [("cat", 0), ("exit 3", 1), ("kill -9 $PPID", 1), ("sleep 999", 1)])
def test_no_process_outlives_its_task(site, ending, exit_status):
    site.write("in/a", "a\n")
    script = f"(setsid sleep 999 & echo $! >{site.folder}/pid); {ending}"
    site.job({"map": sh(script)}, faults={"maxAttempts": 1, "taskTimeoutSeconds": 2}).run(expect=exit_status)
    assert not Path("/proc", (site.folder / "pid").read_text().strip()).exists()


def test_a_failure_names_the_command_and_the_replay_finds_the_record(site):
    path = site.write("in/a", "good\n" * 100_000 + "poison\n" + "good\n" * 100_000)
    program = '/poison/ {print "cannot take " $0 > "/dev/stderr"; exit 7} {print}'
    status = site.job({"name": "clean", "map": {"command": ["awk", program]}}, input={"splitSize": "1Gi"}).run(expect=1)
    failure = status["failure"]
    assert failure["message"].startswith("the command `awk ") and failure["message"].endswith("exited with status 7")
    assert (failure["step"], failure["input"], failure["exitCode"]) == ("clean", f"file://{path}", 7)
    assert failure["stderrTail"] == "cannot take poison" and status["attempts"] == 4
    assert f"mapreduce run {site.file} --task clean-map-0" in status["stderr"]
    assert status["summary"]["replay"] in status["stderr"] and "where its input began" in status["stderr"]
    assert b"cannot take poison" in cli("logs", site.out).stdout
    assert "is no job's output" in cli("logs", site.folder / "typo", expect=2).stderr
    replayed = site.run("--task", "s1-map-0", expect=1)["failure"]
    assert replayed["offset"] == 500_000 and replayed["message"].endswith('on the record "poison"')


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r\n\r\n"])
def test_the_replay_finds_a_row_late_in_a_large_csv(site, ending):
    saved = ending.join(["k,n", *["a,1"] * 5000, "a,poison", ""])
    site.write("in/a", saved)
    step = {"map": {"function": "select", "args": {"key": "k", "value": "n"}}, "reduce": {"function": "sum"}}
    task = site.job(step, input={"format": "Csv", "splitSize": "5k"}).failure()["task"]
    assert site.run("--task", task, expect=1)["failure"]["offset"] == saved.index("a,poison")


def test_a_csv_row_has_its_line_number_whatever_line_ends_come_before_it(site):
    site.write("in/a", b"k,n\r\n" + b"a,1\r\n" * 100_000 + b"\r\n" * 300_000 + b"short\r\n")
    assert "line 400002: the row has 1 columns" in site.job({}, input={"format": "Csv"}).failure()["message"]


def test_a_read_error_fails_the_attempt_even_if_the_command_succeeds(site):
    site.write("in/a.gz", gzip.compress(text(4, 100_000))[:-100])
    assert "a.gz is cut short" in site.job({"map": sh("head -n 1")}).failure()["message"]


def test_a_silent_task_times_out_and_a_slow_one_does_not(site):
    site.write("in/a", "a\n")
    faults = {"maxAttempts": 1, "taskTimeoutSeconds": 2}
    assert "faults.taskTimeoutSeconds" in site.job({"map": sh("sleep 999")}, faults=faults).failure()["message"]
    site.job(
        {"map": sh("for i in $(seq 16); do sleep 0.2; echo reporter:status:$i >&2; done; cat")}, faults=faults
    ).run()
    assert site.lines() == [b"a"]


def test_only_the_winning_attempt_leaves_side_files_and_counters(site):
    site.write("in/a", "a\n")
    script = f"""echo reporter:counter:my,runs,1 >&2; cd $mapreduce_task_output_dir
    if mkdir {site.folder}/tried; then echo lost >loser; exit 1; fi; mkdir extra; echo won >extra/winner; cat"""
    assert site.job({"map": sh(script), "reduce": {"function": "identity"}}).run()["counters"]["my.runs"] == 1
    found = {
        str(path.relative_to(site.out)) for path in site.out.rglob("*") if path.is_file() and "_logs" not in path.parts
    }
    assert found == {"_SUCCESS", "part-00000", "extra/winner"}


def test_files_and_archives_are_in_the_working_folder(site):
    site.write("in/a", "a\n")
    with zipfile.ZipFile(site.folder / "one.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("d/word", "zipped\n")
    with tarfile.open(site.folder / "two.tgz", "w:gz") as archive:
        entry = tarfile.TarInfo("word")
        entry.size = 7
        archive.addfile(entry, io.BytesIO(b"tarred\n"))
    files = [{"name": name, "url": url, "unpack": True} for name, url in [("z", "one.zip"), ("t", "two.tgz")]]
    script = {"name": "show", "content": "#!/bin/sh\ncat z/d/word t/word\n"}
    site.job({"map": {"command": ["show"]}}, files=[*files, script]).run()
    assert site.lines() == [b"zipped", b"tarred"]


def test_a_folder_is_in_the_working_folder_with_its_hidden_files(site):
    site.write("in/a", "a\n")
    site.write("code/show", "#!/bin/sh\ncat lib/package/__init__.py lib/.settings\n")
    site.write("code/package/__init__.py", "nested\n")
    site.write("code/.settings", "hidden\n")
    site.job({"map": {"command": ["lib/show"]}}, files=[{"name": "lib", "url": "code/"}]).run()
    assert site.lines() == [b"nested", b"hidden"]


@pytest.mark.parametrize("content, cause", [("#!/bin/sh\r\ncat\r\n", "Windows line endings"), ("cat\n", "#! line")])
def test_a_script_that_cannot_start_is_explained(site, content, cause):
    site.write("in/a", "a\n")
    site.job({"map": {"command": ["./m"]}}, files=[{"name": "m", "content": content}])
    assert cause in site.failure()["message"]
