"""What `mapreduce run` takes from its flags and from this machine."""

import contextlib
import json
import os
import re
import shlex
import signal

import pytest
from support.jobs import cli, descendants, finish, sh, until

# A command's parents are a slot, a worker and the master. This prints the arguments of the master's children.
WORKERS = """parent() { awk '{print $4}' /proc/$1/stat; }
for pid in $(cat /proc/$(parent $(parent $PPID))/task/*/children); do xargs -0 </proc/$pid/cmdline; done"""


def workers(site):
    flags = [re.findall(r"--([\w-]+)=(\d+)", line) for line in site.output().decode().splitlines()]
    return [{name: int(value) for name, value in pairs} for pairs in flags]


def test_flags_start_from_the_current_folder_and_the_file_from_its_own(site):
    site.write("in/a", "beside the file\n")
    here = site.write("here/in", "here\n").parent
    done = cli("run", site.job({}).file, cwd=here)
    assert site.lines() == [b"beside the file"] and done.stdout == b"" and "Complete" in done.stderr
    cli("run", site.file, "--input", "in", "--output", "out", cwd=here)
    assert (here / "out/part-00000").read_text() == "here\n"


def test_literal_env_values_join_our_own_environment(site):
    site.write("in/a", "a\n")
    site.env |= {"OURS": "kept", "BOTH": "ours"}
    site.job({"map": sh("echo $OURS $BOTH")}, env=[{"name": "BOTH", "value": "literal"}]).run()
    assert site.lines() == [b"kept literal"]


@pytest.mark.parametrize("cores", [1, 2])
def test_one_worker_has_a_slot_for_each_core(site, cores):
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    site.write("in/a", "a\n")
    site.job({"map": sh(WORKERS)})
    cli("run", site.file, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
    assert [worker["slots"] for worker in workers(site)] == [len(allowed)]


def test_workers_share_the_memory(site):
    site.write("in/a", "a\n")
    # In the last step, spare workers would be sent away.
    site.job({"map": sh(WORKERS)}, {}, workers={"slots": 5}).run("--workers", "3", "--memory", "600Mi")
    assert [worker["slots"] for worker in workers(site)] == [5, 5, 5]
    assert 500 << 20 < sum(worker["memory-limit"] for worker in workers(site)) < 600 << 20


def test_a_replayed_reduce_gets_its_maps_and_leaves_no_output(site):
    site.write("in/a", "b\na\n")
    reduce = sh(f"cat >{site.folder}/seen-$mapreduce_task_id")
    site.job({"map": sh("tr a-z A-Z")}, {"reduce": reduce, "partition": {"count": 1}}, {"reduce": reduce})
    site.run("--task", "step-2-reduce-0")
    assert [(path.name, path.read_text()) for path in site.folder.glob("seen-*")] == [
        ("seen-step-2-reduce-0", "A\nB\n")
    ]
    assert not site.out.exists()


def test_the_deadline_ends_a_local_run(site):
    site.write("in/a", "a\n")
    assert "activeDeadlineSeconds" in site.job({"map": sh("sleep 999")}, activeDeadlineSeconds=1).failure()["message"]


@pytest.mark.parametrize(
    "field",
    ["activeDeadlineSeconds", "startDeadlineSeconds", "faults.maxAttempts", "workers.replicas", "workers.slots"],
)
def test_a_zero_that_a_cluster_would_refuse_is_refused_here(site, field):
    assert f"{field}: must be at least 1" in site.job({}).run("--set", f"{field}=0", expect=2)["stderr"]


def start_held_run(site):
    """Returns once the run's task has started. The task ends when the file `go` appears."""
    site.write("in/a", "a\n")
    (site.folder / "tmp").mkdir()
    site.env["TMPDIR"] = str(site.folder / "tmp")
    script = f"touch {site.folder}/started; until [ -e {site.folder}/go ]; do sleep 0.05; done; cat"
    process = site.job({"map": sh(script)}).start()
    until((site.folder / "started").exists)
    return process


@pytest.mark.parametrize("command", ["run", "clean"])
def test_the_next_command_removes_the_scratch_folder_of_a_run_that_was_killed_whole(site, command):
    process = start_held_run(site)
    # All are frozen first, so that none sees another die and tidies up.
    everyone = [process.pid, *descendants(process.pid)]
    for sent in (signal.SIGSTOP, signal.SIGKILL):
        for pid in everyone:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, sent)
    site.write("go", "")
    process.communicate()
    assert len(os.listdir(site.folder / "tmp")) == 1
    cli(command, site.file if command == "run" else site.out, env=site.env)
    assert os.listdir(site.folder / "tmp") == []


def test_a_run_leaves_a_live_runs_scratch_folder_and_the_users_own_alone(site):
    process = start_held_run(site)
    site.write("tmp/mapreduce-notes/todo", "mine")
    linked = site.write("elsewhere/mapreduce-run.lock", "")
    (site.folder / "tmp/mapreduce-link").symlink_to(linked.parent)
    before = set(os.listdir(site.folder / "tmp"))
    site.job({}, output={"url": "other"}).run()
    assert set(os.listdir(site.folder / "tmp")) == before and len(before) == 3
    site.write("go", "")
    finish(process)
    assert site.lines() == [b"a"] and linked.exists()


def test_an_interrupted_run_prints_the_command_that_resumes_it(site):
    site.write("in/a", "a\n")
    held = f"touch {site.folder}/started; until [ -e {site.folder}/go ]; do sleep 0.05; done; cat"
    process = site.job({"map": sh(f"echo >>{site.folder}/runs; cat")}, {"map": sh(held)}).start("--workers", "2")
    until((site.folder / "started").exists)
    process.send_signal(signal.SIGINT)
    told = process.communicate(timeout=90)[1].decode()
    command = shlex.split(re.search("To go on from its finished work: (.*)", told)[1])
    assert command == [*map(str, process.args), "--resume"] and process.returncode == 130
    site.write("go", "")
    done = cli(*command[1:])
    [notice] = json.loads(done.stdout)["notices"]
    assert done.stderr.count(f"note: {notice}\n") == 1 and "resuming" in notice
    assert site.lines() == [b"a"] and (site.folder / "runs").read_text() == "\n"


@pytest.mark.parametrize("settings", [{}, {"locality": {"mode": "PerNode"}}], ids=["resumable", "never resumable"])
def test_resume_with_no_earlier_work_says_so_and_runs(site, settings):
    site.write("in/a", "a\n")
    status = site.job({"map": sh("cat")}, input=settings).run("--resume")
    [notice] = status["notices"]
    assert status["stderr"].count(notice) == 1 and site.lines() == [b"a"]
