import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.jobs import MAPREDUCE, ROOT, Site
from support.kube import Namespace
from support.s3 import Bucket, Proxy

# No test may see the user's own cloud account or cluster.
for name in [name for name in os.environ if name.startswith("AWS_") or name == "PYTHONUNBUFFERED"]:
    del os.environ[name]
settings = subprocess.check_output(["bash", "-c", 'eval "$("$0" env)" && env -0', ROOT / "tests/cluster"], text=True)
os.environ.update(pair.split("=", 1) for pair in settings.split("\0") if pair)
os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)

# Python jobs, and the tests themselves, use the checkout's package and the extension beside the binary.
BUILD = Path(MAPREDUCE).resolve().parent
if (BUILD / "lib_engine.so").exists():
    subprocess.run([ROOT / "python/link", BUILD], check=True)
sys.path.insert(0, str(BUILD / "mapreduce-python"))
os.environ["MAPREDUCE_PYTHON"] = sys.executable


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    yield site
    site.stop()


@pytest.fixture
def bucket():
    bucket = Bucket()
    yield bucket
    bucket.remove()


@pytest.fixture
def proxy(site):
    proxy = Proxy()
    site.env["AWS_ENDPOINT"] = proxy.url
    yield proxy
    proxy.shutdown()


@pytest.fixture
def ns(bucket):
    namespace = Namespace(bucket)
    yield namespace
    namespace.remove()


@pytest.fixture
def node_faults():
    if not os.environ.get("CLUSTER_NODE_FAULTS"):
        pytest.skip("kind has no node faults")


@pytest.fixture
def user_namespaces():
    if subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("this user may not make namespaces, as is Ubuntu's default")


@pytest.fixture
def api(site):
    """A mock API server that notes what is created. Each context has a namespace of its own name."""
    mock = Proxy()
    mock.created = []

    def answer(request):
        if request.command != "POST":
            return None
        mock.created.append((request.path.split("/")[5], json.loads(request.body)))
        return 201, request.body, []

    mock.hook = answer
    contexts = [{"name": name, "context": {"cluster": "mock", "namespace": name}} for name in ("current", "other")]
    clusters = [{"name": "mock", "cluster": {"server": mock.url}}]
    config = {"clusters": clusters, "contexts": contexts, "current-context": "current"}
    site.env["KUBECONFIG"] = str(site.write("kubeconfig", json.dumps(config)))
    yield mock
    mock.shutdown()
