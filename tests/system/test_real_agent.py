"""The agent, on the double, beside a real Prometheus and under a real Slurm."""

import json
import subprocess
import unittest

from bed import Bed, SlurmCommands
from harness import run
from machine import BUSY, OnMachine
from serving import wait_until

HASTY = "slot: 1s\nclasses: {unclassified: {zombie_after: 5s}}\n"


class Scraped(OnMachine):
    def test_prometheus_takes_the_page_and_an_audit_reads_it_back(self):
        m = self.build(3)
        idle, copying, busy = (m.seat(gpu, m.start("python", name))
                               for gpu, name in enumerate(('i"d\\le\udce9.py', "copy.py", "busy.py")))
        m.set(2, BUSY)
        copying.do("def copy():\n while True: open('/dev/zero', 'rb').read(1 << 20); time.sleep(0.1)\n"
                   "threading.Thread(target=copy).start()")
        agent = self.agent()
        lint = subprocess.run(["promtool", "check", "metrics"], input=agent.page().text, text=True,
                              capture_output=True).stderr
        self.assertEqual([line for line in lint.splitlines() if "camelCase" not in line
                          and not line.startswith("DCGM_FI_")], [])

        config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [
            {"job_name": "gpus", "static_configs": [{"targets": [agent.url.removeprefix("http://")]}]}]}
        bed = Bed("prometheus", cleanup=self.addCleanup,
                  prepare=lambda folder: (folder / "prometheus.yml").write_text(json.dumps(config)))
        url = bed.env["URL"]

        def verdicts():
            done = run("audit", url, "--json", "--no-scheduler", "--config",
                       self.write("c.yaml", HASTY))
            found = {w["name"]: w["verdict"]
                     for w in json.loads(done.stdout or "{}").get("workloads", [])}
            return "zombie" in found.values() and found
        self.assertEqual(wait_until(verdicts), {f'i"d\\le\u00e9.py:{idle.pid}': "zombie",
                                                f"copy.py:{copying.pid}": "quiet",
                                                f"busy.py:{busy.pid}": "working"})


class UnderSlurm(OnMachine, SlurmCommands):
    def test_a_job_is_judged_by_the_gpu_that_it_is_on_whatever_its_number(self):
        self.bed = Bed("slurm", cleanup=self.addCleanup)
        m = self.build(3)
        m.set(0, minor=2)
        m.set(2, BUSY, minor=0)
        script = (f"exec python3 -c \"import mmap, os, time; "
                  f"f = open('{self.folder}/libcuda.so.1', 'r+b'); "
                  f"m = mmap.mmap(f.fileno(), 0); print(os.getpid(), flush=True); time.sleep(600)\"")
        outputs = [self.write(f"out{i}", "") for i in range(2)]
        jobs = [self.slurm("sbatch", "--parsable", "--gpus=1", "-w", "node1", "-o", output,
                           "--wrap", script).strip() for output in outputs]
        self.addCleanup(self.slurm, "scancel", *jobs)
        pids = [wait_until(lambda: output.read_text().strip(), "the job") for output in outputs]
        m.set(2, compute=[f"{pids[0]} 9000"])
        log = self.folder / "log.prom"
        run("record", "--interval=1s", "--for=8s", "--output", log, env={**m.env, "NODE_NAME": "node1"})
        done = run("audit", log, "--slurm", "--json", "--config", self.write("c.yaml", HASTY),
                   env=self.bed.env)
        self.assertEqual([(w["name"], w["tenant"], w["link"], w["verdict"])
                          for w in json.loads(done.stdout)["workloads"]],
                         [(jobs[0], "root", "label", "working"), (jobs[1], "root", "device", "zombie")])


if __name__ == "__main__":
    unittest.main()
