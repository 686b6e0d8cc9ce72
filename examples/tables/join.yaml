# Gives each order its product's name and price. An order of an unknown product gets nulls.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: join
spec:
  inputs:
    - url: ../data/shop/orders.jsonl
      format: Json
  steps:
    - join:
        with: {url: ../data/shop/products.csv, format: Csv, types: {cents: Integer}}
        using: [sku]
        kind: Left
  output:
    url: ../out/table-join
    format: Json
