"""What the extension calls around users' functions: at an attempt's start and end, and when one fails."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import ItemsView, KeysView, ValuesView

from mapreduce._program import Mistake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

#: A function may return its records in these, as in a list.
ORDERED_COLLECTIONS = (ItemsView, KeysView, ValuesView, deque)

_CURE_FOR_MISSING = (
    "list its package in the job file's `# /// script` dependencies or in spec.python.requirements, "
    "or put the module beside the job file or in spec.files"
)
_CURE_FOR_FILE = 'a task has only the job\'s own files, so add it with .configure(files=["NAME"]) or to spec.files'
_SHOWN_CHARACTERS = 300
_SHOWN_FRAMES = 12
#: A process's temporary folder outlasts any attempt, and `tempfile` asks for it only once.
_KEPT_VARIABLES = {"TMPDIR"}


class Attempt:
    """A running attempt."""

    def __init__(self, is_replay: bool) -> None:
        self.is_replay = is_replay
        #: What its variables were before it.
        self.outer_variables: dict[str, str | None] = {}


#: The innermost comes last. There are several while a function calls `collect`.
attempts: list[Attempt] = []
#: For each `collect` that is running, the exceptions of its functions.
collecting: list[list[BaseException]] = []


def begin_attempt(variables: list[tuple[str, str]], is_replay: bool) -> None:
    attempt = Attempt(is_replay)
    for name, value in variables:
        if name not in _KEPT_VARIABLES:
            attempt.outer_variables.setdefault(name, os.environ.get(name))
            os.environ[name] = value
    attempts.append(attempt)


def end_attempt() -> None:
    for name, value in attempts.pop().outer_variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    flush()


def flush() -> None:
    """What a function has printed belongs to this attempt's log."""
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not stream.closed:
            stream.flush()


def show(value: object) -> str:
    """The start of a value's `repr`."""
    text = repr(value)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."


def explain(error: BaseException, culprit: str, subject: tuple[str, object] | None) -> str:
    """The message for an exception of `culprit`. `subject` is what that was called for, such as a record."""
    where = "" if subject is None else f" on {subject[0]} {show(subject[1])}"
    if collecting:
        error.add_note(f"Raised by {culprit}{where}")
        collecting[-1].append(error)
    if isinstance(error, Mistake):
        return str(error)
    if isinstance(error, SystemExit):
        cure = "to drop a record, return None" if subject else 'put that call under `if __name__ == "__main__":`'
        summary = f"{culprit} called sys.exit({error.code!r}){where}; {cure}"
    elif isinstance(error, ModuleNotFoundError):
        summary = f"{culprit} needs the missing module {error.name!r}; {_CURE_FOR_MISSING}"
    elif isinstance(error, FileNotFoundError) and attempts and not collecting:
        summary = f"{culprit} did not find a file{where}; {_CURE_FOR_FILE}"
    else:
        summary = f"{culprit} raised {type(error).__name__}{where}"
    return f"{summary}\n{users_traceback(error)}"


def users_traceback(error: BaseException) -> str:
    """Python's own account of an exception, less the frames of this package and of `import`."""
    import traceback

    account = traceback.TracebackException.from_exception(error)
    ours = (os.path.dirname(__file__) + os.sep, "<frozen importlib")
    frames = [frame for frame in account.stack if not frame.filename.startswith(ours)]
    account.stack = traceback.StackSummary.from_list(frames[-_SHOWN_FRAMES:])
    text = "".join(account.format()).rstrip()
    # A worker's copies of the job's files are gone by the time that anybody reads this.
    for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if attempts else []:
        text = text.replace(f'File "{folder}{os.sep}', 'File "') if folder else text
    return text


def exit_child(error: BaseException | None) -> NoReturn:
    """Ends a process that users' code has forked, and that has returned to the engine."""
    status = 0
    try:
        if isinstance(error, SystemExit) and isinstance(error.code, int | None):
            status = error.code or 0
        elif error is not None:
            status = 1
            print(users_traceback(error), file=sys.stderr)
        flush()
    finally:
        os._exit(status)
