# Joins products (CSV) with orders (JSON Lines). The key's second field puts each product before its orders.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: join
spec:
  image: python:3.13-slim
  inputs:
    - url: ../data/shop/products.csv
      format: Csv
      map: {command: [python3, join.py, products]}
    - url: ../data/shop/orders.jsonl
      map: {command: [python3, join.py, orders]}
  files:
    - {name: join.py, url: join.py}
  steps:
    - key: {fields: 2, groupFields: 1}
      reduce: {command: [python3, join.py, reduce]}
  output:
    url: ../out/join
  envFrom:
    - secretRef: {name: s3}
