"""Tries the large stated limits under a cap on memory and CPU time, and prints what each took.

Usage: bench/limits.py [WORD...]. With words, only the limits whose names have one are tried.
It fails if input at a limit is refused, or input past it is not. All inputs are made up.
tests/test_limits.py has the small limits.
"""

import json
import re
import socket
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(1, str(Path(__file__).resolve().parent.parent / "tests"))

from billing import MARCH, judge_until, spend  # noqa: E402
from capped import (GIB, HEADER, MIB, POD_LIST, REPLY, ROW, SACCT, SLURM_JSON, bomb,  # noqa: E402
                    cap_service, job_row, pack, padded, run_capped)
from fleets import now_ms  # noqa: E402
from ledgers import DAY, Ledger  # noqa: E402
from remote_write import field, labels, snappy, varint  # noqa: E402
from serving import Service  # noqa: E402

MEMORY, CPU_S = 4 * GIB, 120
AUDIT = "audit", "--threads", 2, "gpu.csv"
POWER = "report", "power", "gpu.csv", "--racks", "racks.csv", "--readings"
TIMES = 1772323200, 1772323260
JOB = json.dumps({"job_id": 1, "allocation_nodes": 1, "nodes": "n1", "state": {"current": "COMPLETED"},
                  "time": {"start": TIMES[0], "end": TIMES[1]},
                  "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 1}]},
                  **{f"unused{i}": {"set": True, "infinite": False, "number": i} for i in range(40)}})
POD = json.dumps({"metadata": {"name": "p", "labels": {f"label{i}": "x" * 20 for i in range(50)}},
                  "spec": {"containers": [{}]}})


