"""For tests of the packages, and of a gpureap that is used far from the checkout."""

import json
import re
import shlex
import subprocess

from harness import ROOT, Case, check_sums, run, simulate
from serving import Service

VERSION = run("--version").stdout.split()[1]


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, timeout=900, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def package(ending):
    """One of those that ./dev package has made."""
    found, = (ROOT / "build-package").glob(f"gpureap[-_]{VERSION}[-_]*{ending}")
    return found


def unpack(prefix):
    output("tar", "-xf", package(".tar.gz"), "--strip-components=1", "-C", prefix)
    return prefix


def setting(unit, key):
    """The words of a unit file's setting."""
    return shlex.split(re.search(rf"^{key}=(.*)", unit.read_text(), re.M)[1])


class Program(Service):
    """A service or an agent that is started by a command of one's choice."""

    def __init__(self, *command, env=None):
        self.command, self.env = list(map(str, command)), env
        self.process = self.url = self.tls = self.admin = None

    def launch(self, _listen=None, **_options):
        self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                        cwd="/", env=self.env)
        self.follow_log()


class Installed(Case):
    def assert_audits(self, gpureap, folder=None, seen_as=None):
        """`gpureap` is a command, to which `folder` is `seen_as`."""
        folder = folder or self.folder
        (folder / "fleet.prom").write_text(simulate("--gpus", 16, "--duration", "6h"))
        report = json.loads(output(*gpureap, "audit", "--json", f"{seen_as or folder}/fleet.prom",
                                   cwd="/"))
        check_sums(report)
        expected = json.loads(run("audit", "--json", folder / "fleet.prom").stdout)
        self.assertGreater(report["totals"]["gpu_hours"]["zombie"], 0)
        self.assertEqual(report["totals"], expected["totals"])

    def assert_serves(self, gpureap, data, arguments=None):
        arguments = arguments or ["serve", "--data", data]
        with Program(*gpureap, *arguments, "--listen", "127.0.0.1:0") as service:
            token = output(*gpureap, "token", "create", "--data", data, "--role", "viewer", cwd="/")
            self.assertEqual(service.api("session", token.strip())["role"], "viewer")
            self.assertEqual(service.get("/readyz").status, 200)
            self.assertIn("Dygraph", service.get("/app/dygraph.min.js").text)
