"""Running the binary, and reading what it wrote."""

import collections
import concurrent.futures
import json
import os
import random
import signal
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


def workers(process):
    """The ids of a run's worker processes."""
    return [pid for pid in descendants(process.pid) if command_line(pid)[1:2] == ["worker"]]


def freeze(pid):
    """Stops a process, and returns once it is stopped."""
    os.kill(pid, signal.SIGSTOP)
    until(lambda: Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] in "TZ", pause=0.005)


def kill(process):
    """Kills a run that must still be going, and waits for all that it had started to follow."""
    others = descendants(process.pid)
    process.kill()
    stderr = process.communicate()[1]
    assert process.returncode == -signal.SIGKILL, stderr
    until(lambda: not any(command_line(pid) for pid in others))


def side_by_side(check, cases):
    """Runs `check` on all cases at once, for those that mostly wait for a lease. Reports every case that fails."""
    cases = list(cases)
    with concurrent.futures.ThreadPoolExecutor(len(cases)) as pool:
        errors = [future.exception() for future in [pool.submit(check, case) for case in cases]]
    for case, error in zip(cases, errors, strict=True):
        if error:
            error.add_note(f"in the case {case}")
    if failed := [error for error in errors if error]:
        raise BaseExceptionGroup(f"{len(failed)} of {len(cases)} cases failed", failed)


class Site:
    """A folder with `in/`, a job file and `out/`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.out = self.folder / "out"
        self.file = self.folder / "job.yaml"
        self.env = dict(os.environ)
        self.started = []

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

    def start(self, *flags, stderr=subprocess.PIPE):
        command = [MAPREDUCE, "run", self.file, "--json", *flags]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, env=self.env)
        self.started.append(process)
        return process

    def stop(self):
        """Kills the runs that a failed test has left. Their workers follow."""
        for process in self.started:
            process.kill()

    def note(self, name):
        """Shell that adds its task to `notes(name)`."""
        return f"echo $mapreduce_task_id >>{self.folder}/{name}.notes"

    def notes(self, name):
        path = self.folder / f"{name}.notes"
        return path.read_text().split() if path.exists() else []

    def hold(self):
        """Shell that adds its task to `held()`, and then waits for `release()`."""
        return f"{self.note('held')}; until [ -e {self.folder}/go ]; do sleep 0.02; done"

    def held(self):
        return self.notes("held")

    def release(self):
        self.write("go", "")

    def journal(self):
        """The bytes of the claim, which holds a small job's whole journal."""
        claim = self.out / "_work/claim"
        return claim.read_bytes() if claim.exists() else b""

    def parts(self):
        return [path.read_bytes() for path in sorted(self.out.glob("part-*"))]

    def output(self):
        return b"".join(self.parts())

    def lines(self):
        return self.output().split(b"\n")[:-1]


def finish(process):
    """The status of a started job, which must complete."""
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, (err or out).decode()
    return json.loads(out)
