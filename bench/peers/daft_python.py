"""daft_python.py words|sessions IN_DIR OUT_DIR: the user's functions as Daft's UDFs."""

import os
import sys
from pathlib import Path
from typing import Any

import daft
import functions
import pyarrow as pa
from daft import DataType, col

PAIRS = pa.large_list(pa.struct([("word", pa.large_string()), ("n", pa.int64())]))
COUNTS = DataType.struct({"sessions": DataType.int64(), "clicks": DataType.int64()})
#: No input has this byte, so nothing is quoted.
NO_QUOTE = "\x01"


def words(lines: daft.Series) -> Any:
    return pa.array([list(functions.words(line)) for line in lines.to_pylist()], PAIRS)


def sessionise(user: str, times: list[int]) -> dict[str, int]:
    _, sessions, clicks = functions.sessionise(user, times)
    return {"sessions": sessions, "clicks": clicks}


workload, source, out = sys.argv[1:]
if workload == "words":
    udf: Any = daft.func.batch(return_dtype=DataType.from_arrow_type(PAIRS), use_process=True)(words)
    lists = daft.read_text(f"{source}/*").select(udf(col("text")).alias("pair"))
    pairs = lists.explode("pair").select(col("pair").unnest())
    rows = pairs.where(col("word").not_null()).groupby("word").sum("n")
else:
    udf = daft.func(return_dtype=COUNTS, unnest=True)(sessionise)
    users = daft.read_json(f"{source}/*").groupby("user").agg(col("ts").list_agg())
    rows = users.select("user", udf(col("user"), col("ts")))
rows.write_csv(out, delimiter="\t", quote=NO_QUOTE, header=False)
for number, path in enumerate(sorted(Path(out).iterdir())):
    path.rename(path.with_name(f"part-{number}"))
# Now and then, Daft's threads crash the interpreter while it shuts down.
os._exit(0)
