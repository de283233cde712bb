"""Showback adds up to the fleet as printed, at the price list's prices, and in FOCUS."""

import json
import random
import sqlite3
import subprocess
import unittest
from contextlib import closing
from datetime import datetime, timedelta
from decimal import Decimal

import windows
from billing import APRIL, MARCH, BilledCase, exactly, sheet
from harness import Case, audit, findings, run
from ledgers import DAY, HOUR, midnight

VERDICTS = "working starved quiet suspect zombie unknown free unavailable".split()
AMOUNTS = "gpu_hours cost energy_kwh energy_cost carbon_kg".split()
PRICES = {"prices": {"grid_factor": 0.377, "kwh": 0.1234, "list": [
    {"model": "H100", "gpu_hour": 3.333333},
    {"model": "H100", "tenant": "t1", "gpu_hour": 2.777777, "from": "2025-03-03"}]}}
FOCUS_MANDATORY = """BilledCost BillingAccountId BillingAccountName BillingCurrency BillingPeriodEnd
    BillingPeriodStart ChargeCategory ChargeClass ChargeDescription ChargePeriodEnd ChargePeriodStart
    ContractedCost EffectiveCost InvoiceIssuerName ListCost PricingQuantity PricingUnit ProviderName
    PublisherName ServiceCategory ServiceName""".split()


def total(rows, key):
    return sum(Decimal(row[key] or 0) for row in rows)


class Sums(BilledCase):
    def setUp(self):
        """Seven GPUs for five days, cut at random milliseconds."""
        super().setUp()
        chance, uses = random.Random(1), []
        for day in range(MARCH, MARCH + 5 * DAY, DAY):
            cuts = sorted(chance.sample(range(7 * DAY), 60))
            for start, end in zip([0] + cuts, cuts + [7 * DAY]):
                verdict = chance.choice(VERDICTS)
                is_held = verdict not in ("free", "unavailable") and chance.random() < 0.8
                names = {key: f"{key[0]}{chance.randrange(3)}" * is_held
                         for key in "tenant team project cost_centre owner".split()}
                uses.append((day, verdict, (end - start) / HOUR,
                             dict(names, watts=chance.randrange(70, 700))))
        self.fill(*uses)
        self.service.configure(PRICES)

    def test_every_table_adds_up_to_the_fleet_to_the_last_digit(self):
        whole = self.report("showback")
        summary = whole["summary"]
        self.assertEqual(summary["gpu_hours"], 7 * 5 * 24)
        self.assertEqual(sum(summary[v + "_gpu_hours"] for v in VERDICTS), 7 * 5 * 24)
        tables = [whole["tables"][key] for key in
                  "groups verdicts parts teams projects cost_centres owners classes".split()]
        for by in "model", "tenant,cost-centre,owner":
            tables += [sheet(self.text("showback", "--period", "2025-03", "--by", by, "--table", table))
                       for table in ("groups", "parts")]
        for rows in tables:
            for key in AMOUNTS:
                self.assertEqual(total(rows, key), summary[key], key)
        for group in whole["tables"]["groups"]:
            self.assertEqual(sum(group[v + "_gpu_hours"] for v in VERDICTS), group["gpu_hours"])
        self.assertEqual([g["name"] for g in whole["tables"]["groups"][3:]],
                         ["(unattributed)", "(free)", "(unavailable)"])
        self.assertAlmostEqual(summary["carbon_kg"], summary["energy_kwh"] * Decimal("0.4901"), 3)

    def test_a_tenant_is_shown_the_money_that_the_operator_is(self):
        (row,) = [g for g in self.report("showback")["tables"]["groups"] if g["tenant"] == "t1"]
        own = self.report("showback", "--tenant", "t1")
        self.assertEqual([own["summary"][key] for key in ("cost", "energy_cost")],
                         [row["cost"], row["energy_cost"]])
        self.assertEqual([(p["tenant"], p["first_day"], float(p["price_per_gpu_hour"]))
                          for p in own["tables"]["prices"]],
                         [(None, "2025-03-01", 3.333333), ("t1", "2025-03-03", 2.777777)])

    def test_focus(self):
        summary = self.report("showback")["summary"]
        rows = sheet(self.text("showback", "--period", "2025-03", "--focus"))
        self.assertFalse(set(FOCUS_MANDATORY) - set(rows[0]))
        time, energy = ([r for r in rows if r["PricingUnit"] == unit] for unit in ("GPU-Hours", "kWh"))
        self.assertEqual([total(part, key) for part in (time, energy)
                          for key in ("ConsumedQuantity", "BilledCost")],
                         [summary[key] for key in AMOUNTS[:4]])
        for row in rows:
            self.assertTrue(all(row[key] for key in FOCUS_MANDATORY if key != "ChargeClass"), row)
            start, end = (datetime.strptime(row["ChargePeriod" + key], "%Y-%m-%dT%H:%M:%SZ")
                          for key in ("Start", "End"))
            self.assertEqual((end - start, row["BillingPeriodEnd"], row["ChargeClass"]),
                             (timedelta(1), "2025-04-01T00:00:00Z", ""))
            for kind in "List", "Contracted":
                self.assertAlmostEqual(
                    Decimal(row[kind + "UnitPrice"]) * Decimal(row["PricingQuantity"]),
                    Decimal(row[kind + "Cost"]), delta=Decimal("0.00001"))
            self.assertEqual("team" in json.loads(row["Tags"] or "{}"),
                             not row["BillingAccountId"].startswith("("))
        self.assertGreater(total(time, "ListCost"), total(time, "ContractedCost"))
        self.assert_refused("--focus is for showback", "report", "statement", "--focus")


