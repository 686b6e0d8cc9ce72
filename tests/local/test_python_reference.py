"""Random pipelines equal plain Python, both in `.collect()` and through the command."""

import os
from pathlib import Path

import pytest
from support import random_pipelines

#: Raise it for a longer search.
SEEDS = int(os.environ.get("PIPELINE_SEEDS", 150))


def check(found, expected):
    if expected.is_ordered:
        assert found == expected.rows
    else:
        assert sorted(found) == sorted(expected.rows)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_collect_equals_plain_python(tmp_path, seed):
    random_pipelines.write_input(seed, tmp_path / "in.json")
    expected = random_pipelines.pipeline(seed, tmp_path / "in.json")
    check(expected.dataset.collect(), expected)


@pytest.mark.parametrize("seed", range(SEEDS, SEEDS + SEEDS // 5))
def test_the_command_equals_plain_python(site, seed):
    random_pipelines.write_input(seed, site.folder / "in.json")
    site.write("pipelines.py", Path(random_pipelines.__file__).read_text())
    site.file = site.write(
        "job.py", f"import pipelines\njob = pipelines.pipeline({seed}, 'in.json').dataset.write('out')"
    )
    site.run()
    check([line.decode() for line in site.lines()], random_pipelines.pipeline(seed, "in.json"))
