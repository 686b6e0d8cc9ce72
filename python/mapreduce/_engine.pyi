from collections.abc import Callable
from os import PathLike
from typing import final

from mapreduce._program import Program

_Resolve = Callable[[str, dict[str, str | int], str], Program]

@final
class Batch:
    """Rows in Arrow's format. Pass it to `polars.DataFrame`, `pyarrow.table` or DuckDB."""

    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
    def __arrow_c_array__(self, requested_schema: object | None = None) -> tuple[object, object]: ...
    def __arrow_c_schema__(self) -> object: ...
    def __len__(self) -> int: ...

def counter(name: str, amount: int = 1) -> None:
    """Adds `amount` to the job's counter `name`, and tells the task timeout that the task is alive.

    Only the attempt that wins is counted. Outside a task it does nothing.
    """

def note_fork() -> None: ...
def run_in_process(spec: str, scratch: str | PathLike[str], resolve: _Resolve) -> None: ...
def serve(resolve: _Resolve) -> bool: ...
def tick() -> None: ...
