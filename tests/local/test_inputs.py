"""Formats, compression, and files as people really save them."""

import bz2
import csv
import gzip
import io
import json
import random

import pytest
from support.jobs import ROOT, SORT, WORD_COUNT, cli

ROWS = [{"name": "Mug, large", "cents": "250"}, {"name": 'a "b"\nc', "cents": ""}]
CSV = 'name,cents\n"Mug, large",250\n"a ""b""\nc",\n'


def zstd(site, data):
    site.write("plain/a", data)
    site.job({}, input={"url": "plain"}, output={"url": "packed", "compression": "Zstd"}).run("--overwrite")
    return (site.folder / "packed/part-00000.zst").read_bytes()


@pytest.mark.parametrize("suffix", ["gz", "bz2", "zst"])
def test_joined_members_are_all_read_and_a_cut_one_is_named(site, suffix):
    pack = {"gz": gzip.compress, "bz2": bz2.compress, "zst": lambda data: zstd(site, data)}[suffix]
    joined = pack(b"a\nb\n") + pack(b"c\n")
    site.write(f"in/cut.{suffix}", joined[:-3])
    assert f"cut.{suffix} is cut short" in site.job({}).failure()["message"]
    site.write(f"in/cut.{suffix}", joined)
    site.run()
    assert site.lines() == [b"a", b"b", b"c"]


@pytest.mark.parametrize(
    "data, cause",
    [
        ("a b\nc\n".encode("utf-32"), "UTF-32"),
        ("a b\nc\n".encode("utf-16-le"), "UTF-16"),
        (b"PK\x03\x04rest", "spreadsheet"),
    ],
)
def test_what_is_not_text_is_refused_by_name(site, data, cause):
    site.write("in/notes.txt", data)
    message = site.job(WORD_COUNT).failure()["message"]
    assert "notes.txt" in message and cause in message


def test_small_files_share_tasks_but_a_command_sees_each(site):
    for index in range(8000):
        site.write(f"in/{index:04}", f"{index}\n")
    assert site.job({}).run()["maps"]["total"] <= 20
    assert site.lines() == [b"%d" % index for index in range(8000)]
    show = {"map": {"command": ["sh", "-c", 'echo "${mapreduce_map_input_file##*/}" $(cat)']}}
    site.job(show, input={"url": "in/000[12]"}).run("--overwrite")
    assert site.lines() == [b"0001 1", b"0002 2"]
    site.job(show, input={"url": "in/000[12]", "processPerFile": False}).run("--overwrite")
    assert site.lines() == [b" 1 2"]


@pytest.mark.parametrize(
    "saved, settings",
    [
        (CSV, {}),
        ("\ufeff" + CSV.replace("s\n", "s\r\n").replace("0\n", "0\r\n"), {}),
        (CSV + ",\n\n,\n", {}),
        (CSV.replace(",cents", ", cents").replace(",250", ", 250"), {}),
        ("Report\r" + CSV.replace("s\n", "s\r").replace("0\n", "0\r"), {"skipRows": 1}),
        (CSV.replace("name,cents", " name , cents").rstrip("\n"), {}),
        ('Report\n\nname;cents;\nMug, large;250;\n"a ""b""\nc";;\n', {"delimiter": ";", "skipRows": 2}),
    ],
)
def test_csv_as_spreadsheets_save_it(site, saved, settings):
    site.write("in/a.csv", saved)
    site.job({}, input={"format": "Csv", **settings}).run()
    assert [json.loads(line) for line in site.lines()] == ROWS


@pytest.mark.parametrize(
    "saved, cause",
    [
        (b"a;b|c\n1;2|3\n", 'delimiter: ";"'),
        (b"Report\na,b\n1,2\n", "line 2: the row has 2 columns"),
        (b"Report,\na,b\n1,2\n", "skipRows"),
        (b'a,b\n1,"2\n3,4\n', "line 2: a quote is opened"),
        (b'a,b\n1,"stray\n2,ok\n3,"other\n', "left open"),
        (b"a,a\n1,2\n", "twice"),
        (b"a,b\n1,caf\xe9\n", "not UTF-8"),
    ],
)
def test_csv_that_would_be_misread_is_refused(site, saved, cause):
    site.write("in/a.csv", saved)
    assert cause in site.job({}, input={"format": "Csv"}).failure()["message"]


