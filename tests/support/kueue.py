"""A stand-in for Kueue, with one namespace's pod groups and room for all of them.

It keeps the rules of Kueue's pod integration (pkg/controller/jobs/pod and jobframework/reconciler.go):

- A pod is active unless it has failed, or was deleted before it had a node. A succeeded pod is active.
- A group is admitted once it has all of its pods. Admission removes the pods' gates.
- A role's active pods beyond its admitted count are excess, and the newest are deleted.
- An inactive pod keeps its finalizer until it has a replacement, and any other until the group has finished.
- A group has finished when all its pods have succeeded, or all have ended and one says that no more will come.
- An eviction deletes the pods that have started, and the group waits for admission again.

Kueue's webhook gives each pod a gate and a finalizer. Here the job's pod templates do that.
"""

import collections
import dataclasses
import json
import threading

PREFIX = "kueue.x-k8s.io/"
QUEUE_LABEL = {PREFIX + "queue-name": "queue"}
POD_TEMPLATE = {
    "metadata": {"finalizers": [PREFIX + "managed"]},
    "spec": {"schedulingGates": [{"name": PREFIX + "admission"}]},
}


def name_of(pod):
    return pod["metadata"]["name"]


def role_of(pod):
    return pod["metadata"]["labels"]["mapreduce.dev/role"]


def is_gated(pod):
    return bool(pod["spec"].get("schedulingGates"))


def has_ended(pod):
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def is_active(pod):
    can_never_run = "deletionTimestamp" in pod["metadata"] and "nodeName" not in pod["spec"]
    return pod["status"]["phase"] != "Failed" and not can_never_run


@dataclasses.dataclass
class Workload:
    counts: collections.Counter
    """How many pods each role may have."""
    state: str = "pending"
    """Then admitted, evicted or finished. Only a finished workload has given up its claim to quota."""


class Kueue:
    def __init__(self, ns):
        self.ns = ns
        self.admits = True
        self.workloads = {}
        self.excess = []
        """The names of the pods that were deleted as excess."""
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.run)
        self.thread.start()

    def states(self):
        return [workload.state for workload in list(self.workloads.values())]

    def evict(self):
        for workload in self.workloads.values():
            workload.state = "evicted"

    def stop(self):
        self.stopped.set()
        self.thread.join()
        for pod in self.ns.get("pods"):
            self.let_go(pod)

    def run(self):
        while not self.stopped.wait(0.3):
            groups = collections.defaultdict(list)
            for pod in self.ns.get("pods", "-l", PREFIX + "pod-group-name"):
                groups[pod["metadata"]["labels"][PREFIX + "pod-group-name"]].append(pod)
            for name, pods in groups.items():
                self.reconcile(name, pods)

    def reconcile(self, name, pods):
        (size,) = {int(pod["metadata"]["annotations"][PREFIX + "pod-group-total-count"]) for pod in pods}
        if name not in self.workloads:
            active = list(filter(is_active, pods))
            if len(active) < size:
                return
            self.workloads[name] = Workload(collections.Counter(map(role_of, active)))
        workload = self.workloads[name]
        if workload.state != "finished":
            pods = self.trim(workload, pods)
        succeeded = sum(pod["status"]["phase"] == "Succeeded" for pod in pods)
        is_closed = any(pod["metadata"]["annotations"].get(PREFIX + "retriable-in-group") == "false" for pod in pods)
        if succeeded == size or (is_closed and all(map(has_ended, pods))):
            workload.state = "finished"

        if workload.state == "finished":
            for pod in pods:
                self.let_go(pod)
        elif workload.state == "evicted":
            started = [pod for pod in pods if not is_gated(pod) and not has_ended(pod)]
            for pod in started:
                self.delete(pod)
            if not started:
                workload.state = "pending"
        elif workload.state == "admitted" or self.admits:
            workload.state = "admitted"
            for pod in filter(is_gated, pods):
                self.patch(pod, {"spec": {"schedulingGates": None}})

    def trim(self, workload, pods):
        """Deletes excess pods, lets go of those that have been replaced, and returns the rest."""
        kept = []
        for role, count in workload.counts.items():
            members = [pod for pod in pods if role_of(pod) == role]
            members.sort(key=lambda pod: (is_gated(pod), pod["metadata"]["creationTimestamp"]))
            active = list(filter(is_active, members))
            for pod in active[count:]:
                self.excess.append(name_of(pod))
                self.let_go(pod)
                self.delete(pod)
            inactive = [pod for pod in reversed(members) if not is_active(pod)]
            vacancies = max(0, count - len(active))
            for pod in inactive[vacancies:]:
                self.let_go(pod)
            kept += active[:count] + inactive[:vacancies]
        return kept

    def patch(self, pod, patch):
        """The pod may be gone by now. After any other failure, the next round tries again."""
        self.ns.kubectl("patch", "pod", name_of(pod), "--type=merge", "-p", json.dumps(patch), check=False)

    def let_go(self, pod):
        if pod["metadata"].get("finalizers"):
            self.patch(pod, {"metadata": {"finalizers": None}})

    def delete(self, pod):
        if "deletionTimestamp" not in pod["metadata"]:
            self.ns.kubectl("delete", "pod", name_of(pod), "--wait=false", "--ignore-not-found")
