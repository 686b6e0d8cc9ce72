"""polars_job.py wc|sort IN_DIR OUT_DIR"""

import os
import sys

import polars as pl

job, source, out = sys.argv[1:]
os.mkdir(out)
frame = pl.scan_csv(f"{source}/*.txt", has_header=False, separator="\x01", quote_char=None, schema={"l": pl.String})
if job == "wc":
    words = frame.select(pl.col("l").str.replace_all("\t", " ", literal=True).str.split(" ")).explode("l")
    frame = words.filter(pl.col("l") != "").group_by("l").len()
else:
    frame = frame.sort("l")
frame.sink_csv(f"{out}/part-0", include_header=False, separator="\t", quote_style="never", engine="streaming")
