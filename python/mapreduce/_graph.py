"""What a dataset is made of. Each node names those that it reads."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mapreduce._fields import Fields
    from mapreduce._program import Call, Fold


class Node:
    def __init__(self, *parents: Node) -> None:
        self.parents = parents


class Read(Node):
    """An input of the job."""

    def __init__(self, fields: Fields) -> None:
        super().__init__()
        self.fields = fields


class Apply(Node):
    """A map or a filter."""

    def __init__(self, parent: Node, call: Call) -> None:
        super().__init__(parent)
        self.call = call


class Union(Node):
    """The records of each parent in turn."""


class Shuffle(Node):
    """A step that brings records together. The parents are its input, and the right side of its join."""

    def __init__(self, name: str, parents: tuple[Node, ...], fields: Fields, **reducers: Call | Fold | None) -> None:
        super().__init__(*parents)
        self.name = name
        self.fields = fields
        #: The step's `reduce` and `combine`.
        self.reducers = {field: reducer for field, reducer in reducers.items() if reducer is not None}

    def with_fields(self, fields: Fields) -> Shuffle:
        return Shuffle(self.name, self.parents, self.fields | fields, **self.reducers)
