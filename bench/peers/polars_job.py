"""polars_job.py wc|sort|join IN_DIR OUT_DIR [USERS_DIR]"""

import os
import sys

import polars as pl

job, source, out, *users = sys.argv[1:]
os.mkdir(out)
frame = pl.scan_csv(f"{source}/*.txt", has_header=False, separator="\x01", quote_char=None, schema={"l": pl.String})
if job == "wc":
    words = frame.select(pl.col("l").str.replace_all("\t", " ", literal=True).str.split(" ")).explode("l")
    frame = words.filter(pl.col("l") != "").group_by("l").len()
elif job == "join":
    left, right = (
        pl.scan_csv(f"{folder}/*.txt", has_header=False, separator="\t", schema=dict.fromkeys(columns, pl.String))
        for folder, columns in [(users[0], "kn"), (source, "ktv")]
    )
    frame = right.join(left, on="k").select(*"kntv")
else:
    frame = frame.sort("l")
frame.sink_csv(f"{out}/part-0", include_header=False, separator="\t", quote_style="never", engine="streaming")
