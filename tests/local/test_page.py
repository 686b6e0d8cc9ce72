"""The status page in a real browser, with logging off."""

import json
import os
import signal
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect
from support.browser import open_page, rows
from support.jobs import SORT, finish, kill, sh, until, workers

ONCE = {"maxAttempts": 1, "backupTasks": "Disabled"}


@pytest.fixture
def page(site):
    site.env.pop("MAPREDUCE_LOG", None)
    with open_page() as page:
        yield page


def watch(site, page, *flags):
    """Starts the job, and opens its live page."""
    process = site.start("--ui", *flags)
    page.goto(process.stderr.readline().split()[-1].decode())
    return process


def report(site, page, expect=0):
    """Runs the job, opens its saved page, and returns its status."""
    status = site.run("--report", site.folder / "page.html", expect=expect)
    # On Ubuntu, Chromium is a snap, which cannot read files in /tmp.
    page.set_content((site.folder / "page.html").read_text())
    return status


def test_the_live_page_follows_the_steps_to_the_end(site, page):
    site.write("in/a", "a\n" * 1000)
    site.job({"name": "copy"}, {"name": "count", "map": sh(f"{site.hold()}; wc -l")}, {})
    process = watch(site, page)
    expect(page.locator("#steps tr", has_text="count")).to_contain_text("Running0 / 1")
    steps = [["copy", "Complete", "1 / 1"], ["count", "Running", "0 / 1"], ["step-3", "Not begun", ""]]
    assert [row[:3] for row in rows(page, "steps")] == steps
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(page.url, headers={"Host": "elsewhere.example"}))
    site.release()
    finish(process)
    expect(page.locator("#state b")).to_have_text("Complete")
    assert [row[1:3] for row in rows(page, "steps")] == [["Complete", "1 / 1"]] * 3
    expect(page.locator("#output-note")).to_contain_text(f"{len(site.output())} B in finished tasks")


def test_the_live_page_shows_a_failure_and_no_attempt_runs_after_it(site, page):
    site.write("in/a", "a\n")
    site.write("in/b", "b\n")
    script = f"if grep -q a; then sleep 999; fi; {site.hold()}; echo FIRST >&2; seq 9000 >&2; exit 3"
    site.job({"map": sh(script), **SORT}, input={"splitSize": "2"}, faults=ONCE, workers={"slots": 2})
    process = watch(site, page)
    expect(page.locator("#slowest tr", has_text="running")).to_have_count(2)
    site.release()
    assert process.wait() == 1
    expect(page.locator("#state b")).to_have_text("Failed")
    assert sorted(row[1] for row in rows(page, "slowest")) == ["cancelled", "failed"]
    for trace in page.locator("#failure").text_content(), page.locator("#errors pre").text_content():
        assert "FIRST\n" in trace and "left out" in trace and trace.endswith("\n9000")


def test_an_interrupted_job_and_a_killed_master_say_so(site, page):
    site.write("in/a", "a\n")
    site.job({"map": sh(site.hold())})
    for stop, phase in (signal.SIGINT, "Interrupted"), (signal.SIGKILL, "Unknown"):
        process = watch(site, page)
        expect(page.locator("#slowest")).to_contain_text("running")
        process.send_signal(stop)
        process.wait()
        expect(page.locator("#state b")).to_have_text(phase)


def test_a_late_reply_does_not_undo_an_interruption(site, page):
    site.write("in/a", "a\n")
    polls = []
    page.route("**/state", lambda poll: polls.append(poll))

    def next_poll():
        # Playwright runs the route's handler only during a call to the browser.
        until(lambda: page.title() and polls)
        return polls.pop()

    process = watch(site.job({"map": sh(site.hold())}), page)
    until(site.held)
    late = next_poll()
    reply = late.fetch()
    assert reply.json()["phase"] == "Running"
    process.send_signal(signal.SIGINT)
    process.wait()
    expect(page.locator("#state b")).to_have_text("Interrupted")
    late.fulfill(response=reply)
    next_poll().abort()
    # The page asks again only once it has dealt with that failure.
    next_poll().abort()
    assert page.locator("#state b").text_content() == "Interrupted"


def test_a_killed_worker_is_lost_and_a_released_one_is_not(site, page):
    site.write("in/a", "a\n")
    process = watch(site.job({"map": sh(f"{site.hold()}; cat")}, faults={"backupTasks": "Disabled"}), page)
    until(site.held)
    os.kill(workers(process)[0], signal.SIGKILL)
    expect(page.locator("#lost")).to_contain_text("its connection closed")
    expect(page.locator("#errors")).to_contain_text("Its stderr is unknown, since it was lost")
    kill(process)

    process = watch(site, page, "--workers", "4")

    def workers_in_contact():
        return json.load(urllib.request.urlopen(page.url + "state"))["progress"]["workers"]

    until(lambda: workers_in_contact() == 4)
    until(lambda: workers_in_contact() < 4)
    site.release()
    finish(process)
    expect(page.locator("#state b")).to_have_text("Complete")
    assert rows(page, "lost") == []


