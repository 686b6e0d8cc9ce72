"""Documents with planted copies, for the examples that remove them."""

import json
import random

#: A text of this length that gains a word keeps 96% of its phrases, so MinHash all but surely finds it.
WORDS = 60


def prose(rng):
    return " ".join("".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=4)) for _ in range(WORDS))


def write_documents(path, documents):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(document) + "\n" for document in documents)


def write_near_copies(path, count):
    """Writes `count` near copies of one text, in no order, and two other texts. Returns the ids that must survive."""
    rng = random.Random(count)
    text = prose(rng)
    ids = list(range(1, count + 1))
    rng.shuffle(ids)
    others = [{"id": 0, "text": prose(rng)}, {"id": count + 1, "text": prose(rng)}]
    write_documents(path / "copies.jsonl", ({"id": number, "text": f"{text} {number}"} for number in ids))
    write_documents(path / "others.jsonl", others)
    return [0, 1, count + 1]


def read_rows(out):
    return [json.loads(line) for path in sorted(out.glob("part-*.jsonl")) for line in path.read_text().splitlines()]
