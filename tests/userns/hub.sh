# shellcheck shell=bash
# What runs inside the hub: the API server, and the bridge that the nodes plug into.

# The hub's half of a port mapping. A Unix socket joins it to the host's half, relay_to_hub.
relay_from_host() { # HOST_PORT ADDRESS:PORT
  daemon socat -b 262144 "UNIX-LISTEN:$DIR/$1.sock,fork,backlog=512" "TCP:$2,nodelay"
}

make_bridge() {
  ip link set lo up
  ip link add br0 type bridge
  ip addr add $HUB/24 dev br0
  ip link set br0 up
  sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.{all,br0}.send_redirects=0
}

start_api_server() {
  daemon etcd --data-dir "$DIR/etcd" --logger zap
  daemon kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $HUB \
    --service-cluster-ip-range 10.78.0.0/16 --authorization-mode Node,RBAC --allow-privileged \
    --enable-admission-plugins NodeRestriction,OwnerReferencesPermissionEnforcement \
    --client-ca-file "$PKI/ca.crt" \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" \
    --kubelet-client-certificate "$PKI/admin.crt" --kubelet-client-key "$PKI/admin.key" \
    --kubelet-preferred-address-types InternalIP \
    --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file "$PKI/sa.key" --service-account-signing-key-file "$PKI/sa.key"
}

start_controllers() {
  daemon kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
    --root-ca-file "$PKI/ca.crt" --service-account-private-key-file "$PKI/sa.key" \
    --flex-volume-plugin-dir "$DIR/flexvolume"
  daemon kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
}

start_dns() {
  cat >"$DIR/Corefile" <<CONF
. {
  bind $HUB
  kubernetes cluster.local {
    kubeconfig $KUBECONFIG test
    pods insecure
  }
  cache 30
}
CONF
  daemon coredns -conf "$DIR/Corefile"
}

init_hub() {
  hostname hub
  mount -t tmpfs tmpfs /run
  make_bridge
  start_api_server
  relay_from_host $API_PORT 127.0.0.1:$API_PORT
  relay_from_host $S3_HOST_PORT "$(node_address control-plane):$S3_NODE_PORT"
  wait_for 120 kubectl get --raw /readyz
  start_controllers
  start_dns
  reap_forever
}

add_node() { # NODE
  local address
  address=$(node_address "$1")
  issue_kubeconfig "$1" "/CN=system:node:$1/O=system:nodes" $HUB
  ip netns add "$1"
  ip link add "$1" type veth peer name eth0 netns "$1"
  ip link set "$1" master br0 up
  ip route add "$(pod_subnet "$1")" via "$address"
  ip -n "$1" addr add "$address/24" dev eth0
  ip -n "$1" link set eth0 up
  ip -n "$1" link set lo up
  ip -n "$1" route add default via $HUB
  power_on "$1"
}

node_pid() { pgrep -P "$(pgrep -f "^unshare .* _init_node $1\$")" 2>/dev/null; }

power_on() { # NODE
  node_pid "$1" >/dev/null || setsid -f nsenter --net="/run/netns/$1" \
    unshare --mount --uts --ipc --pid --fork --kill-child --mount-proc "$SELF" _init_node "$1" \
    </dev/null >>"$DIR/log/$1.log" 2>&1
}

power_off() { # NODE; ending a PID namespace's first process ends all that runs in it
  local pid
  pid=$(node_pid "$1") || return 0
  kill -KILL "$pid"
  wait_for 30 test ! -e "/proc/$pid"
}

on_node() { # NODE COMMAND...
  local pid
  pid=$(node_pid "$1") || die "$1 is not running"
  nsenter --target "$pid" --mount --net --pid --uts --ipc "${@:2}"
}

throttle() { # NODE RATE|off
  tc qdisc del dev "$1" root 2>/dev/null || true
  tc -n "$1" qdisc del dev eth0 root 2>/dev/null || true
  [ "$2" != off ] || return 0
  tc qdisc add dev "$1" root tbf rate "$2" burst 512kb latency 100ms
  tc -n "$1" qdisc add dev eth0 root tbf rate "$2" burst 512kb latency 100ms
}
