"""A schedule's runs share their stored work."""

from support.jobs import count_words, resource, sh, text, until
from support.reuse import reused

DAYS = [text(day, 100) for day in range(3)]


def test_a_cron_job_reuses_its_last_run(ns, bucket):
    bucket.put("in/0", DAYS[0])
    bucket.put("in/1", DAYS[1])
    step = {"map": sh("tr ' ' '\\n' | grep ."), "reduce": {"function": "count"}, "partition": {"count": 2}}
    # Each run waits until it is let go, and the next is not made meanwhile.
    spec = ns.spec(step, reuse={"url": bucket.url("store")}, suspend=True, workers={"replicas": 1})
    spec["output"]["ifExists"] = "Replace"
    schedule = {"schedule": "* * * * *", "concurrencyPolicy": "Forbid", "jobTemplate": {"spec": spec}}
    ns.apply({**resource(schedule, "nightly"), "kind": "CronMapReduceJob"})
    names = set()

    def run_next():
        [name] = until(lambda: {job["metadata"]["name"] for job in ns.get("mrj")} - names, pause=1)
        names.add(name)
        ns.patch({"suspend": False}, name)
        return ns.finished(name)

    assert reused(run_next()) == [(0, 0)]
    bucket.put("in/2", DAYS[2])
    assert reused(run_next()) == [(2, 0)]
    assert bucket.sorted_lines() == count_words(*DAYS)
