"""The MinHash example on a million near copies of one text. `CHECK_SCALE=0.01` runs it on a hundredth of them."""

import os
import shutil

from measure import measure
from support.documents import read_rows, write_near_copies
from support.jobs import MAPREDUCE, ROOT

COPIES = int(1_000_000 * float(os.environ.get("CHECK_SCALE", "1")))


def test_a_million_near_copies_leave_the_least_id_within_256_mib(tmp_path):
    survivors = write_near_copies(tmp_path / "in", COPIES)
    job = ROOT / "examples/python/near_duplicates.py"
    # The first run of a job file installs its packages, which should not be measured.
    measure(f"{MAPREDUCE} run {job} --output {tmp_path}/sample")

    flags = f"--input {tmp_path}/in --output {tmp_path}/out --memory 256Mi"
    run = measure(f"{MAPREDUCE} run {job} {flags}", sample_seconds=0.05)
    print(f"\n{COPIES} near copies: {run.mebibytes:.0f} MiB, {run.wall:.1f} s, {run.cpu:.1f} s of CPU", end="")

    assert sorted(row["id"] for row in read_rows(tmp_path / "out")) == survivors
    assert run.mebibytes <= 256
    shutil.rmtree(tmp_path)
