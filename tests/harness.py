"""Runs the real binary, and holds every audit to what must always be true."""

import json
import os
import subprocess
import tempfile
import unittest
from datetime import datetime
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("GPUREAP", str(ROOT / "build" / "gpureap"))
# Marks a test that is too long for ThreadSanitizer, and whose threads shorter tests run too.
lengthy = unittest.skipIf(os.environ.get("GPUREAP_SKIP_LENGTHY"), "it is lengthy")


def run(*args, stdin=b"", cwd=None, env=None, statuses=(0, 1, 2)):
    done = subprocess.run([BINARY, *map(str, args)], input=stdin, cwd=cwd, capture_output=True,
                          env={**os.environ, **(env or {})}, timeout=300)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    crashed = done.returncode not in statuses or "Sanitizer" in done.stderr
    assert not crashed and "runtime error" not in done.stderr, done.stderr
    return done


def seconds(time):
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp()


def findings(report, verdict=None):
    return [dict(f, workload=w["name"]) for w in report["workloads"] for f in w["findings"]
            if verdict in (None, f["verdict"])]


def close(a, b):
    return abs(a - b) <= 1e-6 * max(1, abs(b))


def check_sums(report):
    totals, period = report["totals"], report["period"]
    hours, waste = totals["gpu_hours"], totals["waste"]
    span = (seconds(period["to"]) - seconds(period["from"])) / 3600 if period["to"] else 0
    assert min(hours.values()) >= 0, hours
    assert report["filters"] or close(sum(hours.values()), totals["gpus"] * span), (hours, span)
    assert close(waste["gpu_hours"], hours["zombie"]), (waste, hours)
    for verdict in ("zombie", "suspect", "starved"):
        assert close(sum(f["gpu_hours"] for f in findings(report, verdict)), hours[verdict])
    for verdict in ("working", "quiet"):
        assert close(sum(w["gpu_hours"][verdict] for w in report["workloads"]), hours[verdict])
    for key in ("opportunity_cost", "energy_cost"):
        parts = sum(round((f[key] or 0) * 1e6) for f in findings(report, "zombie"))
        assert parts == round((waste[key] or 0) * 1e6), key
    assert close(sum(kind["gpu_hours"] for kind in waste["by_kind"].values()), hours["zombie"])
    if "groups" in report:
        for verdict in hours:
            assert close(sum(g["gpu_hours"][verdict] for g in report["groups"]),
                         hours[verdict]), verdict
        parts = sum(round((g["waste"]["opportunity_cost"] or 0) * 1e6) for g in report["groups"])
        assert parts == round((waste["opportunity_cost"] or 0) * 1e6)
    for f in findings(report):
        assert seconds(f["since"]) <= seconds(f["flagged_at"]) <= seconds(f["until"]), f
        assert f["evidence"] and f["advice"], f


def audit(*args, **options):
    done = run("audit", "--json", *args, **options)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    check_sums(report)
    return report


def result(report):
    """All that must not depend on how the input was saved."""
    return {key: value for key, value in report.items() if key != "input"}


def simulate(*args):
    done = run("simulate", *args)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Case(unittest.TestCase):
    """A test with a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assert_same(self, report, expected):
        # A plain assertEqual spends minutes on the difference between two large reports.
        for key, value in result(expected).items():
            self.assertTrue(report[key] == value, f"{key}: {str(report[key])[:900]}\n"
                                                  f"expected {str(value)[:900]}")

    def assert_refused(self, words, *args, **options):
        done = run(*args, **options)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        self.assertIn(words, done.stderr)
