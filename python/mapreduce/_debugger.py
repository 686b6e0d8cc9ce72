"""`breakpoint()` in a slot, whose own stdin is no terminal."""

import functools
import pdb
import sys
import threading
from types import FrameType

from mapreduce import _engine

_TICK_SECONDS = 0.2


class _Debugger(pdb.Pdb):
    has_input = True

    def cmdloop(self, intro: object = None) -> None:
        """Keeps the task from timing out while the user thinks."""
        resumed = threading.Event()

        def show_life() -> None:
            while not resumed.wait(_TICK_SECONDS):
                _engine.tick()

        threading.Thread(target=show_life, daemon=True).start()
        try:
            super().cmdloop(intro)
        finally:
            resumed.set()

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
