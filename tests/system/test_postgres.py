"""What is new with a ledger on PostgreSQL: moving there, and outages."""

import json
import random
import re
import shutil
import signal
import sqlite3
import string
import subprocess
from contextlib import closing, suppress

import crews
import database
from bed import Bed
from fleets import CLASSES, batches, end_of, joined, minutes_ago, simulated, steady
from harness import run, simulate
from ledgers import Ledger
from remote_write import encode
from serving import PATIENCE_S, wait_until
from test_formats import CONFIG as KEPT_CONFIG, FORMATS, restore
from wire import Wire


def setUpModule():
    global BED
    BED = crews.OnPostgres.bed = Bed("postgres")


class OnPostgres(crews.OnPostgres):
    def move(self, data):
        done = run("move", "--data", data, self.address)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def tables(self):
        with closing(database.Postgres(self.address)) as db:
            return db.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")


class Moving(OnPostgres):
    def stopped(self, name="service"):
        service = self.serve(name=name)
        service.close()
        return service

    def test_a_service_goes_on_from_where_it_stopped_and_can_come_back(self):
        service, rounds = self.serve(), simulated()
        token = service.token("ingest")
        self.send(service, token, joined(rounds[:150]))
        self.await_judged(service, end_of(rounds[:150]))
        service.close()
        [(gpu_ms,)] = service.sql("SELECT sum(gpu_ms) FROM days")
        self.assertIn(f" {gpu_ms / 3.6e6:.3f} GPU-hours", self.move(service.data))
        self.assertEqual(sorted(file.name for file in service.data.iterdir()),
                         ["ledger.db.moved", "postgresql"])
        self.assertEqual((service.data / "postgresql").stat().st_mode & 0o777, 0o600)
        self.send(service.start(), token, joined(rounds[150:]))
        self.assert_as_audited(service, rounds)
        (self.folder / "back").mkdir()
        self.assertEqual(run("backup", "--data", service.data, self.folder / "back/data").stderr, "")
        self.assert_as_audited(self.serve(name="back"), rounds)

    def test_samples_that_wait_go_there_and_come_back(self):
        service, rounds = self.serve({**CLASSES, "lateness": "1h"}), simulated()
        self.send(service, service.token("ingest"), joined(rounds))
        service.close()
        self.move(service.data)
        (self.folder / "back").mkdir()
        run("backup", "--data", service.data, self.folder / "back/data", statuses=[0])
        self.assert_as_audited(self.serve(name="back"), rounds)
        self.assert_as_audited(self.serve(), rounds)

    def test_each_format_moves_and_its_file_keeps_that(self):
        for kept in sorted(FORMATS.iterdir()):
            self.address, data = database.new_schema(BED.env["URL"]), restore(kept, self.folder)
            self.move(data)
            with closing(sqlite3.connect(data / "ledger.db.moved")) as old:
                self.assertEqual(old.execute("SELECT format FROM gpureap").fetchall(),
                                 [(int(kept.name),)])
            self.assertEqual(len(self.serve(KEPT_CONFIG, name=kept.name).items("workloads")), 3)

    def test_every_report_is_the_same(self):
        data = self.folder / "colo"
        simulate("--fleet=colo", "--duration=1d", "--gpus=50", "--ladder=2d", "--data", data)

        def reports():
            return [run("report", kind, "--data", data, "--json", "--price-per-gpu-hour=3.80",
                        statuses=[0]).stdout
                    for kind in ("showback", "weekly", "monthly", "quarterly", "benchmark", "power")]
        before = reports()
        self.move(data)
        for own, expected in zip(reports(), before):
            self.assert_same(json.loads(own), json.loads(expected))

    def test_every_list_is_the_same_in_every_order(self):
        demo = self.serve("", "--demo", "--gpus=32", stdout=subprocess.DEVNULL)
        self.await_judged(demo, minutes_ago(7))
        token = demo.token()
        demo.close()
        demo.sql("UPDATE gpureap SET simulated = 0")
        demo.sql("UPDATE streams SET fresh_until_ms = ?", 2 ** 50)
        demo.sql("DELETE FROM stream_states")
        for name in "here", "there":
            shutil.copytree(demo.data, self.folder / name / "data", ignore=lambda *_: ["inbox"])
        self.move(self.folder / "there/data")
        here, there = self.serve("", name="here"), self.serve("", name="there")
        lists = [(name, {}) for name in "workloads devices tenants usage actions orders".split()]
        keys = here.get("/api/v1/findings", token, format="csv").text.split(",currency,")[0]
        lists += [("findings", {"sort": way + key}) for key in keys.split(",") for way in ("", "-")]
        for name, parameters in lists:
            self.assertEqual(there.items(name, token, **parameters),
                             here.items(name, token, **parameters), (name, parameters))
        for workload in here.items("workloads", token)[:20]:
            path = f"workloads/{workload['id']}"
            self.assertEqual(there.api(path, token), here.api(path, token))
        figures = [sorted(re.findall(r"^gpureap_(?:gpus|gpu_|zombie|waste|findings|workloads).*",
                                     service.get("/metrics", token).text, re.M))
                   for service in (here, there)]
        self.assertTrue(figures[0])
        self.assertEqual(*figures)

    def test_names_of_any_bytes_arrive(self):
        service = self.stopped()
        names = [b"caf\xe9", "caf\U0010fee9".encode(), b"a\tb\\N\r\n\\.\n", b"\xed\xa0\x80\xf4", b"'$1"]
        with Ledger(service) as ledger:
            stream = ledger.stream("c")
            for name in names:
                ledger.workload(stream, name)
        self.move(service.data)
        run("backup", "--data", service.data, self.folder / "back", statuses=[0])
        with closing(database.connect(self.folder / "back")) as db:
            kept = db.execute("SELECT CAST(name AS BLOB) FROM workloads ORDER BY id").fetchall()
        self.assertEqual([name for name, in kept], names)

    def test_a_value_that_would_change_stops_it(self):
        service = self.stopped()
        service.sql("INSERT INTO link_key VALUES ('text, and not bytes')")
        self.assert_refused("the table link_key differs", "move", "--data", service.data, self.address)
        self.assertEqual(self.tables(), [])
        service.start()

    def test_one_that_was_cut_short_is_finished(self):
        data = self.stopped().data
        self.move(data)
        self.assert_refused("on PostgreSQL already", "move", "--data", data, self.address)
        (data / "ledger.db.moved").rename(data / "ledger.db")
        self.assert_refused("also names a database", "token", "list", "--data", data)
        self.move(data)
        run("token", "list", "--data", data, statuses=[0])

    def test_refusals_change_nothing(self):
        running, other = self.serve(), self.stopped("other")
        self.assert_refused('"gpureap serve" is writing', "move", "--data", running.data, self.address)
        running.close()
        for words, address in (("expected an address", "gpureap"), ("expected an address", ""),
                               ("does not exist", BED.env["URL"] + "_absent"),
                               ("no schema", self.address + "_absent")):
            self.assert_refused(words, "move", "--data", other.data, address)
        with closing(database.connect(other.data)) as db:
            db.execute("SELECT * FROM events").fetchall()
            self.assert_refused("another command", "move", "--data", other.data, self.address)
        self.move(running.data)
        self.assert_refused("holds another ledger", "move", "--data", other.data, self.address)
        foreign = database.new_schema(BED.env["URL"])
        with closing(database.Postgres(foreign)) as db, db:
            db.execute("CREATE TABLE accounts (id INT)")
        self.assert_refused("not a gpureap ledger", "move", "--data", other.data, foreign)
        self.assertEqual([file.name for file in other.data.iterdir()], ["ledger.db"])


