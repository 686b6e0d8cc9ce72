"""Suspension, deadlines, deletion, queues, quotas and schedules."""

import json
import os
import time

import pytest
from support.gate import Gate
from support.jobs import ROOT, WORD_COUNT, count_words, resource, sh, text, until
from support.kube import SYSTEM, call, kubectl, leader, operator_metric, operator_stopped, own_release, reason

# So little is one task, also for a command.
DATA = text(1, 40)
ONE = {"replicas": 1}
# Part 0 is staged, and then part 1 holds the job up.
HALF_DONE = {"reduce": sh("cat; [ $mapreduce_task_partition = 0 ] || sleep 999"), "partition": {"count": 2}}


@pytest.fixture(autouse=True)
def data(bucket):
    bucket.put("in/a", DATA)


def test_suspend_keeps_finished_steps_and_scale_adds_workers(ns, bucket):
    gate = Gate(bucket)
    ns.start({"map": sh("cat; echo $mapreduce_task_attempt_id")}, {"map": gate.before("cat")}, workers=ONE)
    until(gate.arrivals)
    ns.reaches(lambda status: status["step"] == "step-2")
    first = bucket.get(next(key for key in bucket.keys("out/_work") if "/step-1/" in key))
    ns.patch({"suspend": True})
    ns.kubectl("wait", "--for=condition=Suspended", "mrj/job")
    until(lambda: not ns.pods() and not ns.get("services"))
    ns.patch({"suspend": False})
    ns.kubectl("scale", "mrj/job", "--replicas=2")
    until(lambda: len(ns.pods("worker")) == 2)
    gate.open()
    ns.finished()
    assert bucket.parts()[0].splitlines()[-1] in first
    before_suspension = ns.status()["steps"][0]
    assert before_suspension["maps"]["completed"] == 1 and before_suspension["seconds"] > 0


@pytest.mark.parametrize("how", ["delete", "deadline", "suspend, then delete"])
def test_a_job_that_is_stopped_aborts_its_uploads(ns, bucket, how):
    ns.start(HALF_DONE, workers=ONE, activeDeadlineSeconds=30 if how == "deadline" else None)
    until(lambda: bucket.uploads("out/part-00000"))
    if "suspend" in how:
        ns.patch({"suspend": True})
        until(lambda: not ns.get("pods"))
    if how == "deadline":
        assert reason(ns.finished(phase="Failed")) == "DeadlineExceeded"
    else:
        ns.kubectl("delete", "mrj", "job")
    assert bucket.uploads("out/part-00000") == [] and bucket.keys("out") == ["out/_work/claim"]
    until(lambda: not ns.pods() and not ns.get("services"))


def test_deleting_the_namespace_mid_job_finishes(ns):
    ns.start(HALF_DONE, workers=ONE)
    ns.reaches(lambda status: status["phase"] == "Running")
    kubectl("delete", "namespace", ns.name, "--timeout=150s")
    assert ns.name not in kubectl("get", "namespaces")


def test_a_sidecar_keeps_nothing_alive(ns, bucket):
    confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    command = ["sh", "-c", "trap exit TERM; sleep 9999 & wait"]
    sidecar = {"name": "sidecar", "image": os.environ["BUSYBOX_IMAGE"], "command": command, "securityContext": confined}
    template = {"metadata": {"labels": {"team": "a"}}, "spec": {"containers": [sidecar]}}
    ns.start(WORD_COUNT, workers={**ONE, "podTemplate": template}, master={"podTemplate": template})
    assert until(lambda: ns.get("pods", "-l", "team=a"))
    ns.finished()
    until(lambda: not ns.get("pods"))
    assert bucket.sorted_lines() == count_words(DATA)


def test_a_missing_image_or_secret_shows_at_once_and_the_deadline_names_the_cause(ns):
    cases = {"image": {"image": "localhost/absent:1"}, "secret": {"envFrom": [{"secretRef": {"name": "absent"}}]}}
    for name, fields in cases.items():
        ns.start({}, name=name, out=name, workers=ONE, **fields)
    # The API server refuses these pods at once, so no kubelet races the deadline.
    ns.start({}, workers=ONE, serviceAccountName="absent", startDeadlineSeconds=5)
    for name in cases:
        ns.reaches(lambda status: status["phase"] == "Pending" and "absent" in status["summary"]["message"], name)
    status = ns.finished(phase="Failed")
    assert reason(status) == "StartDeadlineExceeded" and "absent" in status["failure"]["message"]


