"""Runs a dataset in the calling process."""

from __future__ import annotations

import json
import os
import tempfile
import threading
from typing import Any

from mapreduce import _engine, _runtime
from mapreduce._fields import fields
from mapreduce._graph import Node
from mapreduce._plan import Plan
from mapreduce._program import Call, Program

_OWNER = "mapreduce:collect"

#: An attempt's variables and counters belong to the whole process.
_one_at_a_time = threading.RLock()


def collect(node: Node) -> list[Any]:
    records: list[Any] = []
    plan = Plan(node, _OWNER, receiver=Call("map", records.append))
    for source in plan.sources():
        if "url" in source and "://" not in source["url"]:
            source["url"] = "file://" + os.path.abspath(source["url"])

    def resolve(name: str, args: dict[str, str | int], role: str) -> Program:
        if name == _OWNER:
            return plan.programs[str(args["at"])]
        return Program(fold=name.partition(":")[2])

    with _one_at_a_time, tempfile.TemporaryDirectory(prefix="mapreduce-") as scratch:
        spec = {"inputs": plan.inputs, "steps": plan.steps} | fields(output={"url": f"file://{scratch}"})
        raised: list[BaseException] = []
        _runtime.collecting.append(raised)
        try:
            _engine.run_in_process(json.dumps(spec), scratch, resolve)
        except RuntimeError:
            if not raised:
                raise
        finally:
            _runtime.collecting.pop()
    if raised:
        raise raised[0]
    return records
