"""Measures the service on simulated remote writes.

Usage: bench/service.py FOLDER [scale] [churn] [size]. GPUS and MINUTES size the first.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import api
from ledgers import DAY, HOUR, NOW, Ledger
from serving import BINARY, Reply, Service, wait_until

MINUTE = 60_000
SENDER = Path(BINARY).parent / "sender"
LATENESS = 5 * MINUTE


class Sender:
    def __init__(self, service, gpus, start, interval, pod_life=0, *other_urls, **env):
        self.service, self.time, self.interval = service, start, interval
        self.process = subprocess.Popen(
            [SENDER, *map(str, (gpus, start, interval, pod_life, service.url, *other_urls))], text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={"TOKEN": service.token("ingest"), **env})

    def send(self, length):
        """Returns the samples so far."""
        print(length // self.interval, file=self.process.stdin, flush=True)
        self.time += length
        return int(self.process.stdout.readline())

    def wait_for_verdicts(self, slack=0):
        due = self.time - self.interval - LATENESS - MINUTE - slack
        while not self.service.sql("SELECT 1 FROM streams WHERE cluster = '' AND judged_until_ms >= ?",
                                   due):
            time.sleep(0.5)

    def close(self):
        self.process.communicate()


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(process, kind="VmHWM"):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(kind + ":")[2].split()[0]) * 1024 / 1e6


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def start_victoria(folder):
    address = "127.0.0.1:" + os.environ.get("TESTBED_PORT", "18428")
    log = folder / "victoria.log"
    with log.open("w") as file:
        process = subprocess.Popen(["victoria-metrics", "-storageDataPath", folder / "victoria",
                                    "-httpListenAddr", address], stderr=file)
    wait_until(lambda: "starting http server" in log.read_text() or process.poll())
    return process, "http://" + address


def probe(service, times, stop):
    """Asks for each of the API benchmark's pages in turn, four a second."""
    (finding, workload), = service.sql("SELECT max(id), workload FROM findings")
    connection, headers = service.connect(), {"Authorization": "Bearer " + service.token()}
    paths = api.paths(workload, finding)
    while not stop.wait(0.25):
        path, start = paths[len(times) % len(paths)], time.perf_counter()
        connection.request("GET", path, headers=headers)
        reply = Reply(connection.getresponse())
        assert reply.status == 200, (path, reply.text)
        times.append(((time.perf_counter() - start) * 1000, path))


def send_evenly(sender, minutes):
    """Never more than a minute ahead of where a sender in real time would find the service."""
    for _ in range(minutes):
        samples = sender.send(MINUTE)
        if sender.time - sender.first > 7 * MINUTE:
            sender.wait_for_verdicts(slack=2 * MINUTE)
    return samples


def scale(folder):
    """The thresholds are short, so that the usual share of the fleet has findings."""
    gpus, minutes, warm_up = int(os.environ.get("GPUS", 100_000)), int(os.environ.get("MINUTES", 9)), 10
    classes = {"unclassified": {"zombie_after": "4m"}}
    service = Service(fresh(folder), {"classes": classes, "hang": {"suspect_after": "2m"}})
    service.token()
    with Ledger(service) as ledger:
        api.fill(ledger, 2400)
        ledger.db.execute("UPDATE gpureap SET next_id = ?", [ledger.last_id + 1])
    victoria, url = start_victoria(folder)
    times, stop = [], threading.Event()
    try:
        with service:
            start = NOW - NOW % MINUTE - (warm_up + minutes + 6) * MINUTE
            sender = Sender(service, gpus, start, 15_000, 0, url)
            sender.first, both = start, (service.process, victoria)
            before = send_evenly(sender, warm_up), [cpu_seconds(p) for p in both]
            samples = send_evenly(sender, minutes) - before[0]
            ours, theirs = (cpu_seconds(p) - earlier for p, earlier in zip(both, before[1]))
            prober = threading.Thread(target=probe, args=(service, times, stop))
            prober.start()
            send_evenly(sender, 6)
            sender.close()
            stop.set()
            prober.join()
            peaks = [megabytes(p) for p in both]
            source, = service.items("sources")
            assert not source["late_samples"] and not source["dropped_samples"], source
            (workloads, findings), = service.sql(
                "SELECT count(*), sum(verdict <> 'working') FROM workloads "
                "WHERE live AND cluster IS NULL")
    finally:
        stop.set()
        victoria.terminate()
        victoria.wait()
    print(f"{gpus} GPUs, {workloads} workloads ({findings} not working), {samples} samples "
          f"in {minutes} simulated minutes")
    for name, cpu, peak in zip(("gpureap", "VictoriaMetrics"), (ours, theirs), peaks):
        print(f"  {name:16} {cpu / minutes / 60:5.3f} cores {cpu / samples * 1e6:5.2f} µs a sample "
              f"({cpu / ours:4.2f}x) {peak:5.0f} MB")
    times.sort()
    print(f"  API meanwhile, {len(times)} requests: median {times[len(times) // 2][0]:.1f} ms, "
          f"p99 {times[len(times) * 99 // 100][0]:.1f} ms, worst {times[-1][0]:.0f} ms")
    for ms, path in times[:-6:-1]:
        print(f"    {ms:4.0f} ms {path}")


def month(folder, gpus, pod_life, after_each_day=lambda day, service: None):
    """Returns the service, stopped."""
    with Service(fresh(folder), {"retention": "40d"}) as service:
        sender = Sender(service, gpus, NOW - NOW % DAY - 31 * DAY, 2 * MINUTE, pod_life)
        for day in range(1, 32):
            sender.send(DAY)
            sender.wait_for_verdicts()
            after_each_day(day, service)
        sender.close()
    return service


def churn(folder):
    def report(day, service):
        if day % 5 == 1:
            (pods,), = service.sql("SELECT count(*) FROM workloads")
            (state,), = service.sql("SELECT sum(length(bytes)) FROM stream_states")
            print(f"  day {day:2}: {pods:6} pods so far, {megabytes(service.process, 'VmRSS'):4.0f} MB "
                  f"resident, {megabytes(service.process):4.0f} MB at most, "
                  f"state {state / 1e3:4.0f} kB")
    print("256 GPUs, whose pods each last an hour and have a request counter")
    report_size(month(folder, 256, HOUR, report), 256)


def size(folder):
    print("256 GPUs, whose jobs last hours or days")
    report_size(month(folder, 256, 0), 256)


def report_size(service, gpus):
    """Has the retention remove all the detail, by moving the stream's clock on."""
    def kilobytes():
        (used,), = service.sql("SELECT sum(pgsize) FROM dbstat "
                               "WHERE name NOT IN ('stream_states', 'signals')")
        return used / 1e3 / gpus / 31
    (workloads,), = service.sql("SELECT count(*) FROM workloads")
    whole = kilobytes()
    (signals,), = service.sql("SELECT (SELECT sum(pgsize) FROM dbstat WHERE name = 'signals') * 1.0 "
                              "/ (max(from_ms) - min(from_ms)) FROM signals")
    service.sql("UPDATE streams SET judged_until_ms = judged_until_ms + ?", 50 * DAY)
    with service:
        service.wait_for_log("removed the detail")
    print(f"  {workloads / gpus / 31:.1f} workloads a GPU-day; "
          f"the ledger takes {whole:.2f} kB a GPU-day, "
          f"and {kilobytes():.2f} kB for good; signals take {signals * DAY / 1e3 / gpus:.2f} kB more")


if __name__ == "__main__":
    for name in sys.argv[2:] or ["scale", "churn", "size"]:
        {"scale": scale, "churn": churn, "size": size}[name](Path(sys.argv[1]) / name)
