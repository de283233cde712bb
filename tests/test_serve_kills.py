"""Ending real processes with the policy's signal, and all that keeps that from happening."""

import os
import signal
import threading
import time
import unittest
from pathlib import Path

from local_service import Local
from machine import BUSY
from serving import wait_until


class Signals(Local):
    def test_the_workload_ends_and_what_it_lives_in_does_not(self):
        m = self.build(5)
        self.terminal()
        keepers = [m.start("sshd: ada@pts/0")]
        keepers += [keepers[-1].start("tmux")]
        keepers += [keepers[-1].start("-bash")]
        launcher = keepers[-1].start("python", "torchrun")
        ranks = [self.idler(gpu, parent=launcher) for gpu in (0, 1)]
        loader = ranks[0].start("python", "loader.py")
        keepers += [ranks[0].start("tmux"), ranks[0].start("bash")]
        keepers += [keepers[-1].start("python", "unrelated.py"), self.keep_busy(2),
                    m.seat(3, m.start("Xorg"), 900, "graphics"),
                    m.seat(4, m.start("python", "jupyter-lab"))]
        ranks[1].signal(signal.SIGSTOP)
        self.watch(signal="TERM")
        self.await_action(f"torchrun:{launcher.pid}", "ended", outcome="freed")
        wait_until(lambda: not any(p.lives for p in (launcher, loader, *ranks)), "their ends")
        self.assertEqual([p.lives for p in keepers], [True] * len(keepers))
        self.assertEqual(self.changes(), [])

    def test_one_that_ignores_the_signal_is_not_called_stopped(self):
        self.build(1)
        terminal, deaf = self.terminal(), self.idler(0)
        deaf.do("signal.signal(signal.SIGINT, signal.SIG_IGN)")
        self.watch(signal="SIGINT", suspend=False)
        wait_until(lambda: terminal.read() is None
                   or self.story(deaf.name).count("stopping") > 1, "a retry")
        self.assertEqual(("stopped" in self.story(deaf.name), deaf.lives), (False, True))

    def test_a_job_is_its_schedulers_to_stop_and_doubt_stops_nothing(self):
        m = self.build(3)
        self.terminal()
        job, idle = self.idler(0, parent=m.start("slurmstepd: [9.0]")), self.idler(1)
        job.name = "9"
        m.set(2, DeviceGetComputeRunningProcesses_v3=999)
        self.watch(signal="KILL")
        for puppet, why in ((job, "free the device, but not its scheduler's allocation"),
                            (idle, "not known who is on GPU 2")):
            self.await_action(puppet.name, "held", "scheduler")
            self.assertIn(why, self.problem(puppet))
            self.assertTrue(puppet.lives)

    def test_what_may_be_at_work_in_another_way_gets_no_signal(self):
        m = self.build(3)
        self.terminal()
        script = m.start("bash", "run.sh")
        server = self.idler(0, parent=script)
        m.set(2, BUSY)
        m.seat(2, script.start("python", "worker.py"))
        cruncher = self.idler(1)
        # Its CPU time is made up, since a busy machine might not give a real spin a quarter of a core.
        m.disguise({})
        fields, done = Path(f"/proc/{cruncher.pid}/stat").read_text().split(), threading.Event()

        def spin():
            fields[13] = str(int(time.monotonic() * os.sysconf("SC_CLK_TCK")))
            m.write(f"proc/{cruncher.pid}/stat", " ".join(fields))
        spin()
        spinner = threading.Thread(target=lambda: [spin() for _ in iter(lambda: done.wait(0.02), True)])
        spinner.start()
        self.addCleanup(spinner.join)
        self.addCleanup(done.set)
        self.watch(signal="KILL", suspend=False)
        self.await_action(server.name, "held", "scheduler")
        self.assertIn("one job with worker.py", self.problem(server))
        self.await_action(cruncher.name, "held", "scheduler")
        self.assertIn("keeps a CPU busy", self.problem(cruncher))
        self.assertTrue(server.lives and cruncher.lives)

    def test_those_found_idle_at_the_start_are_no_outage(self):
        self.build(3)
        terminal, idlers = self.terminal(), [self.idler(gpu) for gpu in range(3)]
        time.sleep(11)
        self.watch(signal="KILL", suspend=False)
        wait_until(lambda: terminal.read() is None or not any(p.lives for p in idlers), "their ends")

    def test_refusals(self):
        env = self.build().env
        for words, text in (("TERM", "reclaim: {processes: {signal: STOP}}"),
                            ("for good", "reclaim: {cancel: false, processes: {signal: TERM}}")):
            self.assert_refused(words, "serve", "--local", "--data", self.folder, "--config",
                                self.write("bad.yaml", text), env=env)
        self.assert_refused("not both", "serve", "--local", "--demo")


if __name__ == "__main__":
    unittest.main()
