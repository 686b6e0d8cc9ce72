"""The programs that the extension runs: users' functions, and the reducers that are built in."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Literal

    Kind = Literal["map", "filter", "map_batches", "reduce", "restore"]


class Mistake(ValueError):
    """Something in a job whose message says it all, with no traceback."""


class Fold:
    """A reducer that runs in Rust, already inside the map. It gives `(key, result)` for each key."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.step_name = name

    def __repr__(self) -> str:
        return f"mr.{self.name}"


sum = Fold("sum")
"""Adds the values. Floats are added exactly, and the sum is rounded once."""
count = Fold("count")
"""Counts the values."""
min = Fold("min")
"""The least value. Values may be whatever keys may be."""
max = Fold("max")
"""The greatest value. Values may be whatever keys may be."""
mean = Fold("mean")
"""The mean of the values, as a float. That of decimals is a decimal."""


class Call:
    """One use of a user's function or class."""

    def __init__(self, kind: Kind, function: Callable[..., Any], args: dict[str, str | int] | None = None) -> None:
        if not callable(function):
            raise TypeError(f"{kind} takes a function or a class, and not {function!r}")
        self.kind = kind
        self.name: str = getattr(function, "__name__", type(function).__name__)
        #: What its step is called.
        self.step_name = kind if self.name == "<lambda>" else self.name
        #: What tells it from the job's other functions.
        self.label = self.name
        if self.name == "<lambda>" and hasattr(function, "__code__"):
            self.label = f"lambda at line {function.__code__.co_firstlineno}"
        self._function = function
        self._args = args or {}

    def load(self) -> Callable[..., Any]:
        """What to call. A class gets one instance in each process, however often the job names it."""
        if isinstance(self._function, type) and _has_callable_instances(self._function):
            identity = (self._function, *self._args.items())
            if identity not in _instances:
                _instances[identity] = self._function(**self._args)
            return _instances[identity]
        if not self._args:
            return self._function
        from functools import partial

        return partial(self._function, **self._args)


_instances: dict[tuple[object, ...], Callable[..., Any]] = {}


def _has_callable_instances(cls: type) -> bool:
    """Any other class, such as `str`, serves as a function."""
    return any("__call__" in vars(base) for base in cls.__mro__)


class Program:
    """What one `map`, `combine` or `reduce` of a step runs: some calls in a row, or else a fold."""

    def __init__(self, calls: Iterable[Call] = (), fold: str | None = None) -> None:
        calls = list(calls)
        self.fold = fold
        self.label = ", ".join(call.label for call in calls)
        #: These come first.
        self.batch_calls = [call for call in calls if call.kind == "map_batches"]
        self.calls = [call for call in calls if call.kind != "map_batches"]
