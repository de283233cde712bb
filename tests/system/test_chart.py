"""Installs the Helm chart on a real control plane. That has no kubelet, so the test itself runs the
pods' commands, with the chart's configuration and account."""

import json
import os
import subprocess
import unittest

from harness import BINARY, ROOT
from installed import Program, output
from kube_cluster import Cluster, until
from machine import OnMachine

CHART = ROOT / "deploy" / "kubernetes"
EVERYTHING = ("--set=rbac.act=true,rbac.logs=true,service.tlsSecret=tls,service.filesSecret=files,"
              "service.storage.className=fast,agent.runtimeClassName=nvidia")


def setUpModule():
    global cluster
    cluster = Cluster()
    cluster.add_node("lab1", 2)


def helm(*arguments):
    return output("helm", *arguments,
                  env={**os.environ, **cluster.bed.env, "HOME": str(cluster.folder)})


def get(namespace, *what):
    return json.loads(cluster.kubectl("-n", namespace, "get", *what, "-o", "json"))


def pod_of(namespace, component):
    return until(lambda: get(namespace, "pods", "-l", f"app.kubernetes.io/component={component}")
                 ["items"], f"the {component}'s pod")[0]


def may(account, *deed):
    return subprocess.run(["kubectl", "auth", "can-i", "-A", f"--as={account}", *deed],
                          env={**os.environ, **cluster.bed.env}, capture_output=True).returncode == 0


class Chart(OnMachine):
    def install(self, release, namespace, *flags):
        helm("install", release, CHART, "-n", namespace, "--create-namespace", *flags)
        self.addCleanup(helm, "uninstall", release, "-n", namespace)

    def arguments(self, pod, **changes):
        """The pod's own, but for the flags that name its files and addresses."""
        words = pod["spec"]["containers"][0]["args"]
        for name, value in changes.items():
            flag = f"--{name.replace('_', '-')}="
            place, = (i for i, word in enumerate(words) if word.startswith(flag))
            words[place] = f"{flag}{value}"
        return words

    def kubeconfig(self, namespace, account):
        token = cluster.kubectl("-n", namespace, "create", "token", account).strip()
        server = {"server": cluster.url, "certificate-authority": str(cluster.folder / "ca.crt")}
        return self.write("kubeconfig", json.dumps({
            "current-context": "pod", "clusters": [{"name": "here", "cluster": server}],
            "contexts": [{"name": "pod", "context": {"cluster": "here", "user": "pod"}}],
            "users": [{"name": "pod", "user": {"token": token}}]}))

    def test_it_is_free_of_lint(self):
        for flags in ([], [EVERYTHING], ["--set=agent.tokenSecret="],
                      ["--set=agent.enabled=false,rbac.create=false,service.storage.existingClaim=c"]):
            helm("lint", "--strict", CHART, *flags)
            self.assertIn("kind: Deployment", helm("install", "dry", CHART, "--dry-run=server", *flags))

    def test_the_service_follows_the_cluster_and_hears_from_the_agent(self):
        self.install("gpureap", "plain")
        account = "system:serviceaccount:plain:gpureap"
        self.assertEqual([may(account, "watch", "pods"), may(account, "patch", "deployments"),
                          may(account, "get", "pods", "--subresource=log")], [True, False, False])
        pod, agents = pod_of("plain", "service"), pod_of("plain", "agent")
        selector = get("plain", "service", "gpureap")["spec"]["selector"]
        self.assertEqual([selector.items() <= p["metadata"]["labels"].items() for p in (pod, agents)],
                         [True, False])
        self.assertIn("--push=http://gpureap.plain.svc:9477", self.arguments(agents))

        config = self.write("config", get("plain", "configmap", "gpureap")["data"]["gpureap.yaml"])
        data = self.folder / "data"
        with Program(BINARY, *self.arguments(pod, data=data, config=config, listen="127.0.0.1:0"),
                     env={"KUBECONFIG": str(self.kubeconfig("plain", "gpureap"))}) as service:
            service.data = data
            token = self.write("token", service.token("ingest") + "\n")
            agent = Program(BINARY, *self.arguments(agents, push=service.url, token_file=token),
                            "--interval=1s", env=self.build().env)
            agent.launch()
            self.addCleanup(agent.close)

            def heard():
                return {s["kind"]: s["problem"] for s in service.items("sources") if s["last_heard"]}
            self.assertEqual(until(lambda: len(heard()) == 2 and heard(), "both sources"),
                             {"kubernetes": None, "remote-write": None})
            agent.close()

    def test_with_every_option_it_may_stop_a_workload_and_change_nothing_else(self):
        release = "a-name-as-long-as-helm-allows".ljust(53, "x")
        self.install(release, "full", EVERYTHING, "--set=agent.runtimeClassName=")
        self.assertIn("gpureap-agent", pod_of("full", "agent")["metadata"]["name"])
        name = pod_of("full", "service")["spec"]["serviceAccountName"]
        account = f"system:serviceaccount:full:{name}"
        self.assertTrue(may(account, "get", "pods", "--subresource=log"))

        def refusal(spec):
            return subprocess.run(["kubectl", f"--as={account}", "-n", "full", "patch", "deployment",
                                   name, "--dry-run=server", "-p", json.dumps({"spec": spec})],
                                  env={**os.environ, **cluster.bed.env}, capture_output=True,
                                  text=True).stderr
        until(lambda: "may change only" in refusal({"paused": True}), "the admission policy")
        self.assertEqual(refusal({"replicas": 0}), "")

    def test_several_replicas_need_postgresql_and_have_no_volume(self):
        with self.assertRaisesRegex(AssertionError, "need a ledger on PostgreSQL"):
            helm("template", CHART, "--set=service.replicas=2")
        self.install("crew", "crew", "--set=service.replicas=2,service.postgresqlSecret=ledger")
        self.assertEqual(pod_of("crew", "service")["spec"]["volumes"][0]["secret"]["secretName"],
                         "ledger")
        self.assertEqual((get("crew", "deployment", "gpureap-crew")["spec"]["replicas"],
                          get("crew", "pvc")["items"]), (2, []))

    def test_the_service_meets_the_restricted_standard_and_its_ledger_outlasts_it(self):
        cluster.kubectl("create", "namespace", "strict")
        cluster.kubectl("label", "namespace", "strict", "pod-security.kubernetes.io/enforce=restricted")
        helm("install", "east", CHART, "-n", "strict", "--set=agent.enabled=false")
        claim = pod_of("strict", "service")["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"]
        helm("uninstall", "east", "-n", "strict")
        self.assertNotIn("deletionTimestamp", get("strict", "pvc", claim)["metadata"])


if __name__ == "__main__":
    unittest.main()
