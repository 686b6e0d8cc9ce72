"""Jobs that the last release started, and that are still running during `helm upgrade` to this checkout."""

import os
import subprocess
from pathlib import Path

import pytest
from support.gate import HeldJob
from support.jobs import ROOT, sh, text, until
from support.kube import SYSTEM, call, images_of, kubectl, names, operator_image, wait_for_operator


def install(*chart, **env):
    """It may compile, so it has no time limit."""
    subprocess.run([ROOT / "tests/cluster", "install", *chart], env={**os.environ, **env}, check=True)


@pytest.fixture
def released_image():
    """The cluster has only ever seen the last release: its CRDs, its chart and its binary."""
    release = Path(subprocess.check_output([ROOT / "tests/checks/build-release"], text=True).strip())
    # The CRDs go first, while an operator is there to remove the finalizers of any jobs.
    kubectl("delete", "--filename", ROOT / "charts/mapreduce-operator/files/crds.yaml")
    call("helm", "uninstall", "mapreduce-operator", "--namespace", SYSTEM)
    kubectl("delete", "namespace", SYSTEM)
    try:
        install(release / "charts/mapreduce-operator", MAPREDUCE=str(release / "bin/mapreduce"))
        yield operator_image()
    finally:
        install()


def start_half_done(ns, name):
    """A job that has staged its first part, and never finishes the second."""
    ns.bucket.put("in/a", text(1, 100))
    step = {"reduce": sh("cat; [ $mapreduce_task_partition = 0 ] || sleep 999"), "partition": {"count": 2}}
    ns.start(step, name=name, out=name, workers={"replicas": 1})
    until(lambda: ns.bucket.uploads(f"{name}/"), pause=0.3)


def test_running_jobs_outlast_an_upgrade(released_image, ns):
    untouched = HeldJob(ns, "untouched")
    replaced = HeldJob(ns, "replaced")
    resumed = HeldJob(ns, "resumed")
    start_half_done(ns, "deleted")
    pods_before = names(ns.pods(name="untouched"))

    install()
    assert operator_image() != released_image
    wait_for_operator(operator_image())

    ns.replace("worker", "replaced", count=1)
    ns.replace("master", "replaced")
    assert images_of(ns.pods(name="replaced")) == {released_image}
    assert replaced.finish()["pods"]["masters"] == 2
    assert any(replaced.gate.runs_of(task) > 1 for task in replaced.finished_maps)

    # A job that resumes gets a new Secret, which the new operator writes and the old binary reads.
    ns.patch({"suspend": True}, "resumed")
    ns.reaches(lambda status: status["phase"] == "Suspended", "resumed")
    until(lambda: not ns.get("pods", "-l", "mapreduce.dev/job=resumed"))
    ns.patch({"suspend": False}, "resumed")
    assert resumed.finish()["pods"]["masters"] == 2

    # The new operator starts the old binary as a cleaner, which aborts the upload of the finished part.
    ns.kubectl("delete", "mrj", "deleted")
    assert ns.bucket.uploads("deleted/") == []

    assert names(ns.pods(name="untouched")) == pods_before
    assert untouched.finish()["pods"]["masters"] == 1

    new = HeldJob(ns, "new")
    assert images_of(ns.pods(name="new")) == {operator_image()}
    new.finish()
