"""Holds a service's ledger to its own sums, and to an audit of the same data."""

import os
import subprocess
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import database
import harness

TOOL = os.environ.get("WINDOWS", str(Path(harness.BINARY).parent / "tests" / "windows"))
AMOUNTS = ("sum(gpu_ms), sum(energy_mj), sum(metered_ms), sum(energy_cost), sum(opportunity_cost), "
           "sum(util_ms), sum(util_known_ms), sum(sm_ms), sum(sm_known_ms)")
HELD = ("working", "starved", "quiet", "suspect", "zombie")
HOUR_MS = 3600000


def by_verdict(ledger, source):
    rows = ledger.execute(f"SELECT verdict, {AMOUNTS} FROM {source} GROUP BY 1")
    return {verdict: amounts for verdict, *amounts in rows if any(amounts)}


def check_sums(ledger):
    """Returns the GPU time by verdict."""
    days = by_verdict(ledger, "days")
    usage = by_verdict(ledger, """(SELECT u.*, coalesce(verdict, CASE episode WHEN 1 THEN 'free'
        WHEN 2 THEN 'unavailable' WHEN 3 THEN 'unknown' END) AS verdict
        FROM usage u LEFT JOIN episodes e ON e.id = u.episode) AS u""")
    assert usage == days, (usage, days)
    for period in ("day", "month", "all"):
        assert by_verdict(ledger, f"totals WHERE period = '{period}'") == days, period
    time = Counter({verdict: amounts[0] for verdict, amounts in days.items()})
    hours = Counter(dict(ledger.execute("SELECT verdict, sum(gpu_ms) FROM hours GROUP BY 1")))
    assert hours == time, (hours, time)
    assert not ledger.execute("SELECT * FROM hours WHERE gpu_ms < 0").fetchall()
    for verdict in HELD:
        (held,), = ledger.execute(f"SELECT coalesce(sum({verdict}_ms), 0) FROM workloads")
        assert held == time[verdict], (verdict, held, time)
    for verdict, settled in ledger.execute("SELECT verdict, sum(gpu_ms) FROM settled GROUP BY 1"):
        assert settled <= time[verdict], (verdict, settled, time)
    for table in ("usage", "days", "totals"):
        wrong = ledger.execute(f"SELECT * FROM {table} WHERE gpu_ms < 0 OR energy_mj < 0").fetchall()
        assert not wrong, wrong
    wrong = ledger.execute("""SELECT f.id FROM findings f LEFT JOIN episodes e USING (id)
        WHERE coalesce(e.verdict, '') <> f.verdict
           OR f.workload NOT IN (SELECT id FROM workloads)""").fetchall()
    assert not wrong, wrong
    return time


def stories(findings):
    """A reservation's GPUs, and spare ones, may be one finding or several."""
    hours = Counter()
    for *story, gpu_hours in findings:
        hours[tuple(story)] += gpu_hours
    return {story: round(sum, 4) for story, sum in hours.items()}


def check_against(ledger, report, has_gone_silent=False):
    time = check_sums(ledger)
    for verdict in (*HELD, "free"):
        wanted = report["totals"]["gpu_hours"][verdict]
        hours = time[verdict] / HOUR_MS
        assert harness.close(hours, wanted), (verdict, hours, wanted)
    (energy_mj,), = ledger.execute("SELECT coalesce(sum(energy_mj), 0) FROM days")
    assert abs(energy_mj / 3.6e9 - (report["totals"]["energy_kwh"] or 0)) < 1e-3, energy_mj
    found = stories(ledger.execute("""SELECT w.name, f.verdict, cause, f.since_ms / 1e3,
        flagged_ms / 1e3, f.until_ms / 1e3, gpu_ms / 3.6e6
        FROM findings f JOIN workloads w ON w.id = f.workload"""))
    wanted = stories((f["workload"], f["verdict"], f["cause"],
                      *(harness.seconds(f[key]) for key in ("since", "flagged_at", "until")),
                      f["gpu_hours"]) for f in harness.findings(report))
    assert found == wanted, f"the service found {found}\nand the audit {wanted}"
    latest = dict(ledger.execute("SELECT key, verdict FROM workloads WHERE live = 1"))
    for workload in report["workloads"]:
        # An audit gives the last verdict that it had, and the service that of the present.
        wanted = "unknown" if has_gone_silent else workload["verdict"]
        assert latest.get(workload["id"], wanted) == wanted, (workload, latest)


def check_service(report, metrics, *saved, config="-", default_class="-", seed=1, exactly=True,
                  cwd=None):
    """The report must end at a slot's edge. If not `exactly`, it must only call no more of whole
    workloads zombies."""
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=in_memory) as folder:
        data = Path(folder) / "data"
        database.place(data)
        done = subprocess.run([TOOL, *map(str, [data, seed, config, default_class, metrics, *saved])],
                              cwd=cwd, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        with closing(database.connect(data)) as ledger:
            if exactly:
                check_against(ledger, report)
            check_sums(ledger)
            (waste,), = ledger.execute("SELECT coalesce(sum(gpu_ms), 0) / 3.6e6 FROM findings "
                                       "WHERE verdict = 'zombie' AND cause <> 'spare-gpus'")
            assert waste <= sum(f["gpu_hours"] for f in harness.findings(report, "zombie")
                                if f["cause"] != "spare-gpus") + 1e-6, waste
