"""docs/reference.md is made from the code's own tables: "test_reference.py write" makes it anew."""

import re
import subprocess
import sys
import unittest
from pathlib import Path

import openapi
from harness import BINARY, ROOT, run

PAGE = ROOT / "docs" / "reference.md"
HEAD = """# Reference

Every command, flag, [setting](#settings) and [route](#routes), made from `--help`, the configuration's
parser and [`openapi.json`](openapi.json) by `tests/test_reference.py`.
The JSON's keys are in [Output](output.md).
"""
SETTINGS_HEAD = """## Settings

[Configuration](configuration.md#the-file) has an example, and the short forms. `[]` is an item of a
list, and `NAME` a name of your choice. A blank default is none, or is given where the setting is
explained.
"""
# The page that explains each key at the top of the file, if not configuration.md.
EXPLAINED_IN = {
    "service": "lateness poll_interval history retention signal_retention",
    "billing": "prices contracts billing", "prometheus": "telemetry", "requests": "requests",
    "workloads": "leases staff attribute labels", "progress": "logs training_metrics",
    "notices": "mode notices tenants", "reviews": "reports", "power": "power", "reclaim": "reclaim",
    "owners": "quotas", "verdicts": "classes hang", "baselines": "baselines", "api": "server"}


def help_of(*command):
    return run(*command, "--help", statuses=[0]).stdout.strip()


def commands():
    """A group of flags that an earlier command has too is named, and not repeated."""
    first_with = {}
    for command in re.findall(r"^  ([a-z]+) ", help_of(), re.M):
        own, shared = [], {}
        for part in help_of(command).split("\n\n"):
            first = first_with.setdefault(part, command) if part.count("\n  --") > 2 else command
            if first == command:
                own.append(part)
            else:
                shared.setdefault(first, []).append(part.partition(":")[0])
        yield f"## {command}\n\n```\n" + "\n\n".join(own) + "\n```\n"
        for first, groups in shared.items():
            yield f"Also these groups of [{first}](#{first})'s flags: {'; '.join(groups)}.\n"


def takes(complaints):
    """What a key takes, from how it refuses other values. None for one that is always refused."""
    if len(complaints) > 1 and len(set(complaints)) == 1 and "expected" not in complaints[0]:
        return None
    forms = {"expected a list, each": "a list: ", "expected keys and values": "by name: "}
    form = "".join(words for sign, words in forms.items() if any(sign in c for c in complaints))
    own = next(c for c in complaints if c and not any(sign in c for sign in forms))
    own = re.sub(r"^line \d+: (.*?(expected|give) )?", "", own)
    return form + re.split(r', such as |, not "', own)[0]


def mappings():
    """{mapping: [(key, what it takes, its default)]}, where "" is the top of the file."""
    listed = subprocess.check_output([Path(BINARY).parent / "tests" / "list_settings"], text=True)
    keys, found = {}, {}
    for line in listed.splitlines():
        mapping, key, complaint, default = line.split("\t")
        keys.setdefault((mapping, key, default), []).append(complaint)
    for (mapping, key, default), complaints in keys.items():
        if words := takes(complaints):
            found.setdefault(mapping, []).append((key, words, default))
    return found


def link(name):
    top = re.match(r"\w+", name)[0]
    page = next((page for page, keys in EXPLAINED_IN.items() if top in keys.split()), "configuration")
    return f"[`{name}`]({page}.md)"


def rows_of(mapping, keys):
    """Keys that differ only in name share a row."""
    alike = {}
    for key, *rest in keys:
        alike.setdefault(tuple(rest), []).append(f"`{key}`" if mapping else link(key))
    return [(", ".join(names), words, default and f"`{default}`")
            for (words, default), names in alike.items()]


def settings():
    """A mapping with the keys of an earlier one refers to that."""
    lines, first_with = ["| In | Keys | Take | Default |", "|---|---|---|---|"], {}
    for mapping, keys in mappings().items():
        name, _, kind = mapping.partition(" with ")
        first = first_with.setdefault(tuple(keys), name)
        if first == name:
            title = (link(name) if name else "The top") + (kind and f" with `{kind}`")
            lines += ["| " + " | ".join(["" if i else title, *row]) + " |"
                      for i, row in enumerate(rows_of(mapping, keys))]
        elif (line := f"| {link(name)} | As in `{first}` | | |") not in lines:
            lines.append(line)
    return "\n".join([SETTINGS_HEAD, *lines, ""])


def routes():
    rows = [f"| `{method} {path}` | {operation['summary']} | "
            + " ".join(f"`{p['name']}`" for p in openapi.parameters(operation)) + " |\n"
            for method, path, operation in openapi.ROUTES]
    return "## Routes\n\n| Route | For | Parameters |\n|---|---|---|\n" + "".join(rows)


def page():
    return "\n".join([HEAD, *commands(), settings(), routes()])


def anchors(file):
    headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_the_reference_is_up_to_date(self):
        self.assertTrue(PAGE.read_text() == page(), 'Run "test_reference.py write".')

    def test_a_page_other_than_the_reference_tells_of_every_setting(self):
        pages = "".join(file.read_text() for file in (ROOT / "docs").glob("*.md") if file != PAGE)
        code = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`.*?`", pages, re.S))))
        self.assertEqual([f"{mapping}.{key}" for mapping, keys in mappings().items()
                          for key, *_ in keys if key not in code], [])

    def test_every_link_leads_somewhere(self):
        for file in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text()):
                with self.subTest(file=file.name, path=path, anchor=anchor):
                    target = file.parent / path if path else file
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    PAGE.write_text(page()) if sys.argv[1:] == ["write"] else unittest.main()
