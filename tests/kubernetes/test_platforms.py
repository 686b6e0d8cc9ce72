"""What meshes, OpenShift, Argo CD, IPv6 and crowded pods ask of the operator."""

import json
import os
import re
import subprocess

import pytest
from support.jobs import ROOT, cli, resource, sh, until
from support.kube import SYSTEM, cluster, kubectl, leader, own_release

ONE = {"replicas": 1}
UNSCHEDULED = {"spec": {"schedulerName": "none"}}
CLAIMED_VOLUME = {
    "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "v"}}],
    "volumeMounts": [{"name": "v", "mountPath": "/v"}],
}


@pytest.fixture(autouse=True)
def data(bucket):
    bucket.put("in/a", b"a\n")


def test_a_mesh_is_told_to_pass_the_jobs_port_on_as_it_is(ns):
    ns.start({}, master={"podTemplate": UNSCHEDULED}, workers={**ONE, "podTemplate": UNSCHEDULED})
    (port,) = until(lambda: ns.get("services"))[0]["spec"]["ports"]
    # Istio reads appProtocol, and else the name up to its first dash.
    assert port["appProtocol"] == port["name"].split("-")[0] == "tcp"


@pytest.mark.skipif(not os.path.exists("/proc/net/if_inet6"), reason="this kernel has no IPv6")
@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_the_operator_answers_probes_in_both_address_families(address):
    probe = f"exec 3<>/dev/tcp/{address}/8080; printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
    assert "200 OK" in kubectl("-n", SYSTEM, "exec", leader(), "--", "bash", "-c", probe)


@pytest.mark.parametrize("unset", [-1, None])
def test_a_template_unsets_the_ids(ns, unset):
    ids = ["runAsUser", "runAsGroup", "fsGroup"]
    template = {"spec": {**UNSCHEDULED["spec"], "securityContext": dict.fromkeys(ids, unset)}}
    pods = {"master": {"podTemplate": UNSCHEDULED}, "workers": {**ONE, "podTemplate": template}}
    spec = ns.spec({}, output={"url": "/v/out"}, **pods, **CLAIMED_VOLUME)
    ns.kubectl("create", "-f", "-", stdin=json.dumps(resource(spec)).encode())
    worker = until(lambda: ns.pods("worker"))[0]["spec"]["securityContext"]
    master = ns.pods("master")[0]["spec"]["securityContext"]
    assert [master[name] for name in ids] == [65532] * 3
    assert worker == {name: value for name, value in master.items() if name not in ids}


def test_a_volume_that_holds_no_output_keeps_its_group(ns):
    ns.start({}, master={"podTemplate": UNSCHEDULED}, workers={**ONE, "podTemplate": UNSCHEDULED}, **CLAIMED_VOLUME)
    assert "fsGroup" not in until(lambda: ns.pods("worker"))[0]["spec"]["securityContext"]


@pytest.mark.usefixtures("node_faults")
def test_a_fresh_volume_that_root_owns_takes_the_output(ns):
    folder = f"/mnt/{ns.name}"
    cluster("on", "node1", "mkdir", "-m", "755", folder)
    size = {"storage": "1Gi"}
    shared = {"accessModes": ["ReadWriteOnce"], "storageClassName": ns.name}
    term = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["node1"]}]}
    volume = {"capacity": size, "local": {"path": folder}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
    claim = {"resources": {"requests": size}, "volumeName": ns.name}
    for kind, spec in ("PersistentVolume", volume), ("PersistentVolumeClaim", claim):
        ns.apply({"apiVersion": "v1", "kind": kind, "metadata": {"name": ns.name}, "spec": shared | spec})
    ns.start(
        {},
        output={"url": "/results/out"},
        volumes=[{"name": "results", "persistentVolumeClaim": {"claimName": ns.name}}],
        volumeMounts=[{"name": "results", "mountPath": "/results"}],
        workers=ONE,
    )
    ns.finished()
    assert cluster("on", "node1", "cat", f"{folder}/out/part-00000") == "a\n"


def test_a_long_outcome_arrives_from_a_pod_with_four_containers(ns):
    confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    other = {"image": os.environ["BUSYBOX_IMAGE"], "command": ["true"], "securityContext": confined}
    template = {"spec": {"initContainers": [{"name": name, **other} for name in "abc"]}}
    counters = sh("seq -f reporter:counter:group,a-rather-long-name-%g,1 200 >&2; cat")
    ns.start({"map": counters}, master={"podTemplate": template}, workers=ONE)
    status = ns.finished()
    assert status["pods"]["masters"] == 1
    assert status["counters"]["mapInputRecords"] == 1
    assert 50 < len(status["counters"]) < 200


@pytest.mark.parametrize(("exit_code", "phase"), [(0, "Complete"), (1, "Failed")])
def test_an_outcome_that_was_cut_all_the_same_ends_the_job(ns, exit_code, phase):
    """As when a webhook adds containers. The test writes the status in a kubelet's place."""
    ns.start({}, master={"podTemplate": UNSCHEDULED}, workers={**ONE, "podTemplate": UNSCHEDULED})
    name = until(lambda: ns.pods("master"))[0]["metadata"]["name"]
    container = {"name": "master", "image": "x", "imageID": "", "ready": False, "restartCount": 0}
    container["state"] = {"terminated": {"exitCode": exit_code, "message": '{"finished":{"step":"ste'}}
    patch = json.dumps({"status": {"containerStatuses": [container]}})
    ns.kubectl("patch", "pod", name, "--subresource=status", "-p", patch)
    status = ns.finished(phase=phase)
    assert status["pods"]["masters"] == 1
    assert "cut the master's last message short" in json.dumps(status)


@pytest.mark.parametrize(
    "schedule",
    [
        "0/15 * * * *",
        "5/20 3/6 1/10 jan/3 mon/2",
        "? ? ? ? ?",
        "*/90 1-5/2,7 * * SUN",
        "@annually",
        "60 * * * *",
        "* *",
    ],
)
def test_a_schedule_is_taken_if_a_cron_job_takes_it(site, schedule):
    command = ["create", "cronjob", "c", "--image=x", f"--schedule={schedule}", "--dry-run=server", "-o", "name"]
    is_taken = kubectl(*command, check=False) == "cronjob.batch/c\n"
    assert is_taken == (schedule not in ("60 * * * *", "* *"))
    job = {"inputs": [{"url": "s3://b/in"}], "steps": [{}], "output": {"url": "s3://b/out"}}
    ours = {**resource({"schedule": schedule, "jobTemplate": {"spec": job}}), "kind": "CronMapReduceJob"}
    cli("validate", site.write("cron.yaml", json.dumps(ours)), expect=0 if is_taken else 2)


def test_a_release_with_the_manuals_own_ca_shows_live_figures(ns, site):
    page = (ROOT / "docs/operating.md").read_text()
    commands = re.search(r"^openssl req .*\nkubectl create secret tls .*$", page, re.MULTILINE)[0]
    subprocess.run(["sh", "-ec", commands.replace(SYSTEM, ns.name)], cwd=site.folder, check=True)
    with own_release(ns, ROOT / "charts/mapreduce-operator", "ca.existingSecret=mapreduce-ca"):
        ns.start({"map": sh("sleep 999")}, workers=ONE)
        ns.reaches(lambda status: status["workers"] == 1)
        ns.kubectl("delete", "mrj", "job")
