"""A namespace in the test cluster. It uses only the kubeconfig that `tests/cluster env` names."""

import contextlib
import json
import os
import subprocess
import uuid

from .jobs import ROOT, resource, until

SYSTEM = "mapreduce-system"


def call(*command, stdin=None, check=True):
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, timeout=400)
    assert not check or done.returncode == 0, f"{command}: {done.stderr.decode()}"
    return done.stdout.decode() if done.returncode == 0 else done.stderr.decode()


def kubectl(*args, **options):
    return call("kubectl", "--kubeconfig", os.environ["KUBECONFIG"], *args, **options)


def kubeconfig():
    """The cluster's kubeconfig, with its certificates and keys inside it."""
    return json.loads(kubectl("config", "view", "--raw", "--flatten", "-o", "json"))


def cluster(*args, **options):
    return call(ROOT / "tests/cluster", *args, **options)


def names(objects):
    return {item["metadata"]["name"] for item in objects}


def node_of(pod):
    return pod["spec"].get("nodeName")


def wait_for_nodes():
    kubectl("wait", "--for=condition=Ready", "nodes", "--all", "--timeout=120s")


def leader():
    lease = json.loads(kubectl("-n", SYSTEM, "get", "lease", "mapreduce-operator", "-o", "json"))
    return lease["spec"].get("holderIdentity")


def images_of(pods):
    return {container["image"] for pod in pods for container in pod["spec"]["containers"]}


def operator_image():
    """The image of the chart as it is installed now."""
    return kubectl("-n", SYSTEM, "get", "deployment", "mapreduce-operator", "-o", "jsonpath={..image}")


def operator_pods():
    return json.loads(kubectl("-n", SYSTEM, "get", "pods", "-o", "json"))["items"]


def wait_for_operator(image):
    """Returns when only pods of `image` are left, and one of them leads."""
    until(lambda: images_of(operator_pods()) == {image}, pause=0.5)
    until(lambda: leader() in names(operator_pods()), pause=0.5)


def operator_metric(name):
    metrics = kubectl("get", "--raw", f"/api/v1/namespaces/{SYSTEM}/pods/{leader()}:8080/proxy/metrics")
    return float(next(line for line in metrics.splitlines() if line.startswith(name)).split()[-1])


@contextlib.contextmanager
def operator_stopped():
    try:
        kubectl("-n", SYSTEM, "scale", "deployment/mapreduce-operator", "--replicas=0")
        until(lambda: not operator_pods())
        yield
    finally:
        kubectl("-n", SYSTEM, "scale", "deployment/mapreduce-operator", "--replicas=2")


@contextlib.contextmanager
def own_release(ns, chart, *settings):
    """A release that serves only this namespace, in place of the cluster's operator."""
    image = kubectl("-n", SYSTEM, "get", "deployment", "-o", "jsonpath={..image}")
    repository, tag = image.split(":")
    values = f"namespaced=true,crds.install=false,replicas=1,image.repository={repository},image.tag={tag}"
    with operator_stopped():
        call("helm", "install", "own", chart, "-n", ns.name, "--set", ",".join([values, *settings]))
        yield
        call("helm", "uninstall", "own", "-n", ns.name)


class Namespace:
    """It enforces the restricted Pod Security level, unless a test needs hostPath."""

    def __init__(self, bucket):
        self.name, self.bucket = f"test-{uuid.uuid4().hex[:8]}", bucket
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        settings = {name: os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
        settings["AWS_ENDPOINT_URL"] = os.environ["S3_ENDPOINT_IN_CLUSTER"]
        self.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name, "labels": labels}},
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s3"}, "stringData": settings},
        )
        until(lambda: self.get("serviceaccounts"))

    def allow_host_paths(self):
        kubectl("label", "namespace", self.name, "pod-security.kubernetes.io/enforce-")

    def limit_pods(self, count):
        """Returns once the quota is in force. A pod that comes sooner is not counted against it."""
        hard = {"pods": str(count)}
        self.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "pods"}, "spec": {"hard": hard}})
        until(lambda: any(quota.get("status", {}).get("hard") == hard for quota in self.get("resourcequotas")))

    def kubectl(self, *args, **options):
        return kubectl("-n", self.name, *args, **options)

    def apply(self, *objects, **options):
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        return self.kubectl("apply", "-f", "-", stdin=items.encode(), **options)

    def get(self, kind, *args):
        return json.loads(self.kubectl("get", kind, *args, "-o", "json"))["items"]

    def history(self, path, since):
        """The versions of objects that came after `since`. `path` has `{}` for the namespace."""
        query = f"?watch=true&timeoutSeconds=2&resourceVersion={since['metadata']['resourceVersion']}"
        events = kubectl("get", "--raw", path.format(self.name) + query)
        return [json.loads(event)["object"] for event in events.splitlines()]

    def spec(self, *steps, out="out", **fields):
        return {
            "inputs": [{"url": self.bucket.url("in")}],
            "steps": list(steps),
            "output": {"url": self.bucket.url(out)},
            "envFrom": [{"secretRef": {"name": "s3"}}],
            **fields,
        }

    def start(self, *steps, name="job", **fields):
        self.apply(resource(self.spec(*steps, **fields), name))

    def status(self, name="job"):
        return json.loads(self.kubectl("get", "mrj", name, "-o", "json")).get("status", {})

    def reaches(self, condition, name="job", seconds=150):
        """The first status for which `condition` holds."""

        def holds():
            status = self.status(name)
            found = "phase" in status and condition(status)
            assert found or status.get("phase") not in ("Complete", "Failed"), status
            return found and status

        return until(holds, seconds, 0.3)

    def finished(self, name="job", phase="Complete"):
        self.kubectl("wait", "--for=condition=Finished", f"mrj/{name}", "--timeout=300s", check=False)
        status = self.status(name)
        assert status["phase"] == phase, status
        return status

    def pods(self, role=None, name="job"):
        selector = f"mapreduce.dev/job={name}" + (f",mapreduce.dev/role={role}" if role else "")
        return [pod for pod in self.get("pods", "-l", selector) if "deletionTimestamp" not in pod["metadata"]]

    def running(self, role, name="job"):
        """The pods that are reported as running now. A kubelet reports that late, maybe after their tasks began."""
        return [pod for pod in self.pods(role, name) if pod["status"]["phase"] == "Running"]

    def wait_for_running(self, role, name="job", count=1):
        """A role's running pods, once there are exactly `count`."""

        def all_of_them():
            pods = self.running(role, name)
            return len(pods) == count and pods

        return until(all_of_them, pause=0.3)

    def replace(self, role, name="job", count=None):
        """Deletes all or `count` of a role's pods once all run. Returns when those are gone, and all run again."""
        total = len(self.pods(role, name))
        assert total, f"there is no {role}"
        before = sorted(names(self.wait_for_running(role, name, total)))
        self.kubectl("delete", "pod", *before[:count])
        self.wait_for_running(role, name, total)

    def patch(self, spec, name="job", **options):
        return self.kubectl("patch", "mrj", name, "--type=merge", "-p", json.dumps({"spec": spec}), **options)

    def remove(self):
        kubectl("delete", "namespace", self.name, "--wait=false", "--ignore-not-found")


def reason(status):
    return next(condition["reason"] for condition in status["conditions"] if condition["type"] == "Finished")