class Figures(BilledCase):
    def test_the_worked_example(self):
        """15% of 5,000 GPUs, for a year."""
        year = range(midnight("2025-01-01"), midnight("2026-01-01"), DAY)
        self.fill(*[(day, verdict, gpus * 24) for day in year
                    for verdict, gpus in (("zombie", 750), ("working", 4250))], until=year.stop)
        for price, waste in (2.5, 16_425_000), (4, 26_280_000):
            summary = exactly(self.text("showback", "--json", "--from", "2025-01-01",
                                        "--price-per-gpu-hour", price))["summary"]
            self.assertEqual((summary["zombie_gpu_hours"], summary["zombie_cost"]), (6_570_000, waste))

    def test_a_year_of_idle_power(self):
        costs = {("H100 SXM", 70): 66, ("H100 SXM", 100): 94, ("H200", 75): 70, ("H200", 110): 103,
                 ("A100 80GB", 50): 47, ("A100 80GB", 75): 70, ("MI300X", 80): 75, ("MI300X", 120): 112}
        self.fill(*[(MARCH, "zombie", 8760, dict(model=model, watts=watts, tenant=str(watts)))
                    for model, watts in costs])
        groups = self.report("showback", "--by", "model,tenant", "--pue", 1)["tables"]["groups"]
        self.assertEqual({(g["model"], int(g["tenant"])): round(g["energy_cost"]) for g in groups},
                         costs)

    def test_which_price_holds(self):
        uses = [(tenant, model, day) for tenant in ("acme", "lab") for model in ("H100", "H100 PCIe")
                for day in (0, 9, 19)]
        self.fill(*[(MARCH + day * DAY, "working", 1, dict(tenant=tenant, model=model, team=str(day)))
                    for tenant, model, day in uses])
        groups = self.report("showback", "--by", "tenant,model,team", config={"prices": {
            "purchase": {"H100": {"price": 26280, "lifetime": "3y"}},
            "list": [{"model": "H100", "gpu_hour": 4, "from": "2025-03-10"},
                     {"model": "H100 PCIe", "gpu_hour": 2, "from": "2025-03-20"},
                     {"tenant": "acme", "gpu_hour": 7, "from": "2025-03-10", "to": "2025-03-20"},
                     {"tenant": "acme", "gpu_hour": 6, "from": "2025-03-02"}]}})["tables"]["groups"]
        found = {(g["tenant"], g["model"], int(g["team"])): g["cost"] for g in groups}
        self.assertEqual([found[use] for use in uses], [1, 7, 6, 1, 7, 6, 1, 4, 4, 1, 4, 2])

    def test_what_is_not_known_is_not_zero(self):
        self.fill((MARCH, "working", 5), (MARCH, "zombie", 7, dict(model="Homemade", watts=None)))
        report = self.report("showback", "--by", "model")
        self.assertEqual([[g[key] for key in AMOUNTS] for g in report["tables"]["groups"]],
                         [[5, 15, Decimal("0.5"), Decimal("0.06955"), None],
                          [7, None, None, None, None]])
        self.assertRegex(" ".join(report["warnings"]), "7 GPU-hours are of models with no price.* "
                                                       "energy of 7 GPU-hours is not known")
        self.assertEqual([(r["x_Priced"], r["BilledCost"]) for r in sheet(self.text(
            "showback", "--period", "2025-03", "--focus")) if "Homemade" in r["SkuId"]],
            [("false", "0")])

    def test_focus_bills_no_tenant_for_the_free_time_that_it_sends(self):
        self.fill(*[(MARCH, verdict, 1) for verdict in ("working", "free", "unavailable")])
        self.assertEqual({(row["x_Verdict"], row["BillingAccountId"]) for row in sheet(self.text(
            "showback", "--period", "2025-03", "--focus"))},
            {("working", "acme"), ("free", "(free)"), ("unavailable", "(unavailable)")})

    def test_focus_keeps_the_price_out_of_its_id(self):
        self.fill(*[(MARCH, "working", 1, dict(tenant=tenant)) for tenant in ("acme", "lab")])
        self.service.configure({"prices": {"list": [{"tenant": "acme", "gpu_hour": 1}]}})
        rows = [row for row in sheet(self.text("showback", "--period", "2025-03", "--focus"))
                if row["ServiceName"] == "GPU time"]
        self.assertEqual([len({row[key] for row in rows}) for key in ("ListUnitPrice", "SkuPriceId")],
                         [2, 1])

    def test_bad_keys(self):
        self.fill((MARCH, "working", 5), until=APRIL)
        for by, words in ("colour", "by: expected tenant, team"), ("team,team", "team is given twice"):
            self.assert_refused(words, "report", "showback", "--data", self.service.data, "--by", by)


