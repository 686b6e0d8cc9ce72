"""Where records come from.

A URL is a file, a folder or a glob: `s3://`, `file://` or a path relative to the job file. Keyword arguments are the
input's fields in snake case, such as `columns`, `where`, `types` and `split_size`.
"""

from __future__ import annotations

from mapreduce._dataset import Dataset
from mapreduce._fields import fields
from mapreduce._graph import Read

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os

    Url = str | os.PathLike[str]


def lines(url: Url, **input_fields: object) -> Dataset:
    """Each line as a `str`, with no ending. Bytes that are not UTF-8 become lone surrogates, and are written back."""
    return _read(url=url, **input_fields)


def csv(url: Url, **input_fields: object) -> Dataset:
    """Each row as a `dict`. A cell is a `str` unless `types` says otherwise."""
    return _read(url=url, format="Csv", **input_fields)


def json(url: Url, **input_fields: object) -> Dataset:
    """Each JSON object as a `dict`. Naming the `columns` that the job needs makes it much faster."""
    return _read(url=url, format="Json", **input_fields)


def parquet(url: Url, **input_fields: object) -> Dataset:
    """Each row as a `dict`, with dates, times, decimals and bytes as Python's own."""
    return _read(url=url, format="Parquet", **input_fields)


def files(url: Url, **input_fields: object) -> Dataset:
    """Each file as the tuple of its URL and its `bytes`."""
    return _read(url=url, format="WholeFile", **input_fields)


def range(count: int, **input_fields: object) -> Dataset:
    """The numbers from 0 up to `count`, each as an `int`."""
    return _read(format="Range", count=count, **input_fields)


def _read(**input_fields: object) -> Dataset:
    if isinstance(input_fields.get("url"), list | tuple):
        raise TypeError("an input has one URL; use a folder, a glob, or .union of several inputs")
    return Dataset(Read(fields(**input_fields)))
