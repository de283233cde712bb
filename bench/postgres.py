"""Times the same work with the ledger on SQLite and on a real PostgreSQL, and the move between them.

Usage: bench/postgres.py FOLDER. The folder keeps bench/monthly.py's year for the next run."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[1:1] = str(TESTS), str(TESTS / "system")

import database  # noqa: E402
import monthly  # noqa: E402
from bed import Bed, wait_for_the_disk  # noqa: E402
from harness import BINARY  # noqa: E402


def timed(*arguments):
    """Returns the seconds, and the output."""
    start = time.perf_counter()
    done = subprocess.run([BINARY, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return time.perf_counter() - start, done.stdout


def compare(name, rounds, arguments, *folders):
    (own_s, own), (other_s, other) = (
        sorted(timed(*arguments, "--data", data) for _ in range(rounds))[rounds // 2]
        for data in folders)
    assert own.replace(str(folders[0]), "") == other.replace(str(folders[1]), ""), "they differ"
    print(f"{name:44}{own_s:9.2f}{other_s:12.2f}{other_s / own_s:8.1f}", flush=True)


def main(kept, scratch, server):
    year = kept / "data"
    kept.mkdir(parents=True, exist_ok=True)
    if not year.exists():
        monthly.make_ledger(year)
    shutil.copytree(year, scratch / "year")
    seconds, said = timed("move", "--data", scratch / "year", database.new_schema(server))
    print(f"{seconds:.1f} s: {said.partition(',')[0]}")
    print(f"{'in seconds':44}{'SQLite':>9}{'PostgreSQL':>12}{'ratio':>8}")
    compare("The monthly report on a year of 2,400 GPUs", 5,
            ["report", "monthly", "--json", "--price-per-gpu-hour=3.80"], year, scratch / "year")
    (scratch / "there").mkdir()
    (scratch / "there" / "postgresql").write_text(database.new_schema(server))
    compare("Judging and acting on two days of 200 GPUs", 1,
            ["simulate", "--fleet=colo", "--gpus=200", "--duration=1d", "--ladder=1d"],
            scratch / "here", scratch / "there")


with ExitStack() as stack:
    bed = Bed("postgres", prepare=wait_for_the_disk, cleanup=stack.callback)
    main(Path(sys.argv[1]), Path(stack.enter_context(tempfile.TemporaryDirectory())), bed.env["URL"])
