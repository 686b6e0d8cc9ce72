{{- /* Masters give their progress to holders of a certificate from this CA. It is kept across upgrades. */ -}}
{{- if not (.Values.ca).existingSecret }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "operator.name" .) }}
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
data:
  {{- if $kept }}
  {{- toYaml $kept.data | nindent 2 }}
  {{- else }}
  {{- $ca := genCA "mapreduce operator CA" 36500 }}
  tls.crt: {{ $ca.Cert | b64enc }}
  tls.key: {{ $ca.Key | b64enc }}
  {{- end }}
{{- end }}
