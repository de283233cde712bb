"""Telemetry that ends near the present, and a test case that holds a service to its audit."""

import time
from contextlib import closing
from itertools import groupby

import database
import windows
from harness import Case, audit, simulate
from remote_write import encode
from serving import Service, wait_until

MINUTE, HOUR, DAY = 60000, 3600000, 86400000
CLASSES = {"classify": [{"namespace": "training", "class": "training"}],
           "classes": {name: {"suspect_after": "20m", "zombie_after": "1h"}
                       for name in ("training", "unclassified")}}
QUICK = {"lateness": "3s", "poll_interval": "1s", **CLASSES}
LIVE = {"slot": "1s", "lateness": "3s", "poll_interval": "1s"}


def now_ms():
    return time.time_ns() // 10**6


def minutes_ago(count):
    return (now_ms() // MINUTE - count) * MINUTE


def rfc3339(time_ms):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time_ms // 1000))


def time_of(line):
    return int(line.rpartition(" ")[2])


def moved(lines, by_ms):
    return [f"{line.rpartition(' ')[0]} {time_of(line) + by_ms}" for line in lines]


def simulated(gpus=8, hours=6, end_ms=None):
    """A list of rounds, a minute apart. Each is the lines of one time."""
    text = simulate("--gpus", gpus, "--duration", f"{hours}h", "--interval", "1m", "--seed", 3)
    lines = sorted((line for line in text.splitlines() if line[0] != "#"), key=time_of)
    lines = moved(lines, (end_ms or minutes_ago(1)) - time_of(lines[-1]))
    return [list(round) for _, round in groupby(lines, time_of)]


def gpu(host, util, time_ms=None, pod="fit"):
    """One GPU's lines. Its power wavers, as that of a live one does."""
    labels = (f'{{gpu="0",UUID="GPU-{host}",modelName="NVIDIA H100 80GB HBM3",Hostname="{host}",'
              f'namespace="training",pod="{pod}"}}')
    watts = 100 + 5 * util + (time_ms or now_ms()) // 1000 % 7
    return [f"DCGM_FI_DEV_{name}{labels} {value}" + (f" {time_ms}" if time_ms else "")
            for name, value in (("GPU_UTIL", util), ("FB_USED", 30000), ("POWER_USAGE", watts))]


def steady(host, util, minutes=120, end_ms=None, **options):
    end_ms = end_ms or minutes_ago(1)
    return [gpu(host, util, time_ms, **options)
            for time_ms in range(end_ms - minutes * MINUTE, end_ms + 1, MINUTE)]


def joined(rounds):
    return [line for round in rounds for line in round]


def batches(rounds, size):
    return [joined(rounds[i:i + size]) for i in range(0, len(rounds), size)]


def end_of(rounds):
    """How far they let a service judge, with a lateness of under a minute."""
    return time_of(rounds[-1][0]) - MINUTE


class Served(Case):
    def serve(self, config=QUICK, *flags, name="service", environment=None, **options):
        (self.folder / name).mkdir(exist_ok=True)
        service = Service(self.folder / name, config, *flags, env=environment)
        self.addCleanup(service.close)
        return service.start(**options)

    def send(self, service, token, lines, status=204, **parameters):
        reply = service.write(encode(lines), token, **parameters)
        self.assertEqual(reply.status, status, reply.text)
        return reply

    def judged_ms(self, service, cluster="", tenant=""):
        return service.sql("SELECT coalesce(max(judged_until_ms), 0) FROM streams "
                           "WHERE cluster = ? AND tenant = ?", cluster, tenant)[0][0]

    def await_judged(self, service, time_ms, **stream):
        wait_until(lambda: self.judged_ms(service, **stream) >= time_ms, "it to be judged")

    def source(self, service, **filters):
        """The one source that fits, once it is listed."""
        [source] = wait_until(lambda: [s for s in service.items("sources")
                                       if filters.items() <= s.items()], f"a source with {filters}")
        return source

    def audit_rounds(self, service, rounds, end_ms=None):
        file = self.write("fleet.prom", "\n".join(joined(rounds)) + "\n")
        return audit(file, "--config", service.config, "--to", rfc3339(end_ms or end_of(rounds)))

    def assert_ledger(self, service, report, **options):
        self.assertGreater(report["totals"]["gpu_hours"]["zombie"], 0)
        with closing(database.connect(service.data)) as ledger:
            ledger.execute("BEGIN")
            windows.check_against(ledger, report, **options)

    def assert_as_audited(self, service, rounds):
        self.await_judged(service, end_of(rounds))
        self.assert_ledger(service, self.audit_rounds(service, rounds))
