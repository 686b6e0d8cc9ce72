"""How soon jobs start and recover, what locality saves, and what many jobs cost the operator."""

import base64
import concurrent.futures
import http.client
import json
import os
import ssl
import statistics
import threading
import time
import urllib.parse
from pathlib import Path

import pytest
from support.jobs import WORD_COUNT, command_line, resource, sh, until
from support.kube import SYSTEM, Namespace, cluster, kubeconfig, kubectl, leader, operator_metric

NODES = ["node1", "node2", "node3"]


def timed(work):
    started = time.monotonic()
    result = work()
    return time.monotonic() - started, result


def test_a_tiny_job_beside_a_batch_job(ns, bucket):
    ns.allow_host_paths()
    bucket.put("in/a", b"a b\n")
    pod = {
        "restartPolicy": "Never",
        "containers": [{"name": "c", "image": os.environ["BUSYBOX_IMAGE"], "command": ["true"]}],
    }

    def run(kind, job):
        ns.apply(job)
        ns.kubectl("wait", "--for=condition=Complete", f"{kind}/{job['metadata']['name']}")

    times = {"job": [], "mrj": []}
    for name in "abcde":
        batch = {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {"name": name},
            "spec": {"template": {"spec": pod}},
        }
        for kind, job in ("job", batch), ("mrj", resource(ns.spec(WORD_COUNT, out=name), name)):
            times[kind].append(timed(lambda kind=kind, job=job: run(kind, job))[0])
    batch, ours = map(statistics.median, times.values())
    print(f"\nbatch/v1 Job {batch:.1f} s, MapReduceJob {ours:.1f} s")
    assert ours <= 2 * batch


@pytest.mark.parametrize("fault, limit", [("killed worker", 2), ("silent worker", 15), ("silent master", 90)])
def test_work_resumes_in_time(ns, bucket, fault, limit):
    """One task runs. The time is from the fault to the start of its next attempt."""
    bucket.put("in/a", b"a\n")
    ns.start({"map": sh("exec sleep 7777")})
    ns.reaches(lambda status: status["workers"] == 3)
    master = ns.wait_for_running("master")[0]["spec"]["nodeName"]

    def attempts():
        return {int(pid) for pid in os.listdir("/proc") if pid.isdigit() and command_line(pid) == ["sleep", "7777"]}

    def place():
        environment = dict(
            pair.split("=", 1) for pair in Path(f"/proc/{min(until(attempts))}/environ").read_text().split("\0") if pair
        )
        return environment["MAPREDUCE_POD_NAME"], environment["MAPREDUCE_NODE_NAME"]

    while fault != "killed worker" and (place()[1] == master) != (fault == "silent master"):
        ns.kubectl("delete", "pod", place()[0])
        time.sleep(1)
    (pod, node), before, started = place(), attempts(), time.monotonic()
    try:
        if fault == "killed worker":
            # SIGTERM would begin a drain, and a container's first process cannot be sent SIGKILL from inside.
            ns.kubectl("exec", pod, "--", "sh", "-c", "kill -INT 1", check=False)
        else:
            # A power-off here still closes connections, so only a cut makes a worker silent.
            cluster("cut" if fault == "silent worker" else "power-off", node)
        until(lambda: attempts() - before, 120)
        print(f"\n{fault}: work resumed after {(took := time.monotonic() - started):.1f} s")
    finally:
        cluster("heal", node)
        cluster("power-on", node)
        kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")
    ns.kubectl("delete", "mrj", "job")
    assert took <= limit


def test_what_locality_saves_on_slow_links(ns, bucket, inputs, upload):
    ns.allow_host_paths()
    upload("text")
    for node in NODES:
        cluster("on", node, "mkdir", "-m", "1777", f"/mnt/{ns.name}", f"/mnt/{ns.name}-cache")
    for index, path in enumerate(sorted((inputs / "text").iterdir())):
        for node in NODES[index % 3], NODES[(index + 1) % 3]:
            cluster("on", node, "sh", "-c", f"cat >/mnt/{ns.name}/{path.name}", stdin=path.read_bytes())
    volumes = [
        {"name": name, "hostPath": {"path": f"/mnt/{ns.name}{end}"}}
        for name, end in [("data", ""), ("cache", "-cache")]
    ]
    cached = [{"url": bucket.url("in"), "locality": {"mode": "Cached", "cache": {"volume": "cache", "size": "2Gi"}}}]
    mounts = [{"name": "data", "mountPath": "/data"}]
    replicated = {"inputs": [{"url": "/data", "locality": {"mode": "Replicated"}}], "volumeMounts": mounts}
    try:
        for node in NODES:
            cluster("throttle", node, "400mbit")
        for name, fields in [
            ("off", {}),
            ("replicated", replicated),
            ("cold", {"inputs": cached}),
            ("warm", {"inputs": cached}),
        ]:
            ns.start(WORD_COUNT, name=name, out=name, volumes=volumes, **fields)
            took, status = timed(lambda name=name: ns.finished(name))
            share = status["inputBytes"]["local"] / sum(status["inputBytes"].values())
            print(f"\n{name}: {took:.1f} s, {share:.0%} read locally", end="")
            assert share > 0.95 or name in ("off", "cold")
            assert bucket.parts(name) == bucket.parts("off")
    finally:
        for node in NODES:
            cluster("throttle", node, "off")
            cluster("on", node, "rm", "-r", f"/mnt/{ns.name}", f"/mnt/{ns.name}-cache")


