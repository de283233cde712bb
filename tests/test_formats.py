"""A ledger of each format opens whole, and goes on from where it stopped.

"test_formats.py keep" stores one of the binary's own format in formats/. Those that are there never
change. Their telemetry is simulated."""

import json
import re
import shutil
import sqlite3
import sys
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

from fleets import CLASSES, MINUTE, Served, gpu, joined
from harness import ROOT, audit, findings, run, seconds
from remote_write import encode
from serving import Service, wait_until

FORMATS = Path(__file__).resolve().parent / "formats"
START_MS, KEPT_MINUTES, ALL_MINUTES, LATE_MINUTES = 1767225600000, 150, 260, 10
CONFIG = {**CLASSES, "lateness": f"{LATE_MINUTES}m", "retention": "3650d"}
IDLE_FROM = {"left": 20, "paused": 110, "busy": ALL_MINUTES}
# What does not depend on the clock, of each list.
KEYS = {"workloads": "id key name tenant class hold gpus first_seen last_seen gpu_hours waste",
        "findings": "id workload verdict kind cause since until gpu_hours energy_kwh opportunity_cost "
                    "evidence",
        "devices": "id key host model first_seen", "orders": "id kind workload reason",
        "events": "id at actor action text"}


def telemetry(minutes):
    return joined(gpu(name, 90 * (minute < idle_from), START_MS + minute * MINUTE, pod=name)
                  for minute in minutes for name, idle_from in IDLE_FROM.items())


def feed(service, token, minutes, late_minutes=LATE_MINUTES):
    assert service.write(encode(telemetry(minutes)), token).status == 204
    until_ms = START_MS + (minutes[-1] - late_minutes) * MINUTE
    wait_until(lambda: service.sql("SELECT 1 FROM streams WHERE judged_until_ms = ?", until_ms))
    return until_ms


def answers(service, token):
    found = {name: [{key: item[key] for key in keys.split()} for item in service.items(name, token)]
             for name, keys in KEYS.items()}
    usage = service.api("usage", token, by="tenant", **{"from": "2026-01-01", "to": "2026-01-02"})
    return {**found, "usage": usage["items"]}


def keep():
    with tempfile.TemporaryDirectory() as folder:
        with Service(folder, CONFIG) as service:
            token = service.token(label="for a test")
            # In two bodies, so that the inbox keeps only the short one.
            feed(service, token, range(KEPT_MINUTES - LATE_MINUTES - 2))
            feed(service, token, range(KEPT_MINUTES - LATE_MINUTES - 2, KEPT_MINUTES))
            done = run("exempt", "left", "--for=7d", "--reason=a demo", "--server", service.url,
                       env={"GPUREAP_TOKEN": token})
            assert done.returncode == 0, done.stderr
            said = {"token": token, "answers": answers(service, token)}
        kept = FORMATS / str(service.sql("SELECT format FROM gpureap")[0][0])
        shutil.copytree(service.data / "inbox", kept / "inbox")
        with closing(sqlite3.connect(service.data / "ledger.db")) as ledger:
            (kept / "ledger.sql").write_text("\n".join(ledger.iterdump()) + "\n")
        (kept / "said.json").write_text(json.dumps(said, indent=1) + "\n")


def restore(kept, folder):
    data = folder / kept.name / "data"
    shutil.copytree(kept / "inbox", data / "inbox")
    with closing(sqlite3.connect(data / "ledger.db")) as ledger:
        ledger.execute("PRAGMA journal_mode = WAL")
        ledger.executescript((kept / "ledger.sql").read_text())
    return data


class Formats(Served):
    def test_commands_work_on_each_and_leave_it_in_its_format(self):
        for kept in sorted(FORMATS.iterdir()):
            data = restore(kept, self.folder)
            run("token", "create", "--data", data, "--role=viewer", statuses=[0])
            run("backup", "--data", data, self.folder / f"copy-{kept.name}", statuses=[0])
            for kind in "showback", "weekly", "monthly", "quarterly", "benchmark", "power":
                run("report", kind, "--data", data, "--json", statuses=[0])
            with closing(sqlite3.connect(data / "ledger.db")) as ledger:
                self.assertEqual(ledger.execute("SELECT format FROM gpureap").fetchall(),
                                 [(int(kept.name),)])

    def test_every_format_is_kept(self):
        newest = re.search(r"LEDGER_FORMAT = (\d+)", (ROOT / "src/ledger/ledger.h").read_text())[1]
        self.assertEqual({int(kept.name) for kept in FORMATS.iterdir()}, set(range(1, int(newest) + 1)))

    def test_each_opens_whole_and_keeps_its_clocks_and_waiting_samples(self):
        for kept in sorted(FORMATS.iterdir()):
            restore(kept, self.folder)
            said = json.loads((kept / "said.json").read_text())
            service = self.serve(CONFIG, name=kept.name)
            now = answers(service, said["token"])
            for name, items in said["answers"].items():
                self.assertTrue(items, name)
                for item in items:
                    self.assertTrue(any(item.items() <= own.items() for own in now[name]), (name, item))

            service.close()
            service.configure({**CONFIG, "lateness": "1s", "poll_interval": "1s"})
            until_ms = feed(service.start(), said["token"], range(KEPT_MINUTES, ALL_MINUTES), 1)
            whole = audit(self.write("all.prom", "\n".join(telemetry(range(ALL_MINUTES))) + "\n"),
                          "--config", service.config, "--to", until_ms // 1000)
            expected = sorted((f["workload"], f["verdict"], seconds(f["since"]),
                               round(f["gpu_hours"], 3))
                              for f in findings(whole))
            self.assertEqual([verdict for _, verdict, *_ in expected], ["zombie"] * 2)
            self.assertEqual(sorted((f["workload_name"], f["verdict"], seconds(f["since"]),
                                     round(f["gpu_hours"], 3))
                                    for f in service.items("findings", said["token"])), expected)
            self.assertEqual([w["gpu_hours"]["unknown"] for w in service.items("workloads")], [0] * 3)


if __name__ == "__main__":
    keep() if sys.argv[1:] == ["keep"] else unittest.main()