def sized(start, unit, end, size):
    """gzip of just that many bytes: the start, the unit over and over, blanks and the end."""
    block = unit * (MIB // len(unit))
    count, rest = divmod(size - len(start) - len(end), len(block))
    return pack(start) + pack(block) * count + pack(padded(unit * (rest // len(unit)), rest) + end)


def devices(past):
    return HEADER + "".join(f"{t}, GPU-{i}, 5 %\n" for t in TIMES for i in range(99_999 + past))


def gpu_series(past):
    """A thousand pods take turns on 2,000 GPUs."""
    return "timestamp,uuid,pod,utilization.gpu\n" + "".join(
        f"{TIMES[0] + i // 2000 * 60},GPU-{i % 2000},p{i // 2000},5\n" for i in range(1_999_999 + past))


def other_series(past):
    return "".join(f'vllm:request_success_total{{pod="p{i}"}} 1 {TIMES[0]}000\n'
                   for i in range(2_000_000 + past))


def long_labels(past):
    label = pack("x" * (MIB // 2 - 64))
    return b"".join(pack(f'kube_pod_labels{{pod="p{i}",a="') + label + pack(f'"}} 1 {TIMES[0]}000\n')
                    for i in range(2048 + past))


def placements(past):
    return SACCT + "".join(job_row(i + 1, "n[1-10000]", "gres/gpu=10000") for i in range(2000)) + (
        job_row(9999, "n1") * past)


def leases(past):
    return "tenant,hosts\n" + "".join(f"a,r{i}n[1-100000]\n" for i in range(5)) + "a,more\n" * past


def leases_of_one(past):
    days = [time.strftime("%F", time.gmtime(86400 * (11000 + i))) for i in range(10_001 + past)]
    return "tenant,hosts,from,to\n" + "".join(
        f"t{i % 2},n1,{start},{end}\n" for i, (start, end) in enumerate(zip(days, days[1:])))


# The name, the words of the refusal, the flags before the file, and the file given how far past it is.
FILES = [
    ("100,000 devices", "limit of 100000", AUDIT, devices),
    ("2,000,000 series of GPUs", "limit of 2000000", AUDIT, gpu_series),
    ("2,000,000 other series", "limit of 2000000", AUDIT, other_series),
    ("1 GiB of their labels", "limit of 1 GiB", AUDIT, long_labels),
    ("1 GiB from sacct", "limit of 1024 MiB", AUDIT,
     lambda past: sized(SACCT, job_row(1, "n1"), "\n", GIB + past)),
    ("1 GiB of Slurm's JSON", "limit of 1024 MiB", AUDIT,
     lambda past: sized(SLURM_JSON, JOB + ",", JOB + "]}", GIB + past)),
    ("1 GiB of pods", "limit of 1024 MiB", AUDIT,
     lambda past: sized(POD_LIST, POD + ",", POD + "]}", GIB + past)),
    ("20,000,000 hosts of jobs", "limit of 20000000", AUDIT, placements),
    ("500,000 leased hosts", "limit of 500000", (*AUDIT, "--leases"), leases),
    ("10,000 leases of one host", "limit of 10000", (*AUDIT, "--leases"), leases_of_one),
    ("512 MiB of power readings", "limit of 512 MiB", POWER,
     lambda past: sized("time,rack,watts\n", "2026-03-01T00:00:00Z,r,9000\n", "\n", 512 * MIB + past)),
]
# Each would unpack to 100 GiB.
BOMBS = [
    ("blank lines", "512 KiB a row", HEADER + ROW, "\n"),
    ("one line", "limit of 1 MiB", HEADER + ROW, "x"),
    ("one series", "samples in a series", REPLY + '{"metric": {}, "values": [', '[1,"1"],'),
    ("a scheduler's list", "limit of 1024 MiB", POD_LIST, "0,"),
]


def cells(seconds, kib):
    return f"{seconds:.1f} s, {kib / 1024:,.0f} MiB"


def measure(folder, words, *args):
    """`words` are those of the refusal that is expected, if one is."""
    done = run_capped(folder, *args, memory=MEMORY, cpu_s=CPU_S,
                      before=("/usr/bin/time", "-o", "used", "-f", "%U %S %M"))
    user, system, kib = (folder / "used").read_text().split()[-3:]
    if done.returncode != (2 if words else 0) or (words or "") not in done.stderr:
        return f"FAILED with {done.returncode}: {done.stderr[-200:].strip()}"
    return cells(float(user) + float(system), int(kib))


def try_file(folder, words, flags, content):
    (folder / "gpu.csv").write_text(HEADER + "".join(f"{t}, GPU-a, 5 %\n" for t in TIMES))
    (folder / "racks.csv").write_text("rack,hosts\nr,n1\n")
    (folder / "input").write_bytes(content.encode() if isinstance(content, str) else content)
    return measure(folder, words, *flags, "input")


def try_focus(folder):
    """Each day of an account has two rows."""
    service, results = Service(folder), []
    service.token()
    for words, tenants, days in (None, range(2000), 25), ("limit of 100000 rows", [2000], 1):
        with Ledger(service) as ledger:
            judge_until(ledger, MARCH + 32 * DAY)
            for tenant in tenants:
                for day in range(days):
                    spend(ledger, MARCH + day * DAY, "working", 1, tenant=f"t{tenant}")
        results.append(measure(folder, words, "report", "showback", "--data", service.data,
                               "--period", "2025-03", "--focus"))
    return results


def series_body(name, label, values):
    sample, start = field(2, b"\x10" + varint(now_ms())), labels(name)
    return snappy(b"".join(field(1, start + field(1, field(1, label) + field(2, value)) + sample)
                           for value in values))


# Each of these yields the statuses up to the limit, and then the status past it. The samples are
# taken in, and not yet judged.

def send_gpus(service, token):
    for numbers in range(100_000), [100_000]:
        body = series_body("DCGM_FI_DEV_GPU_UTIL", b"UUID", (b"GPU-%d" % i for i in numbers))
        yield [service.write(body, token).status]


def send_series(service, token):
    def send(first, count):
        return service.write(series_body("vllm:request_success_total", b"pod", (
            b"p%d" % i for i in range(first, first + count))), token).status
    yield [send(first, 100_000) for first in range(0, 2_000_000, 100_000)]
    yield [send(2_000_000, 1)]


def send_backlog(service, token):
    """A sample waits with its labels, which are the quickest way to fill the room."""
    def send(batch):
        return service.write(series_body("vllm:request_success_total", b"pod", (
            b"%08d" % (batch * 1024 + i) + b"x" * 8192 for i in range(1024))), token).status
    yield [send(batch) for batch in range(96)]
    yield [send(96)]


def send_clusters(service, token):
    for numbers in range(256), [256]:
        yield [service.write(snappy(b""), token, cluster=i).status for i in numbers]


def connect(service, _):
    url = urlsplit(service.url)
    with ExitStack() as clients:
        def ask(number):
            source = f"127.0.0.{1 + number // 128}", 0
            client = socket.create_connection((url.hostname, url.port), 60, source)
            clients.enter_context(client)
            client.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            return int(client.recv(999).split()[1])
        yield [ask(i) for i in range(512)]
        yield [ask(512)]


SERVED = [("Service: 100,000 GPUs", send_gpus, 400),
          ("Service: 2,000,000 other series", send_series, 400),
          ("Service: 768 MiB waiting", send_backlog, 503),
          ("Service: 256 clusters", send_clusters, 403),
          ("Service: 512 connections", connect, 503)]


def used_by(pid):
    """CPU seconds and peak KiB so far."""
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return sum(map(int, ticks)) / 100, int(peak)


def try_service(folder, send, refusal):
    results, before = [], 0
    with Service(folder, {"server": {"request_timeout": "10m"}}) as service:
        cap_service(service, MEMORY, 600 if send in (connect, send_clusters) else 0)
        for wanted, statuses in zip(({200, 204}, {refusal}), send(service, service.token("ingest"))):
            seconds, kib = used_by(service.process.pid)
            results.append(cells(seconds - before, kib) if set(statuses) <= wanted
                           else f"FAILED with {sorted(set(statuses))}")
            before = seconds
    return results


def trials():
    """Each name, and a function from a folder to the results at the limit and past it."""
    for name, words, flags, make in FILES:
        yield name, lambda f: [try_file(f, None, flags, make(0)), try_file(f, words, flags, make(1))]
    yield "100,000 rows of FOCUS", try_focus
    for name, words, start, unit in BOMBS:
        yield f"100 GiB bomb: {name}", lambda f: [
            "", try_file(f, words, AUDIT, pack(bomb(start, unit, 100 * GIB)))]
    for name, send, refusal in SERVED:
        yield name, lambda f: try_service(f, send, refusal)


def main(words):
    failed = False
    print("| Limit | At it | Past it |\n|---|---|---|")
    for name, attempt in trials():
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as folder:
                results = attempt(Path(folder))
            print("|", " | ".join([name, *results]), "|", flush=True)
            failed |= any("FAILED" in result for result in results)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
