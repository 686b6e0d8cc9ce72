# All that `mapreduce submit` needs. Whoever may make a job can run pods, and so use any Secret, in its namespace.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mapreduce-ci
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: mapreduce-ci
rules:
  - apiGroups: [mapreduce.dev]
    resources: [mapreducejobs]
    verbs: [create, get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: mapreduce-ci
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mapreduce-ci}
subjects:
  - {kind: ServiceAccount, name: mapreduce-ci}
