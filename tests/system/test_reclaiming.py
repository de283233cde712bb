"""On a real Slurm and a real Kubernetes: a zombie is warned, saves and is stopped, waiting work gets
its GPUs, and it resumes from its checkpoint. Only the GPUs and the kubelet are stood in for."""

from bed import Bed, SlurmCommands
from exporters import Exporter
from fleets import DAY, HOUR, now_ms, rfc3339
from harness import ROOT
from kube_site import Site
from reclaiming import Reclaiming, readings
from serving import wait_until


class OnSlurm(SlurmCommands, Reclaiming):
    def state(self, job):
        return self.slurm("squeue", "-h", "-j", job, "-o", "%T")

    def sleeper(self, node, gpus, *options):
        return self.slurm("sbatch", "--parsable", "-w", node, f"--gpus={gpus}", *options, "--wrap",
                          "sleep 900")

    def page(self):
        return "".join(readings(host, i, self.utils[host])
                       for host, count in (("node1", 8), ("node2", 4)) for i in range(count)).encode()

    def test_the_whole_ladder(self):
        self.bed, exporter = Bed("slurm", cleanup=self.addCleanup), Exporter(self, "")
        self.utils, exporter.page = {"node1": 90, "node2": 0}, self.page
        healthy = self.sleeper("node1", 8)
        zombie = self.slurm("sbatch", "--parsable", "-w", "node2", "--gpus=4", "-o", "zombie.out",
                            ROOT / "deploy" / "slurm" / "checkpointing-job")
        wait_until(lambda: self.state(zombie) == "RUNNING", "it to start")
        self.enforce(exporter, {"lab": {}}, {"only_on_demand": True}, self.bed.env,
                     schedulers=[{"slurm": {}}], attribute=[{"name": "*", "set": {"tenant": "lab"}}])
        self.await_action(zombie, "grace", "demand")
        waiting = self.sleeper("node2", 4)
        self.await_action(zombie, "stopped")
        self.utils["node2"] = 90
        wait_until(lambda: self.state(waiting) == "RUNNING", "the waiting job to start")
        self.assertEqual(self.story(zombie),
                         ["notice", "grace", "checkpoint", "saved", "stopping", "stopped"])
        self.assertIn("gpureap resume", self.slurm("scontrol", "show", "job", zombie))
        saved = int((self.bed.folder / f"checkpoint-{zombie}").read_text())
        self.assertGreater(saved, 0)

        self.slurm("scancel", waiting)
        self.command("resume", zombie)
        self.await_action(zombie, "ended", outcome="resumed")
        output = self.bed.folder / "zombie.out"
        wait_until(lambda: f"starting at step {saved}\n" in output.read_text(), "it to go on")
        self.assertEqual((self.state(healthy), self.actions(healthy)), ("RUNNING", []))
        self.assertIn("Restarts=0", self.slurm("scontrol", "show", "job", healthy))

    def test_a_reservation_a_time_limit_and_an_exemption_past_its_bound(self):
        self.bed, exporter = Bed("slurm", cleanup=self.addCleanup), Exporter(self, "")
        self.utils, exporter.page = {"node1": 90, "node2": 0}, self.page
        self.slurm("scontrol", "create", "reservation", "ReservationName=kept", "Users=root",
                   "Nodes=node2", "StartTime=now", "Duration=60")
        self.enforce(exporter, {"lab": {}}, {"time_limits": {"enabled": True}}, self.bed.env,
                     schedulers=[{"slurm": {}}], attribute=[{"name": "*", "set": {"tenant": "lab"}}],
                     classify=[{"name": "*", "class": "training"}])
        self.await_action("kept", "grace", "approval")
        comment = f"estimate=2s exempt-reason=demo exempt-until={rfc3339(now_ms() + 99 * DAY)}"
        overdue = self.sleeper("node1", 8, "--comment", comment)
        self.approve("action")
        self.await_action("kept", "stopped")
        self.assertNotIn("kept", self.slurm("scontrol", "show", "reservation"))
        self.command("resume", "kept")
        self.await_action("kept", "ended", outcome="resumed")
        self.assertIn("Nodes=node2", self.slurm("scontrol", "show", "reservation", "kept"))

        self.await_action(overdue, "stopped")
        self.assertEqual(self.actions(overdue, "reason"), [("time-limit",)])
        wait_until(lambda: self.state(overdue) == "PENDING", "it to be held")
        self.approve("exempt")
        self.command("resume", overdue)
        self.await_action(overdue, "ended", outcome="resumed")

    def approve(self, kind):
        [(order,)] = wait_until(lambda: self.service.sql(
            "SELECT id FROM orders WHERE kind = ? AND state = 'requested'", kind))
        self.command("approve", order)


