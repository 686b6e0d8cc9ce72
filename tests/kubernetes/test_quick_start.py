"""The manual's quick start, on the S3 server, buckets and Secret of examples/kind/s3.yaml."""

import os
import re
import subprocess

from support.jobs import MAPREDUCE, ROOT, count_words
from support.kube import call, kubectl


def quick_start_commands():
    """All but those that start and stop the cluster."""
    page = (ROOT / "docs/operating.md").read_text()
    return re.search(r"^tests/cluster up\n(.*?)^tests/cluster down$", page, re.DOTALL | re.MULTILINE)[1]


def test_the_quick_start_counts_the_books(tmp_path):
    (tmp_path / "mapreduce").symlink_to(MAPREDUCE)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    try:
        subprocess.run(["bash", "-ec", quick_start_commands()], cwd=ROOT, env=env, check=True, timeout=300)
        counts = call("mc", "cat", *call("mc", "find", "s3/results/wordcount", "--name", "part-*").split())
    finally:
        kubectl("delete", "mrj", "wordcount", "--ignore-not-found")
        call("mc", "rm", "--recursive", "--force", "s3/results/wordcount", check=False)
    books = [path.read_bytes() for path in ROOT.glob("examples/data/books/*.txt")]
    assert sorted(counts.encode().splitlines()) == count_words(*books)
