"""What users install works outside the checkout. The builds share its target folder, to spare the dependencies."""

import os
import shutil
import subprocess
import tarfile

from support.jobs import ROOT, WORD_COUNT, cli

ENV = {**os.environ, "CARGO_TARGET_DIR": str(ROOT / "target")}


def cargo(*args, cwd):
    return subprocess.run(["cargo", *map(str, args)], cwd=cwd, env=ENV, check=True, stdout=subprocess.PIPE, text=True)


def check_binary(site):
    site.write("in/a", "a b a\n")
    subprocess.run([site.folder / "bin/mapreduce", "run", site.job(WORD_COUNT).file], cwd="/", check=True)
    assert site.lines() == [b"a\t2", b"b\t1"]


def test_install_from_git(site):
    cargo("install", "--locked", "--git", f"file://{ROOT}", "mapreduce-cli", "--root", site.folder, cwd=site.folder)
    check_binary(site)


def test_install_from_packaged_crates_and_depend_on_the_library(site):
    private = [
        "--exclude",
        "mapreduce-examples",
        "--exclude",
        "mapreduce-test-programs",
        "--exclude",
        "mapreduce-python",
    ]
    cargo("package", "--workspace", "--no-verify", "--allow-dirty", *private, cwd=ROOT)
    crates = {}
    for path in (ROOT / "target/package").glob("*.crate"):
        with tarfile.open(path) as archive:
            archive.extractall(site.folder, filter="data")
        crates[path.stem.rsplit("-", 1)[0]] = site.folder / path.stem
    # Stands in for the registry that the crates would be published to.
    patches = "".join(f'{name} = {{ path = "{path}" }}\n' for name, path in crates.items())
    profile = "[profile.release]" + (ROOT / "Cargo.toml").read_text().split("[profile.release]")[1]
    site.write(".cargo/config.toml", f"[patch.crates-io]\n{patches}{profile}")
    cargo("install", "--path", ".", "--root", site.folder, cwd=crates["mapreduce-cli"])
    check_binary(site)

    cargo("new", "mine", "--vcs", "none", cwd=site.folder)
    mine = site.folder / "mine"
    shutil.copy(ROOT / "examples/rust/src/bin/wordcount.rs", mine / "src/main.rs")
    with open(mine / "Cargo.toml", "a") as manifest:
        manifest.write('mapreduce = "0.1"\n')
    cargo("build", "--release", cwd=mine)
    assert not {"kube", "k8s-openapi", "tonic"} & set(cargo("tree", "--edges", "normal", cwd=mine).stdout.split())
    flags = ["--set", f"executable={ROOT}/target/release/mine", "--input", site.folder / "in", "--output", site.out]
    cli("run", ROOT / "examples/rust/wordcount.yaml", "--overwrite", *flags)
    assert site.lines() == [b"a\t2", b"b\t1"]
