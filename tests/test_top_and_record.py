"""The commands for one machine with no service."""

import json
import os
import signal
import subprocess
import sys
import termios
import unittest

from harness import BINARY, audit, run
from machine import BUSY, SPINNING, STARVED, OnMachine
from serving import PATIENCE_S, wait_until

HASTY = {"slot": "1s", "classes": {"dev": {"suspect_after": "1s", "zombie_after": "3s"}}}


class Lab(OnMachine):
    def setUp(self):
        super().setUp()
        m = self.build(4)
        self.notebook = m.seat(0, m.start("python", "-m", "ipykernel_launcher"))
        self.train = m.seat(1, m.start("python", "\033[2Jtrain.py"))
        m.set(1, BUSY)
        self.config = self.write("hasty.yaml", json.dumps(HASTY))

    def start(self, *arguments, **options):
        process = subprocess.Popen([BINARY, *map(str, arguments)], **options,
                                   env={**os.environ, **self.machine.env, "TERM": "xterm"})
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process


class Top(Lab):
    def test_one_view(self):
        self.machine.set(3, {"*": 15})
        view = json.loads(run("top", "--json", "--price-per-gpu-hour=3600",
                              env=self.machine.env).stdout)
        self.assertEqual([(r["gpu"], r["holder"], r["verdict"], r["util_pct"]) for r in view["rows"]],
                         [("0", f"notebook:{self.notebook.pid}", "quiet", 0),
                          ("1", f"\\x1b[2Jtrain.py:{self.train.pid}", "working", 96),
                          ("2", None, "free", 0), ("3", None, "unknown", None)])
        self.assertTrue(0.5 < view["rows"][0]["cost"] < PATIENCE_S, view)
        self.assertIn("GPU 3 is lost", view["troubles"][0])
        text = run("top", env=self.machine.env).stdout
        self.assertRegex(text, rf"\n0 +notebook:{self.notebook.pid} .* quiet +\d+ s +0% +19.5/80 GiB")
        self.assertNotIn("\033", text)

    def test_the_live_view_follows_verdicts_and_gives_the_terminal_back(self):
        terminal = self.terminal()
        usual = termios.tcgetattr(terminal.slave)
        top = self.start("top", "--config", self.config, stdin=terminal.slave, stdout=terminal.slave)
        wait_until(lambda: "zombie, idle" in terminal.read(), "the verdict")
        self.assertNotEqual(termios.tcgetattr(terminal.slave), usual)
        os.write(terminal.master, b"q")
        wait_until(lambda: terminal.read() and top.poll() is not None, "its end")
        self.assertEqual((top.returncode, termios.tcgetattr(terminal.slave)), (0, usual))
        self.assertTrue(terminal.read().endswith("\033[?1049l"))
        self.assertNotIn("\033[2J", terminal.read())


class Record(Lab):
    def test_the_log_is_audited_however_it_is_packed_and_ended(self):
        self.machine.seat(2, self.machine.start("python", "torchrun"))
        self.machine.set(2, SPINNING)
        logs = [self.folder / name for name in ("a.prom", "b.prom.gz", "c.prom.zst")]
        for ending in (signal.SIGKILL, signal.SIGINT):
            writers = [self.start("record", "--interval=1s", "--output", log, stderr=subprocess.DEVNULL)
                       for log in logs]
            self.assertEqual(run("record", "--for=5s", env=self.machine.env).returncode, 0)
            self.assert_refused("is writing", "record", "--output", logs[0], env=self.machine.env)
            for writer in writers:
                writer.send_signal(ending)
                self.assertEqual(writer.wait(), 0 if ending == signal.SIGINT else -ending)
        config = self.write("hangs.yaml", json.dumps({**HASTY, "hang": {"suspect_after": "1s",
                                                                        "zombie_after": "2s"}}))
        for log in logs:
            report = audit(log, "--config", config)
            self.assertEqual([(w["verdict"], [f["cause"] for f in w["findings"]])
                              for w in report["workloads"]],
                             [("working", []), ("zombie", ["idle"]), ("zombie", ["hung"])])
            self.assertEqual((report["input"]["warnings"], report["input"]["skipped_rows"]), ([], 0))

    def test_refusals_lose_nothing(self):
        for words, *flags in (("left alone", "--output", self.config),
                              ("a command follows --", "ls", "-l"),
                              ("name a command", "--"),
                              ("No space", "--output", "/dev/full"),
                              ("to \"gpureap audit\"", "--class=dev")):
            self.assert_refused(words, "record", *flags, env=self.machine.env)
        self.assertEqual(json.loads(self.config.read_text()), HASTY)


# Its child puts itself on GPU 2 of the script, under its own PID or the one given.
JOB = """
import os, sys, time
if os.fork() == 0:
    import mmap
    mapped = mmap.mmap(os.open(os.environ["NVML_DOUBLE"] + "/libcuda.so.1", os.O_RDWR), 0)
    with open(os.environ["NVML_DOUBLE"] + "/script", "a") as script:
        print("2 compute", sys.argv[1] % {"pid": os.getpid()}, file=script)
    time.sleep(9)
    os._exit(0)
os.wait()
print("result")
sys.exit(3)
"""


class Command(Lab):
    def measure(self, *flags, seat="%(pid)d 9000"):
        done = run("record", *flags, "--", sys.executable, "-c", JOB, seat, env=self.machine.env,
                   statuses=[3])
        self.assertEqual(done.stdout, "result\n")
        return " ".join(done.stderr.split())

    def test_a_starved_run_gets_advice_and_a_log(self):
        self.machine.set(2, STARVED)
        text = self.measure("--output", self.folder / "run.zst")
        for words in ("on 1 \u00d7 NVIDIA H100", "22% mean utilisation", "8.8 GiB at most",
                      "input-bound",
                      "data loader", "at 190 W"):
            self.assertIn(words, text)
        self.assertEqual(len([w for w in audit(self.folder / "run.zst")["workloads"]
                              if w["hold"] == "process"]), 3)

    def test_a_healthy_run_gets_none(self):
        self.machine.set(2, BUSY)
        self.assertIn("Advice None: nothing in these signals", self.measure())

    def test_in_a_container_what_came_meanwhile_is_taken_for_it(self):
        m = self.machine
        m.disguise({}, is_host=False)
        command = self.start("record", "--", "sh", "-c", "echo $$; read -r _", stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        pid = command.stdout.readline().strip()
        (m.root / "proc" / pid).symlink_to(f"/proc/{pid}")
        m.set(2, compute=["4194303 9000 ghost"])
        run("record", "--for=4s", env=m.env)
        text = " ".join(command.communicate("\n")[1].split())
        for words in ("on 1 \u00d7", "0% mean utilisation", "idle for over a third",
                      "was taken for it"):
            self.assertIn(words, text)

    def test_the_command_runs_and_is_signalled_whatever_the_gpus_do(self):
        self.assertIn("cannot run no-such",
                      run("record", "--", "no-such", env=self.machine.env, statuses=[127]).stderr)
        done = run("record", "--", "true", env=self.machine.env)
        self.assertIn("none of its processes was seen on a GPU", done.stderr)
        self.machine.env["LD_LIBRARY_PATH"] = str(self.write("libnvidia-ml.so.1", "no library").parent)
        command = self.start("record", "--", "sh", "-c", "echo; exec sleep 600", stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE, text=True)
        command.stdout.readline()
        command.terminate()
        self.assertIn("not measured", command.communicate()[1])
        self.assertEqual(command.returncode, 128 + signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
