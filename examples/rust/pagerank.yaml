# Ten rounds of PageRank. Each round reads the one before it.
apiVersion: mapreduce.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: pagerank
spec:
  executable: ../../target/release/paper
  inputs:
    - url: ../data/pages/links.tsv
  steps:
    - map: {function: spreadRank}
      reduce: {function: gatherRank, args: {damping: "0.85"}}
      repeat: 10
  output:
    url: ../out/pagerank
  envFrom:
    - secretRef: {name: s3}
