"""Turns keyword arguments into the fields of a job. The engine checks them."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Fields = dict[str, Any]

#: The keys within these are the user's own.
_MAPS = {"types", "params", "args", "labels", "annotations", "nodeSelector"}
#: One name may stand for a list.
_LISTS = {"columns", "partitionBy", "groupBy", "orderBy", "using"}
#: Their values may be in snake case too.
_CHOICES = {"format", "kind", "ifExists", "compression", "mode", "onMissingNode"}


def fields(**arguments: object) -> Fields:
    """The fields with their names in camel case, less those that are None."""
    return _renamed(arguments)


def _renamed(arguments: Mapping[str, object]) -> Fields:
    renamed = {}
    for name, value in arguments.items():
        if value is not None:
            field = name[:1] + _capitalized(name)[1:]
            renamed[field] = _value(field, value)
    return renamed


def _capitalized(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _value(field: str, value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, str) and field in _LISTS:
        return [value]
    if isinstance(value, str) and field in _CHOICES:
        return _capitalized(value)
    if isinstance(value, dict):
        return dict(value) if field in _MAPS else _renamed(value)
    if isinstance(value, list | tuple):
        return [_value("", item) for item in value]
    if not isinstance(value, str | int | float):
        raise TypeError(f"{field or 'an entry'} cannot be {value!r}; give a str, a number, a list or a dict")
    return value
