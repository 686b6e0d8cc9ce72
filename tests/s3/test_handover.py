"""Map output that a drained worker leaves in S3."""

import pytest
from support.drains import MAPS, HeldCount


@pytest.mark.parametrize("is_deleted", [False, True])
def test_reduces_read_a_pack_or_run_its_maps_again(site, bucket, is_deleted):
    job = HeldCount(site, output={"url": bucket.url("out")})
    pack = job.drain(lambda: [key for key in bucket.keys("out/_work/") if "/maps-" in key])
    if is_deleted:
        bucket.s3.delete_object(Bucket=bucket.name, Key=pack)
    job.finish(lambda: bucket.sorted_lines("out"))
    assert len(site.notes("maps")) == (2 * MAPS if is_deleted else MAPS)
    assert bucket.keys("out/_work/") == ["out/_work/claim"] and bucket.uploads("out/") == []
