"""run.py FOLDER [SECONDS] [TARGET...] runs the fuzzer that is built in FOLDER, a target on each core.

With no time given, each starts from its seeds alone and makes the same runs every time. With one, it
goes on from FOLDER/corpus/TARGET, where files of your own may be put.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import seeds


def list_targets(program):
    """Each name, with the runs of its short test."""
    env = {name: value for name, value in os.environ.items() if name != "GPUREAP_FUZZ"}
    lines = subprocess.run([program], env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    return dict(line.split() for line in lines.splitlines())


def prepare(target, scratch):
    """Writes the seeds and the dictionary, and returns the flags that name them."""
    paths = []
    for number, seed in enumerate(seeds.find(target)):
        paths.append(scratch / f"seed-{number}")
        paths[-1].write_bytes(seed)
    assert paths, f"{target} has no seeds"
    # Unlike a folder, a list has the same order everywhere.
    (scratch / "seeds").write_text(",".join(map(str, paths)))
    (scratch / "words").write_text("".join(f'"{word}"\n' for word in ["null", *seeds.words(target)]))
    return [f"-seed_inputs=@{scratch}/seeds", f"-dict={scratch}/words"]


def fuzz(folder, target, extent):
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            [folder / "fuzz", *prepare(target, Path(scratch)), *extent, "-max_len=8192", "-timeout=60",
             "-reload=0", "-print_funcs=0", "-print_final_stats=1",
             f"-artifact_prefix={folder}/found/{target}-"],
            env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, "GPUREAP_FUZZ": target,
                 "TMPDIR": scratch}, stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode:
        report = re.sub(r"(?m)^(#\d+\t|INFO:|stat::|0x|Base64:).*\n", "", done.stderr)
        print(f"FAILED {target}\n{report}", flush=True)
    else:
        runs, edges = re.search(r"#(\d+)\tDONE +cov: (\d+)", done.stderr).groups()
        took_s = time.monotonic() - started
        print(f"ok {target}: {runs} runs, {edges} edges ({took_s:.1f} s)", flush=True)
    return done.returncode == 0


def main(folder, *arguments):
    folder = Path(folder).resolve()
    seconds = int(arguments[0]) if arguments and arguments[0].isdigit() else 0
    targets = list_targets(folder / "fuzz")
    chosen = list(dict.fromkeys(arguments[bool(seconds):])) or list(targets)
    if unknown := [name for name in chosen if name not in targets]:
        print(f"there is no target {unknown[0]}; they are: {' '.join(targets)}", file=sys.stderr)
        return 2
    (folder / "found").mkdir(exist_ok=True)

    def run(target):
        if not seconds:
            return fuzz(folder, target, ["-seed=1", "-use_cmp=0", f"-runs={targets[target]}"])
        corpus = folder / "corpus" / target
        corpus.mkdir(parents=True, exist_ok=True)
        return fuzz(folder, target, [f"-max_total_time={seconds}", corpus])

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(run, chosen))
    print(f"{passed} passed, {len(chosen) - passed} failed")
    return int(passed < len(chosen))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
