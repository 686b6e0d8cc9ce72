"""Input that lies on nodes."""

import io

import pyarrow
import pyarrow.parquet
import pytest
from support.gate import Gate
from support.jobs import WORD_COUNT, count_words, sh, text, until
from support.kube import cluster, kubectl, wait_for_nodes

pytestmark = pytest.mark.usefixtures("node_faults")
NODES = ["node1", "node2", "node3"]


def put(ns, node, name, data):
    cluster("on", node, "sh", "-c", f"mkdir -p /mnt/{ns.name} && cat >/mnt/{ns.name}/{name}", stdin=data)


def on_nodes(ns, locality, volume=None, **settings):
    return {
        "inputs": [{"url": "/data", "locality": locality, **settings}],
        "volumes": [{"name": "data", **(volume or {"hostPath": {"path": f"/mnt/{ns.name}", "type": "Directory"}})}],
        "volumeMounts": [{"name": "data", "mountPath": "/data", "readOnly": True}],
    }


def test_each_node_has_its_own_files_on_a_local_volume(ns, bucket):
    for node in NODES:
        put(ns, node, "log", f"from {node}\n".encode())
        term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
        volume = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": ns.name}
        volume |= {"local": {"path": f"/mnt/{ns.name}"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
        ns.apply(
            {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"{ns.name}-{node}"}, "spec": volume}
        )
    by_hand = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
    ns.apply({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": ns.name}, **by_hand})
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": ns.name,
        "resources": {"requests": {"storage": "1Gi"}},
    }
    volume = {"ephemeral": {"volumeClaimTemplate": {"spec": claim}}}
    ns.start({}, workers={"replicas": 1}, **on_nodes(ns, {"mode": "PerNode"}, volume, withSource=True))
    assert ns.finished()["inputBytes"] == {"local": 33, "remote": 0}
    assert bucket.sorted_lines() == [f"file://{node}/data/log\tfrom {node}".encode() for node in NODES]


def test_a_missing_node_fails_the_job_unless_it_may_be_skipped(ns, bucket):
    ns.allow_host_paths()
    put(ns, "node1", "log", b"one\n")
    zone = {"mode": "PerNode", "nodeSelector": {"topology.kubernetes.io/zone": "zone1"}}
    try:
        kubectl("cordon", "node2")
        ns.start({}, name="strict", out="strict", **on_nodes(ns, zone))
        assert "the node node2" in ns.finished("strict", "Failed")["failure"]["message"]
        ns.start({}, **on_nodes(ns, {**zone, "onMissingNode": "Skip"}))
        ns.finished()
    finally:
        kubectl("uncordon", "node2")
    assert bucket.parts() == [b"one\n"]


def test_an_idle_worker_reads_from_the_holder(ns, bucket):
    ns.allow_host_paths()
    data = text(1, 30_000)
    for node in NODES:
        put(ns, node, "a", data if node == "node3" else b"")
    ns.start({"map": sh("sleep 1; cat")}, **on_nodes(ns, {"mode": "PerNode"}, splitSize=len(data) // 14))
    assert 0 < ns.finished()["inputBytes"]["remote"] < len(data) and b"".join(bucket.parts()) == data


def test_replicated_input_is_read_locally_and_survives_a_node(ns, bucket):
    ns.allow_host_paths()
    files = [text(seed, 500) for seed in range(6)]
    for index, data in enumerate(files):
        for node in NODES[index % 3], NODES[(index + 1) % 3]:
            put(ns, node, index, data)
    fields = on_nodes(ns, {"mode": "Replicated"}, splitSize=len(files[0]) // 2)
    fields["master"] = {"podTemplate": {"spec": {"nodeName": "node1"}}}
    gate = Gate(bucket)
    ns.start({"map": gate.before("tr ' ' '\\n' | grep . || true"), "reduce": {"function": "count"}}, **fields)
    gate.let_through(gate.wait_for_pods(3))
    held = gate.wait_for_pods(3)
    try:
        cluster("power-off", "node3")
        gate.open()
        until(lambda: bucket.keys("out/_SUCCESS"), 150)
    finally:
        cluster("power-on", "node3")
    read = ns.finished()["inputBytes"]
    assert bucket.sorted_lines() == count_words(*files) and read["local"] > read["remote"]
    assert any(gate.runs_of(arrival.task) > 1 for arrival in held)
    wait_for_nodes()


def test_a_cache_serves_the_second_run_until_the_object_changes(ns, bucket):
    ns.allow_host_paths()
    for node in NODES:
        cluster("on", node, "mkdir", "-m", "1777", f"/mnt/{ns.name}")
    locality = {"mode": "Cached", "cache": {"volume": "cache", "size": "1Gi"}}
    inputs = [{"url": bucket.url("in"), "locality": locality, "splitSize": "50k"}]
    volumes = [{"name": "cache", "hostPath": {"path": f"/mnt/{ns.name}"}}]
    for name, seed, cached in [("first", 1, False), ("second", 1, True), ("changed", 2, False)]:
        bucket.put("in/a", data := text(seed, 10_000))
        ns.start(WORD_COUNT, name=name, out=name, inputs=inputs, volumes=volumes)
        assert ns.finished(name)["inputBytes"]["local"] == (len(data) if cached else 0)
        assert bucket.sorted_lines(name) == count_words(data)

    def kept():
        return sum(int(cluster("on", node, "du", "-sb", f"/mnt/{ns.name}").split()[0]) for node in NODES)

    before, locality["cache"]["size"] = kept(), "60k"
    bucket.put("in/a", text(3, 10_000))
    ns.start(WORD_COUNT, inputs=inputs, volumes=volumes)
    ns.finished()
    assert kept() < before


def test_a_cache_keeps_the_columns_that_a_job_reads_of_parquet(ns, bucket):
    ns.allow_host_paths()
    for node in NODES:
        cluster("on", node, "mkdir", "-m", "1777", f"/mnt/{ns.name}")
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"id": range(100_000)}), file)
    bucket.put("in/a.parquet", file.getvalue())
    locality = {"mode": "Cached", "cache": {"volume": "cache", "size": "1Gi"}}
    inputs = [{"url": bucket.url("in"), "format": "Parquet", "locality": locality}]
    volumes = [{"name": "cache", "hostPath": {"path": f"/mnt/{ns.name}"}}]
    for name in ["first", "second"]:
        ns.start({"aggregate": ["sum(id) as total"]}, name=name, out=name, inputs=inputs, volumes=volumes)
        assert (ns.finished(name)["inputBytes"]["remote"] == 0) == (name == "second")
        assert bucket.sorted_lines(name) == [b'{"total":%d}' % sum(range(100_000))]
