# Writes the Sort Benchmark's binary records. A count of 10000000 makes 1 GB.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: teragen
spec:
  executable: ../../target/release/terasort
  inputs:
    - {format: Range, count: 1000}
  steps:
    - map: {function: generate}
  output: {url: ../out/teragen, format: Fixed}
  envFrom:
    - secretRef: {name: s3}
