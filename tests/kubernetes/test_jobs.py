"""Whole jobs on the cluster, through kubectl and through our own commands."""

import json
import os
import subprocess
import tempfile
import urllib.request

import pytest
from support.jobs import MAPREDUCE, ROOT, SORT, WORD_COUNT, cli, count_words, resource, sh, text, until
from support.kube import call, cluster, kubeconfig, reason

DATA = text(1, 60_000)
WAIT = sh("sleep 999")


@pytest.fixture(autouse=True)
def data(bucket):
    bucket.put("in/a", DATA)


def test_word_count_from_apply_to_clean_up(ns, bucket):
    # The pause keeps the pods there for long enough to see that they are spread.
    tools = sh("set -e; for tool in awk sed grep sort uniq cut; do command -v $tool >/dev/null; done; sleep 1; cat")
    spec = ns.spec({"map": tools}, {**WORD_COUNT, "partition": {"count": 6}}, ttlSecondsAfterFinished=3600)
    spec["inputs"][0]["splitSize"] = "200k"
    name = "1." + "n" * 61
    ns.apply(resource(spec, name))
    until(lambda: len({pod["spec"].get("nodeName") for pod in ns.pods("worker", name)} - {None}) > 1)
    status = ns.finished(name)
    assert bucket.sorted_lines() == count_words(DATA) and status["reduces"] == {"total": 6, "completed": 6}
    assert status["inputBytes"]["remote"] > len(DATA) and status["observedGeneration"] == 1
    assert {c["type"] for c in status["conditions"] if c["status"] == "True"} == {"Complete", "Finished"}
    header, row = ns.kubectl("get", "mrj").splitlines()
    assert header.split() == ["NAME", "PHASE", "MAPS", "REDUCES", "WORKERS", "STARTED", "DURATION", "AGE"]
    maps = f"{status['maps']['total']}/{status['maps']['total']}"
    assert row.split()[:4] == [name, "Complete", maps, "6/6"] and row.split()[-2] == status["summary"]["duration"]
    until(lambda: not ns.get("services") and len(ns.get("secrets")) == 1 and not ns.pods("worker", name))
    until(lambda: not ns.running("master", name))
    until(lambda: "OutputCommitted" in ns.kubectl("get", "events"))
    ns.patch({"ttlSecondsAfterFinished": 0}, name)
    until(lambda: not ns.get("mrj") and not ns.get("pods"))


def test_a_range_sort_in_busybox_gives_the_bytes_of_a_local_run(ns, bucket, site):
    step = {"map": sh("sleep 0.5; tr a-f A-F"), "reduce": sh("uniq -c"), "partition": {"method": "Range", "count": 4}}
    spec = ns.spec(
        step, image=os.environ["BUSYBOX_IMAGE"], workers={"resources": {"limits": {"cpu": "500m", "memory": "200Mi"}}}
    )
    spec["inputs"][0]["splitSize"] = "150k"
    ns.apply(resource(spec))
    assert ns.finished()["shuffleBytes"]["remote"] > 0
    site.write("job.yaml", json.dumps(resource(spec)))
    site.run("--output", site.out)
    assert bucket.parts() == site.parts() and all(site.parts())


def make_image(name, script, *args):
    """The shell script fills the image's root, which is its $0."""
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(["bash", "-ec", f'{script}; chmod -R a+rX "$0"', root, *args], cwd=ROOT, check=True)
        cluster("image", name, root)
    return name


@pytest.fixture(scope="module")
def python_image():
    script = """lib=$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')
    image/copy-programs "$0" /usr/bin/python3 "$lib"/lib-dynload/_ssl*; cp -r "$lib" "$0/usr/lib/"; mkdir "$0/etc"
    echo 'hosts: myhostname files dns' >"$0/etc/nsswitch.conf" """
    return make_image("localhost/python:1", script)


@pytest.mark.parametrize("example", ["python", "rust"])
def test_submit_brings_the_examples_files_along(ns, bucket, python_image, example):
    flags = [
        "--input",
        bucket.url("in"),
        "--output",
        bucket.url("out"),
        "--namespace",
        ns.name,
        "--context",
        call("kubectl", "config", "current-context").strip(),
    ]
    flags += ["--set", f"image={python_image}"] * (example == "python")
    done = cli("submit", ROOT / "examples" / example / "wordcount.yaml", "--generate-name", "--json", *flags)
    assert json.loads(done.stdout)["phase"] == "Complete" and bucket.sorted_lines() == count_words(DATA)
    assert bucket.keys("out/_work") == ["out/_work/claim"]


def test_an_executable_in_the_users_image(ns, bucket):
    program = str(ROOT / "target/release/wordcount")
    image = make_image("localhost/count:1", 'image/copy-programs "$0" "$1"', program)
    step = {"map": {"function": "split"}, "reduce": {"function": "add"}}
    ns.start(step, image=image, executable=program, workers={"replicas": 1})
    ns.finished()
    assert bucket.sorted_lines() == count_words(DATA)


