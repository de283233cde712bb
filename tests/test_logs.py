"""Training progress from logs: each format, the times of its lines, and other people's files."""

import getpass
import gzip
import json
import os
import time
import unittest
from datetime import datetime, timezone
from pathlib import Path

from harness import ROOT, Case, audit, run

REAL = Path(os.environ.get("GPUREAP_TEST_DATA", ROOT.parent / "shared" / "data")) / "logs"
NOON = 1772366400  # 2026-03-01.
PLAIN = "".join(f"step: {i} | loss: 2.{i}\n" for i in range(1, 6))
TIMEOUT = ("[rank9]:[E301 11:40:00.123456 ProcessGroupNCCL.cpp:607] [Rank 1] Watchdog caught "
           "collective operation timeout: WorkNCCL(SeqNum=6, OpType=ALLREDUCE) ran for 600097 ms\n")


def megatron(step, loss="lm loss: 2.500000E+00 |", norm="1.0", skipped=0, nans=0):
    return (f" iteration {step:8}/    1000 | consumed samples: {step * 8} | elapsed time per iteration "
            f"(ms): 2000.0 | learning rate: 1.0E-04 | global batch size:     8 | {loss} loss scale: "
            f"4096.0 | grad norm: {norm} | number of skipped iterations: {skipped:3} | number of nan "
            f"iterations: {nans:3} |\n")


def bar(count, total, title="", postfix=""):
    return (f"\r{title}{100 * count // total:3}%|██▍   | {count}/{total} "
            f"[{count // 60:02}:{count % 60:02}<01:00,  1.00it/s{postfix}]")


def trainer(losses, norm="1.5", quote=""):
    return "".join(bar(10 * i, 100) + f"\r   \r{{'loss': {quote}{loss}{quote}, 'grad_norm': {norm}, "
                   f"'learning_rate': {quote}5e-05{quote}, 'epoch': 0.{i}}}\n"
                   for i, loss in enumerate(losses, 1))


class Logs(Case):
    def log(self, text, name="train.log", written=NOON):
        path = self.write(name, text)
        os.utime(path, (written, written))
        return path

    def expect(self, text, *flags, written=NOON, **figures):
        self.check(self.log(text, written=written), *flags, **figures)

    def check(self, path, *flags, **figures):
        [journal] = audit("--log", path, *flags)["journals"]
        self.assertEqual({key: journal[key] for key in figures}, figures)


