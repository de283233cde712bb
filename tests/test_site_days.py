"""A service's ledger keeps the site's days, and the hours that planning needs."""

import json
import os
import subprocess
import unittest
from signal import SIGHUP

import rosters
import windows
from fleets import Served, gpu, now_ms
from harness import run, seconds
from ledgers import DAY, HOUR, FilledCase, midnight
from scenario import stamp
from serving import Service, wait_until
from test_capacity import H100, IDLE, START, Reports, pod, slow_start

BERLIN = {"timezone": "Europe/Berlin"}


class Days(Reports):
    def test_days_months_and_hours_follow_the_zone(self):
        # From Berlin's 28 March, over the day of 23 hours, to 01:00 on 1 April.
        start = int(seconds("2026-03-27T23:00:00Z"))
        file = self.fleet([slow_start, pod("left", IDLE)], 96, start=start)
        service = Service(self.folder, BERLIN)
        self.addCleanup(service.close)
        subprocess.run([windows.TOOL, service.data, "1", service.config, "-", file], check=True)

        report = self.report("capacity", "--data", service.data)
        self.assertEqual(report["period"],
                         {"from": "2026-03-27T23:00:00Z", "to": "2026-04-01T22:00:00Z", **BERLIN})
        # The zombie was only quiet for its first hours, until its verdict rose.
        self.assertEqual(set(service.sql("SELECT verdict, gpu_ms FROM hours WHERE gpu_ms <> 0")),
                         {("working", HOUR), ("zombie", HOUR)})
        self.assert_figures(self.report("benchmark", "--data", service.data, "--period",
                                        "2026-03-30")["tables"]["classes"][0], util_at_work_pct=90.0)

        def working(**parameters):
            return [(item["from"], item["gpu_hours"]["working"])
                    for item in service.items("usage", limit=1, **parameters)]
        service.start()
        self.assertEqual(working(step="day", **{"from": "2026-03-29", "to": "2026-03-31"}),
                         [("2026-03-28T23:00:00Z", 23), ("2026-03-29T22:00:00Z", 24)])
        self.assertEqual(working(step="month"),
                         [("2026-02-28T23:00:00Z", 95), ("2026-03-31T22:00:00Z", 1)])
        self.assertEqual(working(**{"from": "2026-03-02", "to": "2026-03-30"})[0][1], 47)

        refusal = "kept in the time zone Europe/Berlin, which cannot change to UTC"
        service.configure("{}")
        service.signal(SIGHUP)
        service.wait_for_log(refusal)
        service.close()
        self.assert_refused(refusal, "serve", "--data", service.data, "--listen", "127.0.0.1:0")
        self.assert_refused(refusal, "report", "capacity", "--data", service.data, "--timezone", "UTC")

    def test_a_jobs_time_limit_is_kept_for_its_saving(self):
        roster, limit = rosters.Roster(), START + 86400
        roster.add_job("1", stamp(START), "n1", 1, end=stamp(limit), idx="0")
        saved = self.write("jobs.txt", roster.jobs[0][1].replace("COMPLETED", "RUNNING"))
        file = self.fleet([lambda _: dict(IDLE, hpc_job=1)], 2)
        service = Service(self.folder, "{}")
        self.addCleanup(service.close)
        subprocess.run([windows.TOOL, service.data, "1", service.config, "-", file, saved], check=True)
        self.assertEqual(service.sql("SELECT expires_ms FROM workloads"), [(limit * 1000,)])


