# Three workers, with the S3 server of s3.yaml on this machine's 127.0.0.1:9000.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    extraPortMappings:
      - {containerPort: 30900, hostPort: 9000, listenAddress: 127.0.0.1}
  - role: worker
  - role: worker
  - role: worker
