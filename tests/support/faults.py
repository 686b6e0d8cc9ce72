"""Faults that strike at a chosen request to the store, so that none depends on timing."""

import contextlib
import math
import threading
import time
from typing import NamedTuple

from support.jobs import WORD_COUNT, Site, count_words, finish, text, until
from support.s3 import Proxy, error


@contextlib.contextmanager
def proxied_site(folder):
    """A site and the proxy through which alone it reaches the store, for cases that run side by side."""
    folder.mkdir(parents=True)
    site = Site(folder)
    proxy = Proxy()
    site.env["AWS_ENDPOINT"] = proxy.url
    try:
        yield site, proxy
    finally:
        site.stop()
        proxy.shutdown()
        proxy.server_close()


class Place(NamedTuple):
    """Where a request comes in a run. Places compare in the order of their requests.

    How often a master writes its claim depends on timing, but the number of its other requests does not. So a claim's
    writes are numbered within the gap between two other requests, and a run may have no request at such a place.
    """

    others_before: int
    claim_write: float = math.inf

    @property
    def is_claim_write(self):
        return self.claim_write != math.inf


class Places:
    """Gives each request of a run its place."""

    def __init__(self):
        self.lock = threading.Lock()
        self.others = 0
        self.claim_writes = 0

    def of(self, request):
        """None for a read of the claim, which comes from a timer."""
        with self.lock:
            if not request.is_about_claim:
                self.others += 1
                self.claim_writes = 0
                return Place(self.others - 1)
            if request.writes:
                self.claim_writes += 1
                return Place(self.others, self.claim_writes)
            return None


class CommitPlaces(Places):
    """The same, from the moment when all parts are staged. Each part must be small enough to be one chunk."""

    def __init__(self, parts):
        super().__init__()
        self.parts = parts
        self.staged = set()

    def of(self, request):
        if "partNumber" in request.query:
            self.staged.add(request.key)
            return None
        return super().of(request) if len(self.staged) == self.parts else None


class Outage:
    """A proxy's hook that refuses all from the first request that `begins` accepts, until `end()`."""

    def __init__(self, begins):
        self.begins = begins
        self.began_at = None
        self.is_over = False

    def __call__(self, request):
        if self.began_at is None and self.begins(request):
            self.began_at = time.monotonic()
        if self.began_at is None or self.is_over:
            return request.forward()
        return error(503, "SlowDown")

    def has_lasted(self, seconds):
        return self.began_at is not None and time.monotonic() > self.began_at + seconds

    def end(self):
        self.is_over = True


OUTAGE_BEGINNINGS = {
    "at the start": lambda request: True,
    "in the maps": lambda request: "Range" in request.headers,
    "in the reduces": lambda request: "partNumber" in request.query,
    "in the commit": lambda request: request.completes,
}


def outlast_outage(folder, bucket, when, seconds):
    """Runs a job whose store is away for `seconds`, and then until the job has said that it waits."""
    data = text(1, 3000)
    name = when.replace(" ", "-")
    bucket.put(f"{name}/in/a", data)
    with proxied_site(folder / name) as (site, proxy), open(site.folder / "stderr", "wb") as stderr:
        proxy.hook = outage = Outage(OUTAGE_BEGINNINGS[when])
        places = {"input": {"url": bucket.url(f"{name}/in")}, "output": {"url": bucket.url(f"{name}/out")}}
        process = site.job(WORD_COUNT, **places, faults={"maxAttempts": 1}).start(stderr=stderr)

        def has_waited():
            said = (site.folder / "stderr").read_text()
            assert process.poll() is None, said
            return outage.has_lasted(seconds) and "waiting for the store" in said

        until(has_waited, seconds + 90)
        outage.end()
        finish(process)
    assert bucket.sorted_lines(f"{name}/out") == count_words(data)
