# Counts words. The Secret holds the S3 settings for a cluster; a local run does not use it.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: wordcount
spec:
  inputs:
    - url: data/books/*.txt
  steps:
    - map: {function: words}
      reduce: {function: sum}
  output:
    url: out/wordcount
  envFrom:
    - secretRef: {name: s3}
