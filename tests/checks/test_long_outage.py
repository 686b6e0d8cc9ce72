"""A store that stays away for longer than any one request is retried."""

from support.faults import OUTAGE_BEGINNINGS, outlast_outage
from support.jobs import side_by_side


def test_a_job_outlasts_five_minutes_without_its_store(tmp_path, bucket):
    side_by_side(lambda when: outlast_outage(tmp_path, bucket, when, seconds=300), OUTAGE_BEGINNINGS)
