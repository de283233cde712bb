"""Starts the real servers of tests/testbed, on loopback, for as long as a test module runs."""

import os
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

import harness

BLOCK = 25
guards = []


def free_ports(count):
    """The first of `count` free ports in a row, below those that the kernel hands to clients.
    The last port of their block stays bound, which keeps other tests out of it."""
    assert count < BLOCK
    for first in range(20000, 32000, BLOCK):
        guard = socket.socket()
        try:
            guard.bind(("127.0.0.1", first + BLOCK - 1))
            for port in range(first, first + count):
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
        except OSError:
            guard.close()
            continue
        guards.append(guard)
        return first
    raise OSError("no free ports")


class Bed:
    """One run of tests/testbed/NAME.sh. `env` holds what the script exports in its env file."""

    def __init__(self, name, *arguments, prepare=None, cleanup=unittest.addModuleCleanup):
        folder = tempfile.TemporaryDirectory(prefix=f"gpureap-{name}-")
        cleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.script = harness.ROOT / "tests" / "testbed" / f"{name}.sh"
        if prepare:
            prepare(self.folder)
        self.port = free_ports(10)
        cleanup(self.call, "down")
        self.call("up", *arguments)
        lines = (self.folder / "env").read_text().splitlines()
        self.env = dict(line.removeprefix("export ").split("=", 1) for line in lines)

    def call(self, verb, *arguments):
        subprocess.run([self.script, verb, self.folder, *map(str, arguments)], check=True, timeout=300,
                       stdin=subprocess.DEVNULL, env={**os.environ, "TESTBED_PORT": str(self.port)})


def wait_for_the_disk(folder):
    """Prepares PostgreSQL's bed for a benchmark."""
    (folder / "flags").write_text("--fsync=on\n")


class SlurmCommands:
    """For a test case whose `bed` is Slurm's."""

    def slurm(self, *command):
        return subprocess.run(command, env={**os.environ, **self.bed.env}, check=True,
                              cwd=self.bed.folder, stdout=subprocess.PIPE, text=True).stdout.strip()
