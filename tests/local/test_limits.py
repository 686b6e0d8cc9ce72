"""Jobs under the system's limits on open files and on memory."""

import json
import os
import resource
import sys
from pathlib import Path

import pytest
from support.jobs import SORT, cli, command_line, descendants, finish, until


# Under the lower limit the maps need more than one pass, and make more groups than there are descriptors.
@pytest.mark.parametrize(("limit", "maps"), [(1024, 1100), (40, 900)])
def test_a_reduce_merges_more_maps_than_it_may_open_files(site, limit, maps):
    lines = [b"%02d\t%04d" % (number * 7 % 31, number) for number in range(maps)]
    site.write("in/a", b"".join(line + b"\n" for line in lines))
    site.job({**SORT, "partition": {"count": 1}}, input={"splitSize": len(lines[0]) + 1})

    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    # This much memory affords one slot, so the worker's own descriptors do not follow the machine's cores.
    done = cli("run", site.file, "--json", "--memory", "96Mi", env=site.env, preexec_fn=lower_limit)

    assert json.loads(done.stdout)["maps"]["total"] == maps
    assert site.lines() == sorted(lines, key=lambda line: line[:2])


# A mapper that holds 100 MiB and starts four children. Each waits until the test opens its named pipe.
PARENT = """
import os, sys, threading
held = bytearray(b"x") * (100 << 20)

def fork(gate, private=0):
    if (child := os.fork()) == 0:
        own = bytearray(b"y") * private
        open(gate).close()
        os._exit(0)
    os.waitpid(child, 0)

def fork_and_allocate(gate):
    fork(gate, private=100 << 20)

def vfork(gate):
    # The child opens the pipe before its exec, while it still runs in our address space.
    import ctypes
    libc = ctypes.CDLL(None)
    actions = ctypes.create_string_buffer(256)
    libc.posix_spawn_file_actions_init(actions)
    libc.posix_spawn_file_actions_addopen(actions, 0, gate.encode(), os.O_RDONLY, 0)
    argv = (ctypes.c_char_p * 2)(b"true", None)
    assert libc.posix_spawnp(None, b"true", actions, None, argv, None) == 0

threads = [threading.Thread(target=globals()[sys.argv[1]], args=[gate]) for gate in sys.argv[2:]]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("done")
"""


def job_with_children(site, how):
    gates = [site.folder / f"gate-{number}" for number in range(4)]
    for gate in gates:
        os.mkfifo(gate)
    site.write("in/a", "a\n")
    site.job({"map": {"command": [sys.executable, "-c", PARENT, how, *map(str, gates)]}})
    return gates


def bytes_read(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split()[1])


@pytest.mark.parametrize("how", ["fork", "vfork"])
def test_memory_that_a_mapper_shares_with_its_children_counts_once(site, how):
    gates = job_with_children(site, how)
    run = site.start("--memory", "300Mi")

    def family():
        return [pid for pid in descendants(run.pid) if how in command_line(pid)]

    until(lambda: len(family()) == 5 or run.poll() is not None)
    first_attempt = family()
    # The worker reads nothing but /proc now, so this much reading takes several looks at the five.
    (worker,) = [pid for pid in descendants(run.pid) if "worker" in command_line(pid)]
    enough = bytes_read(worker) + 100_000
    until(lambda: bytes_read(worker) > enough or family() != first_attempt)
    assert family() == first_attempt

    for gate in gates:
        gate.open("w").close()
    finish(run)
    assert site.lines() == [b"done"]


def test_memory_that_the_children_allocate_counts_in_full(site):
    job_with_children(site, "fork_and_allocate")
    assert "out of memory" in site.failure("--memory", "300Mi")["message"]
