"""The agent's cost on the double of NVML with 8 GPUs, each with a trainer and its four data loaders, on
a machine with 1,000 other processes. The peer is Prometheus's node exporter, which such a machine
has too, scraped at the same pace in the same run."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parent.parent / "tests"))
from machine import BUSY, Agent, Machine  # noqa: E402
from serving import Service, wait_until  # noqa: E402

GPUS, LOADERS, OTHERS, SCRAPE_S = 8, 4, 1000, 15
MOST_CORE_PCT, MOST_MB = 0.5, 8


def cpu_s(pid):
    return sum(int((task / "schedstat").read_text().split()[0])
               for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9


def anonymous_mb(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["RssAnon"].split()[0]) * 1024 / 1e6


def start_peer():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    peer = subprocess.Popen(["prometheus-node-exporter", "--web.listen-address=%s:%d" % address],
                            stderr=subprocess.DEVNULL)
    wait_until(lambda: socket.socket().connect_ex(address) == 0, "the peer")
    return peer, "http://%s:%d" % address


def measure(pids, urls, seconds):
    """For each: the share of a core, and the most anonymous memory."""
    before, most, start = [cpu_s(pid) for pid in pids], [0] * len(pids), time.monotonic()
    for second in range(seconds):
        for url in urls if second % SCRAPE_S == 0 else ():
            urllib.request.urlopen(url + "/metrics").read()
        most = [max(mb, anonymous_mb(pid)) for mb, pid in zip(most, pids)]
        time.sleep(max(start + second + 1 - time.monotonic(), 0))
    return [(100 * (cpu_s(pid) - was) / seconds, mb) for pid, was, mb in zip(pids, before, most)]


def run(folder, seconds, children):
    m = Machine(folder, GPUS)
    try:
        for gpu in range(GPUS):
            trainer = m.seat(gpu, m.start("python", f"train{gpu}.py"))
            m.set(gpu, BUSY)
            for _ in range(LOADERS):
                trainer.start("python", f"train{gpu}.py")
        children += [subprocess.Popen(["sleep", str(seconds + 600)]) for _ in range(OTHERS)]
        peer, peer_url = start_peer()
        children.append(peer)
        with Service(folder) as service, Agent(m) as scraped:
            pushing = Agent(m, "--push", service.url, env={"GPUREAP_TOKEN": service.token("ingest")})
            try:
                pushing.start(listen=())
                assert len(scraped.page().holders()) == GPUS
                figures = measure([scraped.process.pid, pushing.process.pid, peer.pid],
                                  [scraped.url, peer_url], seconds)
                assert service.items("sources")[0]["samples"] > seconds * GPUS
                return figures
            finally:
                pushing.close()
    finally:
        m.close()


def main(seconds="300"):
    children = []
    with tempfile.TemporaryDirectory() as folder:
        try:
            *ours, peer = figures = run(Path(folder), int(seconds), children)
        finally:
            for child in children:
                child.kill()
                child.wait()
    print(f"{seconds} s on {os.cpu_count()} cores     of a core  anonymous memory   of the peer's")
    for name, (pct, mb) in zip(("agent, scraped", "agent, pushing", "node exporter"), figures):
        print(f"{name:22}{pct:8.3f}%{mb:15.1f} MB{pct / peer[0]:9.2f}{mb / peer[1]:6.2f}")
    is_met = all(pct < MOST_CORE_PCT and mb < MOST_MB for pct, mb in ours)
    print(f"The target of under {MOST_CORE_PCT}% and {MOST_MB} MB is {'met' if is_met else 'MISSED'}.")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
