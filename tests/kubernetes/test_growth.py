"""`workers.maxReplicas`, and what a pod is told and marked with so that it is moved gently."""

from support.gate import Gate
from support.jobs import resource, until
from support.kube import names

MAPS = 12
WORKERS = {"replicas": 1, "maxReplicas": 6, "slots": 1, "resources": {"requests": {"cpu": "10m", "memory": "128Mi"}}}


def start_with_backlog(ns, **workers):
    """Its maps wait at the gate, and so does its second step, which has one task."""
    gate = Gate(ns.bucket)
    first = {"map": gate.before("cat"), "reduce": {"function": "identity"}}
    inputs = [{"format": "Range", "count": MAPS}]
    second = {"map": gate.before("wc -l")}
    ns.start(first, second, inputs=inputs, workers={**WORKERS, **workers}, faults={"backupTasks": "Disabled"})
    return gate


def test_a_job_grows_under_a_backlog_and_shrinks_again(ns):
    gate = start_with_backlog(ns)
    gate.wait_for_pods(6)
    ns.reaches(lambda status: status["workers"] == 6)
    assert len(ns.pods("worker")) == 6

    def is_in_second_step():
        waiting = gate.waiting()
        gate.let_through(arrival for arrival in waiting if arrival.task.startswith("step-1-"))
        return [arrival for arrival in waiting if arrival.task.startswith("step-2-")]

    [last] = until(is_in_second_step, pause=0.3)
    # The first worker always stays, and so does the one that is busy.
    needed = {last.pod} | {name for name in names(ns.pods("worker")) if "-worker-0-" in name}
    until(lambda: names(ns.pods("worker")) == needed, pause=0.5)
    gate.open()
    status = ns.finished()
    assert ns.bucket.parts() == [b"%d\n" % MAPS]
    assert len(gate.arrivals()) == MAPS + 1 and status["pods"]["failures"] == 0


def test_a_job_grows_only_as_far_as_its_quota(ns):
    ns.limit_pods(3)
    gate = start_with_backlog(ns)
    gate.wait_for_pods(2)
    ns.reaches(lambda status: status["phase"] == "Running" and "exceeded quota" in status["summary"]["message"])
    assert len(ns.pods("worker")) == 2
    gate.open()
    ns.finished()


def test_fewer_max_replicas_than_replicas_are_refused(ns):
    refused = ns.apply(resource(ns.spec({}, workers={"maxReplicas": 2})), check=False)
    assert "maxReplicas must be at least replicas" in refused


def test_pods_know_their_grace_period_and_a_template_can_free_them_to_be_moved(ns):
    template = {
        "metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "false"}},
        "spec": {"terminationGracePeriodSeconds": 100, "nodeSelector": {"no": "node"}},
    }
    ns.bucket.put("in/a", b"a\n")
    ns.start({}, workers={"replicas": 1, "podTemplate": template})
    for role, seconds, stays in [("master", "30", "true"), ("worker", "100", "false")]:
        [pod] = until(lambda role=role: ns.pods(role))
        assert {"name": "MAPREDUCE_GRACE_SECONDS", "value": seconds} in pod["spec"]["containers"][0]["env"]
        assert pod["metadata"]["annotations"]["karpenter.sh/do-not-disrupt"] == stays
        assert pod["metadata"]["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