@pytest.mark.parametrize("pieces", [["a", "b,", '"'], ["a", "b,", '"', "\n", "x,y\n"]])
def test_a_large_csv_is_split_unless_a_cut_falls_inside_quotes(site, pieces):
    rng, saved = random.Random(1), io.StringIO()
    rows = [{"id": str(index), "note": "".join(rng.choices(pieces, k=9))} for index in range(2000)]
    writer = csv.DictWriter(saved, ["id", "note"])
    writer.writeheader()
    writer.writerows(rows)
    site.write("in/a.csv", saved.getvalue())
    status = site.job({}, input={"format": "Csv", "splitSize": 2000}).run()
    assert [json.loads(line) for line in site.lines()] == rows
    assert (status["maps"]["total"] == 1) == ("\n" in pieces)


def test_select_reads_csv_by_name_or_number(site):
    site.write("in/a.csv", "city,,rain,more\nOslo,1,0.1,7\nRome,,0,7\nOslo,2,0.2,7\n")
    step = {"map": {"function": "select", "args": {"key": "city", "value": 3}}, "reduce": {"function": "sum"}}
    site.job(step, input={"format": "Csv"}).run()
    assert site.lines() == [b"Oslo\t0.3", b"Rome\t0"]


def test_whole_files_and_sources(site):
    path = site.write("in/a #%é.txt", "one\n")
    site.job({}, input={"withSource": True}).run()
    assert site.output().decode() == f"file://{path}\tone\n"
    site.job({"reduce": {"function": "count"}}, input={"format": "WholeFile"}).run("--overwrite")
    assert site.output().decode() == f"file://{path}\t1\n"
    for step in [{}, {"map": {"command": ["cat"]}}]:
        status = site.job(step, input={"format": "WholeFile"}).run("--overwrite", expect=1)
        assert "cannot be one line" in status["failure"]["message"]


def test_fixed_records_may_hold_any_bytes(site):
    records = [random.Random(seed).randbytes(4).replace(b"a", b"\n") + b"\n\t\r" for seed in range(500)]
    site.write("in/a", b"".join(records))
    fixed = {"format": "Fixed", "recordBytes": 7, "keyBytes": 4, "splitSize": 100}
    site.job({**SORT, "partition": {"count": 1}}, input=fixed, output={"format": "Fixed"}).run()
    assert site.output() == b"".join(sorted(records))
    site.write("in/b", b"short")
    assert "not a whole number of records" in site.run("--overwrite", expect=1)["failure"]["message"]


def test_a_stored_output_of_version_1_still_opens(site):
    stored = ROOT / "tests/stored/records-1"
    assert cli("cat", stored).stdout == b"a\t2\nb\t1\n"
    site.job({"reduce": {"function": "sum"}}, input={"url": str(stored), "format": "Records"}).run()
    assert site.lines() == [b"a\t2", b"b\t1"]


def test_a_damaged_records_file_is_named(site):
    good = (ROOT / "tests/stored/records-1/part-00000").read_bytes()
    for data in [good[:-24], good[:34] + b"?" + good[35:], good + good]:
        site.write("in/part", data)
        assert "cut short or damaged" in site.job({}, input={"format": "Records"}).failure()["message"]


def test_a_record_past_the_limit_is_refused(site):
    site.write("in/a", b"x" * 9_000_000)
    assert "larger than the limit" in site.job(SORT).failure("--memory", "80Mi")["message"]


def test_empty_input_is_a_job_too(site):
    site.write("in/a", "")
    site.job({"reduce": {"command": ["wc", "-l"]}, "partition": {"method": "Range", "count": 2}}).run()
    assert site.parts() == [b"0\n", b"0\n"]
