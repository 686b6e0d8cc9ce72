"""Lays a graph out as a job's steps.

Maps and filters get no step of their own. They wait until something needs their result, and then run as one program.
"""

from __future__ import annotations

from mapreduce._graph import Apply, Node, Read, Shuffle, Union
from mapreduce._program import Call, Fold, Mistake, Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mapreduce._fields import Fields


class Branch:
    """An input, with the calls that its records have yet to go through."""

    def __init__(self, source: Fields, calls: tuple[Call, ...] = (), holds_objects: bool = False) -> None:
        self.source = source
        self.calls = calls
        #: Whether it is the result of a Python program.
        self.holds_objects = holds_objects

    def then(self, *calls: Call) -> Branch:
        return Branch(self.source, self.calls + calls, self.holds_objects)


class Plan:
    """The inputs and steps that compute `result`. Their programs are named `owner`, with their place in `args`.

    `receiver` gets the result's records in a step of its own, so that it shares no object with a function.
    """

    def __init__(self, result: Node, owner: str, receiver: Call | None = None) -> None:
        self.inputs: list[Fields] = []
        self.steps: list[Fields] = []
        self.programs: dict[str, Program] = {}
        self._owner = owner
        self._readers = _count_readers(result)
        self._known: dict[Node, list[Branch]] = {}

        branches = self._branches(result)
        if receiver is not None:
            branches = [branch.then(receiver) for branch in self._with_no_calls(branches)]
        if not self._is_last_step(branches) or branches[0].calls:
            self._materialize(branches)

    def sources(self) -> list[Fields]:
        """Every input, the steps' own included."""
        sources = list(self.inputs)
        for step in self.steps:
            sources += step.get("from", [])
            if "join" in step:
                sources.append(step["join"]["with"])
        return sources

    def _branches(self, node: Node) -> list[Branch]:
        if node not in self._known:
            branches = self._new_branches(node)
            # Each function runs once for a record, also if several steps read its result.
            if self._readers[node] > 1:
                branches = self._with_no_calls(branches)
            self._known[node] = branches
        return self._known[node]

    def _new_branches(self, node: Node) -> list[Branch]:
        if isinstance(node, Read):
            return [Branch(node.fields)]
        if isinstance(node, Union):
            return [branch for parent in node.parents for branch in self._branches(parent)]
        if isinstance(node, Apply):
            return self._applied(self._branches(node.parents[0]), node.call)
        assert isinstance(node, Shuffle)
        return [self._shuffle(node)]

    def _applied(self, branches: list[Branch], call: Call) -> list[Branch]:
        # All batches must have one schema, which is known only once the records before them are written.
        has_records = any(earlier.kind != "map_batches" for branch in branches for earlier in branch.calls)
        if call.kind == "map_batches" and has_records:
            branches = [self._materialize(branches)]
        branches = [branch.then(call) for branch in branches]
        if call.kind == "restore":
            # `--until` and the list of skipped records then show the records, and not the rows that held them.
            return [self._materialize(branches)]
        return branches

    def _shuffle(self, node: Shuffle) -> Branch:
        left, *right = node.parents
        fields = dict(node.fields)
        looped: tuple[Call, ...] = ()
        if "repeat" in fields:
            left, looped = _last_map(left)
        branches = self._branches(left)
        for side in right:
            others = self._branches(side)
            fields["join"] = fields["join"] | {"with": others[0] if len(others) == 1 else self._materialize(others)}
        return self._add_step(node.name, branches, fields, node.reducers, looped)

    def _with_no_calls(self, branches: list[Branch]) -> list[Branch]:
        return [self._materialize(branches)] if any(branch.calls for branch in branches) else branches

    def _materialize(self, branches: list[Branch]) -> Branch:
        names = [call.step_name for branch in branches for call in branch.calls]
        if not names and any(branch.holds_objects for branch in branches):
            # With no Python program the step would turn objects into text.
            return self._add_step("copy", branches, {"map": Program()}, {})
        return self._add_step(names[0] if names else "copy", branches, {}, {})

    def _add_step(
        self,
        name: str,
        branches: list[Branch],
        fields: Fields,
        reducers: dict[str, Call | Fold],
        looped: tuple[Call, ...] = (),
    ) -> Branch:
        """`looped` are the calls of every round. The branches' own calls come before them in the first."""
        right = [fields["join"]["with"]] if "join" in fields else []
        distinct = self._distinct(branches + right)
        branches = distinct[: len(branches)]
        at = f"steps[{len(self.steps)}]"
        step: Fields = {"name": self._new_name(name)}

        shares_map = len(branches) == 1 and not ("repeat" in fields and branches[0].calls)
        step_calls = branches[0].calls + looped if shares_map else looped
        inputs = []
        for position, branch in enumerate(branches):
            has_own_map = branch.calls and not shares_map
            own_calls = branch.calls + looped if has_own_map else ()
            inputs.append(self._input(branch, own_calls, f"{at}.from[{position}].map"))
        if not self.steps:
            self.inputs = inputs
        elif inputs != [{"step": self.steps[-1]["name"]}]:
            step["from"] = inputs
        if step_calls or "map" in fields:
            step["map"] = self._program(Program(step_calls), f"{at}.map")

        step |= {field: value for field, value in fields.items() if field != "map"}
        if right:
            other = distinct[-1]
            step["join"] = fields["join"] | {"with": self._input(other, other.calls, f"{at}.join.with.map")}
        for field, reducer in reducers.items():
            if isinstance(reducer, Fold):
                step[field] = {"python": f"mapreduce:{reducer.name}"}
            else:
                step[field] = self._program(Program([reducer]), f"{at}.{field}")
        self.steps.append(step)

        has_map = "map" in step or any("map" in source for source in inputs)
        works_on_rows = fields.keys() & {"join", "groupBy", "orderBy", "aggregate", "limit"}
        return Branch({"step": step["name"]}, holds_objects=bool(reducers) or (has_map and not works_on_rows))

    def _distinct(self, branches: list[Branch]) -> list[Branch]:
        """One step may not read another twice, so it reads a copy the second time."""
        distinct: list[Branch] = []
        for branch in branches:
            is_repeated = "step" in branch.source and any(branch.source == other.source for other in distinct)
            if is_repeated:
                copy = self._materialize([Branch(branch.source, holds_objects=branch.holds_objects)])
                branch = copy.then(*branch.calls)
            distinct.append(branch)
        return distinct

    def _input(self, branch: Branch, calls: tuple[Call, ...], at: str) -> Fields:
        fields = dict(branch.source)
        if branch.calls and branch.calls[0].kind == "map_batches":
            # An input with `types`, even with none in it, is read as batches of rows.
            fields.setdefault("types", {})
        if calls:
            fields["map"] = self._program(Program(calls), at)
        return fields

    def _program(self, program: Program, at: str) -> Fields:
        self.programs[at] = program
        return {"python": self._owner, "args": {"at": at, "calls": program.label}}

    def _is_last_step(self, branches: list[Branch]) -> bool:
        return bool(self.steps) and [branch.source for branch in branches] == [{"step": self.steps[-1]["name"]}]

    def _new_name(self, wanted: str) -> str:
        stem = wanted.strip("_") or "step"
        taken = {step["name"] for step in self.steps}
        name = stem
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}-{number}"
        return name


def _count_readers(result: Node) -> dict[Node, int]:
    readers = {result: 1}
    unvisited = [result]
    while unvisited:
        for parent in unvisited.pop().parents:
            if parent not in readers:
                unvisited.append(parent)
            readers[parent] = readers.get(parent, 0) + 1
    return readers


def _last_map(node: Node) -> tuple[Node, tuple[Call, ...]]:
    """Takes the last map off a node, with the filters after it. Returns what is left, and those calls."""
    calls: tuple[Call, ...] = ()
    while isinstance(node, Apply) and node.call.kind != "restore":
        call = node.call
        if call.kind == "map_batches":
            raise Mistake("repeat cannot repeat map_batches; use map, or call it in a loop of your own")
        calls = (call, *calls)
        node = node.parents[0]
        if call.kind == "map":
            break
    return node, calls
