"""A function's bad records are all found in one pass, however many there are."""

import json

from support.jobs import BIN

SUM = {"function": "sum"}


def skipped(site):
    return [json.loads(line) for line in (site.out / "_skipped/records.jsonl").read_text().splitlines()]


def test_two_hundred_thousand_bad_values_are_skipped(site):
    """A search for one record at a time would never end."""
    site.write("in/a", "a\t1\na\tnone\nb\tnone\n" * 100_000)
    site.env["RUST_BACKTRACE"] = "0"
    site.job({"reduce": SUM}, faults={"skipBadRecords": 199_999})
    assert "more records are bad than faults.skipBadRecords allows" in site.failure()["message"]
    status = site.run("--set", "faults.skipBadRecords=200000")
    assert site.lines() == [b"a\t100000"] and status["counters"]["skippedRecords"] == 200_000
    entries = skipped(site)
    assert [entry["offset"] for entry in entries] == [18 * row + at for row in range(100_000) for at in (4, 11)]
    assert all(entry["error"] == f'at the key "{entry["record"][0]}": "none" is not a number' for entry in entries)


def test_a_rust_reducer_skips_many_records_of_one_key(site):
    site.write("in/a", "a\tfine\na\terror\n" * 5000)
    site.env["RUST_BACKTRACE"] = "0"
    programs = str(BIN / "mapreduce-test-programs")
    status = site.job({"reduce": {"function": "obey"}}, executable=programs, faults={"skipBadRecords": 5000}).run()
    assert site.lines() == [b"a\tfine"] * 5000 and status["counters"]["faulty.seen"] == 5000


def test_bad_rows_of_a_csv_file_are_skipped_in_samples_too(site):
    site.write("in/a", "k,v\n" + "".join(f"{row if row % 2 else 'odd'},1\n" for row in range(4000)))
    step = {
        "map": {"function": "select", "args": {"key": "k", "value": "v"}},
        "key": {"order": [{"field": 1, "numeric": True}]},
        "reduce": SUM,
        "partition": {"method": "Range", "count": 3},
    }
    site.job(step, input={"format": "Csv"}, faults={"skipBadRecords": 2000}).run()
    assert site.lines() == [b"%d\t1" % row for row in range(1, 4000, 2)]
    assert {entry["record"] for entry in skipped(site)} == {'{"k":"odd","v":"1"}'}
