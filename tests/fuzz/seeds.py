"""What each target starts from: its files in seeds/, the scenarios' files, and the docs' examples."""

import gzip
import re
import struct
import sys
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path.append(str(HERE.parent))

from remote_write import field, labels, time_series, varint  # noqa: E402
from scenario import START, with_moments  # noqa: E402

# The sources whose strings make a target's dictionary.
SOURCES = {
    "audit": "telemetry/*", "telemetry": "telemetry/*", "slurm": "scheduler/slurm_*",
    "kubernetes": "scheduler/kube_*", "remote-write": "telemetry/metric",
    "query-reply": "net/query_reply", "job-log": "progress/*", "config": "model/config*",
    "leases": "scheduler/leases", "staff": "model/staff", "racks": "power/site",
    "meters": "power/meter*", "names": "telemetry/field", "model-config": "model/shape",
    "addresses": "notify/directory", "date": "base/date", "number": "base/unit",
    "gres": "scheduler/slurm_gres", "scrape": "telemetry/metric", "request": "server/wish",
    "process": "agent/role",
}


def words(target):
    paths = ROOT.glob(f"src/{SOURCES[target]}.c") if target in SOURCES else []
    strings = [s for path in paths for s in re.findall(r'"((?:[^"\\\n]|\\.)*)"', path.read_text())]
    parts = {part for s in strings if not s.endswith(".h") for part in s.split("|")}
    return sorted(part for part in parts if re.fullmatch(r"(?a)[-\w ./:=#]{2,40}", part))


def written(target):
    """Each file is a seed; but each line of TARGET.lines is one, with Python's escapes."""
    for path in sorted(HERE.glob(f"seeds/{target}/*")):
        yield path.read_bytes()
    for path in HERE.glob(f"seeds/{target}.lines"):
        for line in path.read_bytes().splitlines():
            yield line.decode("unicode_escape").encode("latin-1")


@cache
def scenario_files(pattern):
    text = "".join(path.read_text("utf-8") for path in sorted(ROOT.glob(f"tests/scenarios/{pattern}")))
    return [re.sub(r"(?m)^\| ?", "", with_moments(lines)).encode()
            for lines in re.findall(r"(?m)^file .*\n((?:\|.*\n)+)", text)]


def examples():
    text = "".join(path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md")))
    # Targets find no zone by its name.
    text = text.replace("Europe/Berlin", '"+01:00"')
    return [block.encode() for block in re.findall(r"(?s)```yaml\n(.*?)```", text)]


def fleet():
    return (HERE / "seeds/telemetry/fleet.prom").read_bytes()


def stalled():
    """Long enough for verdicts: a job that works for an hour, and then idles or hangs for five."""
    for util in 0, 100:
        rows = [f"{START + 600 * i},n1,0,H100,7,{90 - i if i < 6 else util},30000,"
                f"{(440 if i < 6 else 140) + i}" for i in range(36)]
        yield "\n".join(["timestamp,host,index,name,job,utilization.gpu [%],memory.used [MiB],"
                         "power.draw [W]", *rows, ""]).encode()


def files():
    return [*scenario_files("*"), gzip.compress(fleet(), mtime=0), fleet().decode().encode("utf-16")]


def linked():
    """Telemetry, beside what tells who held it."""
    return [samples + b"\f" + saved for samples in [fleet(), *stalled()]
            for saved in [*written("slurm"), *written("kubernetes")]]


def chunk():
    """Three samples a minute apart, of which the last differs."""
    return (b"\0\3" + varint(2000 * START) + struct.pack(">d", 80) + varint(60000)
            + int("0" + "0" + "11" + "01100" + "000001" + "1", 2).to_bytes(2, "big"))


def states():
    def numbers(*values):
        return struct.pack(f"<{len(values)}q", *values)

    series, gpu = b"train_loss\0pod\0a\0", struct.pack("<I", 5 << 8) + b"GPU-a"
    return [numbers(len(series)) + series + numbers(1000 * START, 1, *range(6), 0, 0, 0),
            numbers(len(gpu)) + gpu + numbers(1, 2) + bytes(24) + numbers(0)]


MADE = {
    "audit": lambda: [*written("telemetry"), *files(), *stalled(), *linked()],
    "telemetry": files,
    "slurm": lambda: scenario_files("slurm-*"),
    "kubernetes": lambda: scenario_files("kubernetes-*"),
    "remote-write": lambda: [b"".join(map(time_series, fleet().decode().splitlines()))],
    "scrape": lambda: [fleet(), re.sub(rb" \d+\n", b"\n", fleet())],
    "remote-read": lambda: [field(1, labels("up") + field(2, b"\x18\x01" + field(4, chunk())))],
    "xor-chunk": lambda: [chunk()],
    "query-reply": lambda: [(HERE / "seeds/telemetry/reply.json").read_bytes()],
    "config": examples,
    "leases": lambda: scenario_files("leases.*"),
    "state": states,
}


def find(target):
    return [*written(target), *MADE.get(target, list)()]
