# Counts words on spot nodes, with more workers while tasks wait. The labels are Karpenter's. On GKE select
# cloud.google.com/gke-spot: "true" instead, and leave the grace period alone.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: spot
spec:
  inputs:
    - url: s3://books/*.txt
  steps:
    - map: {function: words}
      reduce: {function: sum}
  output:
    url: s3://results/spot
  envFrom:
    - secretRef: {name: s3}
  # There may be no spot node to be had for a while.
  startDeadlineSeconds: 3600
  workers:
    replicas: 2
    maxReplicas: 20
    resources:
      requests: {cpu: "4", memory: 4Gi}
    scratchSize: 20Gi
    podTemplate:
      metadata:
        annotations:
          # Karpenter then evicts a worker as soon as its node gets notice.
          karpenter.sh/do-not-disrupt: "false"
      spec:
        nodeSelector: {karpenter.sh/capacity-type: spot}
        # AWS gives two minutes. In this time a worker stores its finished maps.
        terminationGracePeriodSeconds: 100
  # A job outlasts its master too, but stands still until the next one is up.
  master:
    podTemplate:
      spec:
        nodeSelector: {karpenter.sh/capacity-type: on-demand}
