# Finds server errors in gzipped logs. With no reduce, lines keep their order.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: grep
spec:
  inputs:
    - url: data/logs
  steps:
    - map: {function: grep, args: {pattern: '" 5\d\d '}}
  output:
    url: out/grep
  envFrom:
    - secretRef: {name: s3}
