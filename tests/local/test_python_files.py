"""Python job files in the command, and from a script. Also what a user sees whose Python cannot run them."""

import os
import shutil
import sys

import mapreduce as mr
import pytest
import yaml
from support.jobs import MAPREDUCE, cli, count_words, resource, sh, text, until

DATA = text(1, 200)
SCRIPT = """\
import mapreduce as mr
from helpers.text import words

print("reading the job")
SHORTEST = mr.param("shortest", 1)

def long_words(line):
    for word in words(line):
        if len(word) >= SHORTEST:
            mr.counter("kept")
            yield word, 1

job = mr.lines("in").map(long_words).reduce(mr.sum).write("out")
"""
LONG_WORDS = [word for word in DATA.split() if len(word) >= 5]
IN_YAML = {"map": {"python": "helpers.text:words"}}
HELPERS = [{"name": "helpers", "url": "helpers"}]


@pytest.fixture(autouse=True)
def script(site):
    site.write("in/a", DATA)
    site.write("helpers/__init__.py", "")
    site.write("helpers/text.py", "def words(line):\n    return line.split()\n")
    site.file = site.write("Long_words.py", SCRIPT)


def yaml_job(site, *steps, **fields):
    site.file = site.folder / "job.yaml"
    return site.job(*steps, **fields)


