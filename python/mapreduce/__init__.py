"""MapReduce jobs from plain Python functions.

    import mapreduce as mr

    def words(line):
        for word in line.split():
            yield word, 1

    job = mr.lines("books/*.txt").map(words).reduce(mr.sum).write("counts")

Run the file with `mapreduce run`, or send it to a cluster with `mapreduce submit`.
"""

from mapreduce._dataset import Dataset, Groups
from mapreduce._job import Job
from mapreduce._params import param
from mapreduce._program import Fold, count, max, mean, min, sum
from mapreduce._readers import csv, files, json, lines, parquet, range

# Importing `typing` would take longer than all of this package.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from mapreduce._command import JobFailed, Status, run, submit
    from mapreduce._engine import Batch, counter

__all__ = [
    "Batch",
    "Dataset",
    "Fold",
    "Groups",
    "Job",
    "JobFailed",
    "Status",
    "count",
    "counter",
    "csv",
    "files",
    "json",
    "lines",
    "max",
    "mean",
    "min",
    "param",
    "parquet",
    "range",
    "run",
    "submit",
    "sum",
]

_LAZY_NAMES = {
    "_command": ("JobFailed", "Status", "run", "submit"),
    "_engine": ("Batch", "counter"),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        """Loads the heavier modules on first use, since every job imports this package twice."""
        for module, names in _LAZY_NAMES.items():
            if name in names:
                found = getattr(__import__(f"mapreduce.{module}", fromlist=names), name)
                globals()[name] = found
                return found
        raise AttributeError(f"module 'mapreduce' has no attribute {name!r}")
