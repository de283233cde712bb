"""Nothing that programs may rely on disappears: interface.txt lists it, a line for each.

"test_interface.py add" adds what is new. No line is ever taken out."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

import openapi
from harness import run, simulate
from machine import Machine
from serving import Service, wait_until

RECORD = Path(__file__).resolve().parent / "interface.txt"
# Their keys are data: names of models, tenants and kinds of zombie.
MAPS = ("gpu_hour", "by_kind")


def output(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, (arguments, done.stderr)
    return done.stdout


def commands():
    for command in re.findall(r"^  ([a-z]+) ", output("--help"), re.M):
        yield f"command {command}"
        text = output(command, "--help")
        yield from (f"flag {command} {flag}" for flag in re.findall(r"^  (--[\w-]+)", text, re.M))
        yield from (f"command {command} {word}" for word in re.findall(
            rf"^(?:Usage:| {{6}}) gpureap {command} ([a-z]+)\b", text, re.M))


def keys_of(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, path + "[]")
    elif isinstance(value, dict) and not path.endswith(MAPS):
        for key, member in value.items():
            yield f"{path}.{key}"
            yield from keys_of(member, f"{path}.{key}")


def keys_in(schema, path):
    """A schema that others refer to is listed once, under its own name."""
    if "$ref" in schema:
        yield f"{path} is {schema['$ref'].rpartition('/')[2]}"
    for inner in schema.get("oneOf", []):
        yield from keys_in(inner, path)
    yield from (f"{path} = {value}" for value in schema.get("enum", []))
    if "items" in schema:
        yield from keys_in(schema["items"], path + "[]")
    for key, inner in schema.get("properties", {}).items():
        yield from list(keys_in(inner, f"{path}.{key}")) or [f"{path}.{key}"]


def routes():
    """Other tests hold the document to the service's table of routes, and to its answers."""
    for method, path, operation in openapi.ROUTES:
        yield f"route {method} {path}"
        yield from (f"route {method} {path} ?{p['name']}" for p in openapi.parameters(operation))
        for name, part in (("takes", operation.get("requestBody", {})),
                           *operation["responses"].items()):
            schema = openapi.resolve(part).get("content", {}).get("application/json", {}).get("schema")
            if schema and name[0] in "t2":
                yield from keys_in(schema, f"route {method} {path} {name} ")
    yield from (f"command report {kind}" for kind in openapi.REPORTS)
    for name, schema in openapi.DOCUMENT["components"]["schemas"].items():
        yield from keys_in(schema, f"schema {name}")


def documents(folder):
    log = folder / "fleet.prom"
    log.write_text(simulate("--gpus=16", "--duration=12h", "--interval=5m"))
    name = json.loads(output("audit", "--json", log))["workloads"][0]["name"]
    for title, *arguments in (
            ("audit", "demo", "--by=tenant"), ("explain", "explain", name, log),
            ("replay", "replay", log),
            ("doctor", "doctor", log, "--no-scheduler"),
            ("mfu", "mfu", "--params=7B", "--tokens-per-second=80000", "--gpus=8", "--gpu=H100"),
            *((f"report-{kind}", "report", kind, log) for kind in ("showback", "weekly", "monthly",
                                                                   "quarterly", "benchmark")),
            ("report-capacity", "report", "capacity", log, "--buy=8", "--model=H100")):
        yield from keys_of(json.loads(output(*arguments, "--json")), f"json {title} ")


def of_a_machine(folder):
    machine = Machine(folder)
    try:
        machine.seat(0, machine.start("python", "train.py"))
        yield from keys_of(json.loads(output("top", "--json", env=machine.env)), "json top ")
        log = output("record", "--for=2s", "--interval=1s", env=machine.env)
        yield from (f"metric {name}" for name in re.findall(r"^(\w+)\{", log, re.M))
        with Service(folder, {"slot": "1s", "lateness": "1s", "poll_interval": "1s"}, "--local",
                     env=machine.env) as service:
            wait_until(lambda: service.items("workloads") and service.sql(
                "SELECT 1 FROM settled WHERE energy_cost > 0"))
            page = service.get("/metrics", service.admin).text
            yield from (f"metric {name}" for name in re.findall(r"^# TYPE (\w+)", page, re.M))
            yield from keys_of(json.loads(output("token", "list", "--json", "--data", service.data)),
                               "json token-list ")
    finally:
        machine.close()


def offered(find):
    with tempfile.TemporaryDirectory() as folder:
        return set(find(Path(folder)))


def always_offered():
    return {*commands(), *routes(), *offered(documents)}


def recorded():
    return set(RECORD.read_text().splitlines())


class Interface(unittest.TestCase):
    def test_it_is_as_recorded(self):
        now, before = always_offered(), recorded()
        self.assertEqual(sorted(now - before), [], 'These are new; run "test_interface.py add".')
        # Some metrics need several readings, which a busy machine may not give in time.
        for _ in range(4):
            now |= offered(of_a_machine) if before - now else set()
        self.assertEqual(sorted(before - now), [], "These have disappeared.")


if __name__ == "__main__":
    if sys.argv[1:] == ["add"]:
        lines = always_offered() | offered(of_a_machine) | recorded()
        RECORD.write_text("\n".join(sorted(lines)) + "\n")
    else:
        unittest.main()
