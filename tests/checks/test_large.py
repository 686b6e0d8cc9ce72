"""A gigabyte on the cluster, and ten within 256 MiB."""

import collections
import hashlib
import json
import os
import shutil
import subprocess
import time
import zlib

import pytest
from measure import measure
from support.jobs import MAPREDUCE, ROOT, SORT, WORD_COUNT, cli, resource, sh

RANGE_SORT = {**SORT, "partition": {"method": "Range"}}


def digests(parts):
    return [hashlib.sha1(part).hexdigest() for part in parts]


def independent_count(folder):
    counts = collections.Counter()
    for path in folder.iterdir():
        counts.update(path.read_bytes().split())
    return sorted(b"%s\t%d" % pair for pair in counts.items())


@pytest.mark.parametrize("name, step", [("text", WORD_COUNT), ("records", RANGE_SORT), ("records", "shell")])
def test_a_gigabyte_on_the_cluster_and_locally(ns, bucket, site, inputs, upload, name, step):
    upload(name)
    shell = {"map": sh("cut -c 1-10,36-44"), "reduce": sh("cut -c 1-3 | uniq -c"), "partition": {"method": "Range"}}
    spec = ns.spec(shell, image=os.environ["BUSYBOX_IMAGE"]) if step == "shell" else ns.spec(step)
    started = time.monotonic()
    ns.apply(resource(spec))
    status = ns.finished()
    print(f"\n{time.monotonic() - started:.1f} s on the cluster; shuffle {status['shuffleBytes']}")
    parts = bucket.parts()
    assert status["shuffleBytes"]["remote"] > 0
    if step == WORD_COUNT:
        assert sorted(b"".join(parts).split(b"\n")[:-1]) == independent_count(inputs / name)
    else:
        command = f"sort -S 2G {inputs / name}/*" if step != "shell" else f"cut -c 1-3 {inputs / name}/*"
        expected = subprocess.check_output(command, shell=True, env={"LC_ALL": "C"})
        if step == "shell":
            counts = collections.Counter()
            for line in b"".join(parts).splitlines():
                counts[line[8:]] += int(line[:7])
            assert counts == collections.Counter(expected.splitlines())
        else:
            assert b"".join(parts) == expected
    site.write("job.yaml", json.dumps(resource(spec)))
    for flags in [], ["--memory", "256Mi"]:
        site.run("--input", inputs / name, "--output", site.out, "--overwrite", *flags)
        assert digests(site.parts()) == digests(parts)
    shutil.rmtree(site.out)


def test_the_sort_benchmark_at_a_gigabyte(tmp_path):
    def run(name, *flags):
        started = time.monotonic()
        cli("run", ROOT / f"examples/rust/{name}.yaml", "--output", tmp_path / name, *flags)
        print(f"\n{name}: {time.monotonic() - started:.1f} s", end="")
        return tmp_path / name

    generated = run("teragen", "--set", "inputs.0.count=10000000")
    report = cli("cat", run("teravalidate", "--input", run("terasort", "--input", generated))).stdout
    data = b"".join(path.read_bytes() for path in sorted(generated.glob("part-*")))
    checksum = sum(zlib.crc32(data[at : at + 100]) for at in range(0, len(data), 100))
    assert report == b"checksum\t%x\nrecords\t10000000\n" % checksum
    shutil.rmtree(tmp_path)


def within_limit(site, label):
    run = measure(f"{MAPREDUCE} run {site.file} --memory 256Mi --overwrite", sample_seconds=0.01)
    print(f"\n{label}: {run.mebibytes:.0f} MiB, {run.wall:.1f} s, {run.cpu:.1f} s of CPU", end="")
    assert run.mebibytes <= 256
    return run, json.loads((site.out / "_SUCCESS").read_text())["counters"]


def test_ten_gigabytes_sort_in_256_mib(site, inputs):
    # Each copy turns the keys' alphabet by another step, so that all are different.
    printable = bytes(range(32, 127))
    for copy in range(10):
        turned = bytes.maketrans(printable, printable[copy * 9 :] + printable[: copy * 9])
        for path in (inputs / "records").iterdir():
            site.write(f"in/{copy}/{path.name}", path.read_bytes().translate(turned))
    os.sync()
    one, _ = within_limit(site.job(RANGE_SORT, input={"url": "in/9"}), "1 GB")
    ten, counters = within_limit(site.job(RANGE_SORT), "10 GB")
    print(f"; CPU per byte {ten.cpu / 10 / one.cpu:.2f}x that at 1 GB, {ten.user / 10 / one.user:.2f}x in user mode")
    subprocess.run(f"cat {site.out}/part-* | sort --check", shell=True, check=True, env={"LC_ALL": "C"})
    shutil.rmtree(site.folder)
    assert counters["reduceOutputRecords"] == 10**8
    assert ten.cpu / 10 <= 1.3 * one.cpu


def test_fifty_million_distinct_keys_in_256_mib(site):
    site.job(WORD_COUNT, input={"url": None, "format": "Range", "count": 50_000_000})
    assert within_limit(site, "50 million keys")[1]["reduceOutputRecords"] == 50_000_000
    shutil.rmtree(site.folder)


def test_one_key_with_two_gigabytes_of_values_in_256_mib(site):
    for index in range(20):
        site.write(f"in/{index}", (b"key\t" + b"v" * 100 + b"\n") * 1_000_000)
    within_limit(site.job({"reduce": {"command": ["wc", "-l"]}, "partition": {"count": 1}}), "one key")
    assert site.lines() == [b"20000000"]
    shutil.rmtree(site.folder)
