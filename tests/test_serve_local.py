"""The whole product on one machine: notices on terminals, suspension, signals and the guards."""

import os
import platform
import shutil
import signal
import subprocess
import time
import unittest

from fleets import LIVE, now_ms
from harness import BINARY, run
from machine import BUSY, SPINNING, OnMachine
from noticing import QUICK
from reclaiming import HASTY, Reclaiming
from serving import wait_until

suspends = unittest.skipIf(platform.machine() != "x86_64", "cuda-checkpoint is for x86-64")
KERNEL = ("python", "-m", "ipykernel_launcher")


class Local(OnMachine, Reclaiming):
    def watch(self, mode="enforce", **processes):
        self.service = self.serve({
            **LIVE, "classes": HASTY, "hang": {"suspect_after": "1s", "zombie_after": "3s"},
            "notices": {**QUICK, "retry_after": "0.2s", "attempts": 2}, **({"mode": mode} if mode else {}),
            "reclaim": {"grace": "2s", "outage_share": "100%", "checkpoint_timeout": "2s", "processes": {
                "cuda_checkpoint": str(self.folder / "cuda-checkpoint"), **processes}}},
            "--local", environment=self.machine.env)

    def idler(self, gpu, *line, parent=None, mib=300, **options):
        puppet = self.machine.seat(gpu, (parent or self.machine).start(*line or ["job"], **options), mib)
        puppet.name = f"{'notebook' if line == KERNEL else 'job'}:{puppet.pid}"
        return puppet

    def keep_busy(self, gpu):
        self.machine.set(gpu, BUSY)
        return self.machine.seat(gpu, self.machine.start("python", "busy.py"))

    def order(self, *arguments):
        """With no token, as the machine's own user."""
        return run(*arguments, "--server", self.service.url)

    def changes(self):
        calls = self.folder / "calls"
        return [line.split()[1] for line in (calls.read_text() if calls.exists() else "").splitlines()
                if line.startswith("--action")]

    def problem(self, puppet):
        return self.actions(puppet.name, "problem")[0][0]


class Notices(Local):
    def test_with_no_set_up_owners_are_told_and_nothing_is_stopped(self):
        m = self.build()
        idle = self.idler(0, *KERNEL)
        m.set(1, {"*": 15})
        self.watch(mode=None, signal="KILL")
        self.service.wait_for_log("a notice to the terminals of .* none is open")
        wait_until(lambda: self.service.sql("SELECT 1 FROM notices WHERE attempts > 3"), "its patience")
        terminal = self.terminal()
        wait_until(lambda: f"kill {idle.pid}" in terminal.read(), "the notice")
        self.assertRegex(terminal.read(), "Message from gpureap at .*\r\n.*notebook")
        self.assertIn("GPU 1 is lost", self.source(self.service, kind="local")["problem"])
        self.assertIn(idle.name, self.order("top", "--once").stdout)
        self.assertEqual((self.actions(idle.name), idle.lives), ([], True))

    def test_nothing_is_stopped_until_its_owner_has_a_terminal(self):
        self.build(1)
        idle = self.idler(0)
        self.watch(signal="TERM", suspend=False)
        wait_until(lambda: self.service.sql("SELECT 1 FROM notices WHERE attempts > 25"), "time to pass")
        self.assertEqual((self.actions(idle.name, "rung"), idle.lives), ([("notice",)], True))
        self.terminal()
        wait_until(lambda: not idle.lives, "its end")

    @unittest.skipIf(os.getuid() != 0, "only root can be another user")
    def test_a_user_hears_of_and_sees_only_their_own(self):
        m = self.build()
        roots, theirs = self.idler(0), self.idler(1)
        theirs.do("os.setuid(65534)")
        terminal = self.terminal()
        os.chown(terminal.name, 65534, -1)
        self.watch(mode="notify")
        wait_until(lambda: theirs.name in terminal.read(), "the notice")
        self.assertNotIn(roots.name, terminal.read())
        m.folder.chmod(0o755)
        binary = shutil.copy(BINARY, self.folder)

        def as_user(*arguments):
            return subprocess.run([binary, *arguments, "--server", self.service.url], user=65534,
                                  capture_output=True, text=True, env={"ASAN_OPTIONS": "detect_leaks=0"})
        view = as_user("top").stdout
        self.assertEqual((theirs.name in view, roots.name in view), (True, False))
        self.assertEqual([as_user("snooze", p.name, "--for", "1h").returncode for p in (theirs, roots)], [0, 2])
        self.assertEqual(as_user("pause").returncode, 2)


