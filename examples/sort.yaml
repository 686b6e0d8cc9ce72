# Sorts lines. The parts, in name order, are one sorted whole.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: sort
spec:
  inputs:
    - url: data/books
  steps:
    - reduce: {function: identity}
      partition: {method: Range}
  output:
    url: out/sort
  envFrom:
    - secretRef: {name: s3}
