"""The workloads with functions in Python. Our jobs are in jobs/, but for MinHash, which is the example itself."""

from workloads import PARQUET, Workload

#: The peers import the functions that our jobs call.
SAME_FUNCTIONS = "PYTHONPATH=$ROOT/bench/jobs:$ROOT/examples/python"
#: The peers that only these workloads have.
PEERS = ["Pool", "Polars alone", "datatrove"]


def our_job(name: str, source: str = "$IN") -> str:
    return f"$ROOT/bench/jobs/{name}_job.py --input {source}"


def peer(script: str) -> str:
    return f"{SAME_FUNCTIONS} $PEERS/offline $PYTHON $PEERS/{script} $IN $OUT"


def function_peers(job: str) -> dict[str, str]:
    return {
        "Pool": peer(f"pool_python.py {job}"),
        "Daft": peer(f"daft_python.py {job}"),
        "Spark": f"{SAME_FUNCTIONS} HEAP=6g PARTS=$(nproc) $PEERS/jvm spark spark_python.py {job} $IN $OUT",
    }


MINHASH = "$ROOT/examples/python/near_duplicates.py --input $IN"
MINHASH_IN_MEMORY = {"Pool": peer("pool_minhash.py")}
DATATROVE = {
    "datatrove, SHA-1": peer("datatrove_minhash.py sha1"),
    "datatrove, xxhash": peer("datatrove_minhash.py xxhash"),
}
JSON = {"format": "Json"}

PYTHON = {
    "python, words": Workload(["text128"], [], job_file=our_job("words"), peers=function_peers("words")),
    "python, sessions": Workload(["clicks"], [], job_file=our_job("sessions"), peers=function_peers("sessions")),
    "python, MinHash": Workload(
        ["few_documents"],
        [],
        job_file=MINHASH,
        peers=MINHASH_IN_MEMORY | DATATROVE,
        table=JSON,
        approximate=list(DATATROVE),
    ),
    "python, MinHash of ten times as much in 256 MiB": Workload(
        ["documents"], [], job_file=MINHASH, peers=MINHASH_IN_MEMORY, table=JSON, memory="256Mi"
    ),
    "python, TPC-H Q1": Workload(
        ["tpch"],
        [],
        job_file=our_job("q1", "$IN/lineitem.parquet"),
        peers={"Polars alone": peer("polars_q1.py")},
        table=PARQUET,
        sorted_by="l_returnflag",
    ),
    "python, 1 KB job": Workload(["tiny"], [], job_file=our_job("words"), peers={"Pool": peer("pool_python.py words")}),
}
