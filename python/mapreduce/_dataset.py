"""The calls that describe a job. None of them runs anything, except `collect`."""

from __future__ import annotations

from mapreduce._engine import ParcelOpener, parcel
from mapreduce._fields import fields
from mapreduce._graph import Apply, Node, Read, Shuffle, Union
from mapreduce._job import Job
from mapreduce._program import Call, Fold

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Sequence
    from typing import Any

    from mapreduce._fields import Fields

    Function = Callable[[Any], object] | type
    Reducer = Callable[[Any, Any], object] | type | Fold


class Dataset:
    """Records that a job reads or computes. Each method returns a new dataset.

    A record is a `str` or `bytes` (a line), a `dict` (a row), or a tuple (a key, and then a value or several).
    Where a method takes a class, each slot makes one instance and calls that. A result must not depend on earlier
    calls. `parts` is the number of parts, which by default follows the input's size.
    """

    def __init__(self, node: Node) -> None:
        self._node = node

    def map(self, function: Function) -> Dataset:
        """Calls `function(record)`, which returns one record, a list or generator of them, or None."""
        return Dataset(Apply(self._node, Call("map", function)))

    def filter(self, function: Function) -> Dataset:
        """Keeps the records for which `function(record)` is true. It must not change them."""
        return Dataset(Apply(self._node, Call("filter", function)))

    def map_batches(self, function: Function) -> Dataset:
        """Calls `function(batch)` with a `Batch` of rows, which Polars, DuckDB and pyarrow take with no copy.

        It returns any Arrow table, a list or generator of them, or None. Where a batch ends depends on the input and
        the job alone.
        """
        return Dataset(Apply(_rows("map_batches", self._node), Call("map_batches", function)))

    def reduce(self, function: Reducer, combine: Reducer | None = None, *, parts: int | None = None) -> Dataset:
        """Calls `function(key, values)` for each key, with the values as a stream, in input order.

        It returns records as a map does, and no key is added to them. `combine` shrinks each map's output first. It
        returns `(key, value)` tuples, and may run any number of times.
        """
        if isinstance(function, Fold) and function.name in ("count", "mean") and combine not in (None, function):
            raise TypeError(f"{function!r} must see every value, and combines by itself; leave out combine")
        reducer = _reducer(function)
        combiner = None if combine is None else _reducer(combine)
        return Dataset(Shuffle(reducer.step_name, (self._node,), _partition(parts), reduce=reducer, combine=combiner))

    def group_by(self, *columns: str, order_by: str | Sequence[str] | None = None, parts: int | None = None) -> Groups:
        """Groups rows by columns. `order_by` orders each group's rows, with entries such as `"ts desc"`."""
        _check_names("group_by", columns)
        return Groups(self._node, fields(group_by=columns or None, order_by=order_by) | _partition(parts))

    def aggregate(self, **aggregates: str) -> Dataset:
        """One row for all rows, as in `aggregate(hits="count(*)")`."""
        return self.group_by().aggregate(**aggregates)

    def sort(self, *order_by: str, parts: int | None = None) -> Dataset:
        """Sorts all rows, by entries such as `"ts desc"`. Nulls come last, and ties keep their order."""
        _check_names("sort", order_by)
        return Dataset(_on_rows("sort", self._node, fields(order_by=order_by) | _partition(parts)))

    def shuffle(self, seed: int = 0, *, parts: int | None = None) -> Dataset:
        """Puts all records in a random order, which is the same in every run with this seed."""
        return self._rearranged("shuffle", fields(order_by=f"random({seed})") | _partition(parts))

    def limit(self, count: int) -> Dataset:
        """The first `count` records."""
        return self._rearranged("limit", fields(limit=count))

    def _rearranged(self, name: str, step: Fields) -> Dataset:
        """A step on rows that names no column. Records that may be no rows pass through it inside one."""
        node = self._node
        if _gives_rows(node):
            return Dataset(_rearranged_rows(name, node, step))
        is_restored = isinstance(node, Apply) and node.call.kind == "restore"
        rows = node.parents[0] if is_restored else Apply(node, Call("map", _as_row))
        restore = Call("restore", _Restore)
        restore.step_name = name
        return Dataset(Apply(_rearranged_rows(f"{name}-packed", rows, step), restore))

    def join(
        self, other: Dataset, using: str | Sequence[str], kind: str = "Inner", *, parts: int | None = None
    ) -> Dataset:
        """Joins rows. An entry of `using` is a column of both sides, or `"left_column = right_column"`.

        `kind` is Inner, Left, Full, Semi or Anti.
        """
        join = fields(join={"using": using, "kind": kind}) | _partition(parts)
        return Dataset(Shuffle("join", (_rows("join", self._node), _rows("join", _node_of(other, "join"))), join))

    def union(self, *others: Dataset) -> Dataset:
        """These records, and then the others'."""
        return Dataset(Union(self._node, *(_node_of(other, "union") for other in others)))

    def repeat(self, times: int, until_zero: str | None = None) -> Dataset:
        """Runs the last map and reduce `times` times, each round on the result of the one before.

        Filters and a join between the two are repeated too. `until_zero` names a counter. The rounds then end after one
        that leaves it at 0, and the job fails if none does.
        """
        node = self._node
        if not isinstance(node, Shuffle) or "repeat" in node.fields:
            raise TypeError("repeat must come right after a reduce, which it repeats with the map before it")
        return Dataset(node.with_fields(fields(repeat=times, until_zero=until_zero)))

    def write(self, url: str | os.PathLike[str], **output_fields: object) -> Job:
        """The job that writes the records to the folder `url`.

        Keyword arguments are the output's fields in snake case, such as `format="Parquet"` or `partition_by="dt"`.
        """
        return Job(self._node, fields(output={"url": url, **output_fields}))

    def collect(self) -> list[Any]:
        """Computes the records in this process, and returns them. It is for unit tests and notebooks.

        Paths are relative to the working folder, and a function's exception is raised as it is.
        """
        from mapreduce._collect import collect

        return collect(self._node)


