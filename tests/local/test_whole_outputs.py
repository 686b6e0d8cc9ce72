"""A job reads another job's output only if it is whole, and never reads its own."""

import gzip
import os

import pytest
from support.jobs import SORT, WORD_COUNT, Site, cli, count_words, kill, text, until

DATA = text(1, 300)


@pytest.fixture
def writer(site):
    site.write("in/a", DATA)
    return site.job({**WORD_COUNT, "partition": {"count": 3}})


def reader(writer, url):
    site = Site(writer.folder / "reader")
    site.folder.mkdir(exist_ok=True)
    return site.job(SORT, input={"url": f"{writer.folder}/{url}"}, output={"ifExists": "Replace"})


each_way_to_name_the_output = pytest.mark.parametrize("url", ["out", "out/part-*", "o*"])


@each_way_to_name_the_output
@pytest.mark.parametrize("replaces", [False, True])
def test_an_output_in_the_middle_of_its_commit_is_refused(writer, url, replaces):
    if replaces:
        writer.run("--set", "steps.0.partition.count=1")
    # The master blocks when it opens this, just before its last write.
    writer.out.mkdir(exist_ok=True)
    os.mkfifo(writer.out / "_SUCCESS.tmp")
    process = writer.start("--overwrite")
    until(lambda: len(writer.parts()) == 3)
    kill(process)
    (writer.out / "_SUCCESS.tmp").unlink()
    assert "_SUCCESS" in reader(writer, url).failure()["message"]
    cli("clean", writer.out)
    second = reader(writer, url)
    second.run()
    assert sorted(second.lines()) == count_words(DATA)


@each_way_to_name_the_output
@pytest.mark.parametrize("damage", ["missing", "shorter"])
def test_an_output_that_differs_from_its_manifest_is_refused(writer, url, damage):
    writer.run()
    part = writer.out / "part-00001"
    if damage == "missing":
        part.unlink()
    else:
        part.write_bytes(part.read_bytes().split(b"\n", 1)[1])
    assert "part-00001" in reader(writer, url).failure()["message"]


@pytest.mark.parametrize("pattern", ["data/**/*.gz", "data/*/*.gz", "data/**/part-00001.gz"])
def test_a_job_never_reads_its_own_earlier_output(site, pattern):
    site.write("data/day/part-00001.gz", gzip.compress(b"a b c d e f\n"))
    output = {"url": "data/out", "compression": "Gzip", "ifExists": "Replace"}
    site.job({**WORD_COUNT, "partition": {"count": 2}}, input={"url": pattern}, output=output)
    # The first run may go ahead only if its input cannot be known to match. The second must not.
    site.run(expect=None)
    assert "overlaps" in site.run(expect=1)["failure"]["message"]
