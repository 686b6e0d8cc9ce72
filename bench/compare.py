"""Times each workload beside its peers, by turns, and checks that all outputs agree."""

import argparse
import dataclasses
import json
import math
import os
import re
import shutil
import string
import subprocess
import sys
from pathlib import Path

import fingerprints
import python_workloads
from inputs import Inputs
from measure import Run, measure
from shape_workloads import SHAPES
from workloads import HEADLINE, TABLES, WIDE, Workload

ROOT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ["BENCH_DIR"])
WORK = HOME / "work"
OURS = "mapreduce"
JVM = ("Spark", "Hadoop")
#: The peers that a smoke test neither installs nor runs.
NOT_IN_SMOKE = [*JVM, "Daft", *python_workloads.PEERS]
#: By how much an approximate peer's number of rows may differ from ours.
TOLERANCE = 0.005
#: For each workload, each tool's median run.
Results = dict[str, dict[str, Run]]


def write_job(workload: Workload, path: Path, env: dict[str, str]) -> None:
    inputs = [{"url": f"${name}", **workload.settings} for name in ("IN", "IN2")[: len(workload.inputs)]]
    output = {"url": "$OUT", **(workload.table or {})}
    spec = {"inputs": inputs, "steps": workload.steps, "output": output, **workload.fields}
    job = json.dumps({"apiVersion": "mapreduce.dev/v1alpha1", "kind": "MapReduceJob", "spec": spec})
    path.write_text(string.Template(job).safe_substitute(env))


def commands(workload: Workload, env: dict[str, str], baseline: Path | None) -> dict[str, str]:
    memory = f"--memory {workload.memory}" if workload.memory else ""
    if workload.job_file:
        builds = {OURS: f"$MAPREDUCE run {workload.job_file} --output $OUT {memory}"}
    else:
        write_job(workload, WORK / "job.yaml", env | {"BIN": str(Path(env["MAPREDUCE"]).parent)})
        builds = {OURS: f"$MAPREDUCE run {WORK}/job.yaml {memory}"}
    if baseline and not workload.job_file:
        job = WORK / "baseline.yaml"
        write_job(workload, job, env | {"BIN": str(baseline)})
        if subprocess.run([baseline / "mapreduce", "validate", job], capture_output=True).returncode:
            print("The baseline refuses the next workload's job, so it is left out.", file=sys.stderr)
        else:
            builds["baseline"] = f"{baseline}/mapreduce run {job} {memory}"
    peers = dict(workload.peers)
    if workload.sql:
        env["SQL"] = string.Template(workload.sql).safe_substitute(env)
        peers = {"DuckDB": f'$PYTHON $PEERS/duckdb_job.py "$SQL" $IN $OUT {workload.memory or ""}'} | peers
    # Our output is on the disk when we return, so the peers' must be too.
    return builds | {tool: f"{command}; find $OUT -type f -exec sync {{}} +" for tool, command in peers.items()}


def fingerprint(workload: Workload, tool: str, out: Path) -> fingerprints.Fingerprint:
    if not workload.table:
        return fingerprints.of_lines(out, workload.ordered)
    # Daft names its files at random.
    if workload.sorted_by and not fingerprints.is_sorted(out, workload.sorted_by, names_are_ordered=tool != "Daft"):
        raise SystemExit(f"The output of {tool} is not sorted by {workload.sorted_by}")
    return fingerprints.of_table(out)


def agree(workload: Workload, outputs: dict[str, fingerprints.Fingerprint]) -> bool:
    ours = outputs[OURS]
    return all(
        math.isclose(output.size, ours.size, rel_tol=TOLERANCE) if tool in workload.approximate else output == ours
        for tool, output in outputs.items()
    )


