"""duckdb_job.py SQL IN_DIR OUT_DIR [MEMORY_LIMIT]: the last statement's rows are the output."""

import os
import sys
from typing import Any

import duckdb

sql, source, out, *limit = sys.argv[1:]
os.mkdir(out)
config: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": False,
    "temp_directory": f"{out}.tmp",
}
database = duckdb.connect(config=config | ({"memory_limit": limit[0] + "B"} if limit else {}))
plain = "header=false, auto_detect=false, delim='\x01', quote='', escape=''"
*before, query = sql.replace("from lines", f"from read_csv('{source}/*', columns={{l: varchar}}, {plain})").split(";")
for statement in before:
    database.execute(statement)
database.execute(f"copy ({query}) to '{out}/part-0' (format csv, header false, delim '\t', quote '', escape '')")
