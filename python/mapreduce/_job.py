"""A dataset together with its output."""

from __future__ import annotations

import os

from mapreduce._fields import fields
from mapreduce._plan import Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from mapreduce._fields import Fields
    from mapreduce._graph import Node


class Job:
    """What `Dataset.write` returns. A job file names it `job`."""

    def __init__(self, result: Node, spec: Fields) -> None:
        self._result = result
        self._spec = spec

    def configure(
        self,
        *,
        files: Iterable[str | os.PathLike[str] | Mapping[str, object]] | None = None,
        **spec_fields: object,
    ) -> Job:
        """The job with more fields of its `spec`, in snake case, such as `faults={"skip_bad_records": 10}`.

        `files` are put in each task's working folder. One may be a path from the job file, and keeps that path.
        """
        entries = None if files is None else [_file_entry(file) for file in files]
        return Job(self._result, self._spec | fields(files=entries, **spec_fields))

    def _plan(self, owner: str) -> Plan:
        return Plan(self._result, owner)


def _file_entry(file: str | os.PathLike[str] | Mapping[str, object]) -> dict[str, object]:
    if not isinstance(file, str | os.PathLike):
        return dict(file)
    url = os.fspath(file)
    path = os.path.normpath(url)
    lies_beside_job = "://" not in url and not path.startswith(("/", ".."))
    return {"name": path if lies_beside_job else os.path.basename(path), "url": url}
