# For each term, the pages that hold it.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: inverted-index
spec:
  executable: ../../target/release/paper
  inputs:
    - url: ../data/pages/text.tsv
  steps:
    - map: {function: terms}
      reduce: {function: postingList}
  output:
    url: ../out/inverted-index
  envFrom:
    - secretRef: {name: s3}
