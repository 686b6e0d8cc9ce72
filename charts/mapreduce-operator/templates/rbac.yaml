{{- $listNodes := ternary .Values.rbac.listNodes (not .Values.namespaced) (kindIs "bool" .Values.rbac.listNodes) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "operator.name" . }}]
    verbs: [get, update, patch]
  {{- if .Values.namespaced }}
  {{- include "operator.jobRules" . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "operator.name" . }}}
{{ include "operator.subjects" . }}
{{- if or $listNodes (not .Values.namespaced) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "operator.clusterName" . }}
rules:
  {{- if $listNodes }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  {{- end }}
  {{- if not .Values.namespaced }}
  {{- include "operator.jobRules" . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "operator.clusterName" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "operator.clusterName" . }}}
{{ include "operator.subjects" . }}
{{- end }}
{{- if not .Values.namespaced }}
{{- /* Whoever may make pods in a namespace may make jobs there, and whoever may view pods may view jobs. */}}
{{- range $role, $verbs := dict "view" "get, list, watch" "edit" "create, update, patch, delete, deletecollection" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "operator.clusterName" $ }}-{{ $role }}
  labels:
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [mapreduce.dev]
    resources: [mapreducejobs, mapreducejobs/scale, cronmapreducejobs]
    verbs: [{{ $verbs }}]
{{- end }}
{{- end }}
