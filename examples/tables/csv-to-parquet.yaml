# Converts CSV to typed Parquet, with a folder for each day.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: csv-to-parquet
spec:
  inputs:
    - url: ../data/shop/sales.csv
      format: Csv
      types: {day: Date, quantity: Integer, price: "Decimal(10,2)"}
  output:
    url: ../out/csv-to-parquet
    format: Parquet
    partitionBy: [day]
