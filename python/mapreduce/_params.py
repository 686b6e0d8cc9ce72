"""A job's parameters."""

from __future__ import annotations

import os

from mapreduce._program import Mistake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Value = TypeVar("Value", str, bool, int, float)

#: The default of each parameter that has been asked for.
declared: dict[str, str | bool | int | float] = {}
#: Set in a slot once the job file is imported.
are_all_declared = False


def param(name: str, default: Value) -> Value:
    """Declares a parameter, and returns its value: that of `--param NAME=VALUE`, or else `default`.

    The value has the default's type. Call it while the job file is imported.
    """
    if type(default) not in (str, bool, int, float):
        raise TypeError(f"the default of the parameter {name!r} must be a str, a bool, an int or a float")
    if are_all_declared and name not in declared:
        raise Mistake(
            f"mr.param({name!r}) is first called inside a function, where --param cannot reach it; "
            "call it at the top of the job file, and use its value in the function"
        )
    declared[name] = default
    text = os.environ.get(f"MAPREDUCE_PARAM_{name}", os.environ.get(f"MAPREDUCE_PARAM_{name.upper()}"))
    if text is None:
        return default
    try:
        if isinstance(default, bool):
            return {"true": True, "false": False}[text]
        return type(default)(text)
    except (KeyError, ValueError):
        kind = {"bool": "true or false", "int": "a whole number", "float": "a number"}[type(default).__name__]
        raise Mistake(f"the parameter {name!r} must be {kind}, as its default is, and not {text!r}") from None
