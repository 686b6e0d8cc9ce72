# Counts the requests for each URL.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: url-count
spec:
  inputs:
    - url: data/logs
  steps:
    - map: {function: extract, args: {pattern: '"GET (\S+)', key: $1}}
      reduce: {function: count}
  output:
    url: out/url-count
  envFrom:
    - secretRef: {name: s3}
