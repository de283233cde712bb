"""A made-up GPU server: the double of NVML, a tree in place of /sys and /dev, and real processes."""

import os
import pty
import re
import select
import signal
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

from harness import BINARY, Case
from serving import PATIENCE_S, Service

HOST = "lab1"
IDLE = {"util": 0, "memory_busy": 0, "watts": 118, "sm_mhz": 1980, "graphics_active": 0, "sm": 0,
        "occupancy": 0, "tensor": 0, "dram": 0, "pcie_tx": 40000, "pcie_rx": 60000, "nvlink_tx": 0,
        "nvlink_rx": 0}
BUSY = {**IDLE, "util": 96, "memory_busy": 40, "watts": 590, "graphics_active": 95, "sm": 88,
        "occupancy": 31, "tensor": 52, "dram": 37}
SPINNING = {**IDLE, "util": 100, "watts": 140, "graphics_active": 100, "sm": 12, "occupancy": 2}
STARVED = {**IDLE, "util": 22, "memory_busy": 8, "watts": 190, "graphics_active": 21, "sm": 18,
           "occupancy": 7, "tensor": 9, "dram": 7}
H100 = {"name": "NVIDIA H100 80GB HBM3", "total": 81559, "reserved": 480, "limit": 700, "gpm": 1,
        "memory_mhz": 2619, "celsius": 41, "throttle": 0, "encoder": 0, "decoder": 0, "display": 0,
        "mig": 0, **IDLE}

# Maps what a CUDA process maps, runs each line that it is sent, and answers with its `result`.
PUPPET = """
import mmap, os, subprocess, sys, signal, threading, time
with open(os.environ["PUPPET_LIBRARY"], "rb") as library:
    mapped = mmap.mmap(library.fileno(), 0, prot=mmap.PROT_READ)
orders, answers = (os.open(name, os.O_RDWR) for name in os.environ["PUPPET_PIPES"].split("\\n"))
os.write(answers, b"%d\\n" % os.getpid())
for line in os.fdopen(orders):
    result = ""
    exec(eval(line))
    os.write(answers, str(result).encode() + b"\\n")
"""

# Keeps each process's state in a file, which the double of NVML heeds too.
CUDA_CHECKPOINT = """#!/bin/sh
echo "$*" >>"$NVML_DOUBLE/calls"
if [ "$1" = --get-state ]; then
    cat "$NVML_DOUBLE/state-$3" 2>/dev/null || echo running
    exit
fi
if [ -e "$NVML_DOUBLE/fail-$2" ]; then
    echo "Could not $2 on process ID $4: \\"operation not supported\\"" >&2
    exit 1
fi
[ ! -e "$NVML_DOUBLE/slow-$2" ] || sleep 3
case $2:$(cat "$NVML_DOUBLE/state-$4" 2>/dev/null || echo running) in
lock:running | restore:checkpointed) echo locked ;;
checkpoint:locked) echo checkpointed ;;
unlock:locked) echo running ;;
*) echo "illegal state" >&2 && exit 1 ;;
esac >"$NVML_DOUBLE/next" && mv "$NVML_DOUBLE/next" "$NVML_DOUBLE/state-$4"
"""


