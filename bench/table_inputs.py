"""The seeded inputs of the table workloads. `scale` is 1 at the full size."""

import gzip
import itertools
import json
import mmap
import random
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

Row = dict[str, object]
TPCH_SCALE = 2
USERS = 200_000
URLS = 20_000
REQUESTS = 3_000_000
DAYS = 8
FILES_A_DAY = 2
STATUSES = [200] * 80 + [301] * 4 + [304] * 5 + [404] * 6 + [500] * 3 + [502, 503]
AGENTS = [
    f"Mozilla/5.0 ({system}) {browser}/{version}.0"
    for system in ("X11; Linux x86_64", "Windows NT 10.0; Win64; x64", "Macintosh", "Android 15", "iPhone")
    for browser in ("Firefox", "Chrome", "Safari")
    for version in range(130, 140)
]
#: About 400 MB of documents, with their copies.
ORIGINALS = 88_888
DOCUMENT_FILES = 8


def json_lines(rows: Iterable[Row]) -> bytes:
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def tpch(folder: Path, scale: float, file_format: str, tables: str) -> None:
    tool = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run(
        [tool, file_format, "--quiet", "-s", str(TPCH_SCALE * scale), "-T", tables, "-o", folder], check=True
    )


def hide_arrow_schema(path: Path) -> None:
    """Daft refuses the type Utf8View, which this note in the footer asks for. Renaming the note moves no byte."""
    note = b"ARROW:schema"
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        data.seek(data.rfind(note))
        data.write(b"ARROW:hidden")


def requests(rng: random.Random, count: int) -> Iterator[Row]:
    """URLs follow Zipf's law. 5% of requests fail; 3% of latencies are null and 2% absent."""
    for url in rng.choices(range(URLS), [1 / rank for rank in range(1, URLS + 1)], k=count):
        row: Row = {
            "url": f"/shop/section-{url % 50}/item-{url}",
            "status": rng.choice(STATUSES),
            "bytes": rng.randrange(200, 100_000),
            "latency_ms": round(rng.lognormvariate(4, 1), 1),
            "user": {"id": rng.randrange(USERS)},
            "agent": rng.choice(AGENTS),
        }
        chance = rng.random()
        if chance < 0.02:
            del row["latency_ms"]
        elif chance < 0.05:
            row["latency_ms"] = None
        yield row


def logs(folder: Path, scale: float) -> None:
    files = DAYS * FILES_A_DAY
    for number in range(files):
        day, part = divmod(number, FILES_A_DAY)
        rows = requests(random.Random(f"logs {number}"), int(REQUESTS * scale) // files)
        path = folder / f"dt=2026-03-{day + 1:02}/part-{part}.json.gz"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(json_lines(rows), 6, mtime=0))


def texts(rng: random.Random, lines: list[str], count: int) -> list[str]:
    """80% are originals, 10% exact copies, and 10% copies with 2% of their words changed."""
    originals = []
    for _ in range(count):
        text = rng.choice(lines)
        length = rng.randrange(1000, 6000)
        while len(text) < length:
            text += "\n" + rng.choice(lines)
        originals.append(text)
    copies = rng.choices(originals, k=count // 8)
    for text in rng.choices(originals, k=count // 8):
        words = text.split(" ")
        for at in rng.sample(range(len(words)), max(1, round(len(words) * 0.02))):
            words[at] = rng.choice(rng.choice(lines).split())
        copies.append(" ".join(words))
    everything = originals + copies
    rng.shuffle(everything)
    return everything


def documents(folder: Path, scale: float, english: str) -> None:
    """Ids rise through the files, so the first copy is the one with the least id."""
    sentences = (" ".join(words) for words in map(str.split, english.splitlines()) if len(words) >= 5)
    made = texts(random.Random("corpus"), list(dict.fromkeys(sentences)), int(ORIGINALS * scale))
    cuts = [len(made) * part // DOCUMENT_FILES for part in range(DOCUMENT_FILES + 1)]
    for part, (start, end) in enumerate(itertools.pairwise(cuts)):
        rows: Iterable[Row] = ({"id": number, "text": made[number]} for number in range(start, end))
        (folder / f"part-{part}.jsonl").write_bytes(json_lines(rows))
