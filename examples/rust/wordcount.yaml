# Counts words with src/bin/wordcount.rs.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: rust-wordcount
spec:
  executable: ../../target/release/wordcount
  inputs:
    - url: ../data/books
  steps:
    - map: {function: split}
      reduce: {function: add}
  output:
    url: ../out/rust-wordcount
  envFrom:
    - secretRef: {name: s3}
