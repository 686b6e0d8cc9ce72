"""Cuts each user's clicks into sessions. A pause of more than `gap` seconds ends one."""

from collections.abc import Iterator
from typing import Any

import mapreduce as mr

Row = dict[str, Any]
GAP = mr.param("gap", 1800)


def sessions(user: str, clicks: Iterator[Row]) -> Iterator[Row]:
    """The clicks come by time, one by one, so a user may have more of them than fit in memory."""
    session: Row = {}
    for click in clicks:
        if session and click["ts"] - session["end"] > GAP:
            yield session
            session = {}
        if not session:
            session = {"user": user, "start": click["ts"], "end": click["ts"], "clicks": 0}
        session["end"] = click["ts"]
        session["clicks"] += 1
    yield session


clicks = mr.json("../data/shop/clicks.jsonl")
job = clicks.group_by("user", order_by="ts").reduce(sessions).write("../out/sessions", format="Json")
