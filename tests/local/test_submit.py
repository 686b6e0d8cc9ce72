"""What `submit` sends and how it ends, against a mock of the API server on the loopback."""

import signal
import subprocess

import pytest
from support.jobs import MAPREDUCE, cli

MOUNTED = {
    "input": {"url": "/data/in"},
    "output": {"url": "/data/out"},
    "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
}


@pytest.fixture(autouse=True)
def mounted_job(site):
    site.job({}, **MOUNTED)


def submit(site, *flags, expect=0):
    return cli("submit", site.file, "--detach", *flags, expect=expect, env=site.env)


@pytest.mark.parametrize(
    "flags, namespace, metadata",
    [
        ([], "current", {"name": "job"}),
        (["--name", "mine", "--context", "other"], "other", {"name": "mine"}),
        (["--generate-name", "--namespace", "third"], "third", {"generateName": "job-"}),
    ],
)
def test_flags_choose_the_name_and_the_place(site, api, flags, namespace, metadata):
    submit(site, *flags)
    assert [(place, job["metadata"]) for place, job in api.created] == [(namespace, metadata)]


def test_overwrite_and_set_reach_the_cluster(site, api):
    submit(site, "--overwrite", "--set", "workers.replicas=7")
    spec = api.created[0][1]["spec"]
    assert (spec["output"]["ifExists"], spec["workers"]["replicas"]) == ("Replace", 7)


def test_a_file_goes_inline_up_to_512_kib(site, api):
    site.write("script", content := "x" * (512 << 10))
    submit(site.job({}, files=[{"name": "script", "url": "script"}], **MOUNTED))
    assert api.created[0][1]["spec"]["files"][0]["content"] == content
    site.write("script", content + "x")
    assert "only when the output is in S3" in submit(site, expect=2).stderr


def test_a_folder_with_a_binary_file_is_brought_along_only_to_s3(site, api):
    site.write("code/script", b"\xff")
    site.job({}, files=[{"name": "code", "url": "code"}], **MOUNTED)
    assert "code is binary or large" in submit(site, expect=2).stderr and api.created == []


@pytest.mark.parametrize("flag", ["--input", "--output"])
def test_a_path_outside_the_mounts_is_refused(site, api, flag):
    assert "outside volumeMounts" in submit(site, flag, "/database", expect=2).stderr and api.created == []


def test_ctrl_c_detaches_and_deletes_nothing(site, api):
    methods, answer = [], api.hook
    api.hook = lambda request: methods.append(request.command) or answer(request)
    with subprocess.Popen([MAPREDUCE, "submit", site.file], stderr=subprocess.PIPE, env=site.env) as process:
        assert any(b"waiting for the operator" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert b"detached" in process.communicate(timeout=90)[1] and process.returncode == 3
    assert set(methods) <= {"POST", "GET"}


def test_a_lost_reply_leaves_the_outcome_unknown(site, api):
    api.hook = lambda request: None
    assert "cannot reach the cluster" in submit(site, expect=3).stderr
