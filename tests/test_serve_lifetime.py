"""Starting, reloading and stopping the service, and looking after its ledger."""

import re
import sqlite3
import subprocess
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from signal import SIGHUP, SIGINT, SIGTERM

import windows
from database import SERVER, connect, of_the_file
from exporters import Exporter
from fleets import (DAY, LIVE, QUICK, Served, batches, end_of, joined, minutes_ago, now_ms, simulated,
                    steady)
from harness import BINARY, lengthy, run
from serving import wait_until


def actions(service):
    return [action for action, in service.sql("SELECT action FROM events ORDER BY id")]


class Reloading(Served):
    def reload(self, service, config, words="was read again"):
        times = len(re.findall(words, service.log)) + 1
        service.configure(config)
        service.signal(SIGHUP)
        service.wait_for_log(words, times)

    def test_a_good_one_changes_sources_and_prices(self):
        old, new = Exporter(self, "old"), Exporter(self, "new")
        service = self.serve({**LIVE, "telemetry": [{"scrape": old.url, "interval": "1s"}]})
        self.source(service, name=old.url)
        self.reload(service, {**LIVE, "prices": {"kwh": 0.5},
                              "telemetry": [{"scrape": new.url, "interval": "1s"}]})
        wait_until(lambda: service.items("devices", host="new"), "the new GPU")
        self.assertEqual([s["name"] for s in service.items("sources")], [new.url])
        self.assertEqual(service.api("status")["prices"]["kwh"], 0.5)
        self.assertIn("config.reloaded", actions(service))

    def test_a_finding_keeps_the_prices_of_its_past(self):
        service, rounds = self.serve(), steady("a", 0, 181)
        token = service.token("ingest")
        for last, price in (122, 10), (182, 20):
            self.send(service, token, joined(rounds[:last]))
            self.await_judged(service, end_of(rounds[:last]))
            self.reload(service, {**QUICK, "prices": {"kwh": 1, "gpu_hour": {"H100": price}}})
        [finding], [usage] = service.items("findings"), service.items("usage")
        self.assertAlmostEqual(finding["opportunity_cost"], 2 * 3 + 10, 4)
        for key in "opportunity_cost", "energy_cost":
            self.assertAlmostEqual(finding[key], usage["waste"][key], 4)

    def test_a_bad_one_changes_nothing(self):
        exporter = Exporter(self, "a")
        good = {**LIVE, "telemetry": [{"scrape": exporter.url, "interval": "1s"}]}
        service = self.serve({**good, "prices": {"kwh": 0.5}})
        crowd = [{"scrape": exporter.url, "interval": "1s", "cluster": f"c{i}"} for i in range(257)]
        for config, words in (("prices: [", "line"), ("", "is empty"),
                              ({**good, "latenes": "1m"}, "lateness"),
                              ({**good, "slot": "5s"}, "cannot change"),
                              ({**good, "retention": "1d"}, "from 21d"),
                              ({**good, "leases": "gone.csv"}, "gone.csv"),
                              ({**good, "telemetry": crowd}, "limit of 256 clusters"),
                              ({"telemetry": [{"scrape": exporter.url, "token_file": "lost"}]},
                               "lost")):
            self.reload(service, config, "the old configuration stays: .*" + words)
        self.await_judged(service, now_ms())
        self.assertEqual(service.api("status")["prices"]["kwh"], 0.5)
        self.assertEqual([s["cluster"] for s in service.items("sources")], [None])
        self.assertEqual(service.sql("SELECT cluster FROM streams"), [("",)])
        self.assertEqual(actions(service).count("config.refused"), 8)

    def test_it_loses_no_sample_and_resets_no_clock(self):
        service, rounds = self.serve(), simulated()
        token = service.token("ingest")
        for lines in batches(rounds, 10):
            service.signal(SIGHUP)
            self.send(service, token, lines)
        self.assert_as_audited(service, rounds)