def test_a_failure_reads_the_same_everywhere(ns, site):
    site.write("job.yaml", json.dumps(resource(ns.spec({"map": sh("echo '<b>bad</b>' >&2; exit 3")}))))
    submitted = cli("submit", site.file, "-n", ns.name, "--name", "job", expect=1).stderr
    status = ns.finished(phase="Failed")
    assert (status["failure"]["exitCode"], reason(status)) == (3, "TaskFailed")
    assert {c["type"] for c in status["conditions"] if c["status"] == "True"} == {"Failed", "Finished", "Stalled"}
    for name in "mapreduce", "kubectl-mapreduce":
        os.symlink(MAPREDUCE, site.folder / name)
    env = {**os.environ, "PATH": f"{site.folder}:{os.environ['PATH']}"}
    plugin = subprocess.run(["kubectl", "mapreduce", "status", "job", "-n", ns.name], capture_output=True, env=env)
    for shown in [submitted, plugin.stdout.decode(), ns.kubectl("describe", "mrj", "job")]:
        assert all(fact in shown for fact in ["exited with status 3", "<b>bad</b>", "in/a", "--task step-1-map-"])
    replay = subprocess.run(status["summary"]["replay"], shell=True, capture_output=True, env=env)
    assert replay.returncode == 1 and b"exited with status 3" in replay.stderr
    ns.kubectl("delete", "pods", "--all")
    assert b"<b>bad</b>" in cli("logs", "job", "-n", ns.name, cwd=site.folder).stdout


def test_bad_input_ends_with_its_cause_in_the_status(ns, bucket):
    bucket.put("taken/_SUCCESS", (ROOT / "tests/stored/records-1/_SUCCESS").read_bytes())
    cases = {
        "no input matches": {"inputs": [{"url": bucket.url("none")}]},
        "exists already": {"out": "taken"},
        "no credentials": {"envFrom": [], "env": [{"name": "AWS_METADATA_ENDPOINT", "value": "http://127.0.0.1:9"}]},
        "SignatureDoesNotMatch": {"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "hunter2"}]},
        "cannot reach": {"env": [{"name": "AWS_ENDPOINT_URL", "value": "http://127.0.0.1:9"}]},
        "outside volumeMounts": {"output": {"url": "/tmp/out"}},
        'no map function "wrods"': {"steps": [{"map": {"function": "wrods"}}]},
        "Invalid value": {"env": [{"name": "A=B", "value": ""}]},
    }
    for index, fields in enumerate(cases.values()):
        ns.start({}, name=f"job{index}", workers={"replicas": 1}, **fields)
    for index, cause in enumerate(cases):
        assert cause in ns.finished(f"job{index}", "Failed")["failure"]["message"]
    told = (
        ns.kubectl("get", "events")
        + ns.kubectl("logs", "-l", "mapreduce.dev/role=master")
        + json.dumps(ns.status("job3"))
    )
    assert "hunter2" not in told and not bucket.keys("out")


def test_the_api_server_refuses_what_it_can_see_is_wrong(ns):
    def refusal(spec, name="job"):
        return ns.apply(resource(spec, name), check=False)

    assert "at most 63" in refusal(ns.spec({}), "n" * 64)
    assert "exactly one of function, command and python" in refusal(ns.spec({"map": {}}))
    assert "unknown field" in refusal(ns.spec({"mapp": {}}))
    ns.start({}, suspend=True, workers={"podTemplate": {"spec": {"priorityClassName": "a"}}})
    changes = [{"image": "other"}, {"steps": [SORT]}, {"workers": {"slots": 2}}, {"output": {"url": "s3://b/c"}}]
    changes += [{"envFrom": None}, {"workers": {"podTemplate": {"spec": {"priorityClassName": "b"}}}}]
    for change in [*changes, {"activeDeadlineSeconds": 9}, {"faults": {"maxAttempts": 9}}]:
        assert "can change" in ns.patch(change, check=False)
    assert "Default 3" in ns.kubectl("explain", "mrj.spec.workers.replicas")


def test_pod_fields_and_their_defaults_reach_the_pods(ns):
    ns.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "mine"}})
    nowhere = {"podTemplate": {"spec": {"schedulerName": "none"}}}
    small, large = {"requests": {"cpu": "70m"}}, {"requests": {"cpu": "1500m"}}
    for name, given, slots in [("derived", None, 2), ("given", 5, 5)]:
        roles = {"master": {**nowhere, "resources": small}, "workers": {**nowhere, "resources": large, "slots": given}}
        ns.start({}, name=name, serviceAccountName="mine", **roles)
        until(lambda name=name: len(ns.pods(name=name)) >= 4)
        assert {pod["spec"]["serviceAccountName"] for pod in ns.pods(name=name)} == {"mine"}
        masters, workers = ([pod["spec"]["containers"][0] for pod in ns.pods(r, name)] for r in ("master", "worker"))
        assert [container["resources"] for container in masters + workers] == [small, large, large, large]
        assert f"--slots={slots}" in workers[0]["args"]


