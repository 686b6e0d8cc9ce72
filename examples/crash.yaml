# A mapper that fails on one line, to try the debugging commands on.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: crash
spec:
  inputs:
    - url: data/books
  steps:
    - map:
        command: [awk, '/gull/ {print "no birds, please" > "/dev/stderr"; exit 1} {print}']
  output:
    url: out/crash
