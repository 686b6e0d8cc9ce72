"""The seeded inputs that only the Python workloads read. `scale` is 1 at the full size."""

import random
from collections.abc import Iterator
from pathlib import Path

from table_inputs import USERS, Row, json_lines

CLICKS = 3_000_000
CLICK_FILES = 8
PAGES = 5000
MARCH_2026 = 1_772_323_200
#: So that about half of a user's pauses exceed 30 minutes.
SECONDS = 12 * 3600


def random_clicks(rng: random.Random, count: int, users: int) -> Iterator[Row]:
    for _ in range(count):
        yield {
            "user": f"u{rng.randrange(users):06}",
            "ts": MARCH_2026 + rng.randrange(SECONDS),
            "page": f"/page/{rng.randrange(PAGES)}",
        }


def clicks(folder: Path, scale: float) -> None:
    for part in range(CLICK_FILES):
        rows = random_clicks(random.Random(f"clicks {part}"), int(CLICKS * scale) // CLICK_FILES, int(USERS * scale))
        (folder / f"part-{part}.jsonl").write_bytes(json_lines(rows))
