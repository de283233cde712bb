"""Agents that push to the service, or that it scrapes."""

import json
import time
import unittest

from fleets import LIVE, now_ms
from harness import run
from machine import BUSY, OnMachine
from reclaiming import HASTY, Reclaiming
from serving import wait_until


class Agents(OnMachine, Reclaiming):
    def push(self, service, *flags):
        token = self.write("token", service.token("ingest"))
        return self.agent("--push", service.url, "--token-file", token, *flags, listen=())

    def test_reports_outlast_an_outage_and_top_shows_several_hosts(self):
        m = self.build()
        idle = m.seat(0, m.start("python", "idle.py"))
        m.set(1, BUSY)
        m.seat(1, m.start("python", "busy.py"))
        other = self.another_machine("lab2")
        settings = {**LIVE, "lateness": "5s", "classes": HASTY}
        service = self.serve({**settings, "telemetry": [
            {"scrape": self.agent(env=other.env).url, "interval": "1s", "cluster": "annex"}]})
        agent = self.push(service)
        wait_until(lambda: service.items("findings", verdict="zombie"), "the verdict")

        def rows(*flags):
            done = run("top", "--json", "--server", service.url, *flags,
                       env={"GPUREAP_TOKEN": service.admin})
            return json.loads(done.stdout)["rows"]
        view = wait_until(lambda: len(found := rows()) == 3 and found)
        self.assertEqual([(r["host"], r["verdict"], r["cause"]) for r in view],
                         [("lab1", "zombie", "idle"), ("lab1", "working", None),
                          ("lab2", "free", None)])
        self.assertEqual(view[0]["holder"], f"idle.py:{idle.pid}")
        self.assertTrue(view[0]["since"] and view[0]["waste"] > 0 and view[1]["cost"] > 0, view)
        self.assertEqual(len(rows("--host", "lab2")), 1)

        address = service.url.removeprefix("http://")
        service.close()
        agent.wait_for_log("reports wait in the buffer")
        time.sleep(8)
        service.start(listen=address)
        agent.wait_for_log("takes reports again; 0 were dropped")
        self.await_judged(service, now_ms())
        [workload] = service.items("workloads", name=f"idle.py:{idle.pid}")
        self.assertEqual((workload["verdict"], workload["gpu_hours"]["unknown"]), ("zombie", 0))
        self.assertEqual(self.source(service, kind="remote-write")["late_samples"], 0)

    def test_the_buffer_is_bounded_and_a_new_token_is_taken_up(self):
        m = self.build(16)
        for gpu in range(16):
            m.gpus[str(gpu)].update(mig=1)
            for place in range(7):
                m.gpus[f"{gpu}/{place}"] = {"instance": place, "total": 9000}
        m.play()
        service = self.serve(LIVE)
        good, token = service.token("ingest"), self.write("token", "wrong")
        agent = self.agent("--push", service.url + "/api/v1/write", "--token-file", token,
                           "--buffer=0.05",
                           "--cluster", "lab", listen=())
        agent.wait_for_log("401.*reports wait in the buffer")
        agent.wait_for_log("the oldest reports are dropped")
        token.write_text(good)
        agent.wait_for_log(r"takes reports again; [1-9]\d* were dropped")
        self.assertEqual(self.source(service, kind="remote-write")["cluster"], "lab")
        self.assertNotIn(good, agent.log)

    def test_a_process_of_another_machine_is_never_stopped(self):
        m = self.build(1)
        idle = m.seat(0, m.start("python", "idle.py"))
        own = self.another_machine("lab2")
        self.terminal(own)
        self.service = self.serve({**LIVE, "classes": HASTY, "mode": "enforce",
                                   "reclaim": {"grace": "1s", "processes": {"signal": "KILL"}}},
                                  "--local", environment=own.env)
        self.push(self.service)
        self.await_action(f"idle.py:{idle.pid}", "held", "scheduler")
        self.assertIn("another machine", self.actions(f"idle.py:{idle.pid}", "problem")[0][0])
        self.assertTrue(idle.lives)


if __name__ == "__main__":
    unittest.main()
