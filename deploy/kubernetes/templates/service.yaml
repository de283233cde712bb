{{- $name := include "gpureap.name" . }}
{{- $service := .Values.service -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "gpureap.labels" . | nindent 4 }}
data:
  gpureap.yaml: | {{- toYaml .Values.config | nindent 4 }}
{{- if not (or $service.storage.existingClaim $service.postgresqlSecret) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- include "gpureap.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with $service.storage.className }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: {storage: {{ $service.storage.size | quote }}}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "gpureap.labels" . | nindent 4 }}
spec:
  type: {{ $service.type }}
  selector: {{- include "gpureap.labels" . | nindent 4 }}
    app.kubernetes.io/component: service
  ports:
    - {name: {{ include "gpureap.scheme" . }}, port: {{ $service.port }}, targetPort: api}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "gpureap.labels" . | nindent 4 }}
spec:
  {{- if and (gt (int $service.replicas) 1) (not $service.postgresqlSecret) }}
  {{- fail "several replicas need a ledger on PostgreSQL: set service.postgresqlSecret" }}
  {{- end }}
  replicas: {{ $service.replicas }}
  strategy: {type: {{ ternary "Recreate" "RollingUpdate" (empty $service.postgresqlSecret) }}}
  selector:
    matchLabels: {{- include "gpureap.labels" . | nindent 6 }}
      app.kubernetes.io/component: service
  template:
    metadata:
      labels: {{- include "gpureap.labels" . | nindent 8 }}
        app.kubernetes.io/component: service
      annotations:
        checksum/config: {{ toYaml .Values.config | sha256sum | quote }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson $service.nodeSelector }}
      tolerations: {{ toJson $service.tolerations }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 9477
        runAsGroup: 9477
        fsGroup: 9477
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gpureap
          {{- include "gpureap.image" . | nindent 10 }}
          args:
            - serve
            - --data=/var/lib/gpureap
            - --config=/etc/gpureap/gpureap.yaml
            - --listen=0.0.0.0:9477
            {{- if $service.tlsSecret }}
            - --tls-cert=/etc/gpureap-tls/tls.crt
            - --tls-key=/etc/gpureap-tls/tls.key
            {{- else }}
            - --behind-proxy
            {{- end }}
          ports:
            - {name: api, containerPort: 9477}
          {{- $scheme := include "gpureap.scheme" . | upper }}
          # A start may first have to migrate the ledger.
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          resources: {{ toJson $service.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: ledger, mountPath: /var/lib/gpureap}
            - {name: scratch, mountPath: /var/tmp}
            - {name: config, mountPath: /etc/gpureap, readOnly: true}
            {{- if $service.filesSecret }}
            - {name: files, mountPath: /etc/gpureap-secrets, readOnly: true}
            {{- end }}
            {{- if $service.tlsSecret }}
            - {name: tls, mountPath: /etc/gpureap-tls, readOnly: true}
            {{- end }}
      volumes:
        - name: ledger
          {{- if $service.postgresqlSecret }}
          secret:
            secretName: {{ $service.postgresqlSecret | quote }}
            items: [{key: postgresql, path: postgresql}]
          {{- else }}
          persistentVolumeClaim: {claimName: {{ $service.storage.existingClaim | default $name | quote }}}
          {{- end }}
        - {name: scratch, emptyDir: {}}
        - {name: config, configMap: {name: {{ $name }}}}
        {{- with $service.filesSecret }}
        - {name: files, secret: {secretName: {{ . | quote }}}}
        {{- end }}
        {{- with $service.tlsSecret }}
        - {name: tls, secret: {secretName: {{ . | quote }}}}
        {{- end }}
