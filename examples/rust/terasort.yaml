# Sorts what teragen.yaml wrote.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: terasort
spec:
  inputs:
    - {url: ../out/teragen, format: Fixed, recordBytes: 100, keyBytes: 10}
  steps:
    - reduce: {function: identity}
      partition: {method: Range}
  output: {url: ../out/terasort, format: Fixed}
  envFrom:
    - secretRef: {name: s3}