def write_base(site):
    """It mounts the site's folder, so that its paths pass for a cluster's."""
    spec = {
        "workers": {"replicas": 7},
        "files": [{"name": "extra", "content": "from the base"}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
        "volumeMounts": [{"name": "data", "mountPath": str(site.folder / "data")}],
    }
    return site.write("base.yaml", yaml.safe_dump({**resource(spec), "metadata": {"namespace": "team"}}))


def test_the_printed_job_needs_no_other_file_and_gives_the_same_bytes(site):
    site.run("--param", "shortest=5")
    expected = site.parts()
    assert sorted(site.lines()) == count_words(b" ".join(LONG_WORDS))

    site.write("data/in/a", DATA)
    site.write("helpers/__pycache__/stale.pyc", b"\xff")
    site.out = site.folder / "data/out"
    flags = ["--param", "shortest=5", "--input", site.folder / "data/in", "--output", site.out]
    printed = cli("submit", site.file, "--print", "--base", write_base(site), *flags, env=site.env).stdout
    job = yaml.safe_load(printed)
    assert job["metadata"] == {"name": "long-words", "namespace": "team"}
    assert job["spec"]["workers"]["replicas"] == 7
    names = {file["name"] for file in job["spec"]["files"]}
    assert names == {"extra", "Long_words.py", "helpers/__init__.py", "helpers/text.py"}

    shutil.rmtree(site.folder / "helpers")
    site.file.unlink()
    site.file = site.write("printed.yaml", printed)
    site.run()
    assert site.parts() == expected


def test_hidden_files_and_what_tasks_never_import_stay_behind(site):
    for name in "helpers/.env", "helpers/.git/config", "config/prod.pem", "login.py":
        site.write(name, "SECRET = 1\n")
    site.write("helpers/data/stop_words.txt", "the\n")
    site.write("config/settings.py", "")
    site.write("Long_words.py", SCRIPT + 'from config import settings\nif __name__ == "__main__":\n    import login\n')
    done = cli("submit", site.file, "--print", "--input", "s3://a/in", "--output", "s3://a/out", env=site.env)
    assert b"SECRET" not in done.stdout
    names = {file["name"] for file in yaml.safe_load(done.stdout)["spec"]["files"]}
    assert {"config/settings.py", "helpers/text.py", "helpers/data/stop_words.txt"} < names
    assert "the job brings helpers/data/stop_words.txt\n" in done.stderr
    site.run()
    assert sorted(site.lines()) == count_words(DATA)


def test_a_binary_file_cannot_be_printed(site):
    site.write("helpers/model.bin", b"\xff")
    yaml_job(site, IN_YAML, files=HELPERS, input={"url": "s3://a/in"}, output={"url": "s3://a/out"})
    assert "a printed job cannot hold it" in cli("submit", site.file, "--print", expect=2, env=site.env).stderr


def test_validate_takes_a_script_and_writes_nothing(site):
    assert "is valid" in cli("validate", site.file, env=site.env).stderr
    assert "outside volumeMounts" in cli("validate", site.file, "--cluster", expect=2, env=site.env).stderr
    assert not site.out.exists()


def test_a_process_that_the_script_leaves_behind_does_not_hold_the_command(site):
    waiting = f"subprocess.Popen(['sh', '-c', {site.hold()!r}], stdout=subprocess.DEVNULL)"
    site.write("Long_words.py", f"{SCRIPT}import subprocess\n{waiting}\n")
    try:
        assert "is valid" in cli("validate", site.file, env=site.env).stderr
        until((site.folder / "held.notes").exists)
    finally:
        site.release()


def test_a_parameter_that_the_script_lacks_is_refused(site):
    assert 'did you mean "shortest"?' in site.run("--param", "shortes=5", expect=2)["stderr"]


def test_input_replaces_a_source_wherever_the_script_reads_it(site):
    script = """\
import mapreduce as mr
people = mr.json("absent-people")
job = people.join(mr.json("absent-pets"), using="id").join(people, using="id", kind="Semi").write("out")
"""
    site.file = site.write("join.py", script)
    people = site.write("people.jsonl", '{"id": 1}\n{"id": 2}\n')
    pets = site.write("pets.jsonl", '{"id": 2, "pet": "cat"}\n')
    site.run("--input", people, "--input", pets)
    assert site.lines() == [b'{"id":2,"pet":"cat"}']
    assert "reads only 2 URL" in site.run(*["--input", pets] * 3, expect=2)["stderr"]


def test_sets_have_one_order_in_every_run(site):
    site.file = site.write(
        "sets.py",
        'import mapreduce as mr\njob = mr.lines("in").map(lambda line: " ".join(set(line.split()))).write("out")\n',
    )
    outputs = set()
    for seed in "12":
        site.env["PYTHONHASHSEED"] = seed
        site.run("--overwrite")
        outputs.add(site.output())
    assert len(outputs) == 1


def test_a_name_in_files_may_be_a_path(site):
    files = [{"name": "lib/a/one", "content": "1\n"}, {"name": "lib/two", "content": "2\n"}]
    yaml_job(site, {"map": sh("cat >/dev/null; cat lib/a/one lib/two")}, files=files).run()
    assert set(site.lines()) == {b"1", b"2"}


@pytest.mark.parametrize(
    ("fields", "step", "message"),
    [
        ({"files": [{"name": "a/../b", "content": ""}]}, {}, "a path of such names"),
        ({"files": [*HELPERS, {"name": "helpers/b", "content": ""}]}, {}, "overlaps with helpers"),
        ({}, {"map": {"python": "words.py"}}, "must be module:name"),
        ({}, {"map": {"python": "a:b", "function": "words"}}, "exactly one of function, command and python"),
        ({}, {**IN_YAML, "reduce": {"function": "summ"}}, '"summ"'),
        ({"executable": "mine"}, IN_YAML, "cannot go with python programs"),
    ],
)
def test_a_mistake_in_yaml_is_named(site, fields, step, message):
    assert message in yaml_job(site, step, **fields).run(expect=2)["stderr"]


def messages_for_both_kinds_of_file(site):
    return [site.run(expect=2)["stderr"], yaml_job(site, IN_YAML, files=HELPERS).failure()["message"]]


def test_no_python(site):
    site.env["MAPREDUCE_PYTHON"] = str(site.folder / "absent")
    for message in messages_for_both_kinds_of_file(site):
        assert "the job needs Python" in message and "install Python 3.11 or later" in message


def test_a_python_that_is_too_old(site):
    """It stands in for 3.10, which prints its version and does not know -P."""
    old = site.write("old", '#!/bin/sh\n[ "$1" != -P ] || exit 2\necho "3.10.13 (main) [GCC]"\n')
    old.chmod(0o755)
    site.env["MAPREDUCE_PYTHON"] = str(old)
    for message in messages_for_both_kinds_of_file(site):
        assert "Python 3.10.13, which is too old; install Python 3.11 or later" in message


def test_the_plain_binary_says_what_to_install(site, monkeypatch):
    monkeypatch.setattr("support.jobs.MAPREDUCE", shutil.copy(MAPREDUCE, site.folder))
    for message in messages_for_both_kinds_of_file(site):
        assert "run `pip install mapreduce-operator`" in message and "Traceback" not in message


def test_run_returns_the_status_with_this_interpreter(site, monkeypatch):
    monkeypatch.delenv("MAPREDUCE_PYTHON")
    status = mr.run(site.file, params={"shortest": 5}, workers=2, set={"steps.0.partition.count": 3})
    assert (status.phase, status.counters["kept"]) == ("Complete", len(LONG_WORDS))
    assert len(site.parts()) == 3

    site.write("helpers/text.py", "import sys\ndef words(line):\n    return [sys.executable]\n")
    mr.run(site.file, overwrite=True)
    assert site.output().split(b"\t")[0] == os.fsencode(sys.executable)


def test_run_raises_with_the_cause(site):
    site.write("helpers/text.py", "def words(line):\n    raise KeyError('no such word')\n")
    with pytest.raises(mr.JobFailed, match="no such word") as failed:
        mr.run(site.file)
    assert (failed.value.exit_code, failed.value.status.phase) == (1, "Failed")

    with pytest.raises(mr.JobFailed, match="has no parameter") as refused:
        mr.run(site.file, params={"other": True})
    assert (refused.value.exit_code, refused.value.status) == (2, None)


def test_a_script_that_runs_itself_on_import_is_told_how(site):
    site.write("Long_words.py", SCRIPT + "mr.run(__file__)\n")
    assert 'if __name__ == "__main__"' in site.run(expect=2)["stderr"]
