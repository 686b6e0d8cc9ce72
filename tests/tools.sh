# shellcheck shell=bash
# Sourced by the test scripts. It puts the programs from conda-forge on the PATH.

# They lie outside the checkout, since the cluster's unprivileged user may not enter a home folder.
TOOLS=${CLUSTER_TOOLS:-/var/tmp/mapreduce-test-tools}
export PATH=$TOOLS/common/bin:$PATH
