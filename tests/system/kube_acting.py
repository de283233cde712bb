"""A control plane to act on, and the actor's calls, made with the shipped role's rights."""

import itertools
import json
import secrets
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from harness import BINARY, ROOT
from kube import KubeCase, kubeconfig, pod_spec, thing
from kube_cluster import Cluster, plural, until

TOOL = Path(BINARY).with_name("kube_act")
VERSIONS = {
    "Pod": "v1", "Event": "v1", "ResourceQuota": "v1", "Job": "batch/v1", "CronJob": "batch/v1",
    "Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1",
    "PodDisruptionBudget": "policy/v1", "HorizontalPodAutoscaler": "autoscaling/v2"}
# No operator runs for these, so a test makes their pods and reads what they were told.
CUSTOM = {
    "JobSet": "jobset.x-k8s.io/v1alpha2", "TrainJob": "trainer.kubeflow.org/v1alpha1",
    "LeaderWorkerSet": "leaderworkerset.x-k8s.io/v1", "PyTorchJob": "kubeflow.org/v1",
    "TFJob": "kubeflow.org/v1", "MPIJob": "kubeflow.org/v2beta1", "Notebook": "kubeflow.org/v1",
    "RayCluster": "ray.io/v1", "RayJob": "ray.io/v1", "InferenceService": "serving.kserve.io/v1beta1",
    "Service": "serving.knative.dev/v1", "Configuration": "serving.knative.dev/v1",
    "Revision": "serving.knative.dev/v1", "ScaledObject": "keda.sh/v1alpha1",
    "Workload": "kueue.x-k8s.io/v1beta1", "Application": "argoproj.io/v1alpha1"}
VERSIONS.update(CUSTOM)
REASON = 'Idle for 3 days; "gpureap resume" <starts> it again'
numbers = itertools.count()


def name_of(item):
    return item["metadata"]["name"]


def annotations(item):
    return item["metadata"].get("annotations", {})


def template(name, gpus=1, notes=None, pool="big", **spec):
    """With no kubelet, only a pod with no grace period ever goes."""
    return {"metadata": {"labels": {"app": name}, "annotations": notes or {}},
            "spec": pod_spec(gpus, nodeSelector={"pool": pool}, terminationGracePeriodSeconds=0,
                             **spec)}


class ActingCluster(Cluster):
    def __init__(self):
        super().__init__("disruption,resourcequota")
        for kind, api in CUSTOM.items():
            group, version = api.split("/")
            schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
            self.create(thing("apiextensions.k8s.io/v1", "CustomResourceDefinition",
                              f"{plural(kind)}.{group}", spec={
                                  "group": group, "names": {"kind": kind, "plural": plural(kind)},
                                  "scope": "Namespaced",
                                  "versions": [{"name": version, "served": True, "storage": True,
                                                "schema": {"openAPIV3Schema": schema}}]}))
        roles = ROOT / "deploy" / "kubernetes"
        self.kubectl("apply", "-f", roles / "rbac.yaml", "-f", roles / "rbac-act.yaml")
        self.tokens = {name: self.kubectl("-n", "gpureap", "create", "token", name).strip()
                       for name in ("gpureap", "gpureap-actor")}
        self.add_node("big", 200)

    def ask(self, method, path, body=None, account=None):
        """The status and the reply. `account` is a service account's name."""
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH"
                   else "application/json"}
        if account:
            headers["Impersonate-User"] = f"system:serviceaccount:gpureap:{account}"
        self.connection.request(method, path, body and json.dumps(body), headers)
        reply = self.connection.getresponse()
        text = reply.read()
        return reply.status, json.loads(text) if text.startswith(b"{") else text


class Action:
    """One climb of the ladder. Each call is a new process, as after a restart."""

    def __init__(self, case, top, pod, **more):
        self.case, self.reply = case, None
        self.request = {
            "namespace": case.namespace, "name": name_of(top), "unit": name_of(pod),
            "owner_kind": None if top["kind"] == "Pod" else top["kind"],
            "unit_uid": pod["metadata"]["uid"], "key": secrets.token_hex(16), "reason": REASON, **more}
        self.key = self.request["key"]

    def __call__(self, call):
        self.reply = json.loads(self.case.tool(call, json.dumps(self.request)))
        if self.reply.get("undo"):
            self.request["undo"] = self.reply["undo"]
        return self.reply["outcome"]

    def expect(self, call, answer="done", words=""):
        self.case.assertEqual(self(call), answer, self.reply)
        self.case.assertIn(words, self.reply["error"])
        return self.reply

    def carry_out(self):
        plan = self.expect("plan")
        self.expect("look", "untouched")
        self.expect("stop")
        self.expect("look", "stopped")
        return plan


