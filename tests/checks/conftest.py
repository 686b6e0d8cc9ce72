"""Large and timed checks. They print their figures, and run outside CI: `tests/run checks`."""

import os
import subprocess
from pathlib import Path

import pytest
from support.jobs import ROOT


@pytest.fixture(scope="session")
def inputs():
    """The benchmark's inputs."""
    folder = Path(os.environ.get("BENCH_DIR", "/var/tmp/mapreduce-bench")) / "in"
    if not all((folder / name).exists() for name in ("text", "text128", "records")):
        subprocess.run([ROOT / "bench/run", "^(Python )?word count$|^sort$", "--runs=1", "--without=."], check=True)
    return folder


@pytest.fixture
def upload(bucket, inputs):
    def copy(name):
        subprocess.run(
            ["mc", "cp", "--quiet", "-r", f"{inputs / name}/", f"s3/{bucket.name}/in"], check=True, capture_output=True
        )

    return copy