def compare(workload: Workload, inputs: Inputs, options: argparse.Namespace) -> dict[str, Run]:
    folders = [str(inputs.get(name)) for name in workload.inputs]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    env |= dict(zip(("IN", "IN2"), folders, strict=False)) | {"OUT": f"{WORK}/out", "TMPDIR": str(WORK), "LC_ALL": "C"}
    env |= {"ROOT": str(ROOT), "PEERS": f"{ROOT}/bench/peers", "PYTHON": sys.executable, "PYTHONPATH": f"{ROOT}/bench"}
    env["MAPREDUCE_PYTHON"] = sys.executable
    env.setdefault("MAPREDUCE", f"{ROOT}/target/release/mapreduce")
    every = commands(workload, env, options.baseline)
    tools = {tool: command for tool, command in every.items() if tool == OURS or not re.search(options.without, tool)}
    runs: dict[str, list[Run]] = {tool: [] for tool in tools}
    checksums, peaks = {}, {}
    # The first round samples memory and checks outputs. The JVMs are slow enough to be timed in it, and only in it.
    for round_number in range(options.runs + 1):
        for tool, command in tools.items():
            if round_number and tool in JVM:
                continue
            shutil.rmtree(env["OUT"], ignore_errors=True)
            os.sync()
            subprocess.run(
                ["find", *folders, "-type", "f", "-exec", "cat", "{}", "+"], stdout=subprocess.DEVNULL, check=True
            )
            run = measure(command, env, None if round_number else 0.5 if tool in JVM else 0.01)
            runs[tool] += [run] * (round_number > 0 or tool in JVM)
            if not round_number:
                checksums[tool] = fingerprint(workload, tool, Path(env["OUT"]))
                peaks[tool] = run.mebibytes
    if not agree(workload, checksums) or (checksums[OURS].size == 0 and not options.smoke):
        raise SystemExit(f"The outputs differ, or are empty: {checksums}")
    medians = {tool: sorted(own)[len(own) // 2] for tool, own in runs.items()}
    return {tool: dataclasses.replace(run, mebibytes=peaks[tool]) for tool, run in medians.items()}


def chart(results: Results) -> str:
    """Each peer's time over ours, on a logarithmic scale."""
    rows = [
        (f"{name}: {tool}", run.wall / runs[OURS].wall)
        for name, runs in results.items()
        for tool, run in runs.items()
        if tool != OURS
    ]
    shapes = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="330" y="14">times as long as mapreduce</text>',
    ]
    for index, (label, ratio) in enumerate(rows):
        y, length = 24 + 18 * index, 200 * math.log10(ratio)
        shapes.append(f'<text x="250" y="{y + 11}" text-anchor="end">{label}</text>')
        shapes.append(
            f'<rect x="{330 + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}" height="14" fill="#2f6fd0"/>'
        )
        shapes.append(f'<text x="{335 + max(length, 0):.0f}" y="{y + 11}">{ratio:.1f}</text>')
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{30 + 18 * len(rows)}"'
    opening += ' font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the workloads' names")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each tool")
    parser.add_argument("--without", default="^$", help="a pattern for peers to leave out")
    parser.add_argument("--smoke", action="store_true", help="a thousandth of the data, once, with few peers")
    parser.add_argument("--every-peer", action="store_true", help="with --smoke: install and try all peers")
    parser.add_argument("--baseline", type=Path, metavar="FOLDER", help="another build's binaries, timed as a peer")
    parser.add_argument("--prepare", action="store_true", help="only install the peers and make the inputs")
    parser.add_argument("--chart", type=Path, help="where to save an SVG chart")
    options = parser.parse_args()
    if options.baseline:
        options.baseline = options.baseline.resolve()
    if options.smoke:
        options.runs = 1
        if not options.every_peer:
            options.without = "|".join([*NOT_IN_SMOKE, options.without])
    if not re.search(options.without, "Hadoop"):
        subprocess.run([ROOT / "bench/peers/jvm", "compile"], check=True)
    WORK.mkdir(parents=True, exist_ok=True)
    inputs, results = Inputs(HOME / ("smoke" if options.smoke else "in"), options.smoke), Results()
    every = HEADLINE | WIDE | TABLES | SHAPES | python_workloads.PYTHON
    chosen = {name: workload for name, workload in every.items() if re.search(options.only, name)}
    if options.prepare:
        for workload in chosen.values():
            for name in workload.inputs:
                inputs.get(name)
        return
    print("| Workload | Tool | Wall s | CPU s | Peak MiB | Its time over ours |\n|---|---|--:|--:|--:|--:|")
    for name, workload in chosen.items():
        runs = results[name] = compare(workload, inputs, options)
        for tool, run in runs.items():
            label, ratio = (name, "") if tool == OURS else ("", f"{run.wall / runs[OURS].wall:.2f}")
            print(f"| {label} | {tool} | {run.wall:.3f} | {run.cpu:.2f} | {run.mebibytes:.0f} | {ratio} |", flush=True)
    shutil.rmtree(WORK)
    if options.chart:
        options.chart.write_text(chart(results))


if __name__ == "__main__":
    main()