class ActingCase(KubeCase):
    """Each test has a namespace of its own. Set `cluster` first."""
    cluster = None

    def setUp(self):
        super().setUp()
        self.namespace = f"team{next(numbers)}"
        self.cluster.create(thing("v1", "Namespace", self.namespace))
        self.configure()

    def configure(self, actor="gpureap-actor", url=None, **settings):
        server = {"server": self.cluster.url,
                  "certificate-authority": str(self.cluster.folder / "ca.crt")}
        source = {"kubeconfig": str(self.write(
            "read", kubeconfig(server, {"token": self.cluster.tokens["gpureap"]})))}
        if actor:
            source["acting_kubeconfig"] = str(self.write("act", kubeconfig(
                {"server": url} if url else server, {"token": self.cluster.tokens[actor]})))
        self.config = self.write("config.yaml", json.dumps(
            {"schedulers": [{"kubernetes": source}], **settings}))

    def tool(self, call, request=""):
        done = subprocess.run([TOOL, self.config, call], input=request, text=True, env=self.env,
                              capture_output=True, timeout=120)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def path(self, kind, name=""):
        root = "/apis/" if "/" in VERSIONS[kind] else "/api/"
        return f"{root}{VERSIONS[kind]}/namespaces/{self.namespace}/{plural(kind)}/{name}".rstrip("/")

    def make(self, kind, name, spec, notes=None, **rest):
        item = thing(VERSIONS[kind], kind, name, self.namespace, spec=spec, **rest)
        item["metadata"]["annotations"] = notes or {}
        return self.cluster.create(item)

    def get(self, item):
        return self.cluster.send("GET", self.path(item["kind"], name_of(item)))

    def list(self, kind):
        return [{"kind": kind, "apiVersion": VERSIONS[kind], **item}
                for item in self.cluster.send("GET", self.path(kind))["items"]]

    def patch(self, item, part="", **body):
        status, reply = self.cluster.ask("PATCH", self.path(item["kind"], name_of(item)) + part, body)
        self.assertEqual(status, 200, reply)

    def annotate(self, item, key, value):
        self.patch(item, metadata={"annotations": {key: value}})

    def delete(self, item):
        self.cluster.send("DELETE", self.path(item["kind"], name_of(item)),
                          {"propagationPolicy": "Background"})

    def pods(self, app, count=1):
        """Waits until the app has just so many pods, each on a node."""
        def settled():
            pods = [p for p in self.list("Pod") if p["metadata"].get("labels", {}).get("app") == app
                    and "deletionTimestamp" not in p["metadata"]]
            return len(pods) == count and all("nodeName" in p["spec"] for p in pods) and [pods]
        return until(settled, f"{count} pods of {app}")[0]

    def set_ready(self, *pods):
        for pod in pods:
            self.patch(pod, "/status", status={
                "phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})

    def replicated(self, name, replicas=1, kind="Deployment", gpus=1, pod_notes=None, **rest):
        top = self.make(kind, name, {"replicas": replicas, "selector": {"matchLabels": {"app": name}},
                                     "template": template(name, gpus, pod_notes)}, **rest)
        pods = self.pods(name, replicas)
        until(lambda: self.get(top)["status"].get("observedGeneration")
              == self.get(top)["metadata"]["generation"], "its controller")
        return top, pods

    def job(self, name, pods=1, pod_notes=None, **rest):
        spec = {"parallelism": pods, "backoffLimit": 0,
                "template": template(name, 1, pod_notes, restartPolicy="Never")}
        return self.make("Job", name, spec, **rest), self.pods(name, pods)

    def pod(self, name, gpus=1, labels=None, **rest):
        self.make("Pod", name, template(name, gpus)["spec"], labels={"app": name, **(labels or {})},
                  **rest)
        return self.pods(name)[0]

    def go_through(self, meddle):
        """Puts a proxy before the server. `meddle` takes the method and path of each real write, and
        may return "drop" to lose the request, or "mute" to lose its reply. A conflict is still
        told, since the controllers cause those at random."""
        cluster = self.cluster

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                fault = self.command != "GET" and "dryRun" not in self.path and meddle(
                    self.command, self.path)
                if fault != "drop":
                    status, reply = cluster.ask(self.command, self.path, body and json.loads(body),
                                                "gpureap-actor")
                if not fault or (fault == "mute" and status == 409):
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

            do_POST = do_PATCH = do_GET

            def log_message(self, *_):
                pass

        server = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.configure(url=f"http://127.0.0.1:{server.server_port}")
