"""A master that dies or stalls inside its commit, and requests of its that reach the store late.

Each test watches a clean commit, and then gives each of its requests a turn. A turn has its own output and proxies,
and the turns run side by side, because each waits for a lease to run out.
"""

import contextlib
import itertools
import json
import signal
import threading
from typing import NamedTuple

import pytest
from support.faults import CommitPlaces, proxied_site
from support.jobs import WORD_COUNT, cli, count_words, finish, freeze, side_by_side, text, until
from support.s3 import Handler


class Job(NamedTuple):
    """A word count."""

    seed: int
    parts: int

    @property
    def input(self):
        return f"in/{self.seed}"

    @property
    def data(self):
        return text(self.seed, 40)


# Each turn begins with OLD's output. FIRST replaces it, and has to delete a part for that.
OLD = Job(1, parts=3)
FIRST = Job(2, parts=2)
OTHER = Job(3, parts=4)


class Turn:
    """One output, and the masters that compete for it."""

    def __init__(self, folder, bucket, stack):
        self.folder = folder
        self.bucket = bucket
        self.stack = stack
        self.output = f"{folder.name}/out"
        self.site, self.proxy = stack.enter_context(proxied_site(folder / "first"))
        finish(self.start(OLD, self.site))

    def start(self, job, site):
        site.job(
            {**WORD_COUNT, "partition": {"count": job.parts}},
            input={"url": self.bucket.url(job.input)},
            output={"url": self.bucket.url(self.output), "ifExists": "Replace"},
            workers={"slots": 1},
            faults={"backupTasks": "Disabled"},
        )
        return site.start()

    def start_first(self, hook):
        self.proxy.hook = hook
        self.first = self.start(FIRST, self.site)

    def run_second(self, job, hook=Handler.forward):
        site, proxy = self.stack.enter_context(proxied_site(self.folder / "second"))
        proxy.hook = hook
        finish(self.start(job, site))

    def wait_until(self, event):
        """The event must come while the first master is still there."""
        until(lambda: event.is_set() or self.first.poll() is not None, seconds=180)
        assert event.is_set(), f"the fault never landed: {self.first.communicate()[1]}"

    def contents(self):
        return self.bucket.contents(self.output)

    def check_whole(self, job):
        files = self.contents()
        assert list(files) == ["_SUCCESS", *(f"part-{part:05}" for part in range(job.parts))]
        listed = {part["name"]: part["size"] for part in json.loads(files.pop("_SUCCESS"))["parts"]}
        assert listed == {name: len(data) for name, data in files.items()}
        assert sorted(b"".join(files.values()).splitlines()) == count_words(job.data)


@pytest.fixture
def new_turn(tmp_path, bucket):
    for job in (OLD, FIRST, OTHER):
        bucket.put(job.input, job.data)
    numbers = itertools.count()

    @contextlib.contextmanager
    def new_turn():
        with contextlib.ExitStack() as stack:
            yield Turn(tmp_path / f"turn-{next(numbers)}", bucket, stack)

    return new_turn


@pytest.fixture
def commit(new_turn):
    """The places of a clean commit's requests, each with its method."""
    places = CommitPlaces(FIRST.parts)
    methods = {}

    def watch(request):
        if place := places.of(request):
            methods[place] = request.command
        return request.forward()

    with new_turn() as turn:
        turn.start_first(watch)
        finish(turn.first)
        turn.check_whole(FIRST)
    # At the least: the decision, both parts, the surplus part, and the old and the new manifest.
    assert len(writes(methods)) >= 6
    return methods


def writes(commit):
    return [place for place, method in commit.items() if method not in ("GET", "HEAD")]


class Trigger:
    """Fires once, for the first request at or after a place in the first job's commit."""

    def __init__(self, place):
        self.place = place
        self.places = CommitPlaces(FIRST.parts)
        self.lock = threading.Lock()
        self.fired = threading.Event()

    def fires_for(self, request):
        with self.lock:
            place = self.places.of(request)
            if self.fired.is_set() or place is None or place < self.place:
                return False
            self.fired.set()
            return True


