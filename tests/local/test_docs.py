"""The manual's commands and job files work, and what is generated has not drifted."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from support.jobs import BIN, MAPREDUCE, ROOT, cli, resource

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/python/README.md"]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("out"))
    (tmp_path / "target").symlink_to(BIN.parent)
    (tmp_path / "mapreduce").symlink_to(MAPREDUCE)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_commands_run(page, checkout):
    """Blocks marked `sh` are run, but for builds. Those that need a cluster or a registry are marked `text`."""
    for fails, command in re.findall(r"(# fails\n)?(.+)\n", "".join(blocks(page, "sh")).replace("\\\n", " ")):
        command = command.replace("cargo run --release --bin mapreduce --", "mapreduce")
        if not command.startswith(("cargo ", "tests/", "bench/", "python3 -m venv ")):
            done = subprocess.run(
                command, shell=True, cwd=checkout, env={**os.environ, "PATH": f"{checkout}:{os.environ['PATH']}"}
            )
            assert done.returncode == bool(fails), command


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page, "yaml")])
def test_job_files_and_fragments_are_valid(block, checkout):
    """A block is run, unless it needs a cluster, a bucket, or a table that it does not name."""
    job = yaml.safe_load(block)
    lacks_table = "inputs" not in job.get("spec", job) and re.search("groupBy|orderBy|aggregate:|join:", block)
    whole = {"inputs": [{"url": "examples/data/books"}], "steps": [{}], "output": {"url": "out"}}
    if "kind" not in job:
        job = resource(whole | ({"steps": [job]} if "reduce" in job else job))
    (checkout / "job.yaml").write_text(json.dumps(job))
    only_validate = lacks_table or re.search("locality:|s3://", block)
    cli("validate" if only_validate else "run", checkout / "job.yaml")


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page, "python")])
def test_python_blocks_run(block, checkout):
    """A block is a whole job file, which is run unless it needs a bucket, or else a whole script."""
    file = checkout / "block.py"
    file.write_text(block)
    if re.search("^job = ", block, re.MULTILINE):
        cli("validate" if "s3://" in block else "run", file)
    else:
        package = Path(MAPREDUCE).resolve().with_name("mapreduce-python")
        subprocess.run([sys.executable, file], cwd=checkout, env={**os.environ, "PYTHONPATH": str(package)}, check=True)


def test_generated_files_are_current():
    assert cli("generate", "crds").stdout == (ROOT / "charts/mapreduce-operator/files/crds.yaml").read_bytes()
    assert cli("generate", "fields").stdout == (ROOT / "docs/fields.md").read_bytes()


def test_the_editors_schema_takes_the_examples_and_no_typing_mistake():
    validator = jsonschema.Draft7Validator(json.loads(cli("generate", "schema").stdout))
    for path in ROOT.glob("examples/**/*.yaml"):
        if "kind: MapReduceJob" in path.read_text():
            validator.validate(job := yaml.safe_load(path.read_text()))
            assert not validator.is_valid({**job, "spec": {**job["spec"], "stepps": []}})


def test_links_and_named_tests_and_crates_exist():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page}: {link}"
    for name in re.findall(r"`(test_\w+)`", (ROOT / "docs/guarantees.md").read_text()):
        assert any(f"def {name}(" in path.read_text() for path in ROOT.glob("tests/*/test_*.py")), name
    mapped = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert set(mapped) == {path.parent.name for path in ROOT.glob("*/Cargo.toml")}
