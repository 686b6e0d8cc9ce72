"""Outputs with `partitionBy` on a real S3 server."""

import json
import threading

import pyarrow.parquet
from support.jobs import cli
from support.s3 import error


def write_days(site, bucket, days, value, if_exists="ReplacePartitions", expect=0):
    table = pyarrow.table({"day": list(days), "value": [value] * len(days)})
    pyarrow.parquet.write_table(table, site.write("in/a.parquet", b""))
    output = {"url": bucket.url("out"), "format": "Parquet", "partitionBy": ["day"], "ifExists": if_exists}
    return site.job({}, input={"format": "Parquet"}, output=output).run(expect=expect)


def read_days(bucket):
    rows = map(json.loads, cli("cat", bucket.url("out")).stdout.splitlines())
    return {row["day"]: row["value"] for row in rows}


def test_the_files_of_many_folders_are_uploaded_side_by_side(site, bucket, proxy):
    days = [f"{number}/%é #" for number in range(40)]
    first_eight = threading.Barrier(8, timeout=60)
    met = threading.Event()

    def hook(request):
        if request.command == "PUT" and "day=" in request.key and not met.is_set():
            first_eight.wait()
            met.set()
        return request.forward()

    proxy.hook = hook
    write_days(site, bucket, days, 1)
    assert met.is_set() and read_days(bucket) == dict.fromkeys(days, 1)
    assert proxy.open_uploads(bucket) == []


def test_a_run_with_no_rows_keeps_all_and_leaves_no_upload(site, bucket, proxy):
    write_days(site, bucket, "ab", 1)
    spec = json.loads(site.file.read_text())["spec"]
    site.job({}, input={"format": "Parquet", "where": "value < 0"}, output=spec["output"]).run()
    assert read_days(bucket) == {"a": 1, "b": 1} and proxy.open_uploads(bucket) == []


def test_untouched_folders_outlive_a_commit_that_cannot_be_finished(site, bucket, proxy):
    write_days(site, bucket, "abc", 1)
    b_is_replaced = threading.Event()

    def hook(request):
        if request.completes and "day=c" in request.key:
            b_is_replaced.wait(60)
            return error(404, "NoSuchUpload")
        reply = request.forward()
        if request.completes and "day=b" in request.key:
            b_is_replaced.set()
        return reply

    proxy.hook = hook
    assert "cannot be finished" in write_days(site, bucket, "bc", 2, expect=1)["failure"]["message"]
    assert "out/_SUCCESS" not in bucket.keys("out/")

    proxy.hook = lambda request: request.forward()
    assert "exists already" in write_days(site, bucket, "d", 3, "Fail", expect=1)["failure"]["message"]
    write_days(site, bucket, "d", 3)
    assert read_days(bucket) == {"a": 1, "c": 1, "d": 3}
    assert bucket.keys("out/day=b") == [] and proxy.open_uploads(bucket) == []


def test_only_our_own_uploads_in_folders_are_swept(site, bucket):
    """A folder with a claim is the output of another job."""
    write_days(site, bucket, "a", 1)
    bucket.put("out/day=other/_work/claim", b"")
    keys = ["out/day=killed/part-00000.parquet", "out/day=other/part-00000", "out/plain/part-00000"]
    for key in keys:
        bucket.s3.create_multipart_upload(Bucket=bucket.name, Key=key)
    cli("clean", bucket.url("out"))
    assert [len(bucket.uploads(key)) for key in keys] == [0, 1, 1]
