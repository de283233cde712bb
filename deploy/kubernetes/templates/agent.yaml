{{- $agent := .Values.agent }}
{{- $service := .Values.service }}
{{- $trusts := and $agent.tokenSecret $service.tlsSecret }}
{{- if $agent.enabled -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: gpureap-agent{{ include "gpureap.suffix" . }}
  labels: {{- include "gpureap.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "gpureap.labels" . | nindent 6 }}
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels: {{- include "gpureap.labels" . | nindent 8 }}
        app.kubernetes.io/component: agent
      {{- if not $agent.tokenSecret }}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9400"}
      {{- end }}
    spec:
      # The driver names processes by the host's numbers.
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- with $agent.runtimeClassName }}
      runtimeClassName: {{ . | quote }}
      {{- end }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson $agent.nodeSelector }}
      tolerations: {{ toJson $agent.tolerations }}
      containers:
        - name: agent
          {{- include "gpureap.image" . | nindent 10 }}
          args:
            - agent
            {{- if $agent.tokenSecret }}
            - --push={{ include "gpureap.scheme" . }}://{{ include "gpureap.name" . }}.{{ .Release.Namespace }}.svc:{{ $service.port }}
            - --token-file=/etc/gpureap-token/token
            {{- end }}
            {{- if $trusts }}
            - --ca-file=/etc/gpureap-tls/ca.crt
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: GPUREAP_HOST_ROOT, value: /host}
            # It sees every GPU, and takes none.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
          {{- if not $agent.tokenSecret }}
          ports:
            - {name: metrics, containerPort: 9400}
          readinessProbe:
            httpGet: {path: /health, port: metrics}
          {{- end }}
          resources: {{ toJson $agent.resources }}
          securityContext: {{ toJson $agent.securityContext }}
          volumeMounts:
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: terminals, mountPath: /host/dev/pts, readOnly: true}
            - {name: pods, mountPath: /host/var/log/pods, readOnly: true}
            {{- if $agent.tokenSecret }}
            - {name: token, mountPath: /etc/gpureap-token, readOnly: true}
            {{- end }}
            {{- if $trusts }}
            - {name: tls, mountPath: /etc/gpureap-tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: proc, hostPath: {path: /proc}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: terminals, hostPath: {path: /dev/pts}}
        - {name: pods, hostPath: {path: /var/log/pods}}
        {{- with $agent.tokenSecret }}
        - {name: token, secret: {secretName: {{ . | quote }}}}
        {{- end }}
        {{- if $trusts }}
        - name: tls
          secret: {secretName: {{ $service.tlsSecret | quote }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
{{- end }}