class Queue(Served):
    def test_it_is_not_known_while_the_scheduler_is_down(self):
        down = self.folder / "down"
        for name in "scontrol", "squeue", "sacct", "sacctmgr":
            self.write(f"bin/{name}", f"#!/bin/sh\n[ -e '{down}' ] && exit 1\ncase $* in *node) "
                                      "echo NodeName=n1 Gres=gpu:1 State=IDLE ;; esac\n").chmod(0o755)
        service = self.serve(
            {"slot": "1s", "lateness": "1s", "poll_interval": "1s", "schedulers": [{"slurm": {}}]},
            environment={"PATH": f"{self.folder}/bin:{os.environ['PATH']}",
                         "SLURM_CONF": str(self.write("slurm.conf", ""))})
        token = service.token("ingest")

        def feed_until(condition):
            wait_until(lambda: self.send(service, token, gpu("n1", 90, now_ms())) and condition())

        def judge_on():
            time_ms = now_ms()
            feed_until(lambda: self.judged_ms(service) > time_ms)

        feed_until(lambda: service.sql("SELECT 1 FROM queue_hours"))
        down.touch()
        wait_until(lambda: not self.source(service, kind="slurm")["up"], "Slurm to be down")
        judge_on()
        service.sql("DELETE FROM queue_hours")
        judge_on()
        self.assertEqual(service.sql("SELECT * FROM queue_hours"), [])


class Quarters(FilledCase):
    """Ten GPUs. Demand grows by two, and one that was stopped does other work for nine days."""

    @classmethod
    def fill(cls, ledger):
        stream, start = ledger.stream("east"), midnight("2026-01-01")
        ledger.db.execute("UPDATE streams SET judged_until_ms = ?", [midnight("2026-04-02")])
        for hour in range(-92 * 24, 90 * 24):
            for verdict, gpus in ("working", 7), ("zombie", 3):
                ledger.insert("hours", from_ms=start + hour * HOUR, model=H100, verdict=verdict,
                              gpu_ms=gpus * HOUR)
            ledger.insert("queue_hours", from_ms=start + hour * HOUR,
                          gpu_ms=(2 if hour < 0 else 4) * HOUR)
        device, account = ledger.device(stream, "GPU-1", since_ms=start - 92 * DAY), ledger.account()
        ledger.use(account, start - 92 * DAY, "working", 1)
        stopped, heir = (ledger.workload(stream, name) for name in ("left", "fit"))
        ledger.hold(stopped, device, since_ms=start - DAY, until_ms=start)
        ledger.hold(heir, device, since_ms=start, until_ms=start + 9 * DAY)
        ledger.insert("actions", key="k", workload=stopped, reason="zombie", since_ms=start - DAY,
                      rung="stopped", rung_ms=start, rung_steady_ms=0, opened_ms=start - HOUR,
                      stopped_ms=start, gpus=1)
        for day in range(12):
            ledger.insert("days", from_ms=start + day * DAY, device=device, workload=heir * (day < 9),
                          account=account, verdict="working" if day < 9 else "free", gpu_ms=DAY,
                          **dict.fromkeys("energy_mj estimated_mj metered_ms energy_cost "
                                          "opportunity_cost unpriced_ms".split(), 0))

    def test_growth_and_reclaimed_capacity(self):
        report = json.loads(run("report", "quarterly", "--data", self.service.data, "--json").stdout)
        summary = report["summary"]
        self.assertEqual(report["title"], "Demand and procurement, 2026-Q1")
        wanted = dict(former_peak_demand_gpus=9, peak_demand_gpus=11, freed_gpu_hours=12 * 24,
                      reused_gpu_hours=9 * 24, reclaimed_gpus=0.1, avoided_cost_low=2700)
        self.assertEqual({key: summary[key] for key in wanted}, wanted)
        self.assertEqual([row["gpus_to_buy"] for row in report["tables"]["procurement"]], [4, 1, 6, 3])

    def test_tenants_get_none_of_these(self):
        token = self.service.token("tenant", tenant="acme")
        for kind in "quarterly", "capacity", "benchmark":
            self.assertEqual(self.service.get(f"/api/v1/reports/{kind}", token).status, 403)
            self.assertEqual(self.service.api(f"reports/{kind}")["kind"], kind)


if __name__ == "__main__":
    unittest.main()