class BareClient:
    """Creates objects over 16 kept connections, as many as the operator has reconciles."""

    def __init__(self, folder):
        config = kubeconfig()
        server, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        self.tls = ssl.create_default_context(cadata=base64.b64decode(server["certificate-authority-data"]).decode())
        certificate = base64.b64decode(user["client-certificate-data"])
        key = base64.b64decode(user["client-key-data"])
        # The ssl module takes these only from a file.
        identity = folder / "identity.pem"
        identity.write_bytes(certificate + key)
        self.tls.load_cert_chain(identity)
        self.address, self.own = urllib.parse.urlsplit(server["server"]).netloc, threading.local()

    def call(self, method, path, body=None):
        if not hasattr(self.own, "connection"):
            self.own.connection = http.client.HTTPSConnection(self.address, context=self.tls)
        self.own.connection.request(method, path, body, {"Content-Type": "application/json"})
        reply = self.own.connection.getresponse()
        assert (text := reply.read()) and reply.status < 300, text
        return text

    def create(self, namespace, body):
        group = "api" if body["apiVersion"] == "v1" else "apis"
        path = f"/{group}/{body['apiVersion']}/namespaces/{namespace}/{body['kind'].lower()}s"
        self.call("POST", path, json.dumps(body))

    def create_all(self, namespace, families):
        with concurrent.futures.ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda family: [self.create(namespace, body) for body in family], families))


def operator_usage():
    """The leader's CPU seconds and peak MiB, from /proc: this cluster's pods are this machine's processes."""
    pids = [pid for pid in os.listdir("/proc") if pid.isdigit() and command_line(pid)[1:2] == ["operator"]]
    pid = next(pid for pid in pids if f"POD_NAME={leader()}\0" in Path(f"/proc/{pid}/environ").read_text())
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
    return ticks / os.sysconf("SC_CLK_TCK"), int(
        Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    ) / 1024


def test_a_thousand_jobs(ns, request, tmp_path):
    """Run it last: it leaves 8,000 pods to delete."""
    count, client = 1000, BareClient(tmp_path)
    nowhere = {"podTemplate": {"spec": {"schedulerName": "none"}}}
    spec = ns.spec(WORD_COUNT, workers=nowhere, master=nowhere, startDeadlineSeconds=3600)
    ns.apply(resource(spec, "job"))
    until(lambda: len(ns.pods()) == 4)
    family = [item for kind in ("services", "secrets", "pods") for item in ns.get(kind, "-l", "mapreduce.dev/job")]
    family[0]["spec"] = {key: family[0]["spec"][key] for key in ("ports", "selector")}
    uid = family[0]["metadata"]["labels"]["mapreduce.dev/uid"]

    def copy(job, index):
        """With labels of another domain, so that the operator takes it for a stranger's."""
        metadata = {"name": f"bare-{job}-{index}", "labels": family[index]["metadata"]["labels"]}
        body = json.dumps({**family[index], "metadata": metadata})
        return json.loads(body.replace("mapreduce.dev/", "example.com/").replace(uid, f"{job:036}"))

    copies = [[copy(job, index) for index in range(len(family))] for job in range(count)]
    # Kubernetes matches each Service against all pods of its namespace, so each side gets an empty one.
    other = Namespace(ns.bucket)
    request.addfinalizer(other.remove)

    _, idle = operator_usage()
    # Both sides make the jobs as well as their children, so the operator must be away while the bare client does.
    kubectl("-n", SYSTEM, "scale", "deployment/mapreduce-operator", "--replicas=0")
    kubectl("-n", SYSTEM, "wait", "--for=delete", "pods", "--all")
    labels = {"bare": "true"}
    families = [[resource(spec, f"bare-{job}", labels=labels), *children] for job, children in enumerate(copies)]
    bare, _ = timed(lambda: client.create_all(other.name, families))
    jobs = f"/apis/mapreduce.dev/v1alpha1/namespaces/{other.name}/mapreducejobs"
    kubectl("delete", "--raw", f"{jobs}?labelSelector=bare")
    kubectl("-n", SYSTEM, "scale", "deployment/mapreduce-operator", "--replicas=2")
    kubectl("-n", SYSTEM, "rollout", "status", "deployment/mapreduce-operator")
    until(lambda: leader() and leader() in kubectl("-n", SYSTEM, "get", "pods"))
    until(lambda: len(other.get("endpoints")) == count, 300, 3)
    time.sleep(3)
    cpu, after_strangers = operator_usage()
    assert after_strangers < idle + 2, "unrelated pods grew the operator"

    metrics = f"/api/v1/namespaces/{SYSTEM}/pods/{leader()}:8080/proxy/metrics"

    def settle():
        client.create_all(ns.name, [[resource(spec, f"job-{job}")] for job in range(count)])
        # Not through kubectl, whose starts would take a tenth of the machine.
        until(lambda: b'jobs{phase="Pending"} %d' % (count + 1) in client.call("GET", metrics), 900, 0.5)

    ours, _ = timed(settle)
    writes = operator_metric("mapreduce_operator_api_writes_total")
    used, peak = operator_usage()
    time.sleep(35)
    quiet = operator_metric("mapreduce_operator_api_writes_total") == writes
    print(
        f"\nbare client {bare:.0f} s, operator {ours:.0f} s; {peak:.0f} MiB;"
        f" {(used - cpu) / count * 1000:.1f} ms of CPU a job"
    )
    assert quiet and peak < 100 and used - cpu < 0.02 * count and ours <= 1.5 * bare
