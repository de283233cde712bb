"""Several instances of the service on one real PostgreSQL. Their telemetry is simulated."""

import random
import signal
import time
from contextlib import closing, suppress

import crews
import database
from bed import Bed
from exporters import Exporter
from fleets import LIVE, batches, end_of, joined, now_ms, simulated, steady
from remote_write import encode
from serving import PATIENCE_S, wait_until
from wire import Wire

CLUSTERS = "north", "east", "south", "west"


def setUpModule():
    crews.OnPostgres.bed = Bed("postgres")


def fleet_of(cluster, rounds):
    return [[line.replace('UUID="', f'UUID="{cluster}-').replace('Hostname="', f'Hostname="{cluster}-')
             .replace('pod="', f'pod="{cluster}-').replace('hpc_job="', f'hpc_job="{cluster}-')
             for line in lines] for lines in rounds]


class Crew(crews.OnPostgres):
    def setUp(self):
        super().setUp()
        rounds, self.chance = simulated(gpus=4, hours=4), random.Random(1)
        self.fleets = {cluster: fleet_of(cluster, rounds) for cluster in CLUSTERS}

    def feed(self, services, first, last):
        """Each batch goes to any of them, as from a balancer."""
        self.token = getattr(self, "token", None) or services[0].token("ingest")
        for cluster, rounds in self.fleets.items():
            for batch in batches(rounds[first:last], 20):
                self.send(self.chance.choice(services), self.token, batch, cluster=cluster)

    def assert_whole(self, service):
        """No hour is lost or doubled."""
        for cluster, rounds in self.fleets.items():
            self.await_judged(service, end_of(rounds), cluster=cluster)
        self.assert_ledger(service, self.audit_rounds(service, list(map(joined,
                                                                        zip(*self.fleets.values())))))

    def test_clusters_are_divided_as_instances_come_and_go(self):
        a = self.serve_there("a")
        self.feed([a], 0, 60)
        b = self.serve_there("b")
        self.feed([a, b], 60, 100)
        self.await_shares(b, a=2, b=2)
        c = self.serve_there("c")
        self.feed([a, b, c], 100, 140)
        wait_until(lambda: self.shares(c)["c"])
        self.feed([a, b, c], 140, 180)
        a.close()
        self.await_shares(b, b=2, c=2)
        self.feed([b, c], 180, None)
        self.assert_whole(b)
        wait_until(lambda: b.sql("SELECT count(*) FROM gpureap_inbox")[0][0] <= 4 * len(CLUSTERS),
                   "what was judged to be let go")
        self.assertEqual([one["chair"] for one in c.api("status")["instances"]].count(True), 1)
        for name in "workloads", "findings", "devices", "usage":
            self.assertEqual(b.items(name), c.items(name))
        for service in b, c:
            wait_until(lambda: sorted(s["name"] for s in service.items("sources")) == sorted(CLUSTERS))

    def test_one_is_killed_and_one_is_paused_with_the_writers_turn(self):
        def pause():
            paused.signal(signal.SIGSTOP)
            return "withheld"
        wire = Wire(self, self.bed.port, [])
        killed, paused = self.serve_there("killed"), self.serve_there("paused", self.through(wire))
        heir = self.serve_there("heir")
        self.addCleanup(lambda: paused.process and paused.kill())
        self.feed([killed, paused, heir], 0, 100)
        wait_until(lambda: all(self.shares(heir).values()))
        wire.faults.append(pause)
        self.feed([killed, heir], 100, 160)
        wait_until(lambda: not wire.faults, "the pause")
        killed.kill()
        self.feed([heir], 160, 200)
        self.await_shares(heir, heir=4)
        paused.signal(signal.SIGCONT)
        with suppress(OSError):
            paused.write(encode(joined(self.fleets["east"][150:210])), self.token, cluster="east")
        self.assertEqual((paused.process.wait(PATIENCE_S), paused.stop()), (2, 2))
        self.assertIn("others have taken its place", paused.log)
        self.feed([heir], 200, None)
        self.assert_whole(heir)

    def test_a_handover_that_the_database_forgets_doubles_no_hour(self):
        a, b = self.serve_there("a"), self.serve_there("b")
        self.feed([a, b], 0, 60)
        for first in range(60, 240, 60):
            self.await_shares(a, a=2, b=2)
            a.sql("UPDATE gpureap_posts SET instance = 3 - instance WHERE stream > 0")
            for service in a, b:
                self.feed([service], first, first + 60)
        self.feed([a, b], 240, None)
        self.assert_whole(a)

    def test_an_outage_strikes_nobody_off(self):
        a, b = self.serve_there("a"), self.serve_there("b")
        self.feed([a, b], 0, 100)
        self.await_shares(a, a=2, b=2)
        before = self.shares(a)
        self.bed.call("down")
        longer_than_a_strike = time.monotonic() + 16
        try:
            wait_until(lambda: a.get("/readyz").status == b.get("/readyz").status == 503)
            self.send(b, self.token, joined(self.fleets["east"][100:110]), 503, cluster="east")
            time.sleep(max(0, longer_than_a_strike - time.monotonic()))
            b.signal(signal.SIGSTOP)
        finally:
            self.bed.call("up")
        beat = "SELECT max(beat) FROM gpureap_instances"
        [(beats,)] = a.sql(beat)
        wait_until(lambda: a.sql(beat)[0][0] > beats + 2)
        b.signal(signal.SIGCONT)
        self.feed([a, b], 100, None)
        self.assert_whole(a)
        self.assertEqual(self.shares(b), before)


