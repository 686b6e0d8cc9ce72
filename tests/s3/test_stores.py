"""What differs between S3 stores: on the real servers where we have them, and else on a proxy."""

import collections
import concurrent.futures
import copy
import datetime
import email.utils
import json
import random

import pytest
from support.jobs import WORD_COUNT, count_words, sh, until
from support.s3 import error
from support.stores import on_each_output_store, on_stores

WORDS = b"red blue red\nblue red\n"


def parts(count):
    return {**WORD_COUNT, "partition": {"count": count}}


@pytest.fixture
def job(site, bucket):
    """Writes a job file that reads `in` and writes `out`, both in the bucket."""
    bucket.put("in/words", WORDS)
    return lambda step: site.job(step, input={"url": bucket.url("in")}, output={"url": bucket.url("out")})


def read(site, url, expect=0):
    """The lines of an input, or the reason why it is refused."""
    status = site.job({}, input={"url": url}).run("--overwrite", expect=expect)
    return status["failure"]["message"] if expect else site.lines()


def store_time(bucket):
    headers = bucket.s3.head_bucket(Bucket=bucket.name)["ResponseMetadata"]["HTTPHeaders"]
    return email.utils.parsedate_to_datetime(headers["date"])


def expiry(request):
    signed = datetime.datetime.strptime(request.query["X-Amz-Date"], "%Y%m%dT%H%M%S%z")
    return signed + datetime.timedelta(seconds=int(request.query["X-Amz-Expires"]))


@on_each_output_store
def test_the_store_refuses_each_request_of_a_commit_once_its_fence_has_expired(bucket, proxy, job):
    job(parts(2)).run()
    fenced = []

    def record(request):
        if "X-Amz-Expires" in request.query:
            fenced.append(copy.copy(request))
        return request.forward()

    proxy.hook = record
    job(parts(1)).run("--overwrite")
    output = bucket.contents()
    assert {("DELETE", "out/part-00001"), ("POST", "out/part-00000"), ("PUT", "out/_SUCCESS")} <= {
        (request.command, request.key) for request in fenced
    }
    until(lambda: store_time(bucket) > max(map(expiry, fenced)), pause=0.25)
    for request in fenced:
        status, body, _ = request.forward()
        assert status == 403 and b"Request has expired" in body
    assert bucket.contents() == output


@on_each_output_store
def test_a_failed_job_sweeps_the_open_uploads_of_its_own_output_only(bucket, job):
    def leave_an_upload_open(key):
        bucket.s3.create_multipart_upload(Bucket=bucket.name, Key=key)
        assert bucket.uploads(key)

    for key in ["out/part-00007", "out/a+b %.csv", "out2/part-00007"]:
        leave_an_upload_open(key)
    job({"map": sh("exit 1")}).run("--set", "faults.maxAttempts=1", expect=1)
    assert not bucket.uploads("out/part-00007") and not bucket.uploads("out/a+b %.csv")
    assert bucket.uploads("out2/part-00007")


@on_stores("minio", "seaweedfs", "garage")
def test_a_listing_of_two_pages_repeats_only_the_page_that_failed(site, bucket, proxy):
    names = [f"{number:04} a+b" for number in range(1002)]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: bucket.put(f"in/{name}", f"{name}\n".encode()), names))
    pages = []

    def cut_the_second_page_once(request):
        status, body, headers = request.forward()
        if request.query.get("prefix") == "in/":
            pages.append("second" if "continuation-token" in request.query else "first")
            if pages == ["first", "second"]:
                body = body[: body.index(b"</Contents>")] + b"</Contents>"
        return status, body, headers

    proxy.hook = cut_the_second_page_once
    assert read(site, bucket.url("in/{0000,0999,1000,1001}*")) == [
        names[number].encode() for number in (0, 999, 1000, 1001)
    ]
    assert pages == ["first", "second", "second"]


@on_stores("garage")
def test_garage_is_refused_as_an_output_and_works_as_an_input(site, bucket, job):
    bucket.put("out/_work/claim", b"")
    before = bucket.contents("out"), bucket.keys()
    message = job(WORD_COUNT).run(expect=1)["failure"]["message"]
    assert "ignores conditional writes (If-None-Match)" in message
    assert (bucket.contents("out"), bucket.keys()) == before and bucket.get("out/_work/claim") == b""
    assert read(site, bucket.url("in")) == WORDS.splitlines()


@pytest.mark.parametrize("header", ["If-None-Match", "If-Match"])
def test_a_store_that_has_not_implemented_a_condition_is_refused(bucket, proxy, job, header):
    proxy.hook = lambda request: (
        error(501, "NotImplemented") if request.writes and header in request.headers else request.forward()
    )
    message = job(WORD_COUNT).run(expect=1)["failure"]["message"]
    assert "no conditional writes" in message and f"501 Not Implemented to {header}" in message
    assert bucket.keys() == ["in/words"]


