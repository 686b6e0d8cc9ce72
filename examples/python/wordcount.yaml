# Counts words with two Hadoop Streaming scripts, in an image that holds nothing of ours.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: python-wordcount
spec:
  image: python:3.13-slim
  inputs:
    - url: ../data/books
  files:
    - {name: mapper.py, url: mapper.py}
    - {name: reducer.py, url: reducer.py}
  steps:
    - map: {command: [python3, mapper.py]}
      reduce: {command: [python3, reducer.py]}
  output:
    url: ../out/python-wordcount
  envFrom:
    - secretRef: {name: s3}
