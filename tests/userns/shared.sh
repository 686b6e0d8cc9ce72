# shellcheck shell=bash
# shellcheck disable=SC2034 # The other files use these settings.
# Settings and functions for the host, the hub and the nodes alike.

DIR=${CLUSTER_DIR:-/var/tmp/userns-cluster}
# A copy of tests/userns-cluster, which the cluster's user can read.
SELF=$DIR/userns-cluster
PKI=$DIR/pki
# The host's id of the cluster's root.
FIRST_ID=200000
HUB=10.77.0.1
PAUSE_IMAGE=localhost/pause:1
# As on kind, the first node runs no jobs. The S3 server lives there, safe from node faults.
NODES=(control-plane node1 node2 node3)
API_PORT=6443
# The same mapping as in examples/kind/cluster.yaml.
S3_HOST_PORT=9000
S3_NODE_PORT=30900
export PATH=$TOOLS/userns/bin:$PATH:/usr/sbin:/sbin
export KUBECONFIG=$DIR/admin.kubeconfig

die() {
  echo "userns-cluster: $*" >&2
  exit 1
}

wait_for() { # SECONDS COMMAND...
  local deadline=$((SECONDS + $1))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "timed out on '$*'; logs are in $DIR/log"
    sleep 0.2
  done
}

daemon() { # COMMAND...
  "$@" >>"$DIR/log/$(hostname)-$1.log" 2>&1 &
}

# The first process of a PID namespace must stay, and reap the orphans in it.
reap_forever() {
  while :; do
    sleep 86400 &
    wait $! || true
  done
}

node_number() { # NODE
  if [ "$1" = control-plane ]; then echo 100; else echo "${1#node}"; fi
}

node_address() { echo "10.77.0.$((10 + $(node_number "$1")))"; }

pod_subnet() { echo "10.77.$(node_number "$1").0/24"; }
