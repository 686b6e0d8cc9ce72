"""Running the binary, and reading what it wrote."""

import collections
import json
import os
import random
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "target/release"
MAPREDUCE = os.environ.get("MAPREDUCE", str(BIN / "mapreduce"))
WORD_COUNT = {"map": {"function": "words"}, "reduce": {"function": "sum"}}
SORT = {"reduce": {"function": "identity"}}


def sh(script):
    return {"command": ["sh", "-c", script]}


def resource(spec, name="job", **metadata):
    return {
        "apiVersion": "mapreduce.dev/v1alpha1",
        "kind": "MapReduceJob",
        "metadata": {"name": name, **metadata},
        "spec": spec,
    }


def cli(*args, expect=0, **options):
    """`expect` is the exit status, or None for any."""
    options = {"capture_output": True, "timeout": 300, **options}
    done = subprocess.run([MAPREDUCE, *map(str, args)], **options)
    done.stderr = done.stderr.decode(errors="replace")
    assert expect in (None, done.returncode), f"exit status {done.returncode}: {done.stderr}"
    return done


def until(condition, seconds=90, pause=0.05):
    """The first true result. The time only bounds a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false: {condition.__code__}"
        time.sleep(pause)
    return result


def text(seed, lines, vocabulary=2000):
    rng = random.Random(seed)
    words = [rng.randbytes(rng.choice([1, 2, 3, 12])).hex() for _ in range(vocabulary)]
    return "".join(" ".join(rng.choices(words, k=rng.randrange(9))) + "\n" for _ in range(lines)).encode()


def count_words(*texts):
    """The oracle: sorted lines of a word count."""
    counts = collections.Counter(word for data in texts for word in data.split())
    return sorted(b"%s\t%d" % pair for pair in counts.items())


def descendants(pid):
    found = []
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split()):
                found += [child, *descendants(child)]
    except OSError:
        pass
    return found


def command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    except OSError:
        return []


class Site:
    """A folder with `in/`, a job file and `out/`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.out = self.folder / "out"
        self.file = self.folder / "job.yaml"
        self.env = dict(os.environ)

    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def job(self, *steps, input=None, output=None, **fields):
        spec = {"inputs": [{"url": "in", **(input or {})}], "steps": list(steps), **fields}
        self.file.write_text(json.dumps(resource({**spec, "output": {"url": "out", **(output or {})}}), indent=1))
        return self

    def run(self, *flags, expect=0):
        """The final status, with `stderr` added."""
        done = cli("run", self.file, "--json", *flags, expect=expect, env=self.env)
        return {**json.loads(done.stdout or "{}"), "stderr": done.stderr}

    def failure(self, *flags):
        """The failure of a job that must fail and leave no part."""
        status = self.run(*flags, expect=1)
        assert not self.parts() and not (self.out / "_SUCCESS").exists()
        return status["failure"]

    def start(self, *flags):
        command = [MAPREDUCE, "run", self.file, "--json", *flags]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=self.env)

    def parts(self):
        return [path.read_bytes() for path in sorted(self.out.glob("part-*"))]

    def output(self):
        return b"".join(self.parts())

    def lines(self):
        return self.output().split(b"\n")[:-1]


def finish(process):
    """The status of a started job, which must complete."""
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err.decode()
    return json.loads(out)
