"""A job's `executable` that cannot serve as a slot."""

import sys

import pytest

# Each stand-in counts its starts, and reads the greeting as a slot does.
GREETED = """#!{python}
import os, socket, sys, time
with open({starts!r}, "a") as starts:
    starts.write("x")
worker = socket.socket(fileno=0)
worker.recv(int.from_bytes(worker.recv(4, socket.MSG_WAITALL), "big"), socket.MSG_WAITALL)
"""

# The first release's library cannot decode the greeting. It hangs up, and then exits.
HANGS_UP = """
worker.close()
time.sleep(0.2)
sys.exit("failed to decode Protobuf message")
"""

# It answers with version 1 in that release's encoding, and waits for work.
ANSWERS_IN_PROTOBUF = """
worker.sendall(bytes([0, 0, 0, 2, 0x08, 1]))
worker.recv(1)
"""

# It answers {"Version": 127} in MessagePack.
ANSWERS_ANOTHER_VERSION = """
worker.sendall(bytes([0, 0, 0, 10, 0x81, 0xA7]) + b"Version" + bytes([127]))
worker.recv(1)
"""


def job_with_stand_in(site, behaviour):
    """Returns the file that has a byte for each start."""
    starts = site.folder / "starts"
    program = site.write("program", GREETED.format(python=sys.executable, starts=str(starts)) + behaviour)
    program.chmod(0o755)
    site.write("in/a", "a\n")
    site.job({"map": {"function": "split"}}, executable=str(program))
    return starts


@pytest.mark.parametrize(
    "behaviour", [HANGS_UP, ANSWERS_IN_PROTOBUF, ANSWERS_ANOTHER_VERSION], ids=["hangs up", "protobuf", "version"]
)
def test_an_executable_of_another_release_must_be_built_again(site, behaviour):
    starts = job_with_stand_in(site, behaviour)
    assert "build it again" in site.failure()["message"]
    assert starts.read_text() == "x"


def test_an_executable_that_is_killed_as_it_starts_is_tried_again(site):
    starts = job_with_stand_in(site, "os.kill(os.getpid(), 9)")
    assert "signal 9" in site.failure()["message"]
    assert len(starts.read_text()) > 1