class Formats(Logs):
    def test_megatron(self):
        text = "  seq_length ........... 1024\n" + megatron(1) + megatron(2)
        text += " validation loss at iteration 2 | lm loss value: 9.0E+00 | lm loss PPL: 8.1E+03 |\n"
        self.expect(text, format="Megatron", entries=2, step=2, total_steps=1000, loss=2.5, state=None,
                    learning_rate=1e-4, tokens_per_second=4096)

    def test_what_megatron_means_by_nan(self):
        for state, options in [(None, dict(norm="nan")), (None, dict(skipped=2, nans=2)),
                               (None, dict(loss="", norm="nan", skipped=10)),
                               ("diverged", dict(loss="", skipped=10, nans=10)),
                               ("diverged", dict(loss="", norm="nan")),
                               ("diverged", dict(loss="lm loss: NAN |"))]:
            with self.subTest(options):
                self.expect(megatron(10) + "".join(megatron(i, **options) for i in (20, 30, 40, 50)),
                            state=state, step=50)

    def test_hf_trainer(self):
        evaluation = "\n" + bar(7, 7) + "\x1b[A\r{'eval_loss': nan, 'epoch': 0.3}\n"
        for quote in ("", "'"):
            self.expect(trainer([3, 2.5, 2.25], quote=quote) + evaluation, format="HF Trainer", step=30,
                        total_steps=100, loss=2.25, learning_rate=5e-5, state=None)
        self.expect(trainer([3, 2]) + "{'train_runtime': 20.1, 'train_loss': 2.5, 'epoch': 1.0}\n",
                    loss=2, state="finished")

    def test_the_trainer_prints_a_filtered_nan_as_zero(self):
        self.expect(trainer([3, 0.0, 0.0, 0.0], norm="nan"), state="diverged")
        self.expect(trainer([3, 0.0, 0.0, 0.0]), state=None)
        self.expect(trainer([3, 2, 2, 2], norm="nan"), state=None)

    def test_lightning_counts_over_epochs(self):
        text = "".join(bar(n, 50, f"Epoch {epoch}: ", f", v_num=0, val_loss=nan, train_loss=1.{epoch}")
                       for epoch in range(3) for n in (0, 25, 50))
        text += bar(0, 50, "Epoch 2: ") + "\n" + bar(900, 999, "Validation DataLoader 0: ")
        self.expect(text, format="Lightning", step=150, total_steps=None, loss=1.2)

    def test_of_bars_and_lines_the_one_with_more_losses_is_read(self):
        for postfix, figures in {"": dict(format="plain", loss=2.5),
                                 ", loss=1.5": dict(format="tqdm", loss=1.5)}.items():
            bars = "".join(bar(n, 50, "Training: ", postfix) for n in range(1, 9)) + "\n"
            self.expect(bars + PLAIN + bars, **figures)

    def test_a_job_may_go_on_in_another_format(self):
        self.expect(megatron(900) + PLAIN, format="plain", step=5)

    def test_torchtitan(self):
        line = ("[rank0]:[titan] 2026-03-01 11:59:58,500 - root - INFO - \x1b[31m{}step: 20  \x1b[32m"
                "loss:  {}  \x1b[38;2;180;60;0mgrad_norm:  1.5  \x1b[33mmemory: 50.10GiB(52.7%)  "
                "\x1b[34mtps: 6,123  \x1b[36mtflops: 354.61  \x1b[35mmfu: 35.86%\x1b[39m\n")
        self.expect(line.format("", 7.25) + line.format("validate ", 9), format="torchtitan", entries=1,
                    loss=7.25, tokens_per_second=None, tokens_per_second_per_gpu=6123,
                    last_entry_at="2026-03-01T11:59:58.500Z", times_estimated=False)

    def test_other_lines(self):
        for line, figures in {
            "iter 7: loss 1.5, time 35.20ms, mfu 12.50%": dict(format="nanoGPT"),
            '{"step": 7, "val_loss": 9, "train/loss": 1.5, "time": 1772360000.5}':
                dict(format="JSON lines", last_entry_at="2026-03-01T10:13:20.500Z"),
            '{"loss":1.5,"global_step":7,"timestamp":"2026-03-01T10:00:00+01:00"}':
                dict(last_entry_at="2026-03-01T09:00:00Z"),
            "step:7/1,000 aux_loss:9 train_loss:1.5 tok/s: 12,345":
                dict(total_steps=1000, tokens_per_second=12345),
            "INFO:root:Finished step 7, loss scale 128, loss=tensor(1.5)": {},
            "Train Epoch: 1 [7/600 (1%)]\tLoss: 1.5": {},
            bar(7, 10, postfix=", loss=1.5"): dict(format="tqdm"),
        }.items():
            with self.subTest(line):
                self.expect(line + "\n", step=7, loss=1.5, **figures)

    def test_an_evaluations_loss_is_not_the_loss(self):
        for first, line in [("step 7 loss 1.5", "step 8 | validation | loss nan"),
                            ("step 7 loss 1.5", "step 8 [eval] loss: nan"),
                            ('{"step": 7, "loss": 1.5}', '{"step": 8, "split": "val", "loss": NaN}'),
                            ('{"step": 7, "loss": 1.5}', '{"step": 8, "loss": NaN, "phase": "eval"}'),
                            ('{"step": 7, "loss": 1.5}', '{"step": 8, "val": {"loss": NaN}}'),
                            ("step 7 | val loss 9 | train loss 1.5 | starting evaluation", "")]:
            with self.subTest(line or first):
                self.expect(f"{first}\n{line}\n", entries=1, step=7, loss=1.5)

    def test_units_of_speed(self):
        for text, figures in {"tok/s: 12.5k": dict(tokens_per_second=12500),
                              "tokens/sec: 1.5M": dict(tokens_per_second=1500000),
                              "tokens/s/gpu: 1250": dict(tokens_per_second_per_gpu=1250),
                              "mfu: 0.41": dict(reported_mfu_pct=41),
                              "mfu: 41": dict(reported_mfu_pct=41),
                              "mfu: 0.41%": dict(reported_mfu_pct=0.41),
                              "MFU (%): 0.41": dict(reported_mfu_pct=0.41)}.items():
            with self.subTest(text):
                self.expect(f"step 7 | loss 1.5 | {text}\n", **figures)

    def test_prefixes(self):
        for prefix in (" 3: ", "[rank0]:", "[default0]:", "2026-03-01T11:00:00.123456789Z "):
            for text, step in ((megatron(5), 5), (PLAIN, 5), (trainer([3, 2]), 20)):
                with self.subTest(prefix=prefix, step=step):
                    self.expect("".join(f"{prefix}{line}\n" for line in text.split("\n")), step=step)

    def test_a_skipped_step_has_no_loss(self):
        self.expect(PLAIN + "".join(f"step {i} loss inf, skipping\n" for i in range(6, 12)),
                    state=None, step=11)

    def test_a_timeout_counts_once_and_until_steps_go_on(self):
        self.expect(PLAIN + TIMEOUT * 2, timeouts=1, state="timed-out")
        self.expect(TIMEOUT + PLAIN, timeouts=1, state=None)

    def test_a_pattern(self):
        config = self.write("c.yaml", "logs:\n  patterns:\n  - '#(?<step>\\d+) J=(?<loss>\\S+)'\n")
        self.expect(PLAIN + "#70 J=1.5e-2\n", "--config", config, format="pattern", step=70, loss=0.015)

    def test_a_faulty_pattern_is_named(self):
        for pattern, words in {"(?<loss>": "missing closing parenthesis", "loss": "needs a group",
                               "(?<los>.)": "must be one of"}.items():
            config = self.write("c.yaml", f"logs:\n  patterns: ['{pattern}']\n")
            self.assert_refused(words, "audit", "--config", config, "--log", self.log(PLAIN))

    def test_a_slow_pattern_is_given_up(self):
        config = self.write("c.yaml", "logs: {patterns: ['^(a+)+(?<step>\\d)']}\n")
        done = run("audit", "--config", config, "--log", self.log(("a" * 60 + "!\n") * 50000))
        self.assertIn("takes too long", done.stderr)


