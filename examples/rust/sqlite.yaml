# Sums a SQLite table by product, with a reader, a partitioner and a writer of its own.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: sqlite
spec:
  executable: ../../target/release/sqlite
  inputs:
    - url: ../data/shop/sales.db
      format: Custom
      reader: {function: table, args: {table: sales, key: product, value: cents, rowsPerSplit: 30}}
  steps:
    - reduce: {function: sum}
      partition: {count: 2, function: firstLetter}
  output:
    url: ../out/sqlite
    format: Custom
    writer: {function: jsonLines}
  envFrom:
    - secretRef: {name: s3}
