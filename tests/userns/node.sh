# shellcheck shell=bash
# What runs inside a node.

# The node sees the host's files, but for these folders, which outlast a power-off.
mount_own_folders() { # NODE
  local home=$DIR/$1
  local path
  mount -t tmpfs tmpfs /run
  for path in /var/lib /var/log /mnt; do
    mkdir -p "$home$path"
    mount --bind "$home$path" "$path"
  done
  rm -rf "$home/var/lib/cni"
  mount --make-rshared /
}

start_containerd() { # NODE
  local home=$DIR/$1
  mkdir -p "$home/cni"
  cat >"$home/cni/pods.conflist" <<JSON
{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam":
  {"type": "host-local", "subnet": "$(pod_subnet "$1")", "routes": [{"dst": "0.0.0.0/0"}]}}]}
JSON
  cat >"$home/containerd.toml" <<TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$PAUSE_IMAGE"
  disable_cgroup = true
  disable_apparmor = true
  restrict_oom_score_adj = true
  cni = { bin_dir = "/usr/lib/cni", conf_dir = "$home/cni" }
TOML
  daemon containerd --config "$home/containerd.toml"
  wait_for 60 ctr -n k8s.io images import "$DIR/pause.tar"
}

start_kubelet() { # NODE
  local home=$DIR/$1
  cat >"$home/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: $PKI/ca.crt}}
featureGates: {KubeletInUserNamespace: true}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
clusterDNS: [$HUB]
clusterDomain: cluster.local
resolvConf: ""
oomScoreAdj: 0
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
volumePluginDir: $home/flexvolume
YAML
  # node1 and node2 are in zone1, and node3 is in zone2.
  daemon kubelet --config "$home/kubelet.yaml" --kubeconfig "$DIR/$1.kubeconfig" \
    --node-ip "$(node_address "$1")" \
    --node-labels "topology.kubernetes.io/zone=zone$((($(node_number "$1") + 1) / 2))"
}

start_kube_proxy() {
  daemon kube-proxy --kubeconfig "$DIR/proxy.kubeconfig" --cluster-cidr 10.77.0.0/16 \
    --oom-score-adj 0 --feature-gates KubeletInUserNamespace=true --conntrack-max-per-core 0 \
    --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
}

init_node() { # NODE
  hostname "$1"
  mount_own_folders "$1"
  start_containerd "$1"
  start_kubelet "$1"
  start_kube_proxy
  reap_forever
}
