# Sums each city's revenue, which src/bin/sales.rs computes from Arrow batches.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: sales
spec:
  executable: ../../target/release/sales
  inputs:
    - url: ../data/shop/sales.csv
      format: Csv
      types: {quantity: Integer, price: Float}
  steps:
    - map: {function: revenue-of-batch}
      groupBy: [city]
      aggregate: [sum(revenue) as revenue]
  output:
    url: ../out/sales
    format: Json
