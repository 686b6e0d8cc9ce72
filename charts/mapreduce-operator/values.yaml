image:
  # The operator, jobs' masters, and workers whose job names no image and needs no Python all run this.
  repository: mapreduce-operator
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets. They must exist in the operator's namespace and in each job's.
  pullSecrets: []

# Workers run this if their job needs Python and names no image. It needs CPython 3.11 or later, glibc 2.36 or later,
# and pip or uv.
pythonImage: python:3.13-slim

# One replica works and the others stand by.
replicas: 2

# Serve only the release's namespace, with a Role in place of a ClusterRole.
namespaced: false

# Leave the user id of the operator's pods and of jobs' pods to OpenShift, which refuses a fixed one.
# The default is true if the cluster serves the API security.openshift.io/v1.
openShift: null

rbac:
  # Lets the operator list nodes, which inputs[].locality needs. This is cluster-wide even when namespaced.
  # The default is true unless namespaced.
  listNodes: null

ca:
  # A Secret in the release's namespace whose tls.crt and tls.key are a CA. Masters report their progress to its holder.
  # By default the chart makes one, and finds it again at each upgrade. Argo CD and `helm template` cannot find it, and
  # so would make a new CA each time.
  existingSecret: ""

crds:
  # Install and upgrade the CRDs. An uninstall leaves them, and so leaves all jobs.
  install: true

serviceMonitor:
  enabled: false
  labels: {}

# error, warn, info or debug.
logLevel: info

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
