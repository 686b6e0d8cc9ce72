"""After any series of changes, a warm run's parts are the bytes of a cold run."""

import gzip
import json
import os
import random
import signal

import pytest
from support.jobs import BIN, WORD_COUNT, command_line, descendants, until
from support.reuse import flip_a_byte, reused, stored_files, warm_as_cold

SEEDS = range(int(os.environ.get("REUSE_SEEDS", "1")))
SHELL = '#!/bin/sh\nsed "s/[{edition}$MAPREDUCE_PARAM_LEAST]/x/g"; echo $mapreduce_task_id\n'
PYTHON = """
import os

def tag(row):
    return row["word"], row["n"] * {edition} + int(os.environ["MAPREDUCE_PARAM_LEAST"])

def collect(key, values):
    return key, list(values)
"""


def built_in(edition):
    rows = {"format": "Json", "where": "day >= ${params.least} and n < 90"}
    group = {"groupBy": ["word"], "aggregate": ["sum(n) as n", "first(day) as day", "count(*) as hits"]}
    return rows, [group, {"orderBy": ["n desc"], "limit": 10 + edition}], {}


def command(edition):
    count = {**WORD_COUNT, "partition": {"count": 1 + edition % 3}}
    return {}, [{"map": {"command": ["script"]}}, count], {"files": [{"name": "script", "url": "script"}]}


def rust(edition):
    first = {"map": {"function": "byLength"}, "reduce": {"function": "last"}, "partition": {"count": 2}}
    second = {"map": {"function": "showCut"}, "repeat": 1 + edition % 2}
    return {}, [first, second], {"executable": str(BIN / "mapreduce-test-programs")}


def python(edition):
    first = {"map": {"python": "logic:tag"}, "reduce": {"python": "logic:collect"}}
    first["partition"] = {"count": 1 + edition % 2}
    return {"format": "Json"}, [first], {"files": [{"name": "logic.py", "url": "logic.py"}]}


class Project:
    """A job and its input. Each method in `CHANGES` alters one thing."""

    CHANGES = ("add", "rewrite", "delete", "rename", "edit_script", "edit_param", "edit_step", "kill", "corrupt")

    def __init__(self, site, kind, rng):
        self.site = site
        self.kind = kind
        self.rng = rng
        self.least = 0
        self.edition = 0
        for _ in range(4):
            self.add()
        self.edit_script()
        self.write_job()

    def write_job(self):
        rows, steps, fields = self.kind(self.edition)
        self.site.job(*steps, input=rows, params={"least": self.least}, **fields)

    def files(self):
        return sorted(self.site.folder.glob("in/*/*"))

    def new_name(self, suffix):
        return f"in/day={self.rng.randrange(2, 9)}/{self.rng.randrange(10**6)}{suffix}"

    def fill(self, name):
        rng = self.rng
        rows = [{"word": "w" * rng.randrange(1, 9), "n": rng.randrange(100)} for _ in range(rng.randrange(1, 40))]
        data = "".join(json.dumps(row) + "\n" for row in rows).encode()
        self.site.write(name, gzip.compress(data) if str(name).endswith(".gz") else data)

    def add(self):
        self.fill(self.new_name(self.rng.choice([".json", ".gz"])))

    def rewrite(self):
        self.fill(self.rng.choice(self.files()))

    def delete(self):
        self.rng.choice(self.files()).unlink()

    def rename(self):
        path = self.rng.choice(self.files())
        path.rename(self.site.write(self.new_name(path.suffix), ""))

    def edit_script(self):
        edition = self.rng.randrange(1000)
        self.site.write("script", SHELL.format(edition=edition))
        self.site.write("logic.py", PYTHON.format(edition=edition))

    def edit_param(self):
        self.least = self.rng.choice([least for least in range(5) if least != self.least])
        self.write_job()

    def edit_step(self):
        self.edition += 1
        self.write_job()

    def kill(self):
        """Kills a run that has a new file to read, once it has begun to store. An endless last step holds it."""
        self.add()
        rows, steps, fields = self.kind(self.edition)
        endless = {"map": {"command": ["sleep", "1000"]}}
        self.site.job(*steps, endless, input=rows, params={"least": self.least}, **fields)
        before = self.stored_work()
        process = self.site.start("--reuse", self.site.folder / "store", "--overwrite")
        until(lambda: self.stored_work() - before or process.poll(), pause=0.002)
        others = descendants(process.pid)
        process.kill()
        assert process.wait() == -signal.SIGKILL, process.stderr.read()
        until(lambda: not any(command_line(pid) for pid in others))
        self.write_job()

    def stored_work(self):
        return {path for path in stored_files(self.site) if not path.name.startswith("running-")}

    def corrupt(self):
        # What is stored depends on timing, which must not steer the later changes.
        rng = random.Random(self.rng.random())
        files = stored_files(self.site)
        for path in rng.sample(files, len(files) // 2):
            if rng.random() < 0.7:
                flip_a_byte(path, rng)
            else:
                path.unlink()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", [built_in, command, rust, python])
def test_a_warm_run_gives_the_bytes_of_a_cold_one(site, kind, seed):
    rng = random.Random(f"{kind.__name__} {seed}")
    project = Project(site, kind, rng)
    warm_as_cold(site)
    changes = [*Project.CHANGES, *rng.choices(Project.CHANGES, k=2)]
    rng.shuffle(changes)
    reused_maps = 0
    for change in changes:
        print(change)
        getattr(project, change)()
        reused_maps += sum(maps for maps, _ in reused(warm_as_cold(site)))
    assert reused_maps >= len(changes), "most runs must have been warm"