class Agreement(Case):
    def test_the_audit_the_report_and_the_service_price_alike(self):
        """Idle from 12:00 UTC for a day. The price rises at the site's midnight, three hours in."""
        metrics = self.write("fleet.prom", "".join(
            f'DCGM_FI_DEV_{name}{{gpu="0",Hostname="a",modelName="H100",pod="p",namespace="acme"}} '
            f"{value} {MARCH + 12 * HOUR + i * 60_000}\n"
            for i in range(1441) for name, value in (("GPU_UTIL", 0), ("FB_USED", 9000))))
        config = self.write("site.yaml", json.dumps({"timezone": "+09:00", "prices": {"list": [
            {"tenant": "acme", "gpu_hour": 1},
            {"tenant": "acme", "gpu_hour": 6, "from": "2025-03-02"}]}}))
        cost = 3 * 1 + 21 * 6
        self.assertEqual(findings(audit(metrics, "--config", config))[0]["opportunity_cost"], cost)
        done = run("report", "showback", metrics, "--config", config, "--json")
        self.assertEqual(exactly(done.stdout)["summary"]["zombie_cost"], cost)
        subprocess.run([windows.TOOL, self.folder / "data", "1", config, "-", metrics], check=True)
        with closing(sqlite3.connect(self.folder / "data" / "ledger.db")) as ledger:
            for table in "findings", "days", "settled":
                (posted,), = ledger.execute(f"SELECT sum(opportunity_cost) / 1e6 FROM {table}")
                self.assertAlmostEqual(posted, cost, 3, table)


if __name__ == "__main__":
    unittest.main()