class Groups:
    """What `Dataset.group_by` returns."""

    def __init__(self, node: Node, grouping: Fields) -> None:
        self._node = node
        self._grouping = grouping

    def reduce(self, function: Reducer) -> Dataset:
        """Calls `function(key, rows)` for each group, with the rows as a stream of dicts.

        One column gives a plain key, and several give a tuple. It returns records as a map does.
        """
        if not self._grouping.keys() & {"groupBy", "orderBy"}:
            raise TypeError("group_by needs a column or order_by before reduce")
        reducer = _reducer(function)
        return Dataset(_on_rows(reducer.step_name, self._node, self._grouping, reducer))

    def aggregate(self, **aggregates: str) -> Dataset:
        """One row for each group, as in `aggregate(hits="count(*)", p95="quantile(latency, 0.95)")`."""
        entries = [f"{call} as {_quoted(name)}" for name, call in aggregates.items()]
        return Dataset(_on_rows("aggregate", self._node, self._grouping | fields(aggregate=entries)))

    def limit(self, count: int) -> Dataset:
        """The first `count` rows of each group."""
        return Dataset(_on_rows("limit", self._node, self._grouping | fields(limit=count)))


def _on_rows(name: str, parent: Node, step: Fields, reducer: Call | Fold | None = None) -> Shuffle:
    """A join and the grouping after it are one step, so that `repeat` takes in both."""
    if isinstance(parent, Shuffle) and parent.fields.keys() == {"join"}:
        return Shuffle(name, parent.parents, parent.fields | step, reduce=reducer)
    return Shuffle(name, (_rows(name, parent),), step, reduce=reducer)


def _rearranged_rows(name: str, rows: Node, step: Fields) -> Shuffle:
    if "limit" in step and isinstance(rows, Shuffle) and rows.fields.keys() - {"join"} == {"orderBy"}:
        # One step finds the first rows without sorting the others.
        return rows.with_fields(step)
    return _on_rows(name, rows, step)


def _gives_rows(node: Node) -> bool:
    """Whether all records are sure to be rows. A user's map or reducer may return any."""
    if isinstance(node, Read):
        has_rows = node.fields.get("format") in ("Csv", "Json", "Parquet") or _selects_rows(node)
        return has_rows and not node.fields.get("withSource")
    if isinstance(node, Shuffle):
        return not node.reducers
    if isinstance(node, Apply) and node.call.kind != "filter":
        return node.call.kind == "map_batches"
    return all(_gives_rows(parent) for parent in node.parents)


def _selects_rows(node: Read) -> bool:
    return bool(node.fields.keys() & {"columns", "where", "types"})


def _plain_format(node: Node) -> str | None:
    """The format of the input that the records come straight from, if that gives no rows."""
    while isinstance(node, Apply) and node.call.kind == "filter":
        node = node.parents[0]
    if isinstance(node, Apply) and node.call.kind == "restore":
        as_row = node.parents[0]
        while isinstance(as_row, Shuffle):
            as_row = as_row.parents[0]
        return _plain_format(as_row.parents[0])
    if isinstance(node, Union):
        formats = {_plain_format(parent) for parent in node.parents}
        return formats.pop() if len(formats) == 1 else None
    if not isinstance(node, Read) or _selects_rows(node):
        return None
    format: str = node.fields.get("format", "Lines")
    return format if format in ("Lines", "Range", "WholeFile") else None


def _rows(method: str, node: Node) -> Node:
    """Lines may be JSON objects, which the engine takes for rows."""
    if _plain_format(node) in ("Range", "WholeFile"):
        raise TypeError(f"{method} works on rows; map each record to a dict first")
    return node


def _as_row(record: object) -> dict[str, bytes]:
    return {"record": parcel(record)}


class _Restore:
    """Undoes `_as_row`."""

    def __init__(self) -> None:
        self._opener = ParcelOpener()

    def __call__(self, row: dict[str, bytes]) -> object:
        return self._opener.open(row["record"])


def _reducer(function: Reducer) -> Call | Fold:
    if function in (sum, min, max, len):
        name = "count" if function is len else getattr(function, "__name__", "")
        raise TypeError(f"a reducer takes a key and its values, as Python's own function does not; use mr.{name}")
    return function if isinstance(function, Fold) else Call("reduce", function)


def _check_names(method: str, columns: Sequence[object]) -> None:
    for column in columns:
        if not isinstance(column, str):
            raise TypeError(f'{method} takes the names of columns, as in {method}("a", "b"), and not {column!r}')


def _partition(parts: int | None) -> Fields:
    return {} if parts is None else fields(partition={"count": parts})


def _node_of(dataset: Dataset, method: str) -> Node:
    if not isinstance(dataset, Dataset):
        raise TypeError(f"{method} takes a dataset, such as mr.parquet(url), and not {dataset!r}")
    return dataset._node


def _quoted(name: str) -> str:
    if name.isascii() and name.isidentifier():
        return name
    return '"' + name.replace('"', '""') + '"'
