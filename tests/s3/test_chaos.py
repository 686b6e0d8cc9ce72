"""Random faults, each of which strikes while the job waits for a chosen request to its store."""

import os
import random
import signal
import threading
import time

from support.faults import proxied_site
from support.jobs import WORD_COUNT, freeze, sh, side_by_side, text, workers
from support.s3 import error

FAULTS = ["kill the master", "kill a worker", "pause the master", "pause a worker", "slow down", "lose the reply"]
RUNS_AT_ONCE = 12


class Chaos:
    """A proxy's hook that runs a job, and starts it again whenever it has killed the master."""

    def __init__(self, site, rng, plan):
        """`plan` lists the faults in order, each with the number of requests that come before it."""
        self.site = site
        self.rng = rng
        self.plan = plan
        self.requests = 0
        self.lock = threading.Lock()
        self.master = None

    def run(self):
        while True:
            with self.lock:
                process = self.master = self.site.start("--resume", "--overwrite", "--workers", "3")
            stderr = process.communicate(timeout=300)[1]
            if process.returncode != -signal.SIGKILL:
                break
        assert process.returncode == 0, stderr.decode()
        assert not self.plan, "these faults never landed"

    def __call__(self, request):
        # A timer reads the claim, so the job may end without waiting for that.
        if request.is_about_claim:
            return request.forward()
        with self.lock:
            self.requests += 1
            fault = self.strike()
        if fault == "slow down":
            return error(503, "SlowDown")
        reply = request.forward()
        return None if fault == "lose the reply" else reply

    def strike(self):
        """Returns the fault that has landed, if one is due and has a victim."""
        if not self.plan or self.master is None or self.requests <= self.plan[0][0]:
            return None
        fault = self.plan[0][1]
        victims = workers(self.master) if "worker" in fault else [self.master.pid]
        if not victims:
            return None
        victim = self.rng.choice(victims)
        if fault.startswith("kill"):
            os.kill(victim, signal.SIGKILL)
        elif fault.startswith("pause"):
            freeze(victim)
            time.sleep(self.rng.random() * 0.3)
            os.kill(victim, signal.SIGCONT)
        if fault == "kill the master":
            self.master = None
        self.plan.pop(0)
        return fault


def test_random_faults_change_no_byte(tmp_path, bucket):
    """CHAOS_RUNS=200 is the full check."""
    bucket.put("in/a", text(1, 3000))
    steps = [
        {"map": sh("cat"), "reduce": sh("cat"), "partition": {"count": 4}},
        {**WORD_COUNT, "partition": {"count": 3}},
    ]

    def define(site, output):
        places = {"input": {"url": bucket.url("in"), "splitSize": "20k"}, "output": {"url": bucket.url(output)}}
        site.job(*steps, **places)

    keys = []
    with proxied_site(tmp_path / "clean") as (site, proxy):

        def watch(request):
            if not request.is_about_claim:
                keys.append(request.key)
            return request.forward()

        proxy.hook = watch
        define(site, "clean")
        site.run("--workers", "3", "--set", "faults.backupTasks=Disabled")
    clean = bucket.parts("clean")
    # Workers are needed at least until the first part of the output is begun.
    with_workers = keys.index("clean/part-00000")

    def check(seed):
        rng = random.Random(seed)
        faults = [FAULTS[seed % len(FAULTS)], *rng.choices(FAULTS, k=rng.randrange(3))]
        plan = sorted((rng.randrange(with_workers if "worker" in fault else len(keys) - 3), fault) for fault in faults)
        with proxied_site(tmp_path / str(seed)) as (site, proxy):
            define(site, f"out-{seed}")
            proxy.hook = chaos = Chaos(site, rng, plan)
            chaos.run()
            assert bucket.parts(f"out-{seed}") == clean and proxy.open_uploads(bucket) == []

    seeds = range(int(os.environ.get("CHAOS_RUNS", RUNS_AT_ONCE)))
    for first in seeds[::RUNS_AT_ONCE]:
        side_by_side(check, seeds[first : first + RUNS_AT_ONCE])
