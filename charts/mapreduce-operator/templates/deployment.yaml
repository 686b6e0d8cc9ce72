{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) -}}
{{- $seesOpenShift := .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{- $openShift := ternary .Values.openShift $seesOpenShift (kindIs "bool" .Values.openShift) -}}
{{- $user := 65532 -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "operator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- toYaml (merge (include "operator.selector" . | fromYaml) .Values.podLabels) | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ include "operator.name" . }}
      priorityClassName: {{ .Values.priorityClassName | quote }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "operator.selector" . | nindent 20 }}
      securityContext:
        runAsNonRoot: true
        {{- if not $openShift }}
        runAsUser: {{ $user }}
        runAsGroup: {{ $user }}
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ $image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/usr/local/bin/mapreduce, operator]
          args:
            - --image={{ $image }}
            - --python-image={{ .Values.pythonImage | default "python:3.13-slim" }}
            - --image-pull-policy={{ .Values.image.pullPolicy }}
            {{- range .Values.image.pullSecrets }}
            - --image-pull-secret={{ . }}
            {{- end }}
            {{- if not $openShift }}
            - --run-as-user={{ $user }}
            {{- end }}
            {{- if .Values.namespaced }}
            - --watch-namespace={{ .Release.Namespace }}
            {{- end }}
            - --lease={{ include "operator.name" . }}
            - --ca=/ca
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: MAPREDUCE_LOG
              value: {{ .Values.logLevel }}
          ports:
            - {name: metrics, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 20
            timeoutSeconds: 10
          # So that `kubectl describe pod` says why the operator refused to start.
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ca, mountPath: /ca, readOnly: true}
      volumes:
        - name: ca
          secret: {secretName: {{ (.Values.ca).existingSecret | default (include "operator.name" .) | quote }}}