@pytest.mark.parametrize("quoted, refusal", [(True, 412), (False, 400)], ids=["as Ceph", "as HTTP demands"])
def test_a_store_that_takes_only_one_spelling_of_an_etag(bucket, proxy, job, quoted, refusal):
    accepted = []

    def enforce(request):
        if request.writes and "If-Match" in request.headers:
            if request.headers["If-Match"].startswith('"') == quoted:
                return error(refusal, "PreconditionFailed" if refusal == 412 else "InvalidArgument")
            accepted.append(request.key)
        return request.forward()

    proxy.hook = enforce
    job(parts(2)).run()
    job(parts(1)).run("--overwrite")
    assert bucket.sorted_lines() == count_words(WORDS) and "out/_work/claim" in accepted


def test_the_chunks_of_an_upload_are_equal_as_r2_demands(site, bucket, proxy):
    line = random.Random(1).randbytes(1 << 19).hex().encode() + b"\n"
    site.write("in/a", line * 25)
    sizes = collections.defaultdict(dict)

    def enforce(request):
        if "partNumber" in request.query:
            sizes[request.query["uploadId"]][int(request.query["partNumber"])] = len(request.body)
        elif request.completes:
            *leading, last = (size for _, size in sorted(sizes[request.query["uploadId"]].items()))
            if len(set(leading)) > 1 or any(last > size for size in leading):
                return error(400, "InvalidPart")
        return request.forward()

    proxy.hook = enforce
    site.job({}, input={"splitSize": "1Gi"}, output={"url": bucket.url("out")}).run()
    assert bucket.parts() == [line * 25] and max(map(len, sizes.values())) > 3


# Of our servers, only Garage stores these keys as they are.
@on_stores("garage")
def test_odd_keys_are_read_once_each_or_refused_by_name(site, bucket):
    names = ["a/\ttab.txt", "a/\x1f +%41.txt", "a//b.txt", "a/plain.txt"]
    for key in [*names, "a/../up.txt", "b/slash/"]:
        bucket.put(key, json.dumps(key).encode() + b"\n")
    assert [json.loads(line) for line in read(site, bucket.url("**/*.txt"))] == names
    assert read(site, bucket.url("a/p*")) == [b'"a/plain.txt"']
    assert "b/slash/" in read(site, bucket.url("b"), expect=1)
    # The bucket's own clean-up sends keys in XML, which cannot hold this one.
    bucket.s3.delete_object(Bucket=bucket.name, Key=names[1])


def test_a_key_that_starts_with_a_slash_is_listed_once(site, proxy):
    """Amazon S3 allows such a key, and none of our servers does."""
    keys = ["/lead.txt", "a/b.txt"]

    def answer(request):
        if request.key in keys:
            return 200, request.key.encode() + b"\n", []
        if "list-type" not in request.query:
            return error(404, "NoSuchKey")
        below = [key for key in keys if key.startswith(request.query["prefix"])]
        if "delimiter" in request.query:
            found = [f"<CommonPrefixes><Prefix>{key.split('/')[0]}/</Prefix></CommonPrefixes>" for key in below]
        else:
            found = [f"<Contents><Key>{key}</Key><Size>{len(key) + 1}</Size></Contents>" for key in below]
        return 200, f"<R><IsTruncated>false</IsTruncated>{''.join(found)}</R>".encode(), []

    proxy.hook = answer
    assert read(site, "s3://mock/**/*.txt") == [key.encode() for key in keys]


@on_stores("garage")
def test_an_empty_object_does_not_hide_the_folder_of_its_name(site, bucket):
    bucket.put("e", b"")
    assert read(site, bucket.url("e")) == []
    bucket.put("e/p", b"p\n")
    assert read(site, bucket.url("e")) == [b"p"]


@on_each_output_store
def test_an_output_is_read_by_its_manifest(site, bucket, job):
    job(parts(2)).run()
    bucket.put("out/part-00002", b"stray\n")
    assert sorted(read(site, bucket.url("o*"))) == count_words(WORDS)
    bucket.s3.delete_object(Bucket=bucket.name, Key="out/part-00001")
    for url in ["", "out", "out/part-*", "out/part-00001"]:
        assert "part-00001, which is missing" in read(site, bucket.url(url), expect=1)


def test_folders_that_are_not_ours_cost_no_request_and_need_no_permission_above_them(site, bucket, proxy):
    for day in range(3):
        bucket.put(f"team/in/{day}/part-00000-{day}.csv", b"a\n")
        bucket.put(f"team/in/{day}/_SUCCESS", b"")
    asked = []

    def allow_only_the_input(request):
        asked.append(request.key)
        is_allowed = request.query.get("prefix", request.key).startswith("team/in/")
        return request.forward() if is_allowed else error(403, "AccessDenied")

    proxy.hook = allow_only_the_input
    assert read(site, bucket.url("team/in")) == [b"a"] * 3
    assert "team/_SUCCESS" in asked
    assert [key for key in asked if key.startswith("team/in/") and not key.endswith(".csv")] == []
