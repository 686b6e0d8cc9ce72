# Counts yesterday's requests every night.
apiVersion: mapreduce.dev/v1alpha1
kind: CronMapReduceJob
metadata:
  name: nightly
spec:
  schedule: "15 1 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      inputs:
        - url: s3://logs/${scheduledTime-1d:%Y/%m/%d}
      steps:
        - map: {function: extract, args: {pattern: '"GET (\S+)', key: $1}}
          reduce: {function: count}
      output:
        url: s3://results/requests/${scheduledTime-1d:%Y-%m-%d}
      envFrom:
        - secretRef: {name: s3}
