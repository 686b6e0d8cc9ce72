"""A slot of a job with Python programs. A worker starts it as `python -m mapreduce._slot`."""

from __future__ import annotations

import faulthandler
import gc
import os
import sys

from mapreduce import _engine, _params, _runtime
from mapreduce._job import Job
from mapreduce._program import Call, Fold, Mistake, Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The programs of each job that has been named, by their places in it.
_programs: dict[str, dict[str, Program]] = {}


def resolve(name: str, args: dict[str, str | int], role: str) -> Program:
    """The program that `{python: name, args}` stands for. `role` is `map` or `reduce`."""
    found = _find(name)
    if isinstance(found, Job):
        return _place_in(found, name, args)
    if isinstance(found, Fold) and role == "reduce" and not args:
        return Program(fold=found.name)
    if not callable(found):
        raise Mistake(f"{name} is {_runtime.show(found)}, but a {role} must be a function or a class")
    return Program([Call("map" if role == "map" else "reduce", found, args)])


def _find(name: str) -> Any:
    module, _, path = name.partition(":")
    if module not in sys.modules:
        __import__(module)
        # What an import makes is there to stay, so no collection need look at it again.
        gc.freeze()
    found: Any = sys.modules[module]
    for attribute in path.split("."):
        if not hasattr(found, attribute):
            raise Mistake(f"the module {module} has no {path!r}")
        found = getattr(found, attribute)
    return found


def _place_in(job: Job, name: str, args: dict[str, str | int]) -> Program:
    if name not in _programs:
        _programs[name] = job._plan(name).programs
        _params.are_all_declared = True
    at = str(args.get("at"))
    program = _programs[name].get(at)
    if program is None or program.label != args.get("calls"):
        found = "nothing" if program is None else program.label
        raise Mistake(
            f"{name} was to call {args.get('calls')} at {at}, but in a task it calls {found}; "
            "a job file must make the same job wherever it is imported, so let it choose by mr.param"
        )
    return program


def _debug(*_arguments: object, **_keywords: object) -> None:
    """Stands in for `breakpoint()`."""
    path = os.environ.get("MAPREDUCE_DEBUG_INPUT")
    if path is None or not any(attempt.is_replay for attempt in _runtime.attempts):
        return _say_once("breakpoint() stops only in a task that is run alone, with `mapreduce run --task`")
    from mapreduce._debugger import stop_at

    stop_at(sys._getframe(1), path)


_said: set[str] = set()


def _say_once(message: str) -> None:
    if message not in _said:
        _said.add(message)
        print(message, file=sys.stderr)


def _guard_against_forks() -> None:
    """A copy of this process must neither work for the worker, nor hide this one's death from it."""
    socket = os.fstat(sys.stdin.fileno())

    def hang_up() -> None:
        _engine.note_fork()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            path = f"/proc/self/fd/{descriptor}"
            if os.path.exists(path) and os.path.samestat(os.fstat(descriptor), socket):
                os.dup2(nowhere, descriptor, inheritable=False)
        os.close(nowhere)

    os.register_at_fork(after_in_child=hang_up)


def _keep_libraries_to_one_thread() -> None:
    """There is a slot for each core. A pool in each would crowd the machine, and round sums by its size."""
    for variable in "OMP_NUM_THREADS", "POLARS_MAX_THREADS":
        os.environ.setdefault(variable, "1")


def main() -> None:
    _keep_libraries_to_one_thread()
    # A crash then leaves its Python stack in the log, after all that was printed.
    faulthandler.enable(all_threads=False)
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[union-attr]
    sys.breakpointhook = _debug
    _guard_against_forks()
    sys.exit(0 if _engine.serve(resolve) else 1)


if __name__ == "__main__":
    main()
