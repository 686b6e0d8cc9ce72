# Counts words from S3 to S3.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: wordcount
spec:
  inputs:
    - url: s3://books/*.txt
  steps:
    - map: {function: words}
      reduce: {function: sum}
  output:
    url: s3://results/wordcount
  envFrom:
    - secretRef: {name: s3}
