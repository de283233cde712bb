"""Stops and resumes workloads on a real control plane, and applies the manifests for prevention."""

import functools
import json
import unittest

from kube import thing
from kube_acting import REASON, ActingCase, ActingCluster, Action, annotations, name_of, template
from kube_cluster import until

CHECKPOINT = "gpureap.io/checkpoint"
PAUSE = "autoscaling.keda.sh/paused-replicas"
GPUS = {"template": template("any")}
HEEDS_STOP = {"conditions": [{"type": "Stopped", "status": "False"}]}


def setUpModule():
    ActingCase.cluster = ActingCluster()
    unittest.addModuleCleanup(ActingCase.cluster.connection.close)


def at(item, *path):
    return functools.reduce(lambda value, key: (value or {}).get(key), path, item)


class Kinds(ActingCase):
    def test_a_deployment_loses_its_spare_replicas_and_then_the_last(self):
        top, pods = self.replicated("chat", 3)
        neighbour, its_pods = self.replicated("other")
        first = Action(self, top, pods[0])
        plan = first.carry_out()
        self.assertEqual((plan["words"], plan["is_partial"], plan["is_final"], plan["checkpoints"]),
                         ("scale Deployment chat from 3 to 1", True, False, False))
        self.assertAlmostEqual(plan["share"], 2 / 3)
        last = Action(self, top, self.pods("chat")[0])
        self.assertFalse(last.carry_out()["is_partial"])
        self.pods("chat", 0)
        first.expect("look", "stopped")
        self.assertEqual(annotations(self.get(top))["gpureap.io/reason"], REASON)
        events = [e for e in self.list("Event") if e["reason"] == "GPUsReclaimed"]
        self.assertEqual([(e["involvedObject"]["uid"], e["message"]) for e in events],
                         [(top["metadata"]["uid"], REASON)] * 2)
        for action in (first, last, last, first):
            action.expect("resume")
        self.pods("chat", 3)
        self.assertNotIn("gpureap", str(annotations(self.get(top))))
        self.assertEqual(self.pods("other")[0]["metadata"]["uid"], its_pods[0]["metadata"]["uid"])
        self.assertNotIn("gpureap", str(annotations(self.get(neighbour))))

    def test_a_rollout_has_another_identity_and_a_new_pod_has_not(self):
        def identity():
            def others():
                return [p for p in self.list("Pod") if p["metadata"]["uid"] not in seen]
            pod = until(others, "a new pod")[0]
            seen.add(pod["metadata"]["uid"])
            return pod, Action(self, top, pod).expect("plan")["identity"]
        top, seen = self.replicated("chat")[0], set()
        pod, first = identity()
        self.delete(pod)
        self.assertEqual(identity()[1], first)
        self.patch(top, spec={"template": {"metadata": {"annotations": {"version": "2"}}}})
        self.assertNotEqual(identity()[1], first)
        self.assertIn(top["metadata"]["uid"], first)

    def test_a_stateful_set_and_a_job_stop_whole(self):
        for top, pods in (self.replicated("store", 1, "StatefulSet"), self.job("tune", 2)):
            action = Action(self, top, pods[0])
            self.assertEqual(action.carry_out()["share"], 1)
            self.pods(name_of(top), 0)
            action.expect("stop")
            action.expect("resume")
            self.pods(name_of(top), len(pods))

    def test_a_cron_job_stops_with_only_the_job_that_was_judged(self):
        cron = self.make("CronJob", "nightly", {"schedule": "@daily", "jobTemplate": {"spec": {
            "template": template("any", restartPolicy="Never")}}})
        (_, pods), (fresh, _) = self.job("old", owner=cron), self.job("new", owner=cron)
        action = Action(self, cron, pods[0])
        self.assertEqual(action.carry_out()["share"], 0.5)
        self.pods("old", 0)
        self.assertEqual([self.get(x)["spec"]["suspend"] for x in (cron, fresh)], [True, False])
        action.expect("resume")
        self.pods("old")
        self.assertFalse(self.get(cron)["spec"]["suspend"])

    def test_each_custom_kind_is_told_in_its_own_way(self):
        suspend, run_policy = ("spec", "suspend"), ("spec", "runPolicy", "suspend")
        trained = {**GPUS, "runPolicy": {"backoffLimit": 3}}
        for kinds, spec, path, stopped in (
                ("JobSet Job", GPUS, suspend, True),
                ("TrainJob JobSet Job", {"runtimeRef": {"name": "torch"}}, suspend, True),
                ("PyTorchJob", trained, run_policy, True), ("TFJob", trained, run_policy, True),
                ("MPIJob", trained, run_policy, True),
                ("RayCluster", {**GPUS, "suspend": False}, suspend, True),
                ("RayJob RayCluster", {**GPUS, "shutdownAfterJobFinishes": True}, suspend, True),
                ("LeaderWorkerSet", {**GPUS, "replicas": 1}, ("spec", "replicas"), 0),
                ("Notebook", GPUS, ("metadata", "annotations", "kubeflow-resource-stopped"), None),
                ("InferenceService Service Configuration Revision", GPUS,
                 ("metadata", "annotations", "serving.kserve.io/stop"), "true")):
            with self.subTest(kinds):
                kind, *between = kinds.split()
                name = kind.lower()
                status = {"status": HEEDS_STOP} if kind == "InferenceService" else {}
                owner = top = self.make(kind, name, spec, **status)
                for kind in between:
                    if kind == "Job":
                        pod = self.job(name, owner=owner)[1][0]
                        self.patch(pod, metadata={"labels": {"jobset.sigs.k8s.io/jobset-name": name}})
                    else:
                        owner = self.make(kind, name, {}, owner=owner)
                action = Action(self, top, pod if "Job" in between else self.pod(name, owner=owner))
                action.carry_out()
                if stopped is None:
                    self.assertRegex(at(self.get(top), *path), r"^\d{4}-\d\d-\d\dT")
                else:
                    self.assertEqual(at(self.get(top), *path), stopped)
                action.expect("resume")
                self.assertEqual((self.get(top)["spec"], annotations(self.get(top))), (spec, {}))

    def test_a_kserve_that_would_ignore_the_stop_is_declined(self):
        top = self.make("InferenceService", "old", GPUS,
                        status={"conditions": [{"type": "Ready", "status": "True"}]})
        action = Action(self, top, self.pod("old", owner=top))
        action.expect("plan", "declined", "its KServe is too old")
        self.patch(top, status=HEEDS_STOP)
        action.carry_out()

    def test_a_leader_worker_set_keeps_one_group_and_its_workers_are_asked_to_save(self):
        top = self.make("LeaderWorkerSet", "big", {**GPUS, "replicas": 2}, {CHECKPOINT: "annotation"})
        leaders = [self.pod(f"leader{i}", owner=top) for i in range(2)]
        workers = [self.replicated(f"workers{i}", 1, "StatefulSet", owner=leader)[1][0]
                   for i, leader in enumerate(leaders)]
        action = Action(self, top, workers[0])
        self.assertEqual(action.expect("plan")["words"], "scale LeaderWorkerSet big from 2 to 1")
        action.expect("ask", "waiting")
        for pod in leaders + workers:
            self.assertEqual(annotations(self.get(pod))[CHECKPOINT + "-requested"], action.key)

    def test_a_bare_pod_is_evicted_only_if_the_policy_may_cancel(self):
        pod = self.pod("lone")
        action = Action(self, pod, pod)
        action.expect("plan", "declined", "does not allow cancelling")
        self.configure(reclaim={"cancel": True})
        self.assertTrue(action.expect("plan")["is_final"])
        self.assertEqual(annotations(self.get(pod)), {})
        action.expect("stop")
        self.pods("lone", 0)
        action.expect("resume", "declined", "cannot be undone")
        again = self.pod("lone")
        action.expect("stop", "gone")
        self.assertNotIn("deletionTimestamp", self.get(again)["metadata"])

    def test_what_cannot_be_stopped_is_declined(self):
        daemons = self.make("DaemonSet", "burn", {"selector": {"matchLabels": {"app": "burn"}},
                                                  "template": template("burn")})
        Action(self, daemons, self.pods("burn")[0]).expect("plan", "declined", "stop a DaemonSet")
        for kind, words in (("RayJob", "shutdownAfterJobFinishes"), ("Service", "stop a Service")):
            top = self.make(kind, "top", GPUS)
            Action(self, top, self.pod(kind.lower(), owner=top)).expect("plan", "declined", words)
        top = self.make("RayCluster", "off", {**GPUS, "suspend": True})
        Action(self, top, self.pod("off", owner=top)).expect("plan", "declined", "already")
        top, pods = self.replicated("store", 1, "StatefulSet")
        self.patch(top, spec={"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}})
        Action(self, top, pods[0]).expect("plan", "declined", "delete its volumes")


class Identity(ActingCase):
    def test_a_pod_that_names_a_false_owner_gets_nothing_stopped(self):
        self.configure(reclaim={"cancel": True})
        database = self.make("RayCluster", "database", {"template": template("any", 0)})
        chat, _ = self.replicated("chat")
        node = self.cluster.send("GET", "/api/v1/nodes/big")
        stale = {**database, "metadata": {"name": "database", "uid": "0" * 8}}
        for i, (owner, words) in enumerate((
                (database, "asks for no GPUs"), (chat, "does not select it"), (node, "stop a Node"),
                (stale, "does not exist"), ({**database, "apiVersion": "other.org/v1"}, "API group"),
                ({**chat, "metadata": {"name": "../secrets", "uid": "1"}}, "not one that"))):
            Action(self, owner, self.pod(f"p{i}", owner=owner)).expect("plan", "declined", words)

    def test_the_top_owner_must_be_the_one_that_was_judged(self):
        top, pods = self.job("tune")
        Action(self, top, pods[0], name="other").expect("plan", "declined", "not what was judged")
        Action(self, top, pods[0], unit_uid="1").expect("plan", "gone")
        Action(self, top, pods[0], unit_uid=None).expect("plan", "declined", "UID")
        Action(self, top, pods[0], namespace="a/b").expect("plan", "declined", "namespace")
        Action(self, top, pods[0], undo="{}").expect("stop", "declined", "damaged")

    def test_a_later_workload_of_the_same_name_is_left_alone(self):
        top = self.make("RayCluster", "ray", GPUS)
        action = Action(self, top, self.pod("head", owner=top))
        action.expect("plan")
        self.delete(top)
        self.make("RayCluster", "ray", GPUS)
        for call in ("stop", "look", "resume"):
            action.expect(call, "gone", "another has its name")
        self.assertEqual(self.get(top)["spec"], GPUS)

    def test_a_change_just_before_the_patch_arrives_calls_the_stop_off(self):
        top, pods = self.replicated("chat")
        self.go_through(lambda *_: self.patch(top, spec={"replicas": 2}))
        action = Action(self, top, pods[0])
        action.expect("plan")
        action.expect("stop", "declined", "has changed")
        action.expect("look", "untouched")
        self.assertEqual(self.get(top)["spec"]["replicas"], 2)


class Spares(ActingCase):
    def test_just_the_spare_replicas_go(self):
        top, pods = self.replicated("chat", 4)
        action = Action(self, top, pods[0], spare_units=",".join(map(name_of, pods[1:3])))
        self.set_ready(*pods[:3])
        action.expect("plan", "declined", f"pod {name_of(pods[3])} is not idle")
        self.set_ready(pods[3])
        self.annotate(pods[0], "controller.kubernetes.io/pod-deletion-cost", "-70")
        self.assertEqual(action.carry_out()["share"], 0.5)
        self.assertEqual([name_of(p) for p in self.pods("chat", 2)], [name_of(p) for p in pods[::3]])
        action.expect("resume")
        self.pods("chat", 4)

    def test_the_last_replica_and_a_rank_are_never_spare(self):
        top, pods = self.replicated("chat")
        Action(self, top, pods[0], spare_units=name_of(pods[0])).expect("plan", "declined", "last one")
        top, pods = self.job("tune", 2)
        Action(self, top, pods[0], spare_units=name_of(pods[1])).expect("plan", "declined", "a Job")


class Others(ActingCase):
    def budget(self, selector, least, allowed):
        budget = self.make("PodDisruptionBudget", "keep", {"selector": selector, "minAvailable": least})
        self.await_budget(budget, allowed)
        return budget

    def await_budget(self, budget, allowed):
        until(lambda: {"observedGeneration": 1, "disruptionsAllowed": allowed}.items()
              <= self.get(budget)["status"].items(), "the budget")

    def autoscale(self, name, owner=None):
        self.make("HorizontalPodAutoscaler", "hpa", {
            "minReplicas": 2, "maxReplicas": 4,
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}},
            owner=owner)

    def test_a_disruption_budget_bounds_scaling(self):
        top, pods = self.replicated("chat", 4)
        job, its_pods = self.job("tune")
        self.set_ready(*pods)
        budget = self.budget({"matchExpressions": [
            {"key": "app", "operator": "In", "values": ["chat"]}]}, 3, 1)
        self.assertIn("from 4 to 3", Action(self, top, pods[0]).carry_out()["words"])
        left = self.pods("chat", 3)
        self.await_budget(budget, 0)
        Action(self, top, left[0]).expect("plan", "declined", "budget keep")
        Action(self, job, its_pods[0]).expect("plan")

    def test_a_budget_that_comes_after_the_plan_holds_too(self):
        self.configure(reclaim={"cancel": True})
        top, pods = self.job("tune")
        pod = self.pod("lone")
        actions = Action(self, top, pods[0]), Action(self, pod, pod)
        for action in actions:
            action.expect("plan")
        self.budget({}, 2, 0)
        for action in actions:
            action.expect("stop", "declined", "budget keep")
            action.expect("look", "untouched")

    def test_keda_is_paused(self):
        top, pods = self.replicated("chat", 2)
        scaler = self.make("ScaledObject", "scaler", {"scaleTargetRef": {"name": "chat"}})
        other = self.make("ScaledObject", "other", {"scaleTargetRef": {"name": "other"}})
        self.autoscale("chat", scaler)
        Action(self, top, pods[0], spare_units=name_of(pods[1])).expect("plan", "declined", "scaler")
        first = Action(self, top, pods[0])
        first.carry_out()
        self.assertEqual(annotations(self.get(scaler))[PAUSE], "1")
        last = Action(self, top, self.pods("chat")[0])
        last.carry_out()
        self.assertEqual(annotations(self.get(scaler))[PAUSE], "0")
        self.pods("chat", 0)
        last.expect("resume")
        self.patch(scaler, status={"conditions": [{"type": "Paused", "status": "True"}]})
        first.expect("look", "stopped")
        self.patch(top, spec={"replicas": 3})
        first.expect("look", "undone")
        first.expect("resume")
        self.assertEqual([annotations(self.get(x)) for x in (scaler, other)], [{}, {}])
        self.assertEqual(self.get(top)["spec"]["replicas"], 3)

    def test_under_an_autoscaler_it_goes_straight_to_zero(self):
        top, pods = self.replicated("chat", 2)
        self.autoscale("chat")
        self.assertIn("from 2 to 0", Action(self, top, pods[0]).expect("plan")["words"])

    def test_kueue_is_told_through_its_workload(self):
        top, pods = self.job("tune", labels={"kueue.x-k8s.io/queue-name": "gpus"})
        action = Action(self, top, pods[0])
        action.expect("plan", "declined", "Kueue manages")
        workload = self.make("Workload", "job-tune", {"active": True}, owner=top)
        action.carry_out()
        self.assertEqual((self.get(workload)["spec"], self.get(top)["spec"]["suspend"]),
                         ({"active": False}, False))
        self.assertEqual(annotations(self.get(top))["gpureap.io/reason"], REASON)
        action.expect("resume")
        self.assertEqual(self.get(workload)["spec"], {"active": True})
        action = Action(self, top, pods[0])
        action.carry_out()
        self.delete(workload)
        action.expect("look", "undone")

    def test_argo_cd_must_leave_the_stop_alone(self):
        top, pods = self.replicated("chat", labels={"app.kubernetes.io/instance": "shop"})
        action = Action(self, top, pods[0])
        action.expect("plan")
        self.annotate(top, "argocd.argoproj.io/tracking-id", "apps_shop:apps/Deployment:x/chat")
        action.expect("plan", "declined", "not in this cluster")
        app = self.make("Application", "shop", {"syncPolicy": {"automated": {}}})
        action.expect("plan")
        self.patch(app, spec={"syncPolicy": {"automated": {"selfHeal": True}}})
        action.expect("plan", "declined", "/spec/replicas of Deployment chat")
        rule = {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]}
        self.patch(app, spec={"ignoreDifferences": [rule]})
        action.expect("plan", "declined", "RespectIgnoreDifferences")
        self.patch(app, spec={"syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]}})
        action.expect("plan")
        self.patch(app, spec={"ignoreDifferences": [{**rule, "name": "other"}]})
        action.expect("stop", "declined", "would undo")

    def test_a_stop_that_was_undone_is_not_made_again(self):
        top, pods = self.replicated("chat")
        action = Action(self, top, pods[0])
        action.carry_out()
        self.patch(top, spec={"replicas": 2})
        action.expect("look", "undone", "started Deployment chat again")
        for call in ("stop", "resume"):
            action.expect(call)
            self.assertEqual(self.get(top)["spec"]["replicas"], 2)

    def test_resume_leaves_a_stop_that_is_not_its_own(self):
        top, pods = self.job("tune")
        action = Action(self, top, pods[0])
        action.expect("plan")
        self.patch(top, spec={"suspend": True})
        action.expect("look", "untouched")
        action.expect("resume", "declined", "does not show")
        self.assertTrue(self.get(top)["spec"]["suspend"])


class Checkpoints(ActingCase):
    def test_every_pod_must_answer_this_action(self):
        top, pods = self.job("tune", 2, notes={CHECKPOINT: "annotation"})
        action = Action(self, top, pods[0])
        self.assertTrue(action.expect("plan")["checkpoints"])
        self.annotate(pods[1], CHECKPOINT + "-done", "an earlier key")
        action.expect("ask", "waiting")
        for pod in pods:
            action.expect("await", "waiting")
            self.annotate(pod, CHECKPOINT + "-done",
                          annotations(self.get(pod))[CHECKPOINT + "-requested"])
        action.expect("await")
        self.annotate(pods[1], CHECKPOINT + "-failed", action.key)
        action.expect("await", "declined", f"pod {name_of(pods[1])} failed")

    def test_only_the_operators_hooks_run(self):
        record = self.folder / "arguments"
        self.configure(reclaim={"hooks": {
            "save": ["/bin/sh", "-c", 'echo "$@" >"$0"', str(record)], "broken": ["/bin/false"]}})
        top, pods = self.job("tune")
        for way, answer, words in (("hook:broken", "declined", ""), ("signal", "declined", "must be"),
                                   ("hook:/bin/true", "declined", "no hook named"),
                                   ("hook:save", "done", "")):
            self.annotate(pods[0], CHECKPOINT, way)
            action = Action(self, top, pods[0])
            action.expect("plan")
            action.expect("ask", answer, words)
            action.expect("await", answer)
        self.assertEqual(record.read_text().split(),
                         ["tune", self.namespace, name_of(pods[0]), action.key])


class Faults(ActingCase):
    def test_lost_requests_and_replies_are_read_back(self):
        top, pods = self.job("tune", pod_notes={CHECKPOINT: "annotation"})
        fault, writes = "drop", []
        self.go_through(lambda method, path: writes.append(path) or fault)
        action = Action(self, top, pods[0])
        action.expect("plan")
        action.expect("ask", "unsure")
        action.expect("stop", "unsure")
        action.expect("look", "untouched")
        fault = None
        action.expect("await", "waiting")
        self.assertEqual(annotations(self.get(pods[0]))[CHECKPOINT + "-requested"], action.key)
        fault = "mute"
        action.expect("stop")
        action.expect("look", "stopped")
        self.pods("tune", 0)
        action.expect("resume")
        self.pods("tune")

    def test_a_stop_that_is_cut_short_can_be_resumed_or_finished(self):
        top, pods = self.replicated("chat")
        scaler = self.make("ScaledObject", "scaler", {"scaleTargetRef": {"name": "chat"}})
        self.go_through(lambda method, path: "deployments" in path and "drop")
        action = Action(self, top, pods[0])
        action.expect("plan")
        action.expect("stop", "unsure")
        action.expect("look", "stopped")
        action.expect("resume")
        self.assertEqual(annotations(self.get(scaler)), {})
        action.expect("stop", "unsure")
        self.configure()
        action.expect("stop")
        self.pods("chat", 0)

    def test_costs_alone_are_no_stop(self):
        top, pods = self.replicated("chat", 2)
        self.set_ready(*pods)
        self.go_through(lambda method, path: "deployments" in path and "drop")
        action = Action(self, top, pods[0], spare_units=name_of(pods[1]))
        action.expect("plan")
        action.expect("stop", "unsure")
        action.expect("look", "untouched")
        self.configure()
        action.carry_out()
        self.assertEqual(name_of(self.pods("chat")[0]), name_of(pods[0]))


class Rights(ActingCase):
    def test_the_reading_account_cannot_act(self):
        top, pods = self.job("tune")
        self.configure(actor=None)
        Action(self, top, pods[0]).expect("plan", "declined", "permission denied")
        status, _ = self.cluster.ask("PATCH", self.path("Job", "tune"), {"spec": {"suspend": True}},
                                     "gpureap")
        self.assertEqual(status, 403)

    def test_the_acting_account_may_change_only_what_stops(self):
        top, pods = self.replicated("chat")
        self.make("MPIJob", "mpi", {"runPolicy": {"backoffLimit": 1}})
        chat = self.path("Deployment", "chat")

        def send(method, path, body=None):
            return self.cluster.ask(method, path + "?dryRun=All", body, "gpureap-actor")
        until(lambda: send("PATCH", chat, {"spec": {"paused": True}})[0] != 200, "the policy")
        for path, body in (
                (chat, {"spec": {"template": template("chat", 2)}}),
                (chat, {"metadata": {"labels": {"team": "other"}}}),
                (chat, {"metadata": {"annotations": {"note": "x"}}}),
                (self.path("MPIJob", "mpi"), {"spec": {"runPolicy": {"backoffLimit": None}}}),
                (self.path("Pod", name_of(pods[0])), {"spec": {"activeDeadlineSeconds": 1}})):
            self.assertIn("gpureap may change only", send("PATCH", path, body)[1].get("message", ""))
        self.assertEqual(send("DELETE", chat)[0], 403)


class Prevention(ActingCase):
    def setUp(self):
        super().setUp()
        self.configure(quotas={"vision\nkind: x": {"gpus": 2, "namespaces": [self.namespace, "v-*"]}})
        manifests = self.write("policy.yaml", self.tool("export"))
        self.assertIn("needs a namespace's name, not v-*", manifests.read_text())
        self.cluster.kubectl("apply", "-f", manifests)
        self.addCleanup(self.withdraw)
        until(lambda: "time limit" in self.refusal(), "the policy")
        until(lambda: "used" in self.list("ResourceQuota")[0]["status"], "the quota")

    def withdraw(self):
        self.cluster.send("DELETE", "/apis/admissionregistration.k8s.io/v1/"
                                    "validatingadmissionpolicybindings/gpureap-gpu-pods")
        until(lambda: "Policy" not in self.refusal(), "the policy to go")

    def refusal(self, labels=None, notes=None, gpus=1, **spec):
        pod = thing("v1", "Pod", "try", self.namespace, labels, spec=template("", gpus, **spec)["spec"])
        pod["metadata"]["annotations"] = notes or {}
        status, reply = self.cluster.ask("POST", self.path("Pod") + "?dryRun=All", pod)
        return "" if status == 201 else json.dumps(reply)

    def start(self, name, priority, **labels):
        spec = template(name, pool="small", priorityClassName=priority, activeDeadlineSeconds=600)
        return self.make("Pod", name, spec["spec"], labels={"app": name, "owner": "ada", **labels})

    def test_bad_pods_are_refused_and_dev_gives_way(self):
        owned, limit = {"owner": "ada"}, {"activeDeadlineSeconds": 60}
        self.assertEqual(self.refusal(gpus=0), "")
        self.assertEqual(self.refusal(owned, **limit), "")
        self.assertEqual(self.refusal(owned, {"gpureap.io/estimate": "1h30m"}), "")
        self.assertEqual(self.refusal({**owned, "gpureap.io/class": "serving"}), "")
        self.assertIn("needs a time limit", self.refusal(owned))
        self.assertIn("needs a time limit", self.refusal(owned, {"gpureap.io/estimate": "soon"}))
        self.assertIn("needs a time limit", self.refusal(
            owned, gpus=0, initContainers=[{"name": "first", "image": "cuda", "resources": {
                "limits": {"nvidia.com/mig-1g.10gb": 1}}}]))
        self.assertIn("set the label gpureap.io/owner", self.refusal(**limit))
        self.assertIn("gpureap-dev", self.refusal({**owned, "gpureap.io/class": "dev"}, **limit))
        self.assertIn("exceeded quota", self.refusal(owned, gpus=3, **limit))
        self.cluster.ask("PATCH", f"/api/v1/namespaces/{self.namespace}",
                         {"metadata": {"labels": owned}})
        until(lambda: not self.refusal(**limit), "the namespace's owner to count")

        self.cluster.add_node("small", 1)
        self.addCleanup(self.cluster.send, "DELETE", "/api/v1/nodes/small")
        dev = self.start("dev", "gpureap-dev", **{"gpureap.io/class": "dev"})
        self.pods("dev")
        self.start("first", "gpureap-production")
        self.pods("first")
        until(lambda: not self.get(dev), "the dev pod to go")
        until(lambda: not self.refusal(**limit), "the quota to be freed")
        second = self.start("second", "gpureap-production")
        until(lambda: "No preemption victims" in str(self.get(second)["status"]), "the scheduler")
        self.pods("first")
        until(lambda: "exceeded quota" in self.refusal(**limit), "the quota to be full")
