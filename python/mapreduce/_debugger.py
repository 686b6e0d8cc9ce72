"""`breakpoint()` in a slot, whose own stdin is no terminal."""

import functools
import pdb
import sys
from types import FrameType

from mapreduce import _engine


class _Debugger(pdb.Pdb):
    has_input = True

    def preloop(self) -> None:
        # The time that a user takes is not the task's.
        _engine.set_waiting(True)
        super().preloop()

    def postloop(self) -> None:
        _engine.set_waiting(False)
        super().postloop()

    def do_EOF(self, arg: str) -> bool | None:
        """With no more commands to read, the task runs to its end."""
        self.has_input = False
        self.message("")
        return self.do_continue(arg)


@functools.cache
def _debugger(path: str) -> _Debugger:
    """There is only one, since it may have read commands ahead."""
    commands = open(path)  # noqa: SIM115
    debugger = _Debugger(stdin=commands, stdout=sys.stderr, nosigint=True)
    debugger.use_rawinput = False
    return debugger


def stop_at(frame: FrameType, path: str) -> None:
    """Stops in `frame`, and takes commands from the file at `path`."""
    debugger = _debugger(path)
    if debugger.has_input:
        debugger.set_trace(frame)
