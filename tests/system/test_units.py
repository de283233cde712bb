"""The systemd units: systemd's own checks, and the agent and serve --local with no more capabilities
than their units give. No unit is started."""

import os
import shutil
import unittest

from harness import BINARY, ROOT
from installed import output, setting, unpack
from local_service import Local
from serving import wait_until

UNITS = ROOT / "deploy" / "systemd"
# Of 100, as systemd-analyze security counts.
MOST_EXPOSURE = {"gpureap": 20, "gpureap-agent": 35, "gpureap-local": 45}
OWNER, AGENT = 65534, 65533


class Units(Local):
    def confined(self, unit, key, *more):
        """A stand-in for the binary, which has only the capabilities of that key."""
        kept = ",".join(["-all", *("+" + name.removeprefix("CAP_").lower()
                                   for name in setting(UNITS / unit, key))])
        flags = " ".join(more).format(kept)
        script = self.write("confined", f"#!/bin/sh\nexec setpriv --no-new-privs --bounding-set={kept} "
                                        f'{flags} {shutil.copy(BINARY, self.folder)} "$@"\n')
        script.chmod(0o755)
        return script

    def serve(self, *arguments, **options):
        script = self.confined("gpureap-local.service", "CapabilityBoundingSet")
        return super().serve(*arguments, executable=script, **options)

    def test_systemd_finds_no_fault_and_little_exposure(self):
        prefix = unpack(self.folder)
        for name, most in MOST_EXPOSURE.items():
            text = (prefix / "lib/systemd/system" / f"{name}.service").read_text()
            unit = self.write(f"{name}.service", text.replace("ExecStart=", f"ExecStart={prefix}/bin/"))
            # With this flag, a warning about the unit itself is a failure.
            output("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
            output("systemd-analyze", "security", "--offline=yes", f"--threshold={most}", unit)

    def test_the_agent_sees_another_users_reading_and_writing(self):
        self.build(1)
        job = self.idler(0)
        job.do(f"os.setuid({OWNER})")
        agent = self.agent(executable=self.confined(
            "gpureap-agent.service", "AmbientCapabilities", f"--reuid={AGENT} --regid={AGENT}",
            "--clear-groups --inh-caps={0} --ambient-caps={0}"))
        agent.until(lambda page: page.holders() == [job.name])
        job.do("result = len(open('/dev/zero', 'rb').read(50 << 20))")
        agent.until(lambda page: (page.value("holder_io_bytes_total") or 0) >= 50 << 20)

    def test_serve_local_tells_and_stops_another_user(self):
        self.build(1)
        job, terminal = self.idler(0), self.terminal()
        job.do(f"os.setuid({OWNER})")
        os.chown(terminal.name, OWNER, -1)
        self.watch(signal="TERM", suspend=False)
        with open(f"/proc/{self.service.process.pid}/status") as status:
            self.assertIn("NoNewPrivs:\t1", status.read())
        wait_until(lambda: job.name in terminal.read(), "the notice")
        wait_until(lambda: not job.lives, "its end")


if __name__ == "__main__":
    unittest.main()
