"""Runs the real binary under a cap on memory and CPU time, and makes inputs that try to pass it."""

import gzip
import resource
import subprocess
from functools import cache
from pathlib import Path

from harness import BINARY
from remote_write import varint

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
HEADER = "timestamp, uuid, utilization.gpu [%]\n"
ROW = "2026/03/01 00:00:00, GPU-a, 5 %\n"
SACCT = "JobID|State|Start|End|NodeList|AllocTRES\n"
REPLY = '{"status": "success", "data": {"resultType": "matrix", "result": ['
SLURM_JSON = '{"meta": {"plugin": {"data_parser": ""}}, "jobs": ['
POD_LIST = '{"apiVersion": "v1", "kind": "PodList", "items": ['


@cache
def is_sanitized():
    return b"san_init" in Path(BINARY).read_bytes()


def cap(memory, cpu_s):
    """What to put before a command. A sanitizer maps terabytes, and is many times slower."""
    if is_sanitized():
        return ["prlimit", f"--cpu={30 * cpu_s}"]
    return ["prlimit", f"--data={memory}", f"--cpu={cpu_s}", "--core=0"]


def run_capped(folder, *args, memory=256 * MIB, cpu_s=20, before=()):
    return subprocess.run([*before, *cap(memory, cpu_s), BINARY, *map(str, args)], cwd=folder,
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")


def pack(text):
    return gzip.compress(text.encode() if isinstance(text, str) else text, 6, mtime=0)


def bomb(start, unit, size, end=""):
    """gzip of `start`, about `size` bytes of `unit` over and over, and `end`."""
    return pack(start) + pack(unit * (MIB // len(unit))) * (size // MIB) + pack(end)


def padded(text, size, filler=" "):
    return text + filler * (size - len(text))


def job_row(number, hosts, tres="gres/gpu=1"):
    return f"{number}|COMPLETED|2026-03-01T00:00:00|2026-03-01T01:00:00|{hosts}|{tres}\n"


def cap_service(service, memory, threads):
    """Each connection and each cluster has a thread, whose whole stack counts, used or not."""
    memory += threads * max(resource.getrlimit(resource.RLIMIT_STACK)[0], 8 * MIB)
    if not is_sanitized():
        resource.prlimit(service.process.pid, resource.RLIMIT_DATA, (memory, memory))


def write_request(size):
    """A remote write of just that many bytes unpacked, in a field that no version reads. It packs
    twenty to one, as literal bytes and then copies of 64."""
    start = b"\x7a" + varint(size - 1 - len(varint(size - 5)))
    copies, rest = divmod(size - len(start) - 1, 64)
    literal = start + bytes(1 + rest)
    return varint(size) + bytes([0xF0, len(literal) - 1]) + literal + b"\xfe\x01\x00" * copies
