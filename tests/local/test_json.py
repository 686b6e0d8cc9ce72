"""JSON inputs: how a file may lay out its objects, and what their values become."""

import gzip
import json

import pytest
from support.jobs import WORD_COUNT, sh

JSON = {"format": "Json"}
SMALL_SPLITS = {**JSON, "splitSize": "1Ki"}
CAT = {"map": sh("cat")}
COUNT = {"groupBy": ["k"], "aggregate": ["count(*) as n"]}
SKIPPING = {"skipBadRecords": 10}
ROWS = [{"k": f"k{n % 3}", "n": n, "in": [{"text": '}{ "\\\n]' * (n % 4)}, {"text": "é"}]} for n in range(60)]


def dump(rows, between="\n", **style):
    return between.join(json.dumps(row, **style) for row in rows)


def rows_of(site):
    return [json.loads(line) for line in site.lines()]


def select(reducer, **args):
    return {"map": {"function": "select", "args": args}, "reduce": {"function": reducer}}


LAYOUTS = {
    "lines": dump(ROWS) + "\n",
    "windows": "\ufeff" + dump(ROWS, "\r\n\r\n") + "\r\n",
    "back to back": dump(ROWS, ""),
    "two on a line": "\n".join(dump(ROWS[n : n + 2], " \t") for n in range(0, len(ROWS), 2)),
    "pretty": dump(ROWS, indent="\t"),
    "array": json.dumps(ROWS),
    "pretty array": json.dumps(ROWS, indent=0),
    "array with leading commas": "[\n" + dump(ROWS, "\n,\n") + "\n]",
    "arrays": dump([ROWS[:7], [], ROWS[7:]]),
    # Each inner line could pass for a row, and the first begins and ends with a brace.
    "inner objects on lines": dump(ROWS).replace('}, {"text": "\\u00e9"}', '}\n,\n{"text": "\\u00e9"}\n'),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("step", [CAT, {"orderBy": ["n"]}], ids=["program", "rows"])
def test_every_layout_gives_the_same_rows(site, layout, step):
    site.write("in/a.json", LAYOUTS[layout])
    site.job(step, input=SMALL_SPLITS).run()
    assert rows_of(site) == ROWS


def test_rows_at_reads_documents_back_to_back(site):
    documents = [{"before": [{"n": -1}], "a": {"Records": rows}, "after": 1} for rows in (ROWS[:9], [], None, ROWS[9:])]
    site.write("in/a.json", dump(documents, ""))
    site.job(CAT, input={**SMALL_SPLITS, "rowsAt": "a.Records"}).run()
    assert rows_of(site) == ROWS


def test_a_missing_or_wrong_rows_at_is_explained(site):
    site.write("in/a.json", json.dumps({"Records": ROWS}))
    assert "rowsAt: Records" in site.job(COUNT, input=JSON).failure()["message"]
    message = site.job(COUNT, input={**JSON, "rowsAt": "records"}).failure()["message"]
    assert 'no member "records"' in message and '"Records"' in message


def test_an_array_larger_than_any_record_is_streamed(site):
    site.write("in/a.json.gz", gzip.compress(json.dumps([{"k": "a", "pad": "x" * 10_000}] * 4000).encode(), 1))
    site.job(COUNT, input=JSON).run("--memory", "128Mi", "--workers", "1")
    assert rows_of(site) == [{"k": "a", "n": 4000}]


def test_a_program_gets_each_objects_own_text_and_its_folders(site):
    site.write("in/a.json", '{"n": 1.10, "t": "cut \\ud83d"}\n\n')
    site.write("in/dt=a%22b/b.json", '{"n": 1e2}\n{ }\n')
    site.job(CAT, input=JSON).run()
    assert site.lines() == [b'{"n": 1.10, "t": "cut \\ud83d"}', b'{"n": 1e2,"dt":"a\\"b"}', b'{ "dt":"a\\"b"}']


BAD_LINES = ['{"k":"a', '{"k":', '{"k":{"a":1}', '{"k":oops}', "[INFO] started", "{", '{"k":"b"},']


@pytest.mark.parametrize("step", [select("count", key="k"), COUNT], ids=["program", "rows"])
def test_a_bad_line_is_named_or_skipped(site, step):
    good = '{"k":"a"}\n' * 50
    site.write("in/a.json", good + "".join(f"{line}\n{good}" for line in BAD_LINES))
    failure = site.job(step, input=SMALL_SPLITS).failure()
    assert "not a JSON object" in failure["message"]
    assert failure["input"].endswith("a.json") and failure["offset"] == len(good)
    site.job(step, input=SMALL_SPLITS, faults=SKIPPING).run()
    assert site.lines() in ([b"a\t400"], [b'{"k":"a","n":400}'])


def test_a_command_never_gets_a_bad_line(site):
    site.write("in/a.json", '{"k":1}\n{"k":oops}\n{"k":2}\n')
    assert site.job(CAT, input=JSON).failure()["offset"] == 8
    site.job(CAT, input=JSON, faults=SKIPPING).run()
    assert rows_of(site) == [{"k": 1}, {"k": 2}]


@pytest.mark.parametrize("text", [json.dumps(ROWS)[:-1], json.dumps(ROWS)[:-9], dump(ROWS, indent=1)[:-9]], ids=len)
def test_a_document_that_is_cut_short_is_a_bad_file(site, text):
    site.write("in/a.json", text)
    assert "is cut short" in site.job(CAT, input=JSON).failure()["message"]


@pytest.mark.parametrize("late", [{"v": 0.5}, {"v": "text"}, {"v": 1, "new": [True]}, {"v": 2**70}], ids=str)
def test_a_column_may_widen_late_in_a_large_file(site, late):
    rows = [{"v": 1, "pad": "x" * 100}] * 6000 + [late]
    site.write("in/a.json", dump(rows))
    site.job({}, input={**JSON, "splitSize": "400Ki"}, output={"format": "Json"}).run()
    present = [{name: value for name, value in row.items() if value is not None} for row in rows_of(site)]
    assert present == rows


def test_null_and_awkward_members_in_groups(site):
    site.write("in/a.json", '{"k":null,"200":1}{"k":"null","200":2,"t":"cut \\ud83d"}\n{"200":4}\n{"k":"null"}')
    site.job({"groupBy": ["k"], "aggregate": ['sum("200") as n']}, input=JSON).run()
    assert sorted(rows_of(site), key=lambda row: row["n"]) == [{"k": "null", "n": 2}, {"k": None, "n": 5}]


def test_a_value_that_does_not_fit_its_type_is_named(site):
    site.write("in/a.json", '{"k":"a","user":{"id":"1"}}\n{"k":"a","user":{"id":"one"}}\n')
    step = {"aggregate": ["sum(user.id) as n"]}
    failure = site.job(step, input={**JSON, "types": {"user.id": "Integer"}}).failure()
    assert '"user.id" has the value "one"' in failure["message"] and failure["input"].endswith("a.json")


@pytest.mark.parametrize(
    "step, values", [(WORD_COUNT, [1, 2]), ({"map": sh("printf 'a\\t1.50\\nb\\tx\\n'")}, ["1.50", "x"])]
)
def test_keys_and_values_become_columns(site, step, values):
    site.write("in/a", "b a b\n")
    site.job(step, output={"format": "Json"}).run()
    assert rows_of(site) == [{"key": key, "value": value} for key, value in zip("ab", values, strict=True)]


SELECTIONS = {
    "null value": (
        '{"k":"a","v":1}\n{"k":"a","v":null}\n{"k":"a","v":2}',
        select("sum", key="k", value="v"),
        [b"a\t3"],
    ),
    "null counted": ('{"k":"a","v":1}\n{"k":"a","v":null}', select("count", key="k", value="v"), [b"a\t2"]),
    "null key": (
        '{"k":null}\n{"k":"null"}\n{"k":"\\"null\\""}',
        select("count", key="k"),
        [b'""null""\t1', b'"null"\t1', b"null\t1"],
    ),
    "number as a name": ('{"200":"a"}', select("count", key="200"), [b"a\t1"]),
    "unused half": ('{"k":"a","text":"cut \\ud83d"}', select("count", key="k"), [b"a\t1"]),
    "used half": ('{"k":"\\\\ud83d\\ud83d\\ude00\\ud83d"}', select("count", key="k"), ["\\ud83d😀\ufffd\t1".encode()]),
}


@pytest.mark.parametrize("case", SELECTIONS)
@pytest.mark.parametrize("input_format", ["Lines", "Json"])
def test_select(site, case, input_format):
    text, step, lines = SELECTIONS[case]
    site.write("in/a.json", text)
    site.job(step, input={"format": input_format}).run()
    assert site.lines() == lines


@pytest.mark.parametrize("value", ["v", "2"])
def test_select_skips_an_empty_csv_cell_in_a_sum(site, value):
    site.write("in/a.csv", "k,v\na,1\na,\na,2\n")
    site.job(select("sum", key="k", value=value), input={"format": "Csv"}).run()
    assert site.lines() == [b"a\t3"]
