"""Parameters, and runs of a schedule's job at a given time."""

import json

import pytest
from support.jobs import cli, resource, sh

ROWS = [{"day": "2026-03-01", "n": 5}, {"day": "2026-03-02", "n": 10}, {"day": "it's", "n": 7}]


def save(folder, job):
    (folder / "job.json").write_text(json.dumps(job))
    return folder / "job.json"


def filtered(tmp_path, params, where):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    source = {"url": "rows.jsonl", "format": "Json", "where": where, "columns": ["n"]}
    return save(tmp_path, resource({"params": params, "inputs": [source], "steps": [{}], "output": {"url": "out"}}))


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        ([], [5]),
        (["--param", "day=it's"], [7]),
        (["--param", "day=x' or day <> 'x"], []),
        (["--param", "least=9.5"], [5, 10]),
    ],
)
def test_a_parameter_is_one_constant_of_a_condition(tmp_path, flags, kept):
    job = filtered(tmp_path, {"day": "2026-03-01", "least": 99}, "day = ${params.day} or n > ${params.least}")
    cli("run", job, *flags)
    assert [json.loads(line)["n"] for line in cli("cat", tmp_path / "out").stdout.splitlines()] == kept


@pytest.mark.parametrize(
    ("where", "flags", "cause"),
    [
        ("n > ${params.least}", ["--param", "lest=1"], 'no parameter "lest"; did you mean "least"?'),
        ("n > ${params.least}", ["--param", "least=1 or true"], "must be a number"),
        ("n > ${params.most}", [], 'no parameter "most"'),
        ("day = '${params.least}'", [], "write it with no quotes"),
        ("n > 1", ["--at", "2026-03-01"], "--at is only for a CronMapReduceJob"),
    ],
)
def test_a_mistake_about_a_parameter_is_named(tmp_path, where, flags, cause):
    assert cause in cli("run", filtered(tmp_path, {"least": 1}, where), *flags, expect=2).stderr
    assert not (tmp_path / "out").exists()


def test_urls_and_args_expand_and_a_command_gets_only_a_variable(tmp_path):
    (tmp_path / "in-b").write_text("red\n$(blue)\n")
    steps = [
        {"map": {"function": "grep", "args": {"pattern": "${params.word}"}}},
        {"map": sh('cat; echo "$MAPREDUCE_PARAM_NOTE" "$MAPREDUCE_PARAM_note" \'${params.note}\'')},
    ]
    params = {"name": "a", "word": "red", "note": "x"}
    spec = {"params": params, "inputs": [{"url": "in-${params.name}"}], "steps": steps}
    job = save(tmp_path, resource(spec | {"output": {"url": "out-${params.name}"}}))
    cli("run", job, "--param", "name=b", "--param", "word=blue", "--param", "note=$(id)")
    assert cli("cat", tmp_path / "out-b").stdout == b"$(blue)\n$(id) $(id) ${params.note}\n"


@pytest.mark.parametrize(("at", "day"), [("2026-03-02T00:30", "03-01"), ("2026-03-02T23:30Z", "03-02")])
def test_a_schedules_job_runs_at_a_given_time_in_its_zone(tmp_path, at, day):
    (tmp_path / day).write_text(f"{day}\n")
    spec = {
        "params": {"day": "${scheduledTime-1d:%m-%d}"},
        "inputs": [{"url": "${params.day}"}],
        "steps": [{}],
        "output": {"url": "out-${scheduledTime:%Y}"},
    }
    cron = resource({"schedule": "30 0 * * *", "timeZone": "Europe/Berlin", "jobTemplate": {"spec": spec}})
    job = save(tmp_path, cron | {"kind": "CronMapReduceJob"})
    assert "pass --at TIME" in cli("run", job, expect=2).stderr
    cli("run", job, "--at", at)
    assert cli("cat", tmp_path / "out-2026").stdout == f"{day}\n".encode()


@pytest.mark.parametrize(("flags", "month"), [([], "03"), (["--param", "month=04"], "04")])
def test_a_leading_zero_stays(tmp_path, flags, month):
    (tmp_path / "in").write_text("a\n")
    job = resource({"inputs": [{"url": "in"}], "steps": [{}], "output": {"url": "out-${params.month}"}})
    job["spec"]["params"] = {"month": "MONTH"}
    (tmp_path / "job.yaml").write_text(json.dumps(job).replace('"MONTH"', "03"))
    cli("run", tmp_path / "job.yaml", *flags)
    assert [path.name for path in tmp_path.glob("out-*")] == [f"out-{month}"]
