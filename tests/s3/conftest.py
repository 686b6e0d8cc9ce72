"""These tests run against a MinIO of their own on the loopback, and need no cluster."""

import os
import socket
import subprocess

import pytest
from support.jobs import until


def free_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


def is_ready(endpoint):
    return subprocess.run(["curl", "--fail", f"{endpoint}/minio/health/cluster"], capture_output=True).returncode == 0


@pytest.fixture(scope="module", autouse=True)
def minio(tmp_path_factory):
    if os.environ.get("OWN_S3"):
        yield
        return
    address = f"127.0.0.1:{free_port()}"
    folder = tmp_path_factory.mktemp("minio")
    settings = {
        "HOME": str(folder),
        "PATH": os.environ["PATH"],
        "MINIO_ROOT_USER": os.environ["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": os.environ["AWS_SECRET_ACCESS_KEY"],
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    command = ["minio", "server", "--quiet", "--address", address, folder / "data"]
    with subprocess.Popen(command, env=settings) as server, pytest.MonkeyPatch.context() as patch:
        try:
            until(lambda: is_ready(f"http://{address}"))
            patch.setenv("AWS_ENDPOINT", f"http://{address}")
            yield
        finally:
            server.kill()
