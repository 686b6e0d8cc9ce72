"""Jobs under Kueue's rules for pod groups, which a stand-in controller enforces."""

import pytest
from support.jobs import resource, sh, until
from support.kube import cluster, kubectl
from support.kueue import POD_TEMPLATE, QUEUE_LABEL, Kueue, name_of

# Only the first pod in each worker's seat has a name that ends in 0. It holds the job up until it is replaced.
UNTIL_REPLACED = {"map": sh("case $MAPREDUCE_POD_NAME in *0) sleep 999; esac; cat")}


@pytest.fixture
def kueue(ns, bucket):
    bucket.put("in/a", b"a\n")
    kueue = Kueue(ns)
    yield kueue
    kueue.stop()


def start(ns, step, workers=1):
    """A deleted worker takes a while to end, during which Kueue still counts it."""
    slow_to_end = {"name": "worker", "lifecycle": {"preStop": {"exec": {"command": ["sleep", "4"]}}}}
    template = {**POD_TEMPLATE, "spec": {**POD_TEMPLATE["spec"], "containers": [slow_to_end]}}
    roles = {"master": {"podTemplate": POD_TEMPLATE}, "workers": {"replicas": workers, "podTemplate": template}}
    ns.apply(resource(ns.spec(step, faults={"backupTasks": "Disabled"}, **roles), "job", labels=QUEUE_LABEL))


def wait_for_a_task(ns):
    ns.reaches(lambda status: status["maps"]["total"] > 0 and status["attempts"] > 0)


def check_end(ns, kueue):
    """The job completes in its one group, which then frees its quota."""
    status = ns.finished()
    assert ns.bucket.parts() == [b"a\n"]
    until(lambda: kueue.states() == ["finished"])
    until(lambda: all(pod["metadata"]["labels"]["mapreduce.dev/role"] == "master" for pod in ns.get("pods")))
    assert kueue.excess == []
    return status


def test_an_evicted_job_waits_in_the_queue_and_then_goes_on(ns, kueue):
    start(ns, UNTIL_REPLACED)
    wait_for_a_task(ns)
    kueue.admits = False
    kueue.evict()
    ns.reaches(lambda status: status["phase"] == "Queued")
    until(lambda: kueue.states() == ["pending"])
    kueue.admits = True
    history = check_end(ns, kueue)["pods"]
    assert (history["masters"], history["failures"]) == (2, 0)


@pytest.mark.usefixtures("node_faults")
def test_a_worker_on_a_lost_node_is_replaced_within_its_group(ns, kueue):
    kueue.admits = False
    start(ns, UNTIL_REPLACED)
    until(lambda: kueue.states() == ["pending"])
    # The node that is lost must run no other part of the test. A gated pod's node can still be chosen.
    busy = {pod["spec"].get("nodeName") for pod in ns.get("pods", "-A", "-l", "app=s3")}
    lost, safe = sorted({"node1", "node2", "node3"} - busy)[:2]
    for role, node in ("worker", lost), ("master", safe):
        kueue.patch(ns.pods(role)[0], {"spec": {"nodeSelector": {"kubernetes.io/hostname": node}}})
    kueue.admits = True
    wait_for_a_task(ns)
    assert ns.wait_for_running("worker")[0]["spec"]["nodeName"] == lost
    try:
        cluster("power-off", lost)
        check_end(ns, kueue)
    finally:
        cluster("power-on", lost)
        kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")


def test_a_released_worker_is_not_replaced_for_a_new_master(ns, kueue):
    start(ns, UNTIL_REPLACED, workers=3)
    (released,) = until(lambda: ns.get("pods", "--field-selector=status.phase=Succeeded"))
    ns.kubectl("delete", "pods", "--field-selector=status.phase=Running", "--wait=false")
    assert check_end(ns, kueue)["pods"]["masters"] == 2
    seat = name_of(released).rsplit("-", 1)[0]
    seen = {name_of(pod) for pod in ns.history("/api/v1/namespaces/{}/pods", released)}
    assert {name for name in seen if name.startswith(seat)} == {name_of(released)}


def test_jobs_that_are_deleted_or_suspended_while_queued_free_their_quota(ns, kueue):
    kueue.admits = False
    roles = {"podTemplate": POD_TEMPLATE}
    names = ["background", "foreground", "suspended"]
    for name in names:
        ns.apply(resource(ns.spec({}, out=name, master=roles, workers=roles), name, labels=QUEUE_LABEL))
    until(lambda: kueue.states() == ["pending"] * len(names))
    for cascade in "background", "foreground":
        ns.kubectl("delete", "mrj", cascade, f"--cascade={cascade}", "--wait=false")
    ns.patch({"suspend": True}, "suspended")
    until(lambda: kueue.states() == ["finished"] * len(names))
    until(lambda: not ns.get("pods") and len(ns.get("mrj")) == 1)