class Times(Logs):
    LINE = "2026-03-01 04:00:00 step 1 loss 2\n"

    def test_the_files_time_shows_the_zone(self):
        self.expect(self.LINE, written=NOON + 2, last_entry_at="2026-03-01T12:00:00Z")
        self.expect(self.LINE, written=NOON + 400, last_entry_at="2026-03-01T04:00:00Z")
        self.expect(self.LINE, "--timezone", "+01:00", last_entry_at="2026-03-01T03:00:00Z")

    def test_a_line_with_no_time_is_as_late_as_it_can_be(self):
        self.expect(PLAIN, last_entry_at="2026-03-01T12:00:00Z", times_estimated=True)
        self.expect(PLAIN + "2026-03-01T09:00:00Z alive\n2026-03-01T12:00:00Z alive\n",
                    last_entry_at="2026-03-01T09:00:00Z")


class ChosenFiles(Logs):
    def test_only_the_end_is_read(self):
        text = "step 900 loss 9\n" + "x" * (5 << 20) + "\n" + PLAIN
        for content in (text, gzip.compress(text.encode()), text.encode("utf-16")):
            self.expect(content, entries=5, step=5)

    def test_a_pipe(self):
        self.assertEqual(audit("--log", "-", stdin=PLAIN.encode())["journals"][0]["step"], 5)

    def test_a_name_may_hold_an_equals_sign(self):
        path = self.log(PLAIN, "lr=0.1/out")
        self.check(path, source=str(path))
        self.check(f"mine={path}", source=str(path))

    def test_faults_are_named(self):
        self.assert_refused("No such file", "audit", "--log", self.folder / "absent")
        self.assert_refused("a folder", "audit", "--log", self.folder)
        os.mkfifo(self.folder / "fifo")
        self.assertIn("is empty", run("audit", "--log", self.folder / "fifo").stderr)
        done = run("audit", "--log", self.log("Step 1/5 : my secret\n"))
        self.assertIn("no line gives a training step", done.stderr)
        self.assertNotIn("secret", done.stdout + done.stderr)


