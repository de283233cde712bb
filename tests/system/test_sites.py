"""Acting across two real Kubernetes clusters, each led by an instance of its own on a real PostgreSQL.
Only the GPUs and the kubelets are stood in for."""

import signal

import crews
from bed import Bed
from exporters import Exporter
from fleets import LIVE
from harness import run
from kube_site import Site
from noticing import QUICK, Hook
from reclaiming import HASTY, Reclaiming, readings
from serving import PATIENCE_S, wait_until
from wire import Wire

INTENT = b"\0\0\0\x08stopping"


def setUpModule():
    crews.OnPostgres.bed = Bed("postgres")


class TwoSites(crews.OnPostgres, Reclaiming):
    def watch(self, name):
        site, exporter = self.sites[name], Exporter(self, "")
        exporter.page = lambda: "".join(
            readings(node, 0, 90 * (site.kubelet.running.get(node) not in (None, *self.idle)))
            for node in site.nodes).encode()
        return {"scrape": exporter.url, "interval": "1s", "cluster": name}

    def setUp(self):
        super().setUp()
        self.sites = {name: Site(self, [pool + name for pool in "ab"]) for name in ("east", "west")}
        self.idle, self.hook = set(), Hook()
        self.addCleanup(self.hook.close)
        channel = {"webhook": self.hook.url + "/", "secret_file": str(self.write("secret", "s" * 32))}
        self.config = {
            **LIVE, "classes": HASTY, "notices": QUICK, "reclaim": {"grace": "2s"},
            "telemetry": list(map(self.watch, self.sites)),
            "schedulers": [site.scheduler(cluster=name) for name, site in self.sites.items()],
            "tenants": {"lab": {"mode": "enforce", "notify": [channel], "namespaces": ["ml"]}}}

    def test_a_job_at_both_and_a_leader_that_is_paused_before_its_stop(self):
        wire = Wire(self, self.bed.port, [], INTENT)
        self.service = self.serve_there("a", config=self.config, flags=["--clusters=east"])
        b = self.serve_there("b", self.through(wire), self.config, ["--clusters=west"])
        self.addCleanup(lambda: b.process and b.kill())
        self.stop_and_resume_whole(b)
        self.service.close()
        self.service = self.serve_there("c", config=self.config)
        self.pause_before_stop(b, wire)

    def stop_and_resume_whole(self, b):
        for name, site in self.sites.items():
            site.deploy(name + "-ranks", "a", labels={"gpureap.io/multisite": "big"},
                        checkpoint="annotation")
        self.idle.add("east-ranks")
        self.await_action("east-ranks", "held", "sites")
        [job] = wait_until(lambda: [w for w in b.items("workloads", verdict="working",
                                                       name="east-ranks")
                                    if len(w["sites"]) == 2])
        self.assertEqual(self.story("east-ranks"), [])
        self.assertEqual(sorted((s["cluster"], s["verdict"]) for s in job["sites"]),
                         [("east", "zombie"), ("west", "working")])
        told = run("explain", "west-ranks", "--server", b.url, env={"GPUREAP_TOKEN": b.token()})
        self.assertRegex(told.stdout, "east, as east-ranks: zombie")

        self.idle.add("west-ranks")
        for name, site in self.sites.items():
            self.await_action(name + "-ranks", "stopped")
            self.assertEqual(site.replicas(name + "-ranks"), 0)
        self.assertEqual(b.sql("SELECT action FROM events WHERE action IN ('action.saved', "
                               "'action.stopping') ORDER BY id"),
                         [("action.saved",)] * 2 + [("action.stopping",)] * 2)
        self.idle.clear()
        self.command("resume", "west-ranks")
        for name, site in self.sites.items():
            self.await_action(name + "-ranks", "ended", outcome="resumed")
            self.assertEqual(site.replicas(name + "-ranks"), 1)

    def pause_before_stop(self, b, wire):
        """Its intent is committed, and it wakes once another has stopped the job and resumed it."""
        west = self.sites["west"]
        self.idle.add("alone")
        wire.faults.append(lambda: b.signal(signal.SIGSTOP))
        west.deploy("alone", "b")
        wait_until(lambda: not wire.faults, "the pause")
        self.await_action("alone", "stopping")
        self.assertEqual(west.replicas("alone"), 1)
        self.await_action("alone", "stopped")
        self.idle.clear()
        self.command("resume", "alone")
        self.await_action("alone", "ended", outcome="resumed")
        b.signal(signal.SIGCONT)
        self.assertEqual((b.process.wait(PATIENCE_S), b.stop()), (2, 2))
        self.assertEqual(west.replicas("alone"), 1)
        self.assertEqual(self.story("alone").count("stopped"), 1)
