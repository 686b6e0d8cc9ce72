# The 100 URLs with the most requests, in two steps.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: top-urls
spec:
  inputs:
    - url: data/logs/*.gz
  steps:
    - name: count
      map: {function: extract, args: {pattern: '"GET (\S+)', key: $1}}
      reduce: {function: count}
    - name: top
      key:
        fields: 2
        order: [{field: 2, numeric: true, descending: true}]
      reduce: {function: first, args: {count: 100}}
  output:
    url: out/top-urls
  envFrom:
    - secretRef: {name: s3}
