"""For tests of serve --local on a made-up machine."""

from fleets import LIVE
from harness import run
from machine import BUSY, OnMachine
from noticing import QUICK
from reclaiming import HASTY, Reclaiming

KERNEL = ("python", "-m", "ipykernel_launcher")


class Local(OnMachine, Reclaiming):
    def watch(self, mode="enforce", **processes):
        self.service = self.serve({
            **LIVE, "classes": HASTY, "hang": {"suspect_after": "1s", "zombie_after": "3s"},
            "notices": {**QUICK, "retry_after": "0.2s", "attempts": 2},
            **({"mode": mode} if mode else {}),
            "reclaim": {"grace": "2s", "outage_share": "100%", "checkpoint_timeout": "2s",
                        "processes": {"cuda_checkpoint": str(self.folder / "cuda-checkpoint"),
                                      **processes}}},
            "--local", environment=self.machine.env)

    def idler(self, gpu, *line, parent=None, mib=300, **options):
        puppet = self.machine.seat(gpu, (parent or self.machine).start(*line or ["job"], **options),
                                   mib)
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