class Rules(crews.OnPostgres):
    def test_only_its_leader_scrapes_a_cluster(self):
        exporters = {name: Exporter(self, name, 50) for name in ("east", "west", "wild")}
        config = {**LIVE, "telemetry": [{"scrape": exporter.url, "interval": "1s", "cluster": name}
                                        for name, exporter in exporters.items()]}
        a = self.serve_there("a", config=config, flags=["--clusters=east, nowhere"])
        self.await_judged(a, now_ms(), cluster="east")
        self.assertEqual((self.shares(a), exporters["west"].requests), ({"a": ["east"]}, []))
        b = self.serve_there("b", config=config, flags=["--clusters=w*"])
        self.await_judged(a, now_ms(), cluster="wild")
        self.assertEqual(self.shares(b), {"a": ["east"], "b": ["west", "wild"]})
        wait_until(lambda: [s["up"] for s in a.items("sources")] == [True] * 3)
        self.assertEqual(a.api("status", a.token("tenant", tenant="acme"))["instances"], [])

    def test_a_relay_answers_as_the_leader_would(self):
        relay = self.serve_there("relay", flags=["--clusters=none"])
        token, rounds = relay.token("ingest"), steady("a", 0)
        self.assertEqual(relay.write(b"\x01\x00\xff", token).status, 400)
        self.send(relay, token, [f"go_goroutines 8 {now_ms()}"])
        self.assertEqual(relay.sql("SELECT count(*) FROM gpureap_inbox"), [(0,)])
        self.send(relay, token, joined(rounds))
        relay.sql("INSERT INTO gpureap_inbox (stream, term, latest_ms, body) "
                  "SELECT 1, 0, 0, '' FROM generate_series(2, 20000)")
        self.send(relay, token, joined(rounds), 503)
        relay.sql("DELETE FROM gpureap_inbox WHERE body = ''")
        self.assert_as_audited(self.serve_there("leader"), rounds)

    def test_a_stream_that_one_cannot_take_up_goes_to_another(self):
        leader = self.serve_there("leader")
        self.send(leader, leader.token("ingest"), joined(steady("a", 0)))
        lame, fit = self.serve_there("lame"), self.serve_there("fit")
        (lame.data / "postgresql").unlink()
        leader.close()
        lame.wait_for_log("cannot divide")
        self.await_shares(fit, lame=0, fit=1)

    def test_one_that_is_restarted_does_not_wait_for_its_former_self(self):
        service = self.serve_there()
        self.send(service, service.token("ingest"), joined(steady("a", 0)))
        service.kill()
        self.assertIn("leads default", service.start().log)

    def test_the_ladders_clock_runs_no_faster_for_more_instances(self):
        began_ms, crew = now_ms(), [self.serve_there(name) for name in "abc"]
        [(steady_ms,)] = wait_until(
            lambda: crew[0].sql("SELECT steady_ms FROM reclaiming WHERE steady_ms > 3000"))
        self.assertLessEqual(steady_ms, now_ms() - began_ms)

    def test_one_that_lost_its_place_cannot_write_before_it_learns_of_that(self):
        service = self.serve_there()
        token = service.token()
        with closing(database.connect(service.data)) as db, db:
            db.execute("DELETE FROM gpureap_instances")
        with suppress(OSError):
            service.request("POST", "/api/v1/pause", token, "{}", {"Content-Type": "application/json"})
        self.assertEqual((service.process.wait(PATIENCE_S), service.stop()), (2, 2))
        self.assertEqual(service.sql("SELECT count(*) FROM orders"), [(0,)])

    def test_refusals(self):
        self.serve_there()
        self.assert_refused("shares it with none", "serve", "--demo", "--listen=127.0.0.1:0",
                            "--data", self.write("demo/postgresql", self.address).parent)
        self.assert_refused("for a ledger on PostgreSQL", "serve", "--clusters=a", "--data",
                            self.folder / "alone")
