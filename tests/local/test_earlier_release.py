"""What an earlier release left on a file system. tests/stored/README.md describes each folder."""

import os
import shutil
import tempfile

import pytest
from support.jobs import ROOT, SORT, WORD_COUNT, Site, cli, count_words

DATA = b"red blue red\nblue red green\n"
WRITTEN_BELOW = b"/tmp/mapreduce-stored-00000000"


@pytest.fixture
def site():
    """Its path is as long as the one in the stored journals, so that it can take that one's place."""
    with tempfile.TemporaryDirectory(prefix="mapreduce-stored-", dir="/tmp") as folder:
        assert len(folder) == len(WRITTEN_BELOW)
        site = Site(folder)
        site.write("in/a", DATA)
        yield site


def restore(site, name):
    shutil.copytree(ROOT / "tests/stored" / name, site.out)
    if journal := site.journal():
        site.write("out/_work/claim", journal.replace(WRITTEN_BELOW, bytes(site.folder)))


def test_an_output_is_read_kept_and_replaced(site):
    restore(site, "text-1")
    assert sorted(cli("cat", site.out).stdout.splitlines()) == count_words(DATA)
    site.job(SORT, input={"url": "out"}, output={"url": "copy"}).run()
    assert sorted(cli("cat", site.folder / "copy").stdout.splitlines()) == count_words(DATA)
    assert "exists already" in site.job({}).run(expect=1)["failure"]["message"]
    site.run("--overwrite")
    assert sorted(os.listdir(site.out)) == ["_SUCCESS", "part-00000"] and site.output() == DATA


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_run_that_was_killed_before_its_commit_is_cleared_away_by_the_next(site, flags):
    restore(site, "killed-before-commit-1")
    site.job({**WORD_COUNT, "partition": {"count": 1}}).run(*flags)
    assert sorted(os.listdir(site.out)) == ["_SUCCESS", "part-00000"] and site.lines() == count_words(DATA)


def test_clean_drops_a_run_that_was_killed_before_its_commit(site):
    restore(site, "killed-before-commit-1")
    cli("clean", site.out)
    assert os.listdir(site.out) == []


@pytest.mark.parametrize("then", ["clean", "run"])
def test_a_commit_that_was_cut_short_is_finished(site, then):
    restore(site, "killed-in-commit-1")
    assert "_SUCCESS" in site.job({}, input={"url": "out"}, output={"url": "copy"}).run(expect=1)["failure"]["message"]
    if then == "clean":
        cli("clean", site.out)
    else:
        assert "exists already" in site.job({}).run(expect=1)["failure"]["message"]
    assert sorted(site.lines()) == count_words(DATA)
    assert sorted(os.listdir(site.out)) == ["_SUCCESS", "part-00000", "part-00001"]


def test_a_commit_that_was_cut_short_can_be_replaced(site):
    restore(site, "killed-in-commit-1")
    site.job({}).run("--overwrite")
    assert sorted(os.listdir(site.out)) == ["_SUCCESS", "part-00000"] and site.output() == DATA
