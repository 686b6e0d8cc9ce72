"""What S3, TLS and the network add to a local sort."""

import os
import time
from pathlib import Path

from measure import measure
from support.jobs import MAPREDUCE, SORT, WORD_COUNT, command_line, sh, text, until
from support.kube import cluster

RANGE_SORT = {**SORT, "partition": {"method": "Range"}}
NODES = ["node1", "node2", "node3"]


def fastest(command, before="true"):
    return min(measure(f"{before}; sync") and measure(command) for _ in range(3))


def cpu_of_job_pods(seen):
    """Notes each of our processes' CPU time so far, and returns the sum over all that have been seen."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        arguments = command_line(pid)
        if arguments[:1] == ["/usr/local/bin/mapreduce"] and arguments[1:2] != ["operator"]:
            try:
                seen[pid] = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15]))
            except OSError:
                continue
    return sum(seen.values()) / os.sysconf("SC_CLK_TCK")


def test_s3_and_the_cluster_beside_a_local_sort(ns, site, bucket, inputs, upload):
    upload("records")
    run, copies = f"{MAPREDUCE} run {site.job(RANGE_SORT).file} --overwrite", site.folder / "copies"
    local = fastest(f"{run} --input {inputs}/records", f"rm -rf {site.out}")
    down = fastest(f"mc cp --quiet -r s3/{bucket.name}/in {copies}", f"rm -rf {copies}")
    up = fastest(f"mc cp --quiet -r {copies} s3/{bucket.name}/copies")
    s3 = fastest(f"{run} --input {bucket.url('in')} --output {bucket.url('direct')}")
    measure(f"rm -r {copies} {site.out}")
    seen = {}
    ns.start(RANGE_SORT)
    until(lambda: cpu_of_job_pods(seen) and bucket.keys("out/_SUCCESS"), 300, 0.1)
    plain = local.wall + down.wall + up.wall
    print(f"\nS3 to S3 {s3.wall:.1f} s; local {local.wall:.1f} s, download {down.wall:.1f} s, upload {up.wall:.1f} s")
    print(f"CPU: {s3.cpu:.1f} s for the local S3 run, {cpu_of_job_pods(seen):.1f} s on the cluster")
    assert s3.wall <= 1.3 * plain and cpu_of_job_pods(seen) <= 2 * s3.cpu


def test_the_shuffle_fills_slow_links(ns):
    """Maps that make their own data and reduces that keep almost none, so that the links carry only the shuffle."""
    # A worker that starts early would hold more than its share, and its link alone would set the time.
    together = f"while [ $(date +%s) -lt {time.time() + 7:.0f} ]; do sleep 0.05; done"
    make = sh(together + """; awk 'BEGIN {for (v = "v"; length(v) < 8192;) v = v v} {print $1 "\\t" v}'""")
    step = {"map": make, "reduce": {"command": ["wc", "-l"]}, "partition": {"count": 6}}
    try:
        for node in NODES:
            cluster("throttle", node, "400mbit")
        ns.start(step, inputs=[{"format": "Range", "count": 300_000, "splitSize": 5000}])
        # The hub's counters of what it has sent to the nodes, five times a second.
        samples = []
        hub = next(pid for pid in os.listdir("/proc") if pid.isdigit() and command_line(pid)[:1] == ["kube-scheduler"])
        while not ns.bucket.keys("out/_SUCCESS") and len(samples) < 900:
            links = [line.split() for line in Path(f"/proc/{hub}/net/dev").read_text().splitlines() if "node" in line]
            samples.append((time.monotonic(), sum(int(link[9]) for link in links)))
            time.sleep(0.2)
    finally:
        for node in NODES:
            cluster("throttle", node, "off")
    first, total = samples[0][1], samples[-1][1] - samples[0][1]
    start, end = (next(sample for sample in samples if sample[1] - first >= total * share) for share in (0.02, 0.98))
    # The counters leave out the headers of offloaded segments, which the links do carry.
    filled = (end[1] - start[1]) * 1514 / 1448 * 8 / (end[0] - start[0]) / (400e6 * len(NODES))
    print(f"\nthe shuffle moved {total / 1e6:.0f} MB and filled {filled:.0%} of the links")
    assert ns.finished()["counters"]["reduceInputGroups"] == 300_000 and filled >= 0.85


def test_small_objects_behind_30_ms_of_latency(site, bucket, proxy):
    for index in range(1000):
        site.write(f"in/{index}", text(index, 100))
    measure(f"mc cp --quiet -r {site.folder}/in/ s3/{bucket.name}/in")
    site.job(WORD_COUNT, input={"url": bucket.url("in")}, output={"url": bucket.url("out")})
    near = measure(f"{MAPREDUCE} run {site.file} --overwrite", site.env)
    proxy.hook = lambda request: time.sleep(0.03) or request.forward()
    far = measure(f"{MAPREDUCE} run {site.file} --overwrite", site.env)
    # The nearest peer: MinIO's client only downloads them.
    through = site.env["MC_HOST_s3"].rsplit("@", 1)[0] + proxy.url.replace("http://", "@")
    peer = measure(f"mc cp --quiet -r s3/{bucket.name}/in {site.folder}/copy", site.env | {"MC_HOST_s3": through})
    print(
        f"\n1,000 objects: {near.wall:.1f} s; with 30 ms more for each request {far.wall:.1f} s, mc {peer.wall:.1f} s"
    )
    assert far.wall - near.wall < 1000 * 0.03 / 10 and far.wall < peer.wall
