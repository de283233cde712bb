"""A real control plane with the service's roles, and nodes of one GPU whose kubelet is stood in for."""

import json
import threading

from harness import ROOT
from kube import kubeconfig, pod_spec, thing
from kube_cluster import Cluster

RUNNING = json.dumps({"status": {"phase": "Running",
                                 "conditions": [{"type": "Ready", "status": "True"}]}})


class Kubelet(threading.Thread):
    """Runs pods that count steps, answer a request to save, and start from what was saved."""

    def __init__(self, kube):
        super().__init__(daemon=True)
        self.kube, self.ended = kube, threading.Event()
        self.steps, self.saved, self.starts, self.running, self.pods = {}, {}, [], {}, {}

    def tend(self, pod):
        about, running = pod["metadata"], {}
        name, app = about["name"], about["labels"]["app"]
        if "deletionTimestamp" in about:
            self.kube.send("DELETE", f"/api/v1/namespaces/ml/pods/{name}?gracePeriodSeconds=0")
        elif "nodeName" in pod["spec"]:
            if name not in self.steps:
                self.steps[name] = self.saved.get(app, 0)
                self.starts.append((app, self.steps[name]))
                self.kube.kubectl("-n", "ml", "patch", "pod", name, "--subresource=status", "-p",
                                  RUNNING)
            self.steps[name] += 1
            running[pod["spec"]["nodeName"]] = app
            notes = about.get("annotations", {})
            key = notes.get("gpureap.io/checkpoint-requested")
            if key and notes.get("gpureap.io/checkpoint-done") != key:
                self.saved[app] = self.steps[name]
                self.kube.kubectl("-n", "ml", "annotate", "pod", name,
                                  f"gpureap.io/checkpoint-done={key}")
        return running

    def run(self):
        while not self.ended.wait(0.2):
            tended = [(node, app, pod) for pod in self.kube.pods()
                      for node, app in self.tend(pod).items()]
            self.running = {node: app for node, app, _ in tended}
            self.pods = {node: pod["metadata"]["name"] for node, _, pod in tended}


class Site:
    """A node's pool is the first letter of its name."""

    def __init__(self, case, nodes):
        self.kube, self.nodes = Cluster(), nodes
        for file in "rbac.yaml", "rbac-act.yaml":
            self.kube.kubectl("apply", "-f", ROOT / "deploy" / "kubernetes" / file)
        self.kube.create(thing("v1", "Namespace", "ml"))
        for node in nodes:
            self.kube.add_node(node, 1, {"nvidia.com/gpu.count": "1", "pool": node[0]})
        self.kubelet = Kubelet(self.kube)
        self.kubelet.start()
        case.addCleanup(self.kubelet.join)
        case.addCleanup(self.kubelet.ended.set)

    def write(self, name, text):
        (self.kube.folder / name).write_text(text)
        return self.kube.folder / name

    def scheduler(self, **more):
        return {"kubernetes": {"kubeconfig": self.account("gpureap"),
                               "acting_kubeconfig": self.account("gpureap-actor"), **more}}

    def account(self, name):
        token = self.kube.kubectl("-n", "gpureap", "create", "token", name).strip()
        return str(self.write(name, kubeconfig(
            {"server": self.kube.url, "certificate-authority": str(self.kube.folder / "ca.crt")},
            {"token": token})))

    def apply(self, item):
        self.kube.kubectl("create", "-f", self.write("item.json", json.dumps(item)))

    def deploy(self, name, pool, replicas=1, labels=(), **annotations):
        about = {"labels": {"app": name, "gpureap.io/class": "training", **dict(labels)},
                 "annotations": {"gpureap.io/" + key.replace("_", "-"): value
                                 for key, value in annotations.items()}}
        self.apply(thing("apps/v1", "Deployment", name, spec={
            "replicas": replicas, "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": about, "spec": pod_spec(nodeSelector={"pool": pool})}}))

    def replicas(self, name):
        return int(self.kube.kubectl("-n", "ml", "get", "deployment", name, "-o",
                                     "jsonpath={.spec.replicas}"))
