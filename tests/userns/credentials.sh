# shellcheck shell=bash
# The cluster's certificates and kubeconfigs.

make_cert() { # NAME SUBJECT [OPENSSL_FLAG...]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -keyout "$PKI/$1.key" -out "$PKI/$1.crt" -subj "$2" "${@:3}" 2>/dev/null
}

issue_cert() { # NAME SUBJECT [ALT_NAMES]
  make_cert "$1" "$2" -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" \
    -addext basicConstraints=CA:FALSE -addext "subjectAltName=${3:-DNS:$1}"
}

issue_kubeconfig() { # NAME SUBJECT SERVER_ADDRESS
  issue_cert "$1" "$2"
  install -m 600 /dev/stdin "$DIR/$1.kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: $1}}]
clusters:
  - name: test
    cluster: {server: "https://$3:$API_PORT", certificate-authority: $PKI/ca.crt}
users: [{name: $1, user: {client-certificate: $PKI/$1.crt, client-key: $PKI/$1.key}}]
YAML
}

make_pki() {
  make_cert ca /CN=test-ca
  openssl genrsa -out "$PKI/sa.key" 2048 2>/dev/null
  issue_cert apiserver /CN=apiserver "IP:127.0.0.1,IP:$HUB,IP:10.78.0.1,DNS:kubernetes.default.svc"
  issue_kubeconfig admin /CN=admin/O=system:masters 127.0.0.1
  issue_kubeconfig proxy /CN=system:kube-proxy $HUB
}
