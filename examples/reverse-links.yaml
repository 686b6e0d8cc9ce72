# For each page, the pages that link to it. The mapper is in the job file.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: reverse-links
spec:
  inputs:
    - url: data/pages/links.tsv
  files:
    - name: reverse.awk
      content: |
        { for (i = 3; i <= NF; i++) print $i "\t" $1 }
  steps:
    - map: {command: [awk, -f, reverse.awk]}
      reduce: {function: collect, args: {separator: " "}}
  output:
    url: out/reverse-links
  envFrom:
    - secretRef: {name: s3}
