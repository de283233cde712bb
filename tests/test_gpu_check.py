"""The check for a real GPU, on the double: it passes what is right, and fails what is wrong."""

import contextlib
import io
import unittest

from gpu.check import check
from machine import BUSY, IDLE, SPINNING, STARVED, OnMachine

LOADS = {"busy": {**BUSY, "pcie_rx": 5e7}, "idle": IDLE, "spinning": SPINNING,
         "starved": {**STARVED, "pcie_rx": 5e7}}


class Double:
    settle_s, samples = 2, 3

    def __init__(self, machine, loads):
        self.machine, self.loads, self.env = machine, loads, machine.env
        self.uuid = machine.gpus["0"]["uuid"]
        self.holder = f"load.py:{machine.seat(0, machine.start('python', 'load.py'), 1500).pid}"

    def switch(self, load):
        self.machine.set(0, self.loads[load])

    def ask(self, *_):
        gpu = self.machine.gpus["0"]
        watts = gpu.get("smi_watts", gpu["watts"])
        return list(map(str, (gpu["util"], 1500, gpu["total"], watts, "[N/A]", gpu["sm_mhz"])))


class Check(OnMachine):
    def failures(self, **loads):
        self.build(1).set(0, limit=None)
        gpu = Double(self.machine, {**LOADS, **loads})
        with contextlib.redirect_stdout(io.StringIO()):
            return [failure.split(": ")[:2] for failure in check(gpu, self.folder)]

    def test_it_fails_just_what_is_wrong(self):
        self.assertEqual(self.failures(starved={**LOADS["starved"], "smi_watts": 400}),
                         [["starved", "power.draw"]])

    def test_it_fails_a_wrong_verdict(self):
        self.assertEqual(self.failures(spinning=IDLE), [["spinning", "verdict"]])


if __name__ == "__main__":
    unittest.main()
