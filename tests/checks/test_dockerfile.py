"""The image that the Dockerfile gives, as the operator and as a job's pods."""

import os
import subprocess
import uuid

import pytest
from support.jobs import ROOT, WORD_COUNT, count_words, sh, text
from support.kube import SYSTEM, call, cluster, operator_image, wait_for_operator

REPOSITORY = "localhost/mapreduce-operator"
DATA = text(1, 6000)


def run_operator_from(image):
    chart = ROOT / "charts/mapreduce-operator"
    flags = ["--namespace", SYSTEM, "--reuse-values", "--set", f"image.tag={image.split(':')[1]}"]
    call("helm", "upgrade", "mapreduce-operator", chart, *flags)
    wait_for_operator(image)


@pytest.fixture
def image(tmp_path):
    image = f"{REPOSITORY}:dockerfile-{uuid.uuid4().hex[:8]}"
    subprocess.run([ROOT / "tests/checks/build-dockerfile", image, tmp_path / "image.tar"], check=True)
    cluster("load", tmp_path / "image.tar")
    return image


def test_the_dockerfiles_image_runs_jobs(image, ns, bucket):
    bucket.put("in/a", DATA)
    tools = {"map": sh("awk '{print}' | sed -n p | sort | { grep . || true; }")}
    usual = operator_image()
    try:
        run_operator_from(image)
        ns.start(tools, WORD_COUNT, name="default", out="default")
        # Busybox has no C library, so only a static binary runs there.
        ns.start(tools, WORD_COUNT, name="busybox", out="busybox", image=os.environ["BUSYBOX_IMAGE"])
        for name in "default", "busybox":
            assert ns.finished(name)["pods"]["engineImage"] == image
            assert bucket.sorted_lines(name) == count_words(DATA)
    finally:
        run_operator_from(usual)
