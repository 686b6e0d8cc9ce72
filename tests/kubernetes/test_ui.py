"""The status page of a cluster job, through `mapreduce ui`, in a real browser."""

import subprocess

from playwright.sync_api import expect
from support.browser import open_page, rows
from support.gate import Gate
from support.jobs import MAPREDUCE, WORD_COUNT, until


def test_the_page_follows_a_job_through_a_new_master_to_its_end(ns, bucket):
    bucket.put("in/a", b"x y x\n")
    gate = Gate(bucket)
    ns.start({"name": "count", **WORD_COUNT}, {"name": "wait", "map": gate.before("cat")}, workers={"replicas": 1})
    until(gate.arrivals)
    ns.wait_for_running("master")
    ui = subprocess.Popen([MAPREDUCE, "ui", "job", "-n", ns.name], stderr=subprocess.PIPE, text=True)
    try:
        with open_page() as page:
            page.goto(ui.stderr.readline().split()[-1])
            expect(page.locator("#slowest")).to_contain_text("count-map-0")
            counted = rows(page, "steps")[0]
            assert counted[:4] == ["count", "Complete", "1 / 1", "1 / 1"]

            ns.replace("master")
            # A new master's page has none of the attempts of the one before.
            expect(page.locator("#slowest")).not_to_contain_text("count-map-0")
            expect(page.locator("#steps tr", has_text="wait")).to_contain_text("Running")
            gate.open()
            status = ns.finished()
            expect(page.locator("#state b")).to_have_text("Complete")
            assert rows(page, "steps")[0] == counted
    finally:
        ui.terminate()
        ui.wait()
    assert [(step["name"], step["maps"]["completed"]) for step in status["steps"]] == [("count", 1), ("wait", 1)]
