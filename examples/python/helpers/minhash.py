"""MinHash buckets: texts that have most of their phrases in common are likely to share a bucket.

With these sizes, the chance is 5% for texts that share half of all their phrases, 77% for three quarters, and over
99.9% for nine tenths.
"""

from array import array

from rensa import RMinHash

WORDS_IN_PHRASE = 5
BANDS = 14
HASHES_IN_BAND = 8
SEED = 1


def phrases(text: str) -> list[str]:
    words = text.lower().split()
    if len(words) < WORDS_IN_PHRASE:
        return [" ".join(words)]
    shifted = [words[start:] for start in range(WORDS_IN_PHRASE)]
    return list(map(" ".join, zip(*shifted, strict=False)))


def buckets(text: str) -> list[bytes]:
    """One bucket for each band of the text's signature. Its name is the band's number and its hashes."""
    minhash = RMinHash(BANDS * HASHES_IN_BAND, SEED)
    minhash.update(phrases(text))
    signature = array("I", minhash.digest()).tobytes()
    size = len(signature) // BANDS
    return [bytes([band]) + signature[band * size : (band + 1) * size] for band in range(BANDS)]
