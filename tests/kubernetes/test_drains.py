"""Workers that are evicted, and jobs that are suspended. A gate counts the runs of each map."""

import json
import time

import pytest
from support.gate import Gate, HeldJob
from support.jobs import count_words, text, until
from support.kube import names

MAPS = 18
EVICTIONS = 7
SECONDS_BETWEEN_EVICTIONS = 10
DATA = text(1, 6000)


def evict(ns, pod, notice):
    eviction = {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"name": pod},
        "deleteOptions": {"gracePeriodSeconds": notice},
    }
    path = f"/api/v1/namespaces/{ns.name}/pods/{pod}/eviction"
    ns.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction).encode())


@pytest.mark.parametrize("notice", [30, 0])
def test_a_job_outlasts_an_eviction_every_ten_seconds(ns, notice):
    """Each worker that is evicted is inside a map. With notice, the gate then lets that map finish."""
    ns.bucket.put("in/a", DATA)
    gate = Gate(ns.bucket)
    step = {"map": gate.before("tr ' ' '\\n' | grep ."), "reduce": {"function": "count"}, "partition": {"count": 3}}
    ns.start(
        step,
        inputs=[{"url": ns.bucket.url("in"), "splitSize": len(DATA) // MAPS + 1}],
        workers={"replicas": 2, "slots": 1, "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}}},
        faults={"backupTasks": "Disabled", "maxAttempts": 1},
    )

    victims = set()

    def waiting_on_live_pods():
        live = names(ns.running("worker"))
        return sorted(arrival for arrival in gate.waiting() if arrival.pod in live)

    def let_finish(victim):
        """Until the signal reaches it, a worker would take one map after another, and leave none for later."""
        until(lambda: "draining" in ns.kubectl("logs", victim.pod), pause=0.3)
        gate.let_through([victim])
        until(lambda: victim.pod not in names(ns.get("pods")), pause=0.3)

    gate.let_through(gate.wait_for_pods(2))
    for _ in range(EVICTIONS):
        next_eviction = time.monotonic() + SECONDS_BETWEEN_EVICTIONS
        victim = until(waiting_on_live_pods, pause=0.3)[0]
        assert victim.pod not in victims, "a name was used twice"
        victims.add(victim.pod)
        evict(ns, victim.pod, notice)
        if notice:
            let_finish(victim)
        time.sleep(max(0, next_eviction - time.monotonic()))
    gate.open()
    status = ns.finished()

    assert ns.bucket.sorted_lines() == count_words(DATA)
    assert status["counters"]["mapInputRecords"] == DATA.count(b"\n")
    runs = sorted((arrival.task, arrival.pod) for arrival in gate.arrivals())
    assert len(runs) == MAPS if notice else len(runs) >= MAPS + EVICTIONS, "\n".join(map(str, runs))
    assert ns.bucket.keys("out/_work/") == ["out/_work/claim"] and ns.bucket.uploads("out/") == []


def test_a_suspended_job_keeps_its_finished_maps(ns):
    job = HeldJob(ns, faults={"backupTasks": "Disabled"})
    ns.patch({"suspend": True})
    until(lambda: not ns.get("pods"), pause=0.5)
    assert any("/maps-" in key for key in ns.bucket.keys("job/_work/"))
    ns.patch({"suspend": False})
    job.finish()
    assert [job.gate.runs_of(task) for task in job.finished_maps] == [1] * job.WORKERS
