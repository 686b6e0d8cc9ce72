"""A chain of steps gives what the same steps give as separate jobs."""

import random

import pytest
from support.jobs import BIN, SORT, WORD_COUNT, sh

PROGRAMS = str(BIN / "mapreduce-test-programs")


def function(name, **args):
    return {"function": name, "args": args}


def job(site, steps, **fields):
    programs = [step.get(phase) for step in steps for phase in ("map", "reduce")]
    uses_rust = any(function(name) in programs for name in ("byLength", "showCut", "last"))
    return site.job(*steps, executable=PROGRAMS if uses_rust else None, **fields)


SELECT = function("select", key=1, value=1)
MAPS = [
    function("identity"),
    function("identity"),
    function("words"),
    function("grep", pattern="[^z]$|^$"),
    function("extract", pattern=r"^(\w*)\W(.*)", key="$1", value="$2"),
    function("extract", pattern=r"(\w+)\W+(\w+)", key="$2\t$1", value="1"),
    function("extract", pattern="(.?.?.?)$", key="$1"),
    SELECT,
    function("byLength"),
    function("showCut"),
    sh("cat"),
    sh("tr ',\t' '\t,'"),
    sh("head -n 9; echo end"),
]
REDUCERS = [None, None, *map(function, ["identity", "count", "distinct", "collect", "last"]), sh("uniq -c")]
KEYS = [
    {},
    {},
    {},
    {},
    {"separator": ","},
    {"separator": ", "},
    {"fields": 2},
    {"fields": 3, "groupFields": 2},
    {"fields": 2, "separator": ",", "order": [{"field": 2, "descending": True}]},
    {"alwaysSeparate": True},
    {"alwaysSeparate": True, "separator": ","},
]


def random_lines(rng):
    tokens = ["a", "b", "a", "z", "10", "é", " ", "\t", "\t", ",", ", "]
    return "".join("".join(rng.choices(tokens, k=rng.randrange(7))) + "\n" for _ in range(40))


def random_step(rng):
    step = {"map": rng.choice(MAPS), "reduce": rng.choice(REDUCERS), "key": rng.choice(KEYS)}
    if step["map"] == function("showCut"):
        # A Rust map over records gets the key and the value as they were emitted, whatever `key` says.
        step["key"] = {}
    if step["map"] == SELECT and step["key"].get("alwaysSeparate"):
        # It would refuse a column with a tab in it, as test_keys.py shows.
        step["key"] = {"alwaysSeparate": True}
    if step["reduce"]:
        step["partition"] = {"count": rng.choice([1, 3])}
    else:
        step["key"] = {name: value for name, value in step["key"].items() if name not in ("order", "groupFields")}
    if rng.random() < 0.2:
        step["repeat"] = 2
    if rng.random() < 0.2:
        step["inputs"] = [{"url": "more"}]
    return step


def keeps_tab_in_key(step):
    """After a Rust function, a tab in a key may be binary data, which only `Records` can hold."""
    return step["map"].get("function") == "extract" and step["reduce"] == function("last")


def run_as_jobs(site, steps, first_input, between):
    """Runs each round of each step as a job, with the format `between` from one to the next."""
    rounds = [{**step, "repeat": None} for step in steps for _ in range(step.get("repeat", 1))]
    source = first_input
    for index, step in enumerate(rounds):
        is_last = index == len(rounds) - 1
        output = {} if is_last else {"url": f"{between}-{index}", "format": between}
        inputs = [source, *step.pop("inputs", [])]
        job(site, [step], inputs=inputs, output=output).run("--overwrite")
        source = output


@pytest.mark.parametrize("seed", range(60))
def test_any_chain_equals_its_steps_as_jobs(site, seed):
    rng = random.Random(seed)
    for name in "in/a", "in/b", "more/a":
        site.write(name, random_lines(rng))
    first_input = {"url": "in", "withSource": rng.random() < 0.2}
    steps = [random_step(rng) for _ in range(rng.choice([2, 3]))]
    steps[0].pop("inputs", None)

    job(site, steps, input=first_input).run()
    chained = site.output()
    for between in ["Records"] if any(map(keeps_tab_in_key, steps)) else ["Records", "Lines"]:
        run_as_jobs(site, steps, first_input, between)
        assert site.output() == chained, (between, steps)


@pytest.mark.parametrize(
    "data, steps, expected",
    [
        ("x y x\n", [WORD_COUNT, WORD_COUNT], "1\t1\n2\t1\nx\t1\ny\t1\n"),
        ("x y x\n", [WORD_COUNT, {"key": {"separator": ","}, **SORT}], "x\t2\ny\t1\n"),
        ("x y x\n", [WORD_COUNT, {"key": {"separator": ","}, "map": sh("cat")}], "x\t2\ny\t1\n"),
        ("x\n", [{"key": {"alwaysSeparate": True}}, {}], "x\t\n"),
        ("\nab\n", [{}, {"map": function("byLength")}], "0\t\n2\tab\n"),
        (
            "a b\na c\n",
            [{"map": function("extract", pattern="(.) (.)", key="$1\t$2")}, {"reduce": function("count")}],
            "a\t2\n",
        ),
    ],
)
def test_a_step_reads_the_lines_that_the_step_before_would_write(site, data, steps, expected):
    site.write("in/a", data)
    job(site, steps).run()
    assert site.output().decode() == expected


def test_binary_keys_and_values_pass_through_a_chain(site):
    steps = [{"map": function("toBinary")}, SORT, {"reduce": function("last")}, {"map": function("fromBinary")}]
    site.job(*steps, inputs=[{"format": "Range", "count": 4000}], executable=PROGRAMS).run()
    assert site.lines() == [b"%d\t%d" % (number, number) for number in range(4000)]