@suspends
class Suspension(Local):
    def test_a_kernel_is_suspended_and_resumed_across_a_restart(self):
        m = self.build()
        terminal = self.terminal()
        server = m.start("python", "jupyter-lab")
        kernel, busy = self.idler(0, *KERNEL, parent=server), self.keep_busy(1)
        self.watch()
        self.await_action(kernel.name, "stopped")
        self.assertEqual((self.story(kernel.name), self.changes()),
                         (["notice", "grace", "stopping", "stopped"], ["lock", "checkpoint"]))
        wait_until(lambda: "gpureap resume --id" in terminal.read(), "the word of it")
        self.assertIn("waits until it is resumed", " ".join(terminal.read().split()))
        wait_until(lambda: self.service.items("devices", verdict="free"), "the GPU to be free")
        self.service.close()

        squatter = m.seat(0, m.start("python", "squatter.py"), 81000)
        m.set(0, BUSY)
        self.service.start()
        self.order("resume", kernel.name)
        [(answer,)] = wait_until(lambda: self.service.sql("SELECT answer FROM orders WHERE state = 'failed'"))
        self.assertIn("it needs 300 MiB on its GPU, where 79 MiB is free", answer)
        squatter.signal(signal.SIGKILL)
        self.await_judged(self.service, now_ms() + 1000)
        done = self.order("resume", kernel.name)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.await_action(kernel.name, "ended", outcome="resumed")
        self.assertEqual(self.changes(), ["lock", "checkpoint", "restore", "unlock"])
        self.assertTrue(kernel.lives and server.lives and busy.lives)

    def test_each_stated_limit_keeps_it_from_being_tried(self):
        m = self.build(9)
        self.terminal()
        large, limited, unified, shared, wide, halted, hung = (
            self.idler(gpu, mib=80000 if gpu == 0 else 300) for gpu in range(7))
        m.seat(7, wide)
        m.set(6, SPINNING)
        self.keep_busy(8)
        halted.signal(signal.SIGSTOP)
        cuda = "1000-2000 r--p 0 0:0 1 /usr/lib/libcuda.so.1\n"
        m.disguise({limited: {"cgroup": "0::/user.slice/session.scope\n"},
                    unified: {"maps": cuda + "10000000-20000000 rw-s 0 0:0 1 /dev/nvidia-uvm\n"},
                    shared: {"maps": cuda + "3000-4000 rw-s 0 0:0 1 /dev/shm/cuda.shm.0.1.1\n"}})
        m.write("proc/meminfo", "MemTotal: 134217728 kB\nMemAvailable:   67108864 kB\n")
        m.write("sys/fs/cgroup/user.slice/memory.max", 4 << 30)
        m.write("sys/fs/cgroup/user.slice/memory.current", 3 << 30)
        self.watch()
        for puppet, why in ((large, "86.9 GiB of RAM, and 64.0"), (limited, "and 1.0 GiB is free"),
                            (unified, "unified memory"), (shared, "shares GPU memory"), (wide, "several GPUs"),
                            (halted, "Ctrl-Z"), (hung, "a kernel is running")):
            self.await_action(puppet.name, "held", "scheduler")
            self.assertIn(why, self.problem(puppet))
            self.assertIn("names no signal", self.problem(puppet))
            self.assertTrue(puppet.lives)
        self.assertEqual(self.changes(), [])

    def test_an_old_driver_is_not_trusted_with_it(self):
        self.build(1).set("driver", version="550.54.15")
        idle = self.idler(0)
        self.watch()
        self.await_action(idle.name, "held", "scheduler")
        self.assertIn("older than 570", self.problem(idle))

    def test_after_a_failure_it_is_unlocked_and_a_signal_needs_a_warning_of_its_own(self):
        self.build(1)
        terminal, idle = self.terminal(), self.idler(0)
        self.write("fail-checkpoint", "")
        self.watch(signal="TERM")
        wait_until(lambda: terminal.read() is None or not idle.lives, "its end")
        self.assertEqual(self.changes(), ["lock", "checkpoint", "unlock"])
        self.assertEqual(self.story(idle.name).count("notice"), 2)
        self.assertIn("send SIGTERM to process", " ".join(terminal.read().split()))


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
        keepers += [ranks[0].start("tmux")]
        keepers += [keepers[-1].start("python", "unrelated.py"), self.keep_busy(2),
                    m.seat(3, m.start("Xorg"), 900, "graphics"), m.seat(4, m.start("python", "jupyter-lab"))]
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
        wait_until(lambda: terminal.read() is None or self.story(deaf.name).count("stopping") > 1, "a retry")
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
