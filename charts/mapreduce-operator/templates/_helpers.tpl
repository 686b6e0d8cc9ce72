{{- define "operator.name" -}}
{{- ternary .Release.Name (printf "%s-mapreduce-operator" .Release.Name) (contains "mapreduce" .Release.Name) | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- /* Objects outside any namespace must not collide between releases of one name. */ -}}
{{- define "operator.clusterName" -}}
{{ include "operator.name" . }}-{{ .Release.Namespace }}
{{- end -}}

{{- define "operator.selector" -}}
app.kubernetes.io/name: mapreduce-operator
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "operator.metadata" -}}
name: {{ include "operator.name" . }}
namespace: {{ .Release.Namespace }}
labels:
  {{- include "operator.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{- define "operator.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "operator.name" . }}
    namespace: {{ .Release.Namespace }}
{{- end -}}

{{- define "operator.jobRules" -}}
- apiGroups: [mapreduce.dev]
  resources: [mapreducejobs]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [mapreduce.dev]
  resources: [cronmapreducejobs]
  verbs: [list, watch]
- apiGroups: [mapreduce.dev]
  resources: [mapreducejobs/status, cronmapreducejobs/status]
  verbs: [update, patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
# Kueue waits for a pod on a dead node until someone says that it has failed.
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch, create, delete]
# It makes each job's certificates, but can read no Secret.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- end -}}
