{{/* A release's name goes last, where Kubernetes may cut it: gpureap tells its agent from a GPU's
holder by the "gpureap-agent" in a pod's name. */}}
{{- define "gpureap.suffix" -}}
{{- if ne .Release.Name "gpureap" }}-{{ .Release.Name | trunc 48 | trimSuffix "-" }}{{ end -}}
{{- end }}

{{- define "gpureap.name" }}gpureap{{ include "gpureap.suffix" . }}{{ end }}

{{- define "gpureap.labels" -}}
app.kubernetes.io/name: gpureap
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gpureap.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{- define "gpureap.scheme" }}{{ if .Values.service.tlsSecret }}https{{ else }}http{{ end }}{{ end }}
