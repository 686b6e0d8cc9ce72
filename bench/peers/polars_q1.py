"""polars_q1.py IN_DIR OUT_DIR"""

import sys
from datetime import date

import polars as pl
from q1_frames import KEYS, LAST_DAY, report, totals

source, out = sys.argv[1:]
items = pl.scan_parquet(f"{source}/lineitem.parquet").filter(pl.col("l_shipdate") <= date.fromisoformat(LAST_DAY))
report(totals(items)).sort(KEYS).sink_parquet(f"{out}/part-0.parquet", compression="zstd", mkdir=True)
