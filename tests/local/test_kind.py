"""The kind path, as far as it goes with no Docker engine: the real kind, and a stand-in for the docker command."""

import os
import re
import shutil
import subprocess

import pytest
from support.jobs import ROOT

# It notes each call, and can do all but start a container. NODES names the containers that it claims to run.
DOCKER = r"""#!/usr/bin/env bash
echo "$*" >>"$HOME/docker.log"
case $* in
  -v) echo "Docker version 29.0.0" ;;
  "info --format {{json .}}") echo '{"CgroupVersion": "2"}' ;;
  "inspect --type=image "*) exit 1 ;;
  "run "*) echo "the stand-in starts no container"; exit 125 ;;
  "ps "*) for node in $NODES; do echo "$node"; done ;;
  "inspect --format "*) echo worker ;;
  *"containerd config dump")
    printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd]\nsnapshotter = "overlayfs"\n' ;;
  *" images import "*) cat >"$HOME/imported-by-$4" ;;
esac
"""


@pytest.fixture
def run(site):
    """Runs a script with the stand-in, and with a kubeconfig and a cluster folder that are not the real cluster's."""
    site.write("bin/docker", DOCKER).chmod(0o755)
    common_tools = os.path.dirname(os.path.dirname(shutil.which("kind")))
    (site.folder / "common").symlink_to(common_tools)
    env = {
        "PATH": f"{site.folder}/bin:{os.environ['PATH']}",
        "HOME": str(site.folder),
        "CLUSTER_TOOLS": str(site.folder),
        "CLUSTER_DIR": str(site.folder / "userns"),
    }
    return lambda *command, **more: subprocess.run(command, env=env | more, capture_output=True, text=True, timeout=120)


def test_kind_takes_our_config_and_pulls_only_its_node_image(run, site):
    done = run(ROOT / "tests/kind-cluster", "up")
    assert done.returncode != 0 and "the stand-in starts no container" in done.stderr
    log = (site.folder / "docker.log").read_text()
    assert re.findall(r"^pull ([^@]*)", log, re.MULTILINE) == ["kindest/node:v1.34.0"]
    assert re.search(r"^run --name mapreduce-test-\S+ .*kindest/node", log, re.MULTILINE)


def test_an_image_reaches_each_of_kinds_nodes_as_an_archive(run, site):
    root = site.write("root/hello", "hello\n").parent
    done = run(ROOT / "tests/cluster", "image", "localhost/hello:1", root, NODES="one two")
    assert done.returncode == 0, done.stderr
    archive = subprocess.check_output([ROOT / "tests/image-archive", "localhost/hello:1", root])
    for node in "one", "two":
        assert (site.folder / f"imported-by-{node}").read_bytes() == archive


def test_if_kind_does_not_start_the_reason_is_shown_and_the_other_cluster_is_tried(run, site):
    """In this copy of the scripts, the other cluster only notes its commands, and stops the script at `up`."""
    for path in "tests/cluster", "tests/kind-cluster", "tests/tools.sh", "examples/kind/cluster.yaml":
        site.write(path, (ROOT / path).read_bytes()).chmod(0o755)
    site.write("tests/install", "#!/bin/sh\n").chmod(0o755)
    site.write("tests/userns-cluster", '#!/bin/sh\necho "userns $1" >&2; [ "$1" = check ]\n').chmod(0o755)
    said = run(site.folder / "tests/cluster", "up").stderr
    assert re.search("starts no container.*kind did not start.*userns check\nuserns up\n$", said, re.DOTALL), said
