"""The service's own tests, with each ledger on a real PostgreSQL.

Modules that mostly wait on the clock, and add no SQL, are left to GPUREAP_POSTGRESQL by hand."""

import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from bed import Bed
from harness import ROOT

MODULES = ("serve_kills serve_ladder api api_access api_dashboard api_power api_reports api_sessions "
           "capacity notice_actions notice_reports owners reviews serve_closing serve_sites "
           "showback site_days statement").split()


def setUpModule():
    global ENV
    ENV = {**os.environ, "GPUREAP_POSTGRESQL": Bed("postgres").env["URL"], "GPUREAP_KILLS": "14"}


class Suite(unittest.TestCase):
    def passes(self, *command):
        done = subprocess.run(command, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, errors="replace")
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_the_ladder_where_everything_goes_wrong(self):
        self.passes(ROOT / "build" / "tests" / "test_ladder")

    def test_the_service(self):
        with ThreadPoolExecutor(2) as pool:
            runs = [pool.submit(self.passes, sys.executable, "-B", ROOT / "tests" / f"test_{module}.py")
                    for module in MODULES]
        for module, run in zip(MODULES, runs):
            with self.subTest(module):
                run.result()