class CutLink:
    """A hook that holds every request from a place on, and delivers them all when the link is mended."""

    def __init__(self, place):
        self.trigger = Trigger(place)
        self.mended = threading.Event()
        self.deliveries = []

    def __call__(self, request):
        self.trigger.fires_for(request)
        if not self.trigger.fired.is_set():
            return request.forward()
        delivered = threading.Event()
        self.deliveries.append(delivered)
        self.mended.wait()
        try:
            return request.forward()
        finally:
            delivered.set()

    def mend(self):
        until(lambda: self.deliveries)
        held = list(self.deliveries)
        self.mended.set()
        until(lambda: all(delivered.is_set() for delivered in held))


@pytest.mark.parametrize("fault", ["cut off", "frozen"])
def test_a_master_that_returns_cannot_harm_the_next_jobs_output(new_turn, commit, fault):
    def check(case):
        place, second = case
        with new_turn() as turn:
            link = CutLink(place)
            turn.start_first(link)
            turn.wait_until(link.trigger.fired)
            if fault == "frozen":
                freeze(turn.first.pid)
            turn.run_second(second)
            expected = turn.contents()
            link.mend()
            turn.first.send_signal(signal.SIGCONT)
            turn.first.communicate(timeout=180)
            assert turn.contents() == expected
            turn.check_whole(second)

    # OLD writes the bytes that were there before, so no ETag tells its parts from those that FIRST meant to replace.
    side_by_side(check, itertools.product(commit, [OLD, OTHER]))


def test_a_request_that_arrives_inside_the_next_jobs_commit_does_no_harm(new_turn, commit):
    def check(place):
        with new_turn() as turn:
            link = CutLink(place)
            turn.start_first(link)
            turn.wait_until(link.trigger.fired)
            own_commit = CommitPlaces(OLD.parts)

            def mend_before_the_last_write(request):
                if own_commit.of(request) and request.command == "PUT" and request.key.endswith("_SUCCESS"):
                    link.mend()
                return request.forward()

            turn.run_second(OLD, mend_before_the_last_write)
            assert link.mended.is_set()
            turn.first.communicate(timeout=180)
            turn.check_whole(OLD)

    side_by_side(check, writes(commit))


def test_a_masters_own_late_request_cannot_harm_its_output(new_turn, commit):
    """The connection is reset, so the master goes on, but the request is still on its way."""

    def check(place):
        with new_turn() as turn:
            trigger = Trigger(place)
            late = []

            def reset_once(request):
                if not trigger.fires_for(request):
                    return request.forward()
                late.append(request)
                return request.reset()

            turn.start_first(reset_once)
            finish(turn.first)
            [request] = late
            request.forward()
            turn.check_whole(FIRST)

    side_by_side(check, writes(commit))


@pytest.mark.parametrize("then", ["run", "clean"])
def test_a_master_may_die_after_any_write_of_its_commit(new_turn, commit, bucket, then):
    def check(place):
        with new_turn() as turn:
            trigger = Trigger(place)

            def kill_after(request):
                is_last = trigger.fires_for(request)
                reply = request.forward()
                if is_last:
                    turn.first.kill()
                return reply

            turn.start_first(kill_after)
            turn.first.communicate(timeout=180)
            assert turn.first.returncode == -signal.SIGKILL
            check_read_whole_or_refused(turn)
            if then == "run":
                finish(turn.start(FIRST, turn.site))
                turn.check_whole(FIRST)
            else:
                cli("clean", bucket.url(turn.output))
                turn.check_whole(OLD if len(bucket.parts(turn.output)) == OLD.parts else FIRST)
            assert turn.proxy.open_uploads(bucket) == []
            assert bucket.keys(f"{turn.output}/_work") == [f"{turn.output}/_work/claim"]

    def check_read_whole_or_refused(turn):
        reader, _ = turn.stack.enter_context(proxied_site(turn.folder / "reader"))
        status = reader.job({}, input={"url": bucket.url(turn.output)}).run(expect=None)
        if status.get("failure"):
            assert "_SUCCESS" in status["failure"]["message"]
            refused.append(turn)
        else:
            assert sorted(reader.lines()) in [count_words(OLD.data), count_words(FIRST.data)]

    refused = []
    side_by_side(check, writes(commit))
    assert refused, "no master died between the old manifest and the new"
