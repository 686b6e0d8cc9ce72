# Reports yesterday's failed requests every night. To run one night here, add --at 2026-03-03T01:15.
apiVersion: mapreduce.dev/v1alpha1
kind: CronMapReduceJob
metadata:
  name: nightly-report
spec:
  schedule: "15 1 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      params:
        # In a cluster, make these two s3:// URLs.
        logs: ../data/requests
        report: ../out/nightly-report
        day: ${scheduledTime-1d:%Y-%m-%d}
        minStatus: 500
      inputs:
        - url: ${params.logs}
          format: Json
          where: dt = ${params.day} and status >= ${params.minStatus}
      steps:
        - groupBy: [dt, url]
          aggregate:
            - count(*) as hits
            - sum(bytes) as bytes
            - quantile(latency_ms, 0.95) as p95
            - count(distinct user.id) as users
      output:
        url: ${params.report}
        format: Parquet
        partitionBy: [dt]
        ifExists: ReplacePartitions
      envFrom:
        - secretRef: {name: s3}
