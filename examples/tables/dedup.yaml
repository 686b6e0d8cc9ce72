# Keeps the first copy of each text.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: dedup
spec:
  inputs:
    - url: ../data/pages/documents.jsonl
      format: Json
  steps:
    - groupBy: [text]
      limit: 1
  output:
    url: ../out/dedup
    format: Json
