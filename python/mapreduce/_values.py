"""What the extension needs to pack and unpack rarer values. It imports this module on first use."""

import enum
import os
from collections import deque
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pickle import dumps, loads

__all__ = ["UTC", "Decimal", "date", "datetime", "loads", "time", "timedelta"]

EPOCH = datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

_PLAIN_TYPES: tuple[type, ...] = (int, float, str, bytes, tuple, list)
#: Every supported Python reads it, and writes the same bytes.
_PICKLE_PROTOCOL = 5


def since_midnight(value: time) -> timedelta:
    return datetime.combine(EPOCH, value) - EPOCH


def pickle_if_possible(value: object) -> bytes | None:
    try:
        return dumps(value, _PICKLE_PROTOCOL)
    except Exception:
        return None


def stand_in(value: object) -> object:
    """A plainer value for text, rows and keys. NotImplemented if there is none."""
    if isinstance(value, enum.Enum):
        return value.value
    if hasattr(value, "__array_priority__") and hasattr(value, "tolist"):
        # A number or an array of NumPy's.
        return value.tolist()
    for plain in _PLAIN_TYPES:
        if isinstance(value, plain) and type(value) is not plain:
            return plain(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return _in_order(value)
    if isinstance(value, deque | range):
        return list(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, datetime):
        is_naive = value.utcoffset() is None
        moment = value if is_naive else value.astimezone(UTC)
        return datetime.combine(moment.date(), moment.time(), None if is_naive else UTC)
    if isinstance(value, Decimal):
        return Decimal(value) if value.is_finite() else float(value)
    # These take long to import, and most jobs never get here.
    import dataclasses
    import uuid

    if isinstance(value, uuid.UUID | os.PathLike | time):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return NotImplemented


def _in_order(values: set[object] | frozenset[object]) -> list[object]:
    try:
        return sorted(values)  # type: ignore[type-var]
    except TypeError:
        return sorted(values, key=repr)