class Stopping(Served):
    def test_it_goes_on_where_it_stopped(self):
        service, rounds = self.serve(), simulated()
        token = service.token("ingest")
        for lines, signal in zip(batches(rounds, 100), (SIGTERM, SIGINT) * 2):
            self.send(service, token, lines)
            self.assertEqual(service.stop(signal), 0)
            service.start()
        self.assert_as_audited(service, rounds)
        self.assertEqual([a for a in actions(service) if a.startswith("service.")],
                         ["service.started", "service.stopped"] * 4 + ["service.started"])

    def assert_stops_promptly(self, service):
        start = time.monotonic()
        self.assertEqual(service.stop(), 0)
        self.assertLess(time.monotonic() - start, 25)

    def test_sources_and_clients_that_hang_do_not_hold_it(self):
        exporter, server = Exporter(self, "a"), Exporter(self, "b")
        exporter.hang()
        server.hang()
        service = self.serve({"telemetry": [{"scrape": exporter.url, "timeout": "1h"},
                                            {"prometheus": f"http://{server.address}",
                                             "timeout": "1h"}]})
        with closing(service.connect()) as client:
            client.request("POST", "/api/v1/write", b"", {
                "Authorization": "Bearer " + service.token("ingest"), "Content-Length": "100"})
            wait_until(lambda: exporter.requests and server.requests, "both to be asked")
            self.assert_stops_promptly(service)
        self.assertNotIn("warning", service.log)

    def test_nor_does_another_program_that_has_the_ledger_locked(self):
        service, rounds = self.serve(), steady("a", 0)
        token, service.admin = service.token("ingest"), service.token()
        self.send(service, token, joined(rounds[:9]))
        self.await_judged(service, end_of(rounds[:9]))
        with closing(connect(service.data)) as other:
            other.execute("BEGIN IMMEDIATE")
            self.send(service, token, joined(rounds[9:]))
            wait_until(lambda: self.send(service, token, rounds[9]) and
                       self.source(service)["late_samples"], "a window to begin")
            self.assert_stops_promptly(service)
        self.assert_as_audited(service.start(), rounds)


class Refusals(Served):
    def assert_not_served(self, words, data, *flags):
        self.assert_refused(words, "serve", "--data", data, "--listen=127.0.0.1:0", *flags)

    def stopped(self):
        service = self.serve("")
        service.close()
        return service

    def test_a_second_writer(self):
        service = self.serve("")
        self.assert_not_served("another \"gpureap serve\" is writing", service.data)
        self.assertEqual(service.get("/readyz").status, 200)

    @of_the_file
    def test_a_newer_format_is_left_alone(self):
        service = self.stopped()
        service.sql("UPDATE gpureap SET format = 99")
        before = (service.data / "ledger.db").read_bytes()
        self.assert_not_served("a newer gpureap wrote this ledger, in format 99", service.data)
        self.assert_refused("format 99", "backup", "--data", service.data, self.folder / "copy")
        self.assertEqual((service.data / "ledger.db").read_bytes(), before)

    def test_a_foreign_file_is_left_alone(self):
        text, database = self.write("text/ledger.db", "accounts\n" * 99), self.write("db/ledger.db", "")
        with closing(sqlite3.connect(database)) as other:
            other.execute("CREATE TABLE accounts (id)")
        for file, words in (text, "not a database"), (database, "not a gpureap ledger"):
            before = file.read_bytes()
            self.assert_not_served(words, file.parent)
            self.assertEqual((list(file.parent.iterdir()), file.read_bytes()), ([file], before))

    def test_a_demo_and_a_real_fleet_do_not_mix(self):
        self.assert_not_served("a real fleet's", self.stopped().data, "--demo")
        demo = self.serve("", "--demo", "--gpus=8", name="demo", stdout=subprocess.DEVNULL)
        self.send(demo, demo.token("ingest"), steady("a", 0)[0], 403)
        demo.close()
        self.assert_not_served("a demo's", demo.data)

    def test_another_slot(self):
        self.assert_not_served("slot of 1 min", self.stopped().data,
                               "--config", self.write("c", "slot: 5m"))

    def test_damaged_samples(self):
        service = self.serve()
        self.send(service, service.token("ingest"), joined(steady("a", 0)))
        self.await_judged(service, 1)
        service.close()
        service.sql("UPDATE stream_states SET bytes = substr(bytes, 1, length(bytes) / 2)")
        self.assert_not_served("damaged; restore a backup", service.data)

    def test_settings_that_cannot_work(self):
        for config, words in (("lateness: 2h", "at most 1h"), ("history: 40d", "longer than retention"),
                              ("telemetry: [{scrape: 'http://127.0.0.1', interval: 9m}]", "lateness"),
                              ("telemetry: [{scrape: 'http://a:b@127.0.0.1'}]", "no password")):
            self.assert_not_served(words, self.folder / "data", "--config", self.write("c", config))
        self.assertFalse((self.folder / "data").exists())


