"""Runs with `reuse`, and the cold runs that they must equal."""

import shutil

from support.jobs import Site


def files_of(folder):
    """Each visible file of an output, by its name."""
    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {str(path): (folder / path).read_bytes() for path in paths if not str(path).startswith("_")}


def stored_files(site: Site):
    return sorted(path for path in (site.folder / "store").rglob("*") if path.is_file())


def warm(site: Site, *flags, expect=0):
    return site.run("--reuse", site.folder / "store", "--overwrite", *flags, expect=expect)


def warm_as_cold(site: Site, *flags):
    """The status of a warm run, whose files and counters must be those of a run with nothing stored."""
    status = warm(site, *flags)
    cold_folder = site.folder / "cold"
    shutil.rmtree(cold_folder, ignore_errors=True)
    cold = site.run("--reuse", cold_folder / "store", "--output", cold_folder / "out", *flags)
    assert all(maps == reduces == 0 for maps, reduces in reused(cold))
    assert files_of(site.out) == files_of(cold_folder / "out")
    assert status["counters"] == cold["counters"]
    return status


def reused(status):
    """How many maps and reduces of each step did not run."""
    return [(step["maps"]["reused"], step["reduces"]["reused"]) for step in status["steps"]]


def ran(status):
    """How many maps of each step ran."""
    return [step["maps"]["total"] - step["maps"]["reused"] for step in status["steps"]]


def said(status):
    return "\n".join(status.get("notices", []))


def flip_a_byte(path, rng):
    data = bytearray(path.read_bytes())
    if data:
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    path.write_bytes(data)