class JobFiles(Logs):
    def read(self, output, errors=None, user=getpass.getuser()):
        start = datetime.fromtimestamp(time.time() - 7200, timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")
        jobs = self.write("jobs", "JobId=12 ArrayJobId=9 ArrayTaskId=3 JobName=run\n"
                          f" UserId={user}(1)\n SLUID=sEKNKTV3WPV500\n Requeue=1 Restarts=2\n"
                          f" JobState=RUNNING\n StartTime={start}\n NodeList=n[1-2]\n TRES=gres/gpu=2\n"
                          f" WorkDir={self.folder}\n StdErr={errors or output}\n StdOut={output}\n")
        report = audit(jobs, "--config", self.write("c.yaml", "logs: {read: true}\n"))
        self.assertNotIn("secret", json.dumps(report))
        return report["journals"], " ".join(report["input"]["warnings"])

    def test_the_name_is_filled_in_and_a_half_written_line_waits(self):
        self.write("run-9_003-12-n1.out", "my secret\n" + PLAIN + "step: 6 | loss: 2")
        [journal], _ = self.read("%x-%A_%3a-%j-%N.out")
        self.assertEqual((journal["step"], journal["loss"]), (5, 2.5))

    def test_the_letters_of_newer_versions_are_filled_in(self):
        self.write("3-02-sEKNKTV3WPV500.out", PLAIN)
        [journal], _ = self.read("%b-%2r-%S.out")
        self.assertEqual(journal["step"], 5)

    def test_losses_and_bars_in_two_files_are_one_journal(self):
        self.write("out", "".join(f"{{'loss': {9 - i}.5, 'epoch': 0.{i}}}\n" for i in range(8)))
        self.write("err", "".join(bar(n, 900) for n in range(801)))
        [journal], _ = self.read("out", "err")
        self.assertEqual((journal["step"], journal["total_steps"], journal["loss"]), (800, 900, 2.5))

    def test_an_earlier_runs_file_is_passed_over(self):
        self.assertEqual(self.read(self.log(PLAIN))[0], [])

    def test_only_the_owners_regular_file_is_read(self):
        self.write("out", PLAIN)
        (self.folder / "link").symlink_to("out")
        os.mkfifo(self.folder / "fifo")
        for words, (journals, warnings) in {
            "symbolic link": self.read("link"), "not a regular file": self.read("fifo"),
            "No such file": self.read("absent"), "does not own it": self.read("out", user="54321"),
            "no account on this host": self.read("out", user="nobody-here"),
        }.items():
            self.assertEqual(journals, [])
            self.assertIn(words, warnings)


@unittest.skipUnless(REAL.is_dir(), "needs published logs")
class RealLogs(Logs):
    def test_figures(self):
        for name, figures in {
            "ddp-tokens-mfu.out": dict(entries=101, step=1000, loss=5.47, state="finished"),
            "hf-trainer-whisper.txt": dict(format="HF Trainer", step=1000, loss=0.0669),
            "lightning-tqdm.log": dict(format="Lightning", step=104 * 6 + 3, loss=None),
            "megatron-104b-loss-spike.log": dict(entries=9, total_steps=159576, state=None),
            "megatron-deepspeed.out": dict(entries=62, step=62, loss=20.43871, state=None),
            "megatron-llama.log": dict(entries=40, step=40, state="finished"),
            "nanogpt-wordplay.log": dict(format="nanoGPT", step=100, loss=2.4075),
            "nccl-timeout.err": dict(entries=0, timeouts=1, state="timed-out"),
        }.items():
            with self.subTest(name):
                self.check(REAL / name, **figures)


if __name__ == "__main__":
    unittest.main()
