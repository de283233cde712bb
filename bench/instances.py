"""Measures one, two and four instances on a real PostgreSQL, beside one service on SQLite.

Usage: bench/instances.py [COUNT...], where 0 is SQLite. GPUS sizes the simulated fleet."""

import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[1:1] = str(TESTS), str(TESTS / "system")

import database  # noqa: E402
from bed import Bed, wait_for_the_disk  # noqa: E402
from ledgers import NOW  # noqa: E402
from service import LATENESS, MINUTE, Sender, cpu_seconds, megabytes  # noqa: E402
from serving import Service, wait_until  # noqa: E402

CLUSTERS = "north", "east", "south", "west"
GPUS = int(os.environ.get("GPUS", 20_000))
# A large fleet is judged this often.
STEP, STEPS = 3 * MINUTE, 3
CONFIG = {"classes": {"unclassified": {"zombie_after": "4m"}}, "hang": {"suspect_after": "2m"}}


def database_seconds(bed):
    """Of the server and all its processes, living or not."""
    parent, ticks = (bed.folder / "data/postmaster.pid").read_text().split()[0], 0
    for pid in parent, *Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
        try:
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
        except OSError:
            continue
    return ticks / os.sysconf("SC_CLK_TCK")


class Turn(threading.Thread):
    """Samples for how long the writers' turn is held."""

    def __init__(self, address):
        super().__init__(daemon=True)
        self.address, self.seconds, self.ended = address, 0, threading.Event()
        self.start()

    def run(self):
        with closing(database.Postgres(self.address)) as db:
            db.own.autocommit, last = True, time.monotonic()
            while not self.ended.wait(0.05):
                [(held,)] = db.execute("SELECT count(*) FROM pg_locks "
                                       "WHERE objid = 1735423346 AND granted")
                self.seconds, last = self.seconds + held * (time.monotonic() - last), time.monotonic()


class Run:
    def __init__(self, stack, bed, count):
        self.bed, self.address = bed, count and database.new_schema(bed.env["URL"])
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.crew = [stack.enter_context(self.make(folder / str(i))) for i in range(max(count, 1))]
        first, *others = self.crew
        start = NOW - NOW % MINUTE - (STEPS + 5) * STEP
        self.senders = [Sender(first, GPUS // len(CLUSTERS), start, 15_000, 0, *(s.url for s in others),
                               TOKEN=first.token("ingest", cluster=cluster), BALANCED="1",
                               UNTIL_MS=str(NOW))
                        for cluster in CLUSTERS]
        for sender in self.senders:
            stack.callback(sender.close)

    def make(self, folder):
        (folder / "data").mkdir(parents=True)
        if self.address:
            (folder / "data/postgresql").write_text(self.address)
        return Service(folder, CONFIG)

    def send(self, length):
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda sender: sender.send(length), self.senders))

    def await_verdicts(self):
        due = self.senders[0].time - LATENESS - MINUTE
        while self.crew[0].sql("SELECT 1 FROM streams WHERE coalesce(judged_until_ms, 0) < ?", due):
            time.sleep(1)

    def warm_up(self):
        self.send(STEP)
        wait_until(lambda: all(len(one["streams"]) * len(self.crew) == len(CLUSTERS)
                               for one in self.crew[0].api("status")["instances"]))
        self.send(2 * STEP)
        self.await_verdicts()

    def meters(self):
        [(log,)] = self.crew[0].sql("SELECT pg_current_wal_lsn() - '0/0'") if self.address else [(0,)]
        return sum(cpu_seconds(s.process) for s in self.crew), database_seconds(self.bed), log / 1e6

    def measure(self):
        """For a simulated second: CPU of the instances and the database, MB of log, and the turn."""
        before, turn = self.meters(), Turn(self.bed.env["URL"])
        for _ in range(STEPS):
            self.send(STEP)
            self.await_verdicts()
        turn.ended.set()
        spent = [after - earlier for after, earlier in zip(self.meters(), before)] + [turn.seconds]
        for source in self.crew[0].items("sources"):
            assert not source["late_samples"] and not source["dropped_samples"], source
        return [amount * 1000 / (STEPS * STEP) for amount in spent]

    def take_over(self):
        """Seconds from a kill until others lead its streams, and have read the samples that waited."""
        victim, start = self.crew[-1], time.monotonic()
        [(dead,)] = victim.sql("SELECT max(id) FROM gpureap_instances")
        victim.kill()
        while victim.sql("SELECT 1 FROM gpureap_posts p WHERE coalesce(instance, ?1) = ?1 OR EXISTS "
                         "(SELECT 1 FROM gpureap_inbox i WHERE i.stream = p.stream AND "
                         "i.term < p.term)", dead):
            time.sleep(0.2)
        return time.monotonic() - start


def report(bed, count):
    """Returns the GPU time of each verdict."""
    with ExitStack() as stack:
        run = Run(stack, bed, count)
        run.warm_up()
        own, server, log, turn = run.measure()
        peak = max(megabytes(s.process) for s in run.crew)
        figures = f"{server:10.3f}{log:10.2f}{100 * turn:8.2f}" if count else ""
        print(f"{count or 'SQLite':>9}{own:8.3f}{peak:9.0f}{figures}"
              + (f"{run.take_over():12.1f}" if count > 1 else ""), flush=True)
        return sorted(run.crew[0].sql("SELECT verdict, sum(gpu_ms) FROM days GROUP BY verdict"))


def main():
    with ExitStack() as stack:
        bed = Bed("postgres", prepare=wait_for_the_disk, cleanup=stack.callback)
        print(f"{GPUS} GPUs in {len(CLUSTERS)} clusters\n{'instances':>9}{'cores':>8}{'MB each':>9}"
              f"{'DB cores':>10}{'WAL MB/s':>10}{'turn %':>8}{'takeover s':>12}")
        totals = [report(bed, int(count)) for count in sys.argv[1:] or (0, 1, 2, 4)]
    assert all(own == totals[0] for own in totals), totals


main()
