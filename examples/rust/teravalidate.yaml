# Fails unless what terasort.yaml wrote is in order, and gives its count and checksum.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: teravalidate
spec:
  executable: ../../target/release/terasort
  inputs:
    - {url: ../out/terasort, format: Fixed, recordBytes: 100, keyBytes: 10}
  steps:
    - map: {function: summarize}
      reduce: {function: validate}
  output: {url: ../out/teravalidate}
  envFrom:
    - secretRef: {name: s3}
