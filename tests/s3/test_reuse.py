"""Reuse in S3, and how few requests it takes."""

import concurrent.futures

from support.jobs import WORD_COUNT, count_words, sh, text
from support.reuse import ran, said
from support.s3 import error

FILES = 10_000


def note_requests(proxy):
    """A list that gets the key of each request. That of a listing is empty."""
    keys = []

    def hook(request):
        keys.append(request.key)
        return request.forward()

    proxy.hook = hook
    return keys


def job_in(site, bucket, *steps, **input):
    output = {"url": bucket.url("out"), "ifExists": "Replace"}
    return site.job(*steps, input={"url": bucket.url("in"), **input}, output=output, reuse={"url": bucket.url("store")})


def test_a_rerun_makes_no_request_for_each_of_ten_thousand_files(site, bucket, proxy):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: bucket.put(f"in/{number:05}.csv", f"n\n{number}\n"), range(FILES)))
    # Each CSV file has a header for the planner to read, as well as rows.
    job_in(site, bucket, {"aggregate": ["sum(n) as total"]}, format="Csv")
    site.run("--set", f"inputs.0.s3.endpoint={bucket.s3.meta.endpoint_url}")

    keys = note_requests(proxy)
    assert ran(site.run()) == [0]
    assert not [key for key in keys if key.startswith("in/")] and len(keys) < 100
    assert bucket.sorted_lines() == [b'{"total":%d}' % sum(range(FILES))]

    keys.clear()
    bucket.put(f"in/{FILES}.csv", "n\n1\n")
    assert ran(site.run())[0] <= 3
    assert len(keys) < FILES / 10
    assert bucket.sorted_lines() == [b'{"total":%d}' % (sum(range(FILES)) + 1)]


def test_changed_files_and_damaged_work_count_and_no_upload_stays_open(site, bucket, proxy):
    texts = [text(day, 30) for day in range(3)]
    for day, data in enumerate(texts):
        bucket.put(f"in/{day}", data)
    job_in(site, bucket, {"map": sh("cat")}, {**WORD_COUNT, "partition": {"count": 2}}).run()
    stored = len(bucket.keys("store/"))

    texts[1] = text(9, 30)
    bucket.put("in/1", texts[1])
    assert ran(site.run()) == [1, 1] and bucket.sorted_lines() == count_words(*texts)

    for key in bucket.keys("store/"):
        if "/index-" not in key:
            bucket.put(key, bucket.get(key)[::-1])
    status = site.run()
    assert ran(status) == [3, 3] and "damaged" in said(status)
    assert bucket.sorted_lines() == count_words(*texts)
    assert len(bucket.keys("store/")) == stored and not proxy.open_uploads(bucket)


def test_a_store_that_refuses_to_keep_work_costs_only_the_reuse(site, bucket, proxy):
    def refuse(request):
        is_refused = request.writes and request.key.startswith("store/")
        return error(403, "AccessDenied") if is_refused else request.forward()

    proxy.hook = refuse
    bucket.put("in/a", text(1, 30))
    status = job_in(site, bucket, WORD_COUNT).run()
    assert "not stored for reuse" in said(status) and bucket.sorted_lines() == count_words(text(1, 30))
