"""What people see: mistakes, progress and hints."""

import gzip
import os
import pty
import subprocess

import pytest
from support.jobs import MAPREDUCE, WORD_COUNT, cli, sh, text


@pytest.mark.parametrize(
    "change, cause",
    [
        ("steps.0.map.function=wrods", 'there is no map function "wrods"'),
        ("steps.0.map.args.x=1", "args.x is unknown"),
        ("inputs.0.splitsize=1", "did you mean splitSize?"),
        ("inputs.0.splitSize=64MB", "is not a size such as 256Mi"),
        ("inputs.0.url=hdfs://a/b", "hdfs:// is not supported"),
    ],
)
def test_a_wrong_job_is_named_with_its_line(site, change, cause):
    message = site.job(WORD_COUNT).run("--set", change, expect=2)["stderr"]
    assert cause in message and "job.yaml: line " in message and not site.out.exists()


def test_validate_names_an_unknown_field_and_its_line(site):
    cli("validate", site.job(WORD_COUNT).file)
    site.file.write_text(wrong := site.file.read_text().replace('"reduce"', '"reduse"'))
    line = wrong[: wrong.index("reduse")].count("\n") + 1
    message = cli("validate", site.file, expect=2).stderr
    assert f"line {line}: " in message and "did you mean reduce?" in message


def test_a_huge_job_file_and_a_missing_input_are_refused(site):
    assert "no input matches" in site.job({}).failure()["message"] and not site.out.exists()
    assert "at most 1048576 bytes" in cli("validate", "/dev/zero", expect=2).stderr


def test_a_terminal_gets_bars_and_a_pipe_gets_lines(site):
    site.write("in/a", "a\n")
    site.job({"map": sh("sleep 1; printf '\\033[2J' >&2; exit 1")}, faults={"maxAttempts": 1})
    plain = site.run(expect=1)["stderr"]
    assert "step-1: maps 0/1" in plain and "\033" not in plain
    ours, theirs = pty.openpty()
    env = {name: value for name, value in site.env.items() if name != "CI"} | {"TERM": "xterm"}
    subprocess.run([MAPREDUCE, "run", site.file], stderr=theirs, env=env)
    assert b"0/1" in (drawn := os.read(ours, 1 << 16)) and b" left " in drawn and b"\033[2J" not in drawn


def test_the_summary_names_what_would_help(site):
    site.write("in/a.gz", gzip.compress((b"hot\t" + b"v" * 999 + b"\n") * 70_000, compresslevel=0))
    told = site.job({"reduce": {"function": "identity"}}).run()["stderr"]
    assert "a.gz is compressed, so one task reads all of it" in told and "hot key" in told


def test_completions_and_a_closed_pipe(site):
    assert b"--overwrite" in cli("completions", "bash").stdout
    site.write("in/a", text(1, 50_000))
    site.job({}).run()
    subprocess.run(["bash", "-eo", "pipefail", "-c", f"{MAPREDUCE} cat {site.out} | head -n 1"], check=True)