class Puppet:
    """A real process with the command line of one's choice, and perhaps another for its parent."""

    def __init__(self, machine, line, parent=None, **options):
        self.machine = machine
        pipes = [machine.folder / f"pipe-{len(machine.puppets)}-{end}" for end in "oa"]
        for pipe in pipes:
            os.mkfifo(pipe)
        self.orders, self.answers = (os.open(pipe, os.O_RDWR) for pipe in pipes)
        # Python runs this before it looks at its arguments, so they may be anything.
        env = {"PYTHONPATH": str(machine.folder / "site"), "PYTHONHOME": sys.base_prefix,
               "PYTHONDONTWRITEBYTECODE": "1", "PUPPET_LIBRARY": str(machine.folder / "libcuda.so.1"),
               "PUPPET_PIPES": "\n".join(map(str, pipes))}
        options = {"args": line, "executable": sys.executable, "env": env, **options}
        self.process = None if parent else subprocess.Popen(**{"stdin": subprocess.DEVNULL, **options})
        if parent:
            parent.do(f"subprocess.Popen(**{options!r})")
        self.pid = int(self.answer())
        self.fd = os.pidfd_open(self.pid)
        machine.puppets.append(self)

    def answer(self):
        line = b""
        while not line.endswith(b"\n"):
            assert select.select([self.answers], [], [], PATIENCE_S)[0], "a puppet gives no answer"
            line += os.read(self.answers, 1)
        return line.decode().strip()

    def do(self, code):
        os.write(self.orders, repr(code).encode() + b"\n")
        return self.answer()

    def start(self, *line, **options):
        return Puppet(self.machine, line, self, **options)

    @property
    def lives(self):
        return not select.select([self.fd], [], [], 0)[0]

    def signal(self, number):
        if self.lives:
            signal.pidfd_send_signal(self.fd, number)

    def close(self):
        self.signal(signal.SIGKILL)
        if self.process:
            self.process.wait()
        for fd in (self.fd, self.orders, self.answers):
            os.close(fd)


class Machine:
    """`gpus` and `driver` are the script's keys. Call `play` after changing them."""

    def __init__(self, folder, gpus=2, library="nvml"):
        self.folder, self.root, self.puppets = folder, folder / "root", []
        self.driver = {"version": "570.86.15"}
        self.gpus = {str(i): {**H100, "uuid": f"GPU-0000000{i}-aaaa-bbbb-cccc-dddddddddddd", "minor": i,
                              "bus": f"00000000:{0x18 + i:02X}:00.0"} for i in range(gpus)}
        self.env = {"NVML_DOUBLE": str(folder), "GPUREAP_HOST_ROOT": str(self.root), "NODE_NAME": HOST,
                    "LD_LIBRARY_PATH": str(Path(BINARY).resolve().parent / library)}
        self.write(folder / "site/sitecustomize.py", PUPPET)
        self.write(folder / "libcuda.so.1", "x" * 4096)
        self.write(folder / "cuda-checkpoint", CUDA_CHECKPOINT).chmod(0o755)
        (self.root / "dev/pts").mkdir(parents=True)
        (self.root / "proc").symlink_to("/proc")
        self.play()

    def close(self):
        for puppet in self.puppets:
            puppet.close()

    def write(self, path, text):
        """Replaces a file at once. A relative path is below the root."""
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = path.with_name(".fresh")
        fresh.write_text(str(text))
        return fresh.replace(path)

    def play(self):
        self.write(self.folder / "script", "".join(
            f"{scope} {key} {one}\n" for scope, keys in {"driver": self.driver, **self.gpus}.items()
            for key, value in keys.items() if value is not None
            for one in (value if isinstance(value, list) else [value])))

    def set(self, scope, keys=(), **more):
        """None takes a key away."""
        (self.driver if scope == "driver"
         else self.gpus.setdefault(str(scope), {})).update(keys, **more)
        self.play()

    def start(self, *line, **options):
        """From a login shell."""
        return (self.puppets[0] if self.puppets else Puppet(self, ["-bash"])).start(*line, **options)

    def seat(self, scope, puppet, mib=20000, kind="compute"):
        self.set(scope, {kind: [*self.gpus[str(scope)].get(kind, []), f"{puppet.pid} {mib}"]})
        return puppet

    def disguise(self, disguises, is_host=True):
        """Gives processes other files in /proc, as {puppet: {"cgroup": TEXT}}. Only the puppets so far
        are seen."""
        proc = self.root / "proc"
        proc.unlink()
        proc.mkdir()
        for name in ("stat", "sys", "meminfo", *(["self"] if is_host else [])):
            (proc / name).symlink_to(f"/proc/{name}")
        for puppet in self.puppets:
            (proc / str(puppet.pid)).mkdir()
            for name in ("stat", "status", "cmdline", "cgroup", "io", "maps"):
                (proc / str(puppet.pid) / name).symlink_to(f"/proc/{puppet.pid}/{name}")
            for name, text in disguises.get(puppet, {}).items():
                self.write(proc / str(puppet.pid) / name, text)

    def add_amd(self, address, node, **files):
        card = f"sys/bus/pci/drivers/amdgpu/{address}"
        for name, value in files.items():
            is_hwmon = re.match(r"[a-z]+\d_", name)
            self.write(f"{card}/{'hwmon/hwmon3/' if is_hwmon else ''}{name}", f"{value}\n")
        domain, bus, slot = (int(part, 16) for part in re.split("[:.]", address)[:3])
        topology = f"sys/class/kfd/kfd/topology/nodes/{node}"
        self.write(f"{topology}/gpu_id", f"{1000 + node}\n")
        self.write(f"{topology}/properties",
                   f"simd_count 1216\nlocation_id {bus << 8 | slot << 3}\ndomain {domain}\n")
        (self.root / "sys/class/kfd/kfd/proc").mkdir(exist_ok=True)
        return self.root / card