def test_a_full_quota_means_waiting_and_masters_give_up_their_room(ns):
    ns.limit_pods(0)
    ns.start(WORD_COUNT, name="a", out="a", workers=ONE)
    ns.reaches(lambda status: reason(status) == "WaitingForQuota", "a")
    ns.limit_pods(1)
    ns.wait_for_running("master", "a")
    # The second job's master gets the only other place, since the first job's worker is held back for a moment.
    limit = {"hard": {"requests.cpu": "400m"}}
    ns.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "r"}, "spec": limit})
    until(lambda: all(entry.get("status") for entry in ns.get("resourcequotas")))
    ns.limit_pods(2)
    ns.start(WORD_COUNT, name="b", out="b", workers=ONE)
    ns.wait_for_running("master", "b")
    ns.kubectl("delete", "resourcequota", "r")
    ns.finished("a")
    ns.finished("b")


def test_gated_pods_wait_past_the_start_deadline_and_then_run(ns):
    gated = {"podTemplate": {"spec": {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}}}
    spec = ns.spec(WORD_COUNT, workers={"replicas": 2, **gated}, master=gated, startDeadlineSeconds=20)
    ns.apply(resource(spec, "job", labels={"kueue.x-k8s.io/queue-name": "q"}))
    ns.reaches(lambda status: status["phase"] == "Queued")
    version = ns.get("mrj")[0]["metadata"]["resourceVersion"]
    pods = ns.pods()
    assert len(pods) == 3 and len({pod["metadata"]["labels"]["kueue.x-k8s.io/pod-group-name"] for pod in pods}) == 1
    assert {pod["metadata"]["annotations"]["kueue.x-k8s.io/pod-group-total-count"] for pod in pods} == {"3"}
    assert {pod["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] for pod in pods} == {"q"}
    time.sleep(22)
    assert (
        ns.get("mrj")[0]["metadata"]["resourceVersion"] == version
        and operator_metric('mapreduce_operator_jobs{phase="Queued"') == 1
    )
    for pod in pods:
        ns.kubectl("patch", "pod", pod["metadata"]["name"], "--type=merge", "-p", '{"spec": {"schedulingGates": null}}')
    ns.finished()
    until(lambda: not ns.pods("worker"))
    last = ns.history("/api/v1/namespaces/{}/pods", pods[-1])
    notes = {pod["metadata"]["name"]: pod["metadata"]["annotations"] for pod in last}
    assert [notes[name].get("kueue.x-k8s.io/retriable-in-group") for name in notes if "worker" in name] == ["false"] * 2


def test_pods_that_a_node_rejects_meet_back_off_and_a_limit(ns):
    node = ns.get("nodes")[-1]["metadata"]["name"]
    workers = {**ONE, "resources": {"requests": {"cpu": "500"}}, "podTemplate": {"spec": {"nodeName": node}}}
    ns.start({}, workers=workers)
    status = ns.finished(phase="Failed")
    assert reason(status) == "BackoffLimitExceeded" and "OutOfcpu" in status["failure"]["message"]
    assert status["pods"]["failures"] == 9 and "retryTime" in status["pods"]


def test_an_oom_kill_and_an_eviction_are_reported_as_such(ns):
    nowhere = {"podTemplate": {"spec": {"nodeSelector": {"no": "where"}}}}
    ns.start({}, workers={**ONE, **nowhere}, master=nowhere)
    killed = {"name": "master", "image": "x", "imageID": "", "ready": False, "restartCount": 0}
    killed["state"] = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
    statuses = {"master": {"containerStatuses": [killed]}, "worker": {"reason": "Evicted", "message": "no room"}}
    for (role, status), cause in zip(
        statuses.items(), ["out of memory (OOMKilled)", "(Evicted): no room"], strict=True
    ):
        name = until(lambda role=role: ns.pods(role))[0]["metadata"]["name"]
        ns.kubectl(
            "patch", "pod", name, "--subresource=status", "-p", json.dumps({"status": {"phase": "Failed", **status}})
        )
        ns.reaches(lambda status, cause=cause: cause in status["pods"].get("lastFailure", ""))


def test_a_resource_that_cannot_be_parsed_stops_no_other(ns):
    ns.start({}, name="broken", faults={"maxAttempts": 2**40})
    ns.start(WORD_COUNT, workers=ONE)
    assert "cannot be read" in ns.finished("broken", "Failed")["failure"]["message"]
    ns.finished()


def test_the_standby_takes_over_and_an_upgrade_updates_the_crd_mid_job(ns, bucket):
    gate = Gate(bucket)
    ns.start({"map": gate.before("cat")}, workers=ONE)
    ns.reaches(lambda status: status["phase"] == "Running")
    pods, first = {pod["metadata"]["uid"] for pod in ns.pods()}, leader()
    kubectl("-n", SYSTEM, "delete", "pod", first, "--wait=false")
    # As if the leader had died between making the pods and writing the status.
    ns.kubectl("patch", "mrj", "job", "--subresource=status", "--type=merge", "-p", '{"status": null}')
    until(lambda: leader() not in (first, None, ""))
    crds = ROOT / "charts/mapreduce-operator/files/crds.yaml"
    assert "configured" in kubectl("apply", "--dry-run=server", "-f", crds)
    shorten = '[{"op": "replace", "path": "/spec/names/shortNames", "value": ["old"]}]'
    kubectl("patch", "crd", "mapreducejobs.mapreduce.dev", "--type=json", "--field-manager=helm", "-p", shorten)
    upgrade = [
        "helm",
        "upgrade",
        "mapreduce-operator",
        ROOT / "charts/mapreduce-operator",
        "-n",
        SYSTEM,
        "--reuse-values",
    ]
    call(*upgrade, *["--force-conflicts"] * ("--force-conflicts" in call("helm", "upgrade", "--help")))
    assert '"mrj"' in kubectl("get", "crd", "mapreducejobs.mapreduce.dev", "-o", "jsonpath={.spec.names}")
    until(lambda: "job" in ns.kubectl("get", "mrj", "-o", "name", check=False))
    ns.reaches(lambda status: status["workers"] == 1)
    assert {pod["metadata"]["uid"] for pod in ns.pods()} == pods
    gate.open()
    ns.finished()
    assert b"".join(bucket.parts()) == DATA


def test_a_master_that_succeeds_unseen_still_completes_the_job(ns, bucket):
    gate = Gate(bucket)
    ns.start({"map": gate.before("cat")}, workers=ONE)
    ns.reaches(lambda status: status["phase"] == "Running")
    with operator_stopped():
        gate.open()
        until(lambda: bucket.keys("out/_SUCCESS") and not ns.running("master"))
        assert ns.status()["phase"] == "Running"
        ns.kubectl("delete", "pods", "--all")
    assert ns.finished()["counters"]["mapInputRecords"] == len(DATA.splitlines())


def test_a_namespaced_release_runs_jobs_and_its_uninstall_keeps_them(ns, site):
    package = call("helm", "package", ROOT / "charts/mapreduce-operator", "--destination", site.folder).split()[-1]
    with own_release(ns, package):
        ns.start(WORD_COUNT, workers=ONE)
        ns.finished()
        assert ns.name not in kubectl("get", "clusterroles")
    assert ns.status()["phase"] == "Complete"
    assert "keep" in kubectl("get", "crd", "mapreducejobs.mapreduce.dev", "-o", "jsonpath={.metadata.annotations}")


def test_a_schedule_fires_and_forbid_holds(ns, bucket):
    spec = ns.spec(WORD_COUNT, out="out-${scheduledTime:%Y}", suspend=True, workers=ONE)
    template = {"metadata": {"labels": {"team": "a"}}, "spec": spec}
    schedule = {"schedule": "* * * * *", "concurrencyPolicy": "Forbid", "jobTemplate": template}
    ns.apply({**resource(schedule, "every"), "kind": "CronMapReduceJob"})
    first = until(lambda: ns.get("mrj", "-l", "team=a"), pause=1)[0]["metadata"]["name"]
    minute = int(first.split("-")[1])
    time.sleep((minute + 1) * 60 + 3 - time.time())
    assert len(ns.get("mrj")) == 1 and ns.get("cmrj")[0]["status"]["active"][0]["name"] == first
    ns.patch({"suspend": False}, first)
    ns.finished(first)
    assert bucket.sorted_lines(f"out-{time.gmtime(minute * 60).tm_year}") == count_words(DATA)
    until(lambda: len(ns.get("mrj")) == 2)