class Running(OnPostgres):
    def test_the_address_may_be_saved_as_people_do(self):
        self.serve_there().close()
        for saved in (f"\ufeff{self.address}\r\n", f"# Ours\r\r  {self.address}  \r",
                      self.address.encode("utf-16")):
            run("token", "list", "--data", self.write("d/postgresql", saved).parent, statuses=[0])
        for words, saved in (("expected an address", ""),
                             ("expected an address", "postgresql://u:hunter2@[db"),
                             ("as %2F", "postgresql://u:hunter2/x@127.0.0.1/db"),
                             ("as %40", "postgresql://u:x@hunter2@127.0.0.1/db")):
            done = run("token", "list", "--data", self.write("d/postgresql", saved).parent)
            self.assertRegex(done.stderr, "postgresql: .*" + words)
            self.assertNotIn("hunter2", done.stderr)

    def test_the_longest_labels_are_kept(self):
        service, chance = self.serve_there(), random.Random(1)
        long = {name: "".join(chance.choices(string.ascii_letters, k=1024))
                for name in "Hostname namespace pod modelName UUID".split()}
        rounds = [[re.sub(r'(\w+)="[^"]*"', lambda m: f'{m[1]}="{long.get(m[1], 0)}"', line)
                   for line in lines] for lines in steady("a", 0)]
        self.send(service, service.token("ingest"), joined(rounds))
        self.assert_as_audited(service, rounds)

    def test_a_commit_that_is_lost_either_way_counts_once(self):
        wire, rounds = Wire(self, BED.port, ["answer", "question"] * 3), simulated()
        service = self.serve_there(address=self.through(wire))
        token = service.token("ingest")
        for part in range(60, len(rounds) + 60, 60):
            self.send(service, token, joined(rounds[part - 60:part]))
            self.await_judged(service, end_of(rounds[:part]))
        self.assert_as_audited(service, rounds)
        self.assertEqual(wire.faults, [])

    def test_a_crash_of_the_database_loses_nothing_that_was_acknowledged(self):
        service, rounds = self.serve_there(), simulated()
        token = service.token("ingest")
        for body in map(encode, batches(rounds, 100)):
            self.assertEqual(service.write(body, token).status, 204)
            BED.call("down")
            try:
                self.assertEqual(service.write(body, token).status, 503)
                self.assertEqual(service.get("/api/v1/status", token).status, 503)
            finally:
                BED.call("up")
        self.assert_as_audited(service, rounds)

    def test_it_ends_if_the_database_comes_back_without_its_last_commit(self):
        service = self.serve_there()
        wait_until(lambda: service.sql("SELECT 1 FROM events"))
        token = service.token()
        service.signal(signal.SIGSTOP)
        BED.call("down")
        BED.call("up")
        service.sql("UPDATE gpureap_receipts SET serial = serial - 1")
        service.signal(signal.SIGCONT)
        with suppress(OSError):
            self.assertEqual(service.get("/api/v1/status", token).status, 503)
        self.assertEqual((service.process.wait(PATIENCE_S), service.stop()), (2, 2))
        self.assertIn("has lost changes", service.log)
        service.start()

    def test_it_stops_promptly_in_an_outage(self):
        service = self.serve_there()
        BED.call("down")
        self.addCleanup(BED.call, "up")
        service.close()
        self.assert_refused("Connection refused", "serve", "--data", service.data)