class Terminal:
    """A real pseudo-terminal, which the machine's /dev/pts has too."""

    def __init__(self, machine):
        self.master, self.slave = pty.openpty()
        self.name, self.seen = os.ttyname(self.slave), b""
        (machine.root / self.name.lstrip("/")).symlink_to(self.name)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.seen += os.read(self.master, 65536)
        return self.seen.decode(errors="replace")

    def close(self):
        os.close(self.master)
        os.close(self.slave)


class Page:
    """Prometheus text."""

    def __init__(self, text):
        self.text = text
        self.series = [(name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
                       for name, labels, value in re.findall(r"^(\w+)\{(.*)\} (\S+)", text, re.M)]

    def find(self, name, **labels):
        return [(own, value) for metric, own, value in self.series
                if metric in (name, "DCGM_FI_" + name, "gpureap_" + name)
                and all(own.get(key) == (want if want is None else str(want))
                        for key, want in labels.items())]

    def value(self, name, **labels):
        """None if there is no such series."""
        found = self.find(name, **labels)
        assert len(found) <= 1, found
        return found[0][1] if found else None

    def holders(self, **labels):
        return sorted(own.get("holder") or own.get("hpc_job") or own["pod_uid"]
                      for own, _ in self.find("device_holder_info", **labels))


class Agent(Service):
    def __init__(self, machine, *flags, env=None):
        self.flags, self.env = flags, {**machine.env, **(env or {})}
        self.process, self.lines = None, []

    def start(self, listen=("--listen", "127.0.0.1:0"), **options):
        self.process = subprocess.Popen([BINARY, "agent", *listen, *map(str, self.flags)],
                                        stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                        env={**os.environ, **self.env}, **options)
        self.reader = threading.Thread(target=self._read_log, daemon=True)
        self.reader.start()
        self.url = self.wait_for_log(r"(?:listening on|pushing to) (\S+)")[1]
        return self

    def page(self, window="1s"):
        with urllib.request.urlopen(f"{self.url}/metrics" + (f"?window={window}" if window else ""),
                                    timeout=PATIENCE_S) as reply:
            return Page(reply.read().decode())

    def until(self, condition, window="1s"):
        """The first page that meets the condition."""
        deadline = time.monotonic() + PATIENCE_S
        while not condition(page := self.page(window)):
            assert time.monotonic() < deadline, f"gave up waiting:\n{page.text}\n{self.log}"
            time.sleep(0.1)
        return page


class OnMachine(Case):
    def build(self, *arguments, **options):
        self.machine = Machine(self.folder, *arguments, **options)
        self.addCleanup(self.machine.close)
        return self.machine

    def agent(self, *flags, env=None, **options):
        agent = Agent(self.machine, "--interval", "1s", *flags, env=env)
        self.addCleanup(agent.close)
        return agent.start(**options)

    def another_machine(self, host):
        other = Machine(self.folder / host, 1)
        self.addCleanup(other.close)
        other.env["NODE_NAME"] = host
        other.set(0, uuid=f"GPU-{host}")
        return other

    def terminal(self, machine=None):
        terminal = Terminal(machine or self.machine)
        self.addCleanup(terminal.close)
        return terminal
