"""Moving a process's GPU memory to RAM and back, with a script in place of cuda-checkpoint."""

import platform
import signal
import unittest

from fleets import now_ms
from local_service import KERNEL, Local
from machine import BUSY, SPINNING
from serving import wait_until


@unittest.skipIf(platform.machine() != "x86_64", "cuda-checkpoint is for x86-64")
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
        [(answer,)] = wait_until(lambda: self.service.sql(
            "SELECT answer FROM orders WHERE state = 'failed'"))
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
                            (unified, "unified memory"), (shared, "shares GPU memory"),
                            (wide, "several GPUs"),
                            (halted, "Ctrl-Z"), (hung, "a kernel is running")):
            self.await_action(puppet.name, "held", "scheduler")
            self.assertIn(why, self.problem(puppet))
            self.assertIn("names no signal", self.problem(puppet))
            self.assertTrue(puppet.lives)
        self.assertEqual(self.changes(), [])

    def test_a_service_that_is_stopped_leaves_no_process_locked(self):
        self.build(1)
        self.terminal()
        idle = self.idler(0)
        self.write("slow-checkpoint", "")
        self.watch()
        wait_until(lambda: "checkpoint" in self.changes(), "the move to begin")
        self.service.close()
        self.assertEqual((self.folder / f"state-{idle.pid}").read_text(), "checkpointed\n")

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


if __name__ == "__main__":
    unittest.main()
