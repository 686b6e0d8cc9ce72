"""A store that does not answer, or answers only in part."""

import pytest
from support.faults import OUTAGE_BEGINNINGS, outlast_outage
from support.jobs import side_by_side


def test_a_job_outlasts_an_outage_and_says_that_it_waits(tmp_path, bucket):
    """tests/checks has the same with five minutes."""
    side_by_side(lambda when: outlast_outage(tmp_path, bucket, when, seconds=20), OUTAGE_BEGINNINGS)


@pytest.mark.parametrize("cut", ["the body", "the connection"])
def test_a_listing_that_is_cut_short_is_asked_for_again(site, bucket, proxy, cut):
    lines = [b"%d\n" % number for number in range(20)]
    for number, line in enumerate(lines):
        bucket.put(f"in/{number:02}", line)
    prefixes_cut = set()

    def hook(request):
        status, body, headers = request.forward()
        if "list-type" not in request.query or request.query["prefix"] in prefixes_cut:
            return status, body, headers
        prefixes_cut.add(request.query["prefix"])
        half = body[: len(body) // 2]
        if cut == "the body":
            return status, half, headers
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), half))
        return None

    proxy.hook = hook
    site.job({}, input={"url": bucket.url("in")}, output={"url": bucket.url("out")}).run()
    assert {"in/", "out/"} <= prefixes_cut
    assert b"".join(bucket.parts()) == b"".join(lines)
