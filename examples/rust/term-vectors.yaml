# For each host, its five most frequent terms. The second step sorts by a typed key.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: term-vectors
spec:
  executable: ../../target/release/paper
  inputs:
    - url: ../data/pages/text.tsv
  steps:
    - map: {function: hostTerms}
      reduce: {function: sum}
    - map: {function: rankTerms}
      key: {fields: 3, groupFields: 1}
      reduce: {function: topTerms, args: {count: 5}}
  output:
    url: ../out/term-vectors
  envFrom:
    - secretRef: {name: s3}
