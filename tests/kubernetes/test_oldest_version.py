"""The chart and the operator on a real API server of the oldest Kubernetes that they support.

The server has no nodes and no controllers. The operator runs beside it, as its chart's service account.
"""

import base64
import contextlib
import json
import socket
import subprocess

import pytest
from support.jobs import MAPREDUCE, ROOT, cli, resource, until
from support.kube import call
from support.s3 import Proxy

VERSION = "1.30"
CHART = ROOT / "charts/mapreduce-operator"
ACCOUNT = "system:serviceaccount:default:mapreduce"
JOB = {"inputs": [{"url": "s3://b/in"}], "steps": [{}], "output": {"url": "s3://b/out"}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield
        finally:
            process.kill()


class Server:
    """Its tokens are the names of its users: admin, operator and stranger."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()

    def kubeconfig(self, user, url=None):
        cluster = {"server": url or f"https://127.0.0.1:{self.port}", "insecure-skip-tls-verify": True}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": user}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "current-context": "test",
        }
        path = self.folder / f"{user}.kubeconfig"
        path.write_text(json.dumps(config))
        return str(path)

    def kubectl(self, *args, **options):
        return call("kubectl", "--kubeconfig", self.kubeconfig("admin"), *args, **options)

    def create(self, entry, *flags, **options):
        return self.kubectl("create", "-f", "-", *flags, stdin=json.dumps(entry).encode(), **options)

    def get(self, *args):
        return json.loads(self.kubectl("get", *args, "-o", "json"))

    def install(self, values):
        call(
            "helm",
            "--kubeconfig",
            self.kubeconfig("admin"),
            "upgrade",
            "--install",
            "mapreduce",
            CHART,
            "--set",
            values,
        )
        for name, content in self.get("secret", "mapreduce")["data"].items():
            (self.folder / name).write_bytes(base64.b64decode(content))

    def operator_arguments(self):
        """Those that the chart gives, but for the CA's folder and the address."""
        given = self.get("deployment", "mapreduce")["spec"]["template"]["spec"]["containers"][0]["args"]
        own = [f"--ca={self.folder}", "--listen=127.0.0.1:0", "--identity=test"]
        return ["operator", *[flag for flag in given if not flag.startswith("--ca=")], *own]

    def refusal(self, user, url=None):
        env = {"KUBECONFIG": self.kubeconfig(user, url)}
        return cli(*self.operator_arguments(), env=env, expect=1).stderr

    def created_by_operator(self):
        """The objects as they were sent. What is stored has lost any field that the server does not know."""
        events = map(json.loads, (self.folder / "audit.log").read_text().split("\n")[:-1])
        return [event["requestObject"] for event in events if "requestObject" in event]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    tools = ROOT / f"target/kubernetes-{VERSION}"
    call(ROOT / "tests/conda-install", tools, f"kubernetes-server={VERSION}", "etcd")
    folder = tmp_path_factory.mktemp("api-server")
    server = Server(folder)
    (folder / "tokens").write_text(f"admin,admin,1,system:masters\noperator,{ACCOUNT},2\nstranger,stranger,3\n")
    children = [{"group": "", "resources": ["pods", "services"]}]
    rule = {"level": "Request", "users": [ACCOUNT], "verbs": ["create"], "resources": children}
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": [rule]}
    (folder / "audit.json").write_text(json.dumps(policy))
    call("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
    etcd_url = f"http://127.0.0.1:{free_port()}"
    etcd = [f"--listen-client-urls={etcd_url}", f"--advertise-client-urls={etcd_url}"]
    etcd += [f"--listen-peer-urls=http://127.0.0.1:{free_port()}", "--data-dir=etcd", "--unsafe-no-fsync"]
    api = f"""--etcd-servers={etcd_url} --bind-address=127.0.0.1 --secure-port={server.port} --cert-dir=.
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.78.0.0/24
        --token-auth-file=tokens --authorization-mode=RBAC --disable-admission-plugins=ServiceAccount
        --service-account-issuer=test --service-account-key-file=accounts.key
        --service-account-signing-key-file=accounts.key --audit-policy-file=audit.json --audit-log-path=audit.log"""
    with (
        open(folder / "log", "w") as log,
        running(tools / "bin/etcd", *etcd, cwd=folder, stderr=log),
        running(tools / "bin/kube-apiserver", *api.split(), cwd=folder, stderr=log),
    ):
        until(lambda: server.kubectl("get", "--raw", "/readyz", check=False) == "ok", pause=0.5)
        yield server


def test_the_chart_installs_and_the_server_knows_every_field_and_rule(server):
    assert f'"v{VERSION}.' in server.kubectl("get", "--raw", "/version")
    server.kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    server.install("openShift=true")
    manifest = call("helm", "--kubeconfig", server.kubeconfig("admin"), "get", "manifest", "mapreduce")
    server.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", stdin=manifest.encode())
    server.kubectl("wait", "--for=condition=Established", "crds", "--all")
    assert "exactly one of" in server.create(resource({**JOB, "steps": [{"map": {}}]}), check=False)
    assert "at most 63" in server.create(resource(JOB, "n" * 64), check=False)

    server.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}})
    ready = {"status": {"conditions": [{"type": "Ready", "status": "True"}]}}
    server.kubectl("patch", "node", "node", "--subresource=status", "-p", json.dumps(ready))
    cached = {"url": "s3://b/in", "locality": {"mode": "Cached", "cache": {"volume": "v", "size": "1Gi"}}}
    with_all_pod_fields = {
        **JOB,
        "inputs": [cached, {"url": "/data", "locality": {"mode": "PerNode"}}],
        "image": "mine",
        "volumes": [{"name": "v", "emptyDir": {}}],
        "volumeMounts": [{"name": "v", "mountPath": "/data"}],
        "workers": {"replicas": 2, "scratchSize": "1Gi"},
    }
    server.create(resource(with_all_pod_fields))
    assert "can change" in server.kubectl(
        "patch", "mrj/job", "--type=merge", "-p", '{"spec": {"image": "x"}}', check=False
    )
    with running(MAPREDUCE, *server.operator_arguments(), env={"KUBECONFIG": server.kubeconfig("operator")}):
        until(lambda: server.get("mrj", "job")["status"].get("phase") == "Pending")
        until(lambda: len(server.created_by_operator()) == 4)
    for sent in server.created_by_operator():
        sent["metadata"]["name"] += "-again"
        server.create(sent, "--dry-run=server", "--validate=strict")
    for pod in server.get("pods")["items"]:
        assert not {"runAsUser", "runAsGroup", "fsGroup"} & set(pod["spec"]["securityContext"])


def test_an_operator_that_could_not_work_says_why_and_ends(server):
    server.install("openShift=false")
    assert "lacks these rights" in (refusal := server.refusal("stranger"))
    assert "watch pods" in refusal
    assert "cannot reach the API server" in server.refusal("operator", f"https://127.0.0.1:{free_port()}")

    old = Proxy()
    fields = ["buildDate", "compiler", "gitCommit", "gitTreeState", "goVersion", "platform"]
    version = {**dict.fromkeys(fields, ""), "major": "1", "minor": "29+", "gitVersion": "v1.29.9"}
    old.hook = lambda request: (200, json.dumps(version).encode(), [])
    try:
        assert "runs Kubernetes v1.29.9, and the operator needs 1.30" in server.refusal("operator", old.url)
    finally:
        old.shutdown()

    server.kubectl("delete", "crd", "cronmapreducejobs.mapreduce.dev")
    assert "cannot list CronMapReduceJobs; install the CRDs" in server.refusal("operator")
    (server.folder / "tls.key").write_text("no key")
    assert "its key in tls.key" in server.refusal("operator")