class Keeping(Served):
    def test_a_backup_made_while_writing_can_be_served(self):
        service, rounds = self.serve(), simulated()
        token = service.token("ingest")
        with ThreadPoolExecutor(1) as pool:
            for i, lines in enumerate(batches(rounds[:300], 30)):
                (self.folder / str(i)).mkdir()
                self.send(service, token, lines)
                copying = pool.submit(run, "backup", "--data", service.data,
                                      self.folder / str(i) / "data")
                self.await_judged(service, end_of(rounds[:30 * i + 30]))
                self.assertEqual(copying.result().returncode, 0, copying.result().stderr)
        self.assert_refused("exists", "backup", "--data", service.data, self.folder / "0")
        for name in "49":
            copy = self.serve(name=name)
            self.assertGreaterEqual(self.judged_ms(copy), end_of(rounds[:120]))
            self.send(copy, token, joined(rounds[119:]))
            self.assert_as_audited(copy, rounds)

    def test_retention_removes_detail_and_keeps_totals_and_findings(self):
        service, old_ms = self.serve(), minutes_ago(30 * 24 * 60)
        token = service.token("ingest")
        for end_ms in old_ms, minutes_ago(1):
            rounds = [a + b for a, b in zip(steady("a", 0, end_ms=end_ms, pod=f"idle{end_ms}"),
                                            steady("b", 90, end_ms=end_ms, pod=f"busy{end_ms}"))]
            self.send(service, token, joined(rounds))
            self.await_judged(service, end_of(rounds))

        def old_rows():
            return [service.sql(f"SELECT count(*) FROM {rows} < ?", old_ms + DAY)[0][0] for rows in
                    ("usage WHERE from_ms", "draws WHERE from_ms",
                     "episodes WHERE verdict = 'working' AND until_ms")]

        def kept():
            return service.items("usage", step="day"), [(f["id"], f["gpu_hours"])
                                                        for f in service.items("findings")]
        before = kept()
        self.assertTrue(all(old_rows()) and before[1])
        service.close()
        service.configure({**QUICK, "retention": "21d"})
        service.start()
        wait_until(lambda: not any(old_rows()), "old detail to go")
        self.assertEqual(kept(), before)
        for table in "usage", "draws":
            self.assertTrue(service.sql(f"SELECT 1 FROM {table} WHERE from_ms > ?", now_ms() - DAY))

    def test_events_are_append_only(self):
        service = self.serve()
        wait_until(lambda: actions(service), "an event")
        replacing = "REPLACE INTO events (id, at_ms, actor, action) VALUES (1, 0, 'x', 'x')"
        for statement in ["UPDATE events SET actor = 'x'", "DELETE FROM events",
                          *([] if SERVER else [replacing])]:
            with self.assertRaisesRegex(sqlite3.IntegrityError, "append-only"):
                service.sql(statement)


class Demo(Served):
    @lengthy
    def test_it_has_history_and_findings_and_goes_on_after_a_restart(self):
        service = self.serve("", "--demo", "--gpus=64", stdout=subprocess.DEVNULL)
        self.await_judged(service, minutes_ago(7))
        status, [usage] = service.api("status"), service.items("usage")
        self.assertTrue(status["simulated"] and status["worst"])
        self.assertAlmostEqual(sum(usage["gpu_hours"].values()), 64 * 7 * 24, delta=64)
        service.close()
        self.assert_refused("this demo has 64 GPUs", "serve", "--demo", "--data", service.data,
                            "--config", service.config)
        service.start(stdout=subprocess.DEVNULL)
        self.assertLess(self.source(service)["samples"], 64 * 20 * 60)
        self.assertEqual(len(service.items("devices")), 64)
        with closing(connect(service.data)) as ledger:
            ledger.execute("BEGIN")
            self.assertGreater(windows.check_sums(ledger)["zombie"], 0)

    def test_it_needs_no_folder_and_leaves_none(self):
        with subprocess.Popen([BINARY, "serve", "--demo", "--gpus=8", "--listen=127.0.0.1:0"],
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              env={"TMPDIR": str(self.folder)}) as demo:
            try:
                welcome = "".join(demo.stdout.readline() for _ in range(8))
                token, url = re.search(r"GPUREAP_TOKEN=(\S+)\s+.* --server (\S+)", welcome).groups()
                done = run("status", "--server", url, env={"GPUREAP_TOKEN": token})
                self.assertIn("simulated", done.stdout.lower())
                self.assertTrue(list(self.folder.iterdir()))
            finally:
                demo.terminate()
        self.assertEqual((demo.returncode, list(self.folder.iterdir())), (0, []))


if __name__ == "__main__":
    unittest.main()
