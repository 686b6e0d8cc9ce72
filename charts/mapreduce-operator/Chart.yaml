apiVersion: v2
name: mapreduce-operator
description: Runs MapReduceJob and CronMapReduceJob resources
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
