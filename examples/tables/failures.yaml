# Reports the failed requests of each day and URL.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: failures
spec:
  inputs:
    - url: ../data/requests      # holds dt=2026-03-01/part-0.jsonl and so on
      format: Json
      where: status >= 500
  steps:
    - groupBy: [dt, url]
      aggregate:
        - count(*) as hits
        - quantile(latency_ms, 0.95) as p95
        - count(distinct user.id) as users
  output:
    url: ../out/failures
    format: Parquet
    partitionBy: [dt]
