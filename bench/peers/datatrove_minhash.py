"""datatrove_minhash.py xxhash|sha1 IN_DIR OUT_DIR: datatrove's four MinHash stages, with `str.split` for words."""

import os
import sys
import tempfile
from typing import Any

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.dedup import minhash
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.hashing import HashConfig
from datatrove.utils.word_tokenizers import WordTokenizer
from helpers.minhash import BANDS, HASHES_IN_BAND, WORDS_IN_PHRASE

CORES = len(os.sched_getaffinity(0))


class Split(WordTokenizer):  # type: ignore[misc]
    word_tokenize = staticmethod(str.split)
    sent_tokenize = None
    span_tokenize = None


def id_and_text(writer: Any, document: Any) -> dict[str, Any]:
    return {"id": document.id, "text": document.text}


def main(hash_name: str, source: str, out: str) -> None:
    config = minhash.MinhashConfig(
        n_grams=WORDS_IN_PHRASE,
        num_buckets=BANDS,
        hashes_per_bucket=HASHES_IN_BAND,
        hash_config=HashConfig(64, hash_name),
    )
    reader = JsonlReader(source)
    writer = JsonlWriter(out, compression=None, adapter=id_and_text)
    with tempfile.TemporaryDirectory() as work:
        stages = [
            (CORES, [reader, minhash.MinhashDedupSignature(f"{work}/signatures", config, Split())]),
            (BANDS, [minhash.MinhashDedupBuckets(f"{work}/signatures", f"{work}/buckets", config=config)]),
            (1, [minhash.MinhashDedupCluster(f"{work}/buckets", f"{work}/remove", config)]),
            (CORES, [reader, minhash.MinhashDedupFilter(f"{work}/remove"), writer]),
        ]
        for number, (tasks, pipeline) in enumerate(stages):
            logs = f"{work}/logs/{number}"
            LocalPipelineExecutor(pipeline, tasks, min(tasks, CORES), logs, start_method="fork").run()


if __name__ == "__main__":
    main(*sys.argv[1:])
