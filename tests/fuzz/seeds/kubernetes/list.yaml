apiVersion: v1
kind: List
items:
- kind: Pod
  metadata:
    {name: a, namespace: ml, uid: u, creationTimestamp: "2026-03-01T00:00:00Z", labels: &labels {app: a},
     ownerReferences: [{kind: Job, name: j, uid: j, controller: true}]}
  spec:
    nodeName: n1
    resourceClaims: [{name: g, resourceClaimName: c}]
    containers: [{name: main, image: work, resources: {claims: [{name: g}], limits: {nvidia.com/gpu: 1}}}]
  status: {phase: Running, startTime: "2026-03-01T00:00:00Z"}
- {kind: Job, metadata: {name: j, namespace: ml, uid: j, annotations: {team: b}}}
- {kind: Service, metadata: {name: s, namespace: ml}, spec: {selector: {app: a}}}
- kind: Node
  metadata: {name: n1, labels: {nvidia.com/gpu.count: "2", nvidia.com/gpu.replicas: "4"}}
  spec: {unschedulable: true}
  status:
    capacity: {nvidia.com/gpu: "8", nvidia.com/mig-1g.10gb: "7"}
    conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-03-01T00:01:00Z"}]
- kind: ResourceClaim
  metadata: {name: c, namespace: ml}
  spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 1}}]}}
  status:
    reservedFor: [{resource: pods, name: a, uid: u}]
    allocation: {devices: {results: [{driver: gpu.nvidia.com, pool: n1, device: gpu-0}]}}
- kind: ResourceSlice
  metadata: {name: r}
  spec:
    {driver: gpu.nvidia.com, nodeName: n1, pool: {name: n1},
     devices: [{name: gpu-0, attributes: {type: {string: gpu}, uuid: {string: GPU-a}}}]}
