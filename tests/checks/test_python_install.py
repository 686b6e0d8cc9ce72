"""`pip install` in a fresh environment outside the checkout gives a command that runs a Python job.

The builds share the checkout's target folder, or CARGO_TARGET_DIR, to spare the dependencies. The git URL gives the
last commit.
"""

import os
import shutil
import subprocess
import sys
import venv

import pytest
from support.jobs import ROOT, count_words, text

DATA = text(1, 200)
JOB = """\
import mapreduce as mr

def words(line):
    for word in line.split():
        yield word, 1

job = mr.lines("in").map(words).reduce(mr.sum).write("out")

if __name__ == "__main__":
    print(mr.run(__file__, overwrite=True).counters["mapInputRecords"])
"""


def call(*command, cwd="/"):
    """Nothing leads it to the checkout's package, or to the tests' interpreter."""
    env = {"CARGO_TARGET_DIR": str(ROOT / "target"), **os.environ}
    for name in "MAPREDUCE_PYTHON", "PYTHONPATH":
        env.pop(name, None)
    return subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(kind, folder):
    call(sys.executable, "-m", "build", f"--{kind}", "--outdir", folder, ROOT)
    [built] = folder.iterdir()
    return built


def from_wheel(folder):
    wheel = build("wheel", folder)
    assert wheel.name.startswith("mapreduce_operator-") and "-cp311-abi3-" in wheel.name
    return wheel


def from_sdist(folder):
    return build("sdist", folder)


def from_git(_):
    return f"git+file://{ROOT}"


@pytest.mark.parametrize("source", [from_wheel, from_sdist, from_git])
def test_pip_install_runs_the_word_count(site, source):
    scripts = site.folder / "venv/bin"
    venv.create(scripts.parent, with_pip=True)
    call(scripts / "pip", "install", "--no-cache-dir", source(site.folder / "dist"))
    with open(scripts / "mapreduce", "rb") as command:
        assert command.read(4) == b"\x7fELF", "the command must start with no interpreter"

    site.write("in/a", DATA)
    job = site.write("words.py", JOB)
    call(scripts / "mapreduce", "run", job)
    assert sorted(site.lines()) == count_words(DATA)

    shutil.rmtree(site.out)
    assert call(scripts / "python", job) == "200\n"
    assert sorted(site.lines()) == count_words(DATA)
