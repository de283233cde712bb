"""Checks the agent on a real NVIDIA GPU that nobody is using: check.py [INDEX [FOLDER]].

Each load runs for a short while, and its readings are compared with nvidia-smi's. They are then
repeated, one a minute, after half an hour of the busy load's, and audited with the usual thresholds.
The logs that this makes are left in FOLDER."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent
sys.path.insert(1, str(HERE.parent))
from harness import audit  # noqa: E402
from machine import Agent  # noqa: E402

VERDICTS = {"busy": ("working", None), "idle": ("zombie", "idle"), "spinning": ("zombie", "hung"),
            "starved": ("starved", "input-bound")}
# nvidia-smi's field, our metric, and by how much their means may differ: absolutely, and as a share.
READINGS = (("utilization.gpu", "DEV_GPU_UTIL", 8, 0), ("memory.used", "DEV_FB_USED", 16, 0),
            ("memory.total", "DEV_FB_TOTAL", 1, 0), ("power.draw", "DEV_POWER_USAGE", 5, 0.15),
            ("enforced.power.limit", "DEV_POWER_MGMT_LIMIT", 1, 0),
            ("clocks.sm", "DEV_SM_CLOCK", 0, 0.15))
START_MS, WARM_MINUTES, MINUTES = 1767225600000, 30, 7 * 60


class RealGpu:
    """A test gives another of these, on the double."""
    env, settle_s, samples = {}, 8, 30

    def __init__(self, index):
        self.index = index
        self.uuid = self.ask("uuid")[0]
        self.load = subprocess.Popen([sys.executable, HERE / "load.py"], stdin=subprocess.PIPE,
                                     stdout=subprocess.PIPE, text=True,
                                     env={**os.environ, "CUDA_VISIBLE_DEVICES": self.uuid})
        self.holder = f"load.py:{self.load.pid}"

    def ask(self, *fields):
        line = subprocess.check_output(["nvidia-smi", f"--id={self.index}",
                                        "--format=csv,noheader,nounits",
                                        "--query-gpu=" + ",".join(fields)], text=True)
        return [cell.strip() for cell in line.split(",")]

    def switch(self, load):
        print(load, file=self.load.stdin, flush=True)
        assert self.load.stdout.readline().strip() == load, "the load has ended"

    def close(self):
        self.load.kill()
        self.load.wait()


def watch(gpu, agent, load):
    """The agent's pages, and nvidia-smi's answers."""
    gpu.switch(load)
    time.sleep(gpu.settle_s)
    pages, answers = [], []
    for _ in range(gpu.samples):
        time.sleep(1)
        pages.append(agent.page())
        answers.append(gpu.ask(*(field for field, *_ in READINGS)))
    return pages, answers


def compare(gpu, pages, answers):
    """Yields whether each check holds, and what it saw."""
    for column, (field, metric, margin, share) in enumerate(READINGS):
        ours = [value for page in pages if (value := page.value(metric, UUID=gpu.uuid)) is not None]
        theirs = [float(row[column]) for row in answers if row[column][0] != "["]
        if not ours or not theirs:
            yield not ours and not theirs, f"{field}: {len(ours)} readings, and {len(theirs)}"
            continue
        ours, theirs = statistics.fmean(ours), statistics.fmean(theirs)
        yield abs(ours - theirs) <= margin + share * theirs, f"{field}: {ours:.1f}, and {theirs:.1f}"
    holders = pages[-1].holders(UUID=gpu.uuid)
    yield holders == [gpu.holder], f"holders: {holders}"


def write_log(gpu, busy, pages, path):
    """Counters are left out, since they cannot be repeated."""
    course = [*itertools.islice(itertools.cycle(busy), WARM_MINUTES),
              *itertools.islice(itertools.cycle(pages), MINUTES)]
    path.write_text("".join(f"{line} {START_MS + minute * 60000}\n"
                            for minute, page in enumerate(course)
                            for line in page.text.splitlines()
                            if gpu.uuid in line and "TOTAL_ENERGY" not in line))
    return path


def judge(log, expected):
    found = [(w["verdict"], w["findings"][-1]["cause"] if w["findings"] else None)
             for w in audit(log)["workloads"]]
    return found == [expected], f"verdict: {found}, for {expected}"


def check(gpu, folder):
    """Returns the checks that failed."""
    failures, busy = [], None
    with Agent(SimpleNamespace(env=gpu.env), "--interval", "1s") as agent:
        for load, expected in VERDICTS.items():
            pages, answers = watch(gpu, agent, load)
            busy = busy or pages
            for holds, words in (*compare(gpu, pages, answers),
                                 judge(write_log(gpu, busy, pages, folder / f"{load}.prom"), expected)):
                print("ok    " if holds else "FAILED", f"{load:9}{words}", flush=True)
                failures += [] if holds else [f"{load}: {words}"]
    return failures


def main(index="0", folder=None):
    gpu = RealGpu(index)
    print(*gpu.ask("name", "driver_version"), sep=", driver ")
    try:
        with tempfile.TemporaryDirectory() as temporary:
            Path(folder or temporary).mkdir(parents=True, exist_ok=True)
            return 1 if check(gpu, Path(folder or temporary)) else 0
    finally:
        gpu.close()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
