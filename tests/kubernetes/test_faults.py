"""Pods and nodes that go away mid-job. A gate holds each job until its fault has landed."""

import pytest
from support.gate import Gate, HeldJob
from support.jobs import sh, until
from support.kube import cluster, kubectl, names, node_of, wait_for_nodes


def test_a_new_master_redoes_no_finished_task(ns):
    job = HeldJob(ns, faults={"backupTasks": "Disabled"})
    ns.replace("master")
    assert job.finish()["pods"]["masters"] == 2
    tasks = [arrival.task for arrival in job.gate.arrivals()]
    assert len(tasks) == len(set(tasks)) == job.MAPS


def start_rounds(ns, rounds, held_round):
    """Each round copies its input, and adds the files in `more`."""
    ns.bucket.put("in/a", b"a\n")
    ns.bucket.put("more/b", b"b\n")
    gate = Gate(ns.bucket)
    copy = gate.before("cat", when=f"[ $MAPREDUCE_ROUND = {held_round} ]")
    ns.start({"map": copy, "inputs": [{"url": ns.bucket.url("more")}], "repeat": rounds}, workers={"replicas": 1})
    until(gate.arrivals)
    return gate


def test_a_new_master_gives_later_rounds_the_same_files(ns):
    gate = start_rounds(ns, rounds=2, held_round=0)
    ns.bucket.put("more/late", b"late\n")
    ns.replace("master")
    gate.open()
    assert ns.finished()["pods"]["masters"] == 2
    assert ns.bucket.sorted_lines() == [b"a", b"b", b"b"]


def test_a_new_master_in_a_later_round_keeps_the_further_input(ns):
    gate = start_rounds(ns, rounds=3, held_round=1)
    ns.replace("master")
    gate.open()
    assert ns.finished()["pods"]["masters"] == 2
    assert ns.bucket.sorted_lines() == [b"a", b"b", b"b", b"b"]


@pytest.mark.usefixtures("node_faults")
def test_a_new_master_waits_for_the_volume_while_the_old_pod_is_ending(ns):
    """The old master's preStop hook keeps it running, so it holds the output's lock until the test ends the hook."""
    ns.allow_host_paths()
    ns.bucket.put("in/a", b"a\n")
    folder = f"/mnt/{ns.name}"
    cluster("on", "node1", "mkdir", "-m", "1777", folder)
    on_node = {"nodeSelector": {"kubernetes.io/hostname": "node1"}}
    hook = {"preStop": {"exec": sh("until [ -e /data/may-stop ]; do sleep 0.1; done")}}
    slow_to_stop = {"terminationGracePeriodSeconds": 300, "containers": [{"name": "master", "lifecycle": hook}]}
    gate = Gate(ns.bucket)
    ns.start(
        {"map": gate.before("cat")},
        output={"url": "/data/out"},
        volumes=[{"name": "data", "hostPath": {"path": folder}}],
        volumeMounts=[{"name": "data", "mountPath": "/data"}],
        master={"podTemplate": {"spec": {**on_node, **slow_to_stop}}},
        workers={"replicas": 1, "podTemplate": {"spec": on_node}},
    )
    until(gate.arrivals)
    ns.reaches(lambda status: status["maps"]["total"] == 1)
    [old] = names(ns.wait_for_running("master"))
    try:
        ns.kubectl("delete", "pod", old, "--wait=false")
        ns.reaches(lambda status: status["pods"]["masters"] == 2 and "unlock" in (status.get("waiting") or ""))
        assert old in names(ns.get("pods", "--field-selector=status.phase=Running"))
    finally:
        cluster("on", "node1", "touch", f"{folder}/may-stop")
    gate.open()
    assert ns.finished()["pods"]["masters"] == 2
    assert cluster("on", "node1", "cat", f"{folder}/out/part-00000") == "a\n"


def test_all_workers_are_deleted(ns):
    job = HeldJob(ns, faults={"backupTasks": "Disabled"})
    ns.replace("worker")
    job.finish()
    for task in job.finished_maps:
        assert job.gate.runs_of(task) == 1


def test_a_worker_that_stays_terminating_is_replaced_with_its_work(ns):
    """A finalizer holds the pod as a dead node would."""
    ns.bucket.put("in/a", b"a\n")
    gate = Gate(ns.bucket)
    workers = {"replicas": 1, "podTemplate": {"spec": {"terminationGracePeriodSeconds": 1}}}
    ns.start({"map": gate.before("cat")}, workers=workers)
    [first] = until(gate.arrivals)
    try:
        ns.kubectl("patch", "pod", first.pod, "--type=merge", "-p", '{"metadata": {"finalizers": ["example.com/a"]}}')
        ns.kubectl("delete", "pod", first.pod, "--wait=false")
        gate.let_through(until(lambda: {arrival for arrival in gate.arrivals() if arrival.pod != first.pod}))
        ns.finished()
        assert first.pod in names(ns.get("pods"))
    finally:
        ns.kubectl("patch", "pod", first.pod, "--type=merge", "-p", '{"metadata": {"finalizers": null}}')
    assert ns.bucket.parts() == [b"a\n"]


def test_the_masters_node_is_drained(ns):
    job = HeldJob(ns)
    [master] = ns.wait_for_running("master")
    node = node_of(master)
    try:
        kubectl("drain", node, "--delete-emptydir-data", "--pod-selector=mapreduce.dev/job")
        ns.wait_for_running("master")
        assert node not in map(node_of, ns.pods())
        assert job.finish()["pods"]["masters"] == 2
    finally:
        kubectl("uncordon", node)


@pytest.mark.usefixtures("node_faults")
def test_a_workers_node_is_cut_off_and_healed(ns):
    job = HeldJob(ns)
    [master] = ns.wait_for_running("master")
    worker_nodes = [node_of(pod) for pod in ns.wait_for_running("worker", count=job.WORKERS)]
    node = next(node for node in worker_nodes if node != node_of(master))
    try:
        cluster("cut", node)
        ns.reaches(lambda status: status["workers"] == job.WORKERS - worker_nodes.count(node))
    finally:
        cluster("heal", node)
    ns.reaches(lambda status: status["workers"] == job.WORKERS)
    job.finish()
    wait_for_nodes()


@pytest.mark.usefixtures("node_faults")
def test_the_masters_node_is_powered_off(ns):
    job = HeldJob(ns)
    [master] = ns.wait_for_running("master")
    node = node_of(master)
    lost = names(pod for pod in ns.pods() if node_of(pod) == node)
    try:
        cluster("power-off", node)
        assert job.finish()["pods"]["masters"] == 2
        until(lambda: not lost & names(ns.get("pods")))
    finally:
        cluster("power-on", node)
    wait_for_nodes()
