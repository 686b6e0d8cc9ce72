"""Distinct keys stay distinct: data that holds the separator is refused wherever groups could merge."""

import pytest
from support.jobs import BIN, sh

CITIES = 'city,day,n\n"Portland, OR",Mon,1\n"Portland, ME",Mon,2\n'
TABBED = '{"city": "a\\tb", "day": "Mon", "n": 1}\n{"city": "a\\tc", "day": "Mon", "n": 2}\n'
SUM = {"function": "sum"}
BY_CITY = {"fields": 2, "groupFields": 1}
CUT = "would be cut at the separator"


def select(key, value="n"):
    return {"function": "select", "args": {"key": key, "value": value}}


def extract(pattern, key):
    return {"function": "extract", "args": {"pattern": pattern, "key": key, "value": "1"}}


@pytest.mark.parametrize(
    "data, steps, cause",
    [
        (CITIES, [{"map": select("city,day"), "key": {**BY_CITY, "separator": ","}, "reduce": SUM}], CUT),
        (TABBED, [{"map": select("city,day"), "key": BY_CITY, "reduce": SUM}], CUT),
        (TABBED, [{"map": select("day", "city"), "key": {"fields": 2}, "reduce": {"function": "count"}}], CUT),
        (TABBED, [{"map": select("city"), "reduce": sh("cat")}], CUT),
        (TABBED, [{"map": select("city")}, {"reduce": {"function": "count"}}], CUT),
        (TABBED, [{"map": select("city"), "key": {"separator": ",", "alwaysSeparate": True}}, {}], CUT),
        (
            '{"city": "a:", "day": "b", "n": 1}\n{"city": "a", "day": ":b", "n": 2}\n',
            [{"map": select("city,day"), "key": {"fields": 2, "separator": "::"}, "reduce": SUM}],
            CUT,
        ),
        ("a\tb=c\na=b\tc\n", [{"map": extract("(.*)=(.*)", "$1\t$2"), "key": {"fields": 2}, "reduce": SUM}], CUT),
        (
            "a=b\na=c\n",
            [{"map": extract("(.)=(.)", "$1\t$2"), "combine": sh("cat"), "reduce": {"function": "count"}}],
            "more fields than key.fields",
        ),
        (
            "a,b\n",
            [{"map": {"function": "toSortable"}, "key": {**BY_CITY, "separator": ","}, "reduce": SUM}],
            "key.separator must be a tab",
        ),
    ],
)
def test_keys_that_would_merge_are_refused(site, data, steps, cause):
    site.write("in/a", data)
    input_format = "Csv" if data == CITIES else "Lines"
    site.job(*steps, input={"format": input_format}, executable=str(BIN / "mapreduce-test-programs"))
    assert cause in site.failure()["message"]


def test_another_separator_keeps_the_groups_apart(site):
    site.write("in/a", CITIES)
    site.job({"map": select("city,day"), "key": BY_CITY, "reduce": SUM}, input={"format": "Csv"}).run()
    assert site.lines() == [b"Portland, ME\t2", b"Portland, OR\t1"]


def test_a_key_of_one_field_may_hold_the_separator_if_nothing_cuts_it_again(site):
    site.write("in/a", TABBED)
    site.job({"map": select("city"), "reduce": SUM}).run()
    assert site.lines() == [b"a\tb\t1", b"a\tc\t2"]