class OnKubernetes(Reclaiming):
    def page(self):
        busy = {node for node, app in self.kubelet.running.items() if app not in self.idle}
        labels = {node: {"namespace": "ml", "pod": pod} for node, pod in self.kubelet.pods.items()}
        return "".join(readings(node, 0, 90 * (node in busy - {"p2"}), **labels.get(node, {}))
                       for node in self.nodes).encode()

    def setUp(self):
        super().setUp()
        self.site = Site(self, ["a", "b", "c", "h1", "h2", "h3", "h4", "p1", "p2"])
        self.kube, self.kubelet, self.nodes = self.site.kube, self.site.kubelet, self.site.nodes

    def test_the_whole_ladder(self):
        self.idle, exporter = {"zombie", "excused"}, Exporter(self, "")
        exporter.page = self.page
        self.site.deploy("zombie", "a", checkpoint="annotation")
        self.site.deploy("excused", "b", exempt_until=rfc3339(now_ms() + HOUR),
                         exempt_reason="a demo")
        self.site.deploy("healthy", "h", 4)
        self.site.deploy("pair", "p", 2)
        wait_until(lambda: len(self.kubelet.running) == 8, "the pods to start")
        self.site.deploy("waiting", "a")
        self.enforce(exporter, {"lab": {"namespaces": ["ml"]}},
                     {"time_limits": {"enabled": True}},
                     schedulers=[self.site.scheduler()])
        self.await_action("zombie", "stopped")
        self.service.kill()
        wait_until(lambda: self.kubelet.running.get("a") == "waiting", "the waiting pod to start")
        self.await_judged(self.service.start(), now_ms())
        self.assertEqual(self.service.sql("SELECT tenant, owner_kind, live FROM workloads "
                                          "WHERE name = 'zombie'"), [("lab", "Deployment", 0)])
        self.assertEqual(self.story("zombie"),
                         ["notice", "grace", "checkpoint", "saved", "stopping", "stopped"])

        self.site.deploy("overdue", "c", estimate="2s")
        self.idle.remove("zombie")
        self.kube.kubectl("-n", "ml", "delete", "deployment", "waiting")
        self.kube.kubectl("-n", "ml", "delete", "replicaset,pod", "-l", "app=waiting", "--wait=false")
        self.command("resume", "zombie")
        self.await_action("zombie", "ended", outcome="resumed")
        wait_until(lambda: ("zombie", self.kubelet.saved["zombie"]) in self.kubelet.starts,
                   "it to go on")

        self.await_action("pair", "stopped")
        wait_until(lambda: "p2" not in self.kubelet.running, "the spare replica to go")
        self.assertEqual((self.site.replicas("pair"), self.kubelet.running["p1"]), (1, "pair"))
        self.await_action("excused", "held", "exemption")
        self.await_action("overdue", "stopped")
        self.assertEqual(self.actions("overdue", "reason"), [("time-limit",)])

        self.kube.kubectl("-n", "ml", "scale", "deployment", "overdue", "--replicas=1")
        self.await_action("overdue", "ended", outcome="undone")
        self.assertEqual([self.site.replicas(name) for name in ("healthy", "excused", "overdue")],
                         [4, 1, 1])
        self.assertEqual((self.actions("healthy"), len(self.actions("overdue"))), ([], 1))
