"""Ledgers of whole days with chosen utilisation, and reports of them with exact figures."""

import csv
import io
import json
from decimal import Decimal

from harness import Case, run
from ledgers import DAY, HOUR, Ledger, midnight
from serving import Service

MARCH, APRIL, MAY, JUNE = (midnight(f"2025-{month:02}-01") for month in range(3, 7))
CONTRACT = {
    "tenant": "acme", "from": "2025-01-01", "metric": "gpu-utilisation", "denominator": "measured",
    "least_coverage": "90%", "minimum": {"utilisation": "40%", "surcharge": "50%"},
    "idle_surcharges": [{"above": "5%", "surcharge": "10%"}, {"above": "20%", "surcharge": "25%"}],
    "discounts": [{"above": "70%", "discount": "5%"}, {"above": "85%", "discount": "10%"}]}


def site(price=4, **terms):
    return {"prices": {"gpu_hour": {"H100": price}}, "contracts": [{**CONTRACT, **terms}]}


def spend(ledger, day, verdict, hours, util=None, sm=None, watts=100, **account):
    """Adds to a day's totals. The readings are in percent, and None if they were not collected."""
    names = {"tenant": "acme", "model": "NVIDIA H100", **account}
    found = ledger.db.execute("SELECT id FROM accounts WHERE " + " AND ".join(
        f"{key} = ?" for key in names), list(names.values())).fetchone()
    ms = round(hours * HOUR)
    amounts = dict(gpu_ms=ms, energy_mj=ms * (watts or 0), metered_ms=ms * bool(watts), estimated_mj=0,
                   energy_cost=0, opportunity_cost=0, unpriced_ms=0)
    for name, level in ("util", util), ("sm", sm):
        amounts |= {f"{name}_ms": round(ms * (level or 0) / 100),
                    f"{name}_known_ms": ms * (level is not None)}
    ledger.add("totals", "period, from_ms, account, verdict", "VALUES ('day', ?, ?, ?, {})",
               [day, found[0] if found else ledger.account(**names), verdict], amounts)


def judge_until(ledger, time, cluster="site"):
    ledger.db.execute("INSERT INTO streams (cluster, tenant, judged_until_ms) VALUES (?, '', ?) ON "
                      "CONFLICT (cluster, tenant) DO UPDATE "
                      "SET judged_until_ms = excluded.judged_until_ms",
                      [cluster, time])


def exactly(text):
    return json.loads(text, parse_float=Decimal)


def sheet(text):
    return list(csv.DictReader(io.StringIO(text)))


def lines(report, table="lines"):
    return [(line["kind"], float(round(line["gpu_hours"], 3)), float(line["amount"]))
            for line in report["tables"][table]]


class BilledCase(Case):
    """Has an empty ledger, and a service for it that is not started."""

    def setUp(self):
        super().setUp()
        self.service = Service(self.folder)
        self.addCleanup(self.service.close)
        self.service.admin = self.service.token()

    def fill(self, *uses, until=APRIL + DAY):
        """Each use is `spend`'s arguments, of which the last may be a dict of those with names."""
        with Ledger(self.service) as ledger:
            judge_until(ledger, until)
            for use in uses:
                named = use[-1] if isinstance(use[-1], dict) else {}
                spend(ledger, *use[:len(use) - bool(named)], **named)

    def text(self, *args, config=None):
        if config is not None:
            self.service.configure(config)
        done = run("report", *args, "--data", self.service.data, "--config", self.service.config)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def report(self, *args, config=None, period="2025-03"):
        return exactly(self.text(*args, "--json", "--period", period, config=config))

    def statement(self, config=None, **options):
        return self.report("statement", "--tenant", "acme", config=config, **options)
