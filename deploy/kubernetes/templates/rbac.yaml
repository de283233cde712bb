{{- $name := include "gpureap.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "gpureap.labels" . | nindent 4 }}

{{- /* The rest is the chart's rbac*.yaml, under this release's names and for its one account. */}}
{{- $suffix := include "gpureap.suffix" . }}
{{- $user := printf "system:serviceaccount:%s:%s" .Release.Namespace $name }}
{{- $rbac := .Values.rbac }}
{{- range $file, $wanted := dict "rbac.yaml" true "rbac-logs.yaml" $rbac.logs "rbac-act.yaml" $rbac.act }}
{{- $text := $.Files.Get $file | replace "system:serviceaccount:gpureap:gpureap-actor" $user }}
{{- range splitList "\n---\n" $text }}
{{- $object := fromYaml . }}
{{- if and $rbac.create $wanted (not (has $object.kind (list "Namespace" "ServiceAccount"))) }}
{{- $own := print $object.metadata.name $suffix }}
{{- $_ := set $object "metadata" (dict "name" $own "labels" (include "gpureap.labels" $ | fromYaml)) }}
{{- if eq $object.kind "ClusterRoleBinding" }}
{{- $_ := set $object.roleRef "name" (print $object.roleRef.name $suffix) }}
{{- $_ := set $object "subjects" (list (dict "kind" "ServiceAccount" "name" $name "namespace" $.Release.Namespace)) }}
{{- else if eq $object.kind "ValidatingAdmissionPolicyBinding" }}
{{- $_ := set $object.spec "policyName" (print $object.spec.policyName $suffix) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
