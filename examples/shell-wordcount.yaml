# Counts words with shell tools, which any small image has.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: shell-wordcount
spec:
  inputs:
    - url: data/books
  steps:
    - map: {command: [tr, -s, " \t\r", "\n"]}
      reduce: {command: [sh, -c, "uniq -c | awk 'NF == 2 {print $2 \"\\t\" $1}'"]}
  output:
    url: out/shell-wordcount
  envFrom:
    - secretRef: {name: s3}
