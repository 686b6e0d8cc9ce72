"""Steps that read named steps, and rounds that end when a counter is 0."""

import json

import pytest
from support.jobs import cli, resource, sh

# Halves each number, and counts those that are still above 1.
HALVE = sh("""awk '{ $1 = int($1 / 2); big += $1 > 1; print }
    END { print "reporter:counter:n,big," big + 0 >"/dev/stderr" }'""")


def run(folder, text, steps, expect=0):
    (folder / "in").write_text(text)
    job = resource({"inputs": [{"url": "in"}], "steps": steps, "output": {"url": "out"}})
    (folder / "job.json").write_text(json.dumps(job))
    return cli("run", folder / "job.json", "--json", expect=expect)


def test_a_branch_reads_a_named_step_long_after_it_is_done(tmp_path):
    steps = [
        {"name": "base", "map": sh("sed s/$/0/")},
        {"name": "left", "map": sh("sed s/$/l/"), "repeat": 2},
        {"from": [{"step": "base"}], "map": sh("sed s/$/r/")},
        {"inputs": [{"step": "left", "map": sh("sed s/^/L/")}, {"step": "base"}]},
    ]
    run(tmp_path, "a\n", steps)
    assert cli("cat", tmp_path / "out").stdout == b"a0r\nLa0ll\na0\n"


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([{}, {"from": [{"url": "in"}]}], "steps[0]: is read by no later step"),
        ([{"name": "a"}, {"inputs": [{"step": "a"}]}], "which this step reads already"),
        ([{"name": "words"}, {}, {"inputs": [{"step": "wrods"}]}], 'did you mean "words"?'),
        ([{"inputs": [{"step": "b"}]}, {"name": "b"}], "must come earlier"),
        ([{"untilZero": "n.big"}], "needs repeat"),
    ],
)
def test_a_graph_that_makes_no_sense_is_refused(tmp_path, steps, cause):
    assert cause in run(tmp_path, "a\n", steps, expect=2).stderr


@pytest.mark.parametrize(("after", "result"), [([], b"1\n0\n"), ([{"map": sh("sed s/$/x/")}], b"1x\n0x\n")])
@pytest.mark.parametrize("most", [4, 50])
def test_rounds_end_when_the_counter_is_zero(tmp_path, most, after, result):
    done = run(tmp_path, "20\n3\n", [{"map": HALVE, "repeat": most, "untilZero": "n.big"}, *after])
    assert cli("cat", tmp_path / "out").stdout == result
    assert json.loads(done.stdout)["maps"]["total"] == 5


@pytest.mark.parametrize(
    ("most", "counter", "cause"), [(3, "n.big", "still 1 after 3 rounds"), (9, "n.bug", 'did you mean "n.big"?')]
)
def test_rounds_that_do_not_end_fail_the_job(tmp_path, most, counter, cause):
    assert cause in run(tmp_path, "20\n", [{"map": HALVE, "repeat": most, "untilZero": counter}], expect=1).stderr
    assert not (tmp_path / "out/_SUCCESS").exists()