def test_figures_are_written_about_once_a_second(ns):
    """The seconds are the API server's own, from the time of each write, so a slow machine cannot fail this."""
    inputs = [{"format": "Range", "count": 60, "splitSize": 1}]
    ns.start({"map": sh("sleep 0.1")}, inputs=inputs, workers={"replicas": 1})
    first = ns.get("mrj")[0]
    ns.finished()
    running = {}
    for job in ns.history("/apis/mapreduce.dev/v1alpha1/namespaces/{}/mapreducejobs", first):
        if job["status"].get("phase") == "Running":
            (write,) = [entry for entry in job["metadata"]["managedFields"] if entry.get("subresource") == "status"]
            running[job["status"]["maps"]["completed"]] = write["time"]
    assert 2 < len(running) <= len(set(running.values())) + 2


def test_a_running_job_is_closed_but_has_a_page_and_metrics(ns, site):
    ns.start({"map": WAIT}, workers={"replicas": 1, "scratchSize": "1Gi"})
    status = ns.reaches(lambda status: status["attempts"] > 0 and status["workers"] == 1)
    assert {c["type"] for c in status["conditions"] if c["status"] == "True"} == {"Reconciling"}
    assert ns.kubectl("get", "mrj", "--no-headers").split()[4] == "1"
    # The time since the start grows though nothing is written, and no duration stands still beside it.
    shown = ns.kubectl("get", "mrj", "--no-headers").split()[5]
    until(lambda: ns.kubectl("get", "mrj", "--no-headers").split()[5] != shown)
    assert ns.status()["summary"]["duration"] == ""
    [master] = ns.wait_for_running("master")
    [worker] = ns.wait_for_running("worker")
    assert worker["spec"]["containers"][0]["resources"]["requests"]["ephemeral-storage"] == "1Gi"
    for pod in master, worker:
        assert not any("projected" in volume for volume in pod["spec"]["volumes"])
        assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    metrics = ns.kubectl(
        "get", "--raw", f"/api/v1/namespaces/{ns.name}/pods/{master['metadata']['name']}:7073/proxy/metrics"
    )
    assert "mapreduce_job_workers 1" in metrics
    with subprocess.Popen([MAPREDUCE, "ui", "job", "-n", ns.name], stderr=subprocess.PIPE, text=True) as ui:
        state = json.load(urllib.request.urlopen(ui.stderr.readline().split()[-1] + "state"))
        ui.terminate()
    assert state["attempts"][0]["task"] == "step-1-map-0"
    subject = "--as=system:serviceaccount:mapreduce-system:mapreduce-operator"
    for verb in "get", "list", "watch":
        assert (
            subprocess.run(
                ["kubectl", "auth", "can-i", verb, "secrets", "-n", ns.name, subject], capture_output=True
            ).stdout
            == b"no\n"
        )


def test_master_and_workers_refuse_other_jobs_and_strangers(ns, python_image):
    for name in "job", "other":
        ns.start({"map": WAIT}, name=name, out=name, workers={"replicas": 1})
    for name in "job", "other":
        ns.reaches(lambda status: status["phase"] == "Running", name)
    secrets = {secret["metadata"].get("labels", {}).get("mapreduce.dev/job"): secret for secret in ns.get("secrets")}
    addresses = [ns.wait_for_running(role)[0]["status"]["podIP"] for role in ("master", "worker")]
    probe = (ROOT / "tests/programs/handshake.py").read_text()
    volumes = [{"name": name, "secret": {"secretName": secrets[name]["metadata"]["name"]}} for name in ("job", "other")]
    mounts = [{"name": name, "mountPath": f"/{name}"} for name in ("job", "other")]
    step = {"map": {"command": ["python3", "-c", probe, *addresses]}}
    ns.start(
        step,
        name="probe",
        inputs=[{"format": "Range", "count": 1}],
        image=python_image,
        volumes=volumes,
        volumeMounts=mounts,
    )
    ns.finished("probe")
    assert ns.bucket.sorted_lines() == [b"master 7070 job", b"worker 7070 job"]


def test_the_ci_role_is_enough_to_submit(ns, site):
    ns.kubectl("apply", "-f", ROOT / "examples/ci/rbac.yaml")
    config = kubeconfig()
    config["users"][0]["user"] = {"token": ns.kubectl("create", "token", "mapreduce-ci").strip()}
    env = {**os.environ, "KUBECONFIG": str(site.write("kubeconfig", json.dumps(config)))}
    base = site.write("base.yaml", json.dumps(resource({"envFrom": [{"secretRef": {"name": "s3"}}]})))
    flags = ["-input", ns.bucket.url("in"), "-output", ns.bucket.url("out"), "-mapper", "wc -l", "-reducer", "NONE"]
    cli("streaming", *flags, "--submit", "--base", base, "--namespace", ns.name, env=env)
    assert sum(map(int, ns.bucket.sorted_lines())) == DATA.count(b"\n")
    site.write("job.yaml", json.dumps(resource(ns.spec({}, suspend=True))))
    assert cli("submit", site.file, "--detach", "-n", ns.name, env=env).stdout == b"job\n"
