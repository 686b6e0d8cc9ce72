"""Pods and nodes that go away mid-job."""

import pytest
from support.jobs import count_words, resource, sh, text, until
from support.kube import cluster, kubectl

DATA = text(1, 6000)


def start(ns, **fields):
    """Each map leaves a log, which shows how often it ran."""
    ns.bucket.put("in/a", DATA)
    mapper = sh("echo ran >&2; sleep 1.5; tr ' ' '\\n' | grep .")
    spec = ns.spec({"map": mapper, "reduce": {"function": "count"}, "partition": {"count": 3}}, **fields)
    spec["inputs"][0]["splitSize"] = len(DATA) // 18 + 1
    ns.apply(resource(spec))
    ns.reaches(lambda status: status["maps"]["completed"] >= 3 and status["workers"] == 3)


def check(ns):
    status = ns.finished()
    assert ns.bucket.sorted_lines() == count_words(DATA) and status["counters"]["mapInputRecords"] == 6000
    assert [upload for part in range(3) for upload in ns.bucket.uploads(f"out/part-0000{part}")] == []
    return status


def node_of(ns, role, avoid=None):
    return next(node for pod in ns.running(role) if (node := pod["spec"]["nodeName"]) != avoid)


def test_a_new_master_redoes_no_finished_task(ns):
    start(ns, faults={"backupTasks": "Disabled"})
    ns.kubectl("delete", "pod", "-l", "mapreduce.dev/role=master")
    assert check(ns)["pods"]["masters"] == 2
    tasks = [key.split("/")[-1].split(".")[0] for key in ns.bucket.keys("out/_logs")]
    assert len(tasks) == len(set(tasks)) >= 12


def test_a_new_master_gives_later_rounds_the_same_files(ns):
    ns.bucket.put("in/a", b"a\n")
    ns.bucket.put("more/b", b"b\n")
    wait = sh("[ $MAPREDUCE_ROUND != 1 ] || sleep 5; cat")
    ns.start({"map": wait, "inputs": [{"url": ns.bucket.url("more")}], "repeat": 2})
    ns.reaches(lambda status: status["maps"]["total"] > 0)
    ns.bucket.put("more/late", b"late\n")
    ns.kubectl("delete", "pod", "-l", "mapreduce.dev/role=master")
    assert ns.finished()["pods"]["masters"] == 2 and ns.bucket.sorted_lines() == [b"a", b"b", b"b"]


def test_all_workers_are_deleted(ns):
    start(ns)
    ns.kubectl("delete", "pod", "-l", "mapreduce.dev/role=worker")
    assert check(ns)["attempts"] > 21


def test_a_worker_that_stays_terminating_is_replaced_with_its_work(ns):
    """A finalizer holds the pod as a dead node would. A pod's name ends in 0 only if it replaces no other."""
    ns.bucket.put("in/a", DATA)
    workers = {"replicas": 1, "podTemplate": {"spec": {"terminationGracePeriodSeconds": 1}}}
    ns.start({"map": sh("case $MAPREDUCE_POD_NAME in *0) sleep 999; esac; cat")}, workers=workers)
    ns.reaches(lambda status: status["maps"]["total"] > 0 and status["workers"] == 1)
    name = ns.running("worker")[0]["metadata"]["name"]
    try:
        ns.kubectl("patch", "pod", name, "--type=merge", "-p", '{"metadata": {"finalizers": ["example.com/hold"]}}')
        ns.kubectl("delete", "pod", name, "--wait=false")
        ns.finished()
    finally:
        ns.kubectl("patch", "pod", name, "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    assert b"".join(ns.bucket.parts()) == DATA


def test_the_masters_node_is_drained(ns):
    start(ns)
    node = node_of(ns, "master")
    try:
        kubectl("drain", node, "--delete-emptydir-data", "--pod-selector=mapreduce.dev/job")
        check(ns)
    finally:
        kubectl("uncordon", node)


def wait_for_nodes():
    kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")


@pytest.mark.usefixtures("node_faults")
def test_a_workers_node_is_cut_off_and_healed(ns):
    start(ns)
    node = node_of(ns, "worker", avoid=node_of(ns, "master"))
    try:
        cluster("cut", node)
        ns.reaches(lambda status: status["workers"] == 2 or status["phase"] == "Complete")
    finally:
        cluster("heal", node)
    check(ns)
    wait_for_nodes()


@pytest.mark.usefixtures("node_faults")
def test_the_masters_node_is_powered_off(ns):
    start(ns)
    node = node_of(ns, "master")
    lost = {pod["metadata"]["name"] for pod in ns.pods() if pod["spec"]["nodeName"] == node}
    try:
        cluster("power-off", node)
        check(ns)
        until(lambda: not lost & {pod["metadata"]["name"] for pod in ns.get("pods")})
    finally:
        cluster("power-on", node)
    wait_for_nodes()