def test_a_hot_part_shows_while_it_runs_and_after_later_steps(site, page):
    site.write("in/a", "hot\tvalue\n" * 20_000)
    skewed = {
        "name": "skewed",
        "reduce": sh(f"if grep -q hot; then {site.hold()}; fi; seq 900"),
        "partition": {"count": 16},
    }
    site.job(skewed, {"name": "even", **SORT, "partition": {"count": 2}}, workers={"slots": 2}, faults=ONCE)
    process = watch(site, page)
    note = page.locator("#shuffles p", has_text="skewed")
    expect(note).to_have_text("skewed: the largest part is 16.0 times the mean")
    expect(page.locator("#heaviest")).to_contain_text("hot about 100%")
    site.release()
    finish(process)
    expect(page.locator("#state b")).to_have_text("Complete")
    expect(note).to_contain_text("16.0 times the mean")
    expect(page.locator("#shuffles p", has_text="even:")).to_contain_text("1.0 times the mean")


@pytest.mark.parametrize(
    "step, key",
    [
        ({"map": {"function": "select", "args": {"key": "k", "value": "n"}}, **SORT, "partition": {"count": 1}}, "<b>"),
        ({"groupBy": ["k"], "orderBy": ["n desc"]}, "<b>"),
        ({"groupBy": ["k", "one"], "reduce": sh("wc -l")}, '["<b>",1]'),
        ({"groupBy": ["one", "k"], "aggregate": ["collect(n) as all"]}, '[1,"<b>"]'),
        ({"join": {"with": {"url": "in", "format": "Json", "columns": ["k"]}, "using": ["k"], "kind": "Full"}}, None),
    ],
    ids=["records", "ordered rows", "reduced rows", "aggregate", "join"],
)
def test_a_hot_key_is_named_with_its_share(site, page, step, key):
    count = 20_000 if key else 200
    records = [{"k": "<b>" if n % 4 else f"{n % 997:03}", "n": 100_000 + n, "one": 1} for n in range(count)]
    site.write("in/a", "".join(json.dumps(record) + "\n" for record in records))
    report(site.job(step, input={"format": "Json"}), page)
    name, _, share = rows(page, "heaviest")[0][3].split()
    assert name == (key or "<b>") and 60 <= int(share.rstrip("%")) <= 85


def test_the_slow_map_is_named_and_reduces_that_wait_are_not_slow(site, page):
    site.write("in/quick", "a\n")
    slow = site.write("in/slow", "b\n")
    step = {"map": sh(f"if grep b; then {site.hold()}; fi"), **SORT, "partition": {"count": 2, "method": "Hash"}}
    process = watch(site.job(step, input={"splitSize": "2"}, workers={"slots": 2}, faults=ONCE), page)
    page.wait_for_function("() => state.attempts.some(a => a.isReduce && state.now > a.start + 1)")
    # The held map's time grows until it has passed the other's.
    expect(page.locator("#slowest td:first-child")).to_have_text(["step-1-map-1", "step-1-map-0"])
    site.release()
    finish(process)
    expect(page.locator("#state b")).to_have_text("Complete")
    slowest = next(row for row in rows(page, "slowest") if "-map-" in row[0])
    assert (slowest[0], slowest[-1]) == ("step-1-map-1", f"file://{slow}")
    assert page.evaluate("state.attempts.some(a => a.isReduce && a.workStart > a.start + 1)")


def test_a_refresh_keeps_selection_and_focus_and_errors_stay_in_sight(site, page):
    site.write("in/a", "a\n")
    counts = sh("seq 990 | sed 's/.*/reporter:counter:g,&,1/' >&2; cat")
    fails_once = f"mkdir {site.folder}/once 2>/dev/null && echo broken >&2 && exit 1"
    process = watch(
        site.job({"map": counts}, {"map": sh(f"{fails_once}; echo reporter:status:busy >&2; {site.hold()}")}), page
    )
    expect(page.locator("#logs")).to_contain_text("running: busyIts stderr comes when it ends.")
    expect(page.locator("#errors summary")).to_be_in_viewport()
    assert len(rows(page, "counters")) > 990
    page.locator("#errors summary").click()
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#errors pre'))")
    site.release()
    finish(process)
    expect(page.locator("#state b")).to_have_text("Complete")
    expect(page.locator("#errors summary")).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "broken"


def test_users_text_stays_text(site, page):
    markup = "</script><img/src=x>"
    site.write("in/a", f"{markup}\n")
    script = f"echo 'reporter:counter:g,{markup},3' >&2; echo '{markup}' >&2; mkdir {site.folder}/once && exit 1; cat"
    report(site.job({"name": markup, "map": sh(script), **SORT}), page)
    for section in "steps", "errors", "logs", "counters", "heaviest":
        expect(page.locator(f"#{section}")).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(0)


def test_a_report_never_hides_the_result(site):
    site.write("in/a", "a\n")
    assert site.job({}).run("--report", site.folder / "new/folder/page.html")["phase"] == "Complete"
    assert (site.folder / "new/folder/page.html").exists()
    status = site.run("--overwrite", "--report", site.folder / "in/a/page.html")
    assert status["phase"] == "Complete" and "cannot save the report" in status["stderr"]
