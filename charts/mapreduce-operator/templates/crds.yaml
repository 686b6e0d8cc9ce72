{{- /* A template, because Helm never upgrades the crds/ folder. */ -}}
{{- if .Values.crds.install }}
{{ .Files.Get "files/crds.yaml" }}
{{- end }}
