"""Fills a service's ledger directly, so that a test of the API says exactly what is in it."""

import json
import tempfile
import time
import unittest
from datetime import datetime, timezone

import database
from serving import Service

HOUR = 3_600_000
DAY = 24 * HOUR
NOW = int(time.time()) * 1000
ACCOUNT = dict(cluster="", tenant="", team="", project="", cost_centre="", owner="",
               model="NVIDIA H100")


def midnight(date):
    return int(datetime.fromisoformat(date).replace(tzinfo=timezone.utc).timestamp()) * 1000


def written(ms):
    return datetime.fromtimestamp(ms / 1000, timezone.utc).isoformat()


def month_of(ms):
    return midnight(written(ms)[:8] + "01")


class Ledger:
    """One transaction, in a `with`. Its ids are far above those that the service gives out."""

    def __init__(self, service):
        self.db = database.connect(service.data)
        self.db.text_factory = lambda text: text.decode(errors="replace")
        self.last_id = max(self.db.execute(f"SELECT max(id) FROM {table}").fetchone()[0] or 1_000_000
                           for table in ("devices", "workloads", "episodes"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.db.commit()
        self.db.close()

    def insert(self, table, **row):
        values = [json.dumps(v, separators=",:") if isinstance(v, dict) else v
                  for v in row.values()]
        marks = ", ".join("CAST(? AS TEXT)" if isinstance(v, bytes) else "?" for v in values)
        return self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})",
                               values).lastrowid

    def numbered(self, table, usual, row):
        self.last_id += 1
        return self.insert(table, id=self.last_id, **{**usual, **row})

    def stream(self, cluster, tenant="", fresh=True):
        return self.insert("streams", cluster=cluster, tenant=tenant, judged_until_ms=NOW,
                           fresh_until_ms=NOW + DAY if fresh else NOW - 1)

    def device(self, stream, key, **row):
        return self.numbered("devices", dict(
            stream=stream, key=key, name=key, host="node1", gpu_index=0, model="NVIDIA H100", live=1,
            verdict="working", util=8550, memory_mib=30000, power_mw=412500, since_ms=NOW - 9 * DAY,
            until_ms=NOW), row)

    def workload(self, stream, name, **row):
        usual = {"class": "training", **dict.fromkeys(
            "idle_ms starved_ms quiet_ms suspect_ms zombie_ms unknown_ms waste_opportunity".split(), 0)}
        return self.numbered("workloads", dict(
            usual, stream=stream, key=name, name=name, hold="job", certain=1, gpus=1, live=1,
            verdict="working", since_ms=NOW - DAY, until_ms=NOW, working_ms=14 * HOUR,
            detail={"reasoning": ["It is a training job."]}), row)

    def hold(self, workload, device, **row):
        self.insert("holds", workload=workload, device=device,
                    **{"since_ms": NOW - DAY, "share": 1, **row})

    def finding(self, workload, detail=None, **row):
        """With its episode, and the event that raised it."""
        stream, cluster, tenant, owner = self.db.execute(
            "SELECT stream, cluster, tenant, owner FROM workloads WHERE id = ?", [workload]).fetchone()
        span = dict(workload=workload, verdict=row.get("verdict", "zombie"),
                    since_ms=row.get("since_ms", NOW - 10 * HOUR), until_ms=row.get("until_ms", NOW))
        timeline = {"from": written(NOW - 20 * HOUR), "step_seconds": 18000,
                    "util_pct": [100, None, 0, 0], "power_watts": [700] + [90] * 3}
        detail = {"verdict": "out of date", "corroborated": True, "evidence": ["No compute for 10 h."],
                  "advice": "Stop it.", "timeline": timeline, **(detail or {})}
        finding = self.numbered("episodes", span, {"part": "whole"})
        self.insert("findings", **{**span, **dict(
            id=finding, stream=stream, cluster=cluster, tenant=tenant, owner=owner, cause="idle",
            kind="abandoned-training", flagged_ms=NOW - 8 * HOUR, open=1, ongoing=1, resumed=0, gpus=1,
            gpu_ms=10 * HOUR, energy_mj=3_240_000_000, energy_cost=125_190, opportunity_cost=30_000_000,
            detail=detail), **row})
        self.insert("events", at_ms=NOW, actor="gpureap", action="finding.raised", tenant=tenant,
                    owner=owner, workload=workload, finding=finding, text=f"of {owner}")
        return finding

    def account(self, **row):
        return self.insert("accounts", **{"class": "training", **ACCOUNT, **row})

    def use(self, account, day, verdict, hours, priced=True):
        """At 100 W, and $3 an hour. All of it is settled."""
        ms = hours * HOUR
        amounts = dict(gpu_ms=ms, energy_mj=ms * 100 * priced, energy_cost=hours * 13_910 * priced,
                       opportunity_cost=hours * 3_000_000 * priced)
        more = dict(amounts, estimated_mj=0, metered_ms=ms * priced, unpriced_ms=ms * (not priced))
        for period, start in ("day", day - day % DAY), ("month", month_of(day)), ("all", 0):
            self.add("totals", "period, from_ms, account, verdict", "VALUES (?, ?, ?, ?, {})",
                     [period, start, account, verdict], more)
        self.add("settled", "cluster, tenant, verdict",
                 f"SELECT cluster, tenant, ?, {{}} FROM accounts WHERE id = {account}", [verdict],
                 amounts)

    def add(self, table, key, source, values, amounts):
        self.db.execute(
            f"INSERT INTO {table} ({key}, {', '.join(amounts)}) "
            f"{source.format(', '.join('?' * len(amounts)))} ON CONFLICT ({key}) DO UPDATE SET "
            + ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in amounts),
            values + list(amounts.values()))


class FilledCase(unittest.TestCase):
    """Tests that share a service, whose ledger the class's `fill` has filled."""

    config = None

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.service = Service(folder.name, cls.config).start()
        cls.addClassCleanup(cls.service.close)
        cls.admin = cls.service.admin = cls.service.token()
        with Ledger(cls.service) as ledger:
            cls.fill(ledger)
