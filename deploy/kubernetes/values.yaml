# No image is published: build the Containerfile, push it, and name it here.
image:
  repository: gpureap
  tag: ""                  # by default the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []          # as in [{name: registry}]

# gpureap.yaml; the keys are in docs/reference.md. A change restarts the service.
config:
  schedulers:
    - kubernetes: {}       # this cluster, through the pod's own account

rbac:
  create: true             # rbac.yaml: list and watch pods, nodes and their owners
  logs: false              # rbac-logs.yaml: read every pod's log, for training progress
  act: false               # rbac-act.yaml: stop and resume workloads, in the mode enforce

service:
  # A Secret whose key "postgresql" has the address of a database for the ledger, in place of storage.
  postgresqlSecret: ""
  replicas: 1              # more need that
  type: ClusterIP
  port: 9477
  # A Secret with tls.crt, tls.key and ca.crt, for the name SERVICE.NAMESPACE.svc. Without one it
  # speaks plain HTTP, tokens included, and leaves TLS to an ingress or a mesh.
  tlsSecret: ""
  # A Secret whose keys become files, which the configuration names as /etc/gpureap-secrets/KEY.
  filesSecret: ""
  storage:
    size: 10Gi
    className: ""          # a block device, not NFS; by default the cluster's own
    existingClaim: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  nodeSelector: {}
  tolerations: []

agent:
  enabled: true
  # Agents push to the service with the key "token" of this Secret, and wait until it exists. With ""
  # they serve /metrics on port 9400 instead, for Prometheus.
  tokenSecret: gpureap-ingest
  # The runtime that brings NVIDIA's library into the container, if that is not the default one.
  runtimeClassName: ""
  nodeSelector: {}         # as in {nvidia.com/gpu.present: "true"}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists}
    - {key: amd.com/gpu, operator: Exists}
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  # Enough to read other containers' processes in /proc.
  securityContext:
    runAsUser: 0
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL], add: [DAC_READ_SEARCH, SYS_PTRACE]}
    seccompProfile: {type: RuntimeDefault}
    appArmorProfile: {type: Unconfined}
