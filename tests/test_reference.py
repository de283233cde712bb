"""docs/reference.md is made from the code's own tables: "test_reference.py write" makes it anew."""

import re
import sys
import unittest

import openapi
from harness import ROOT, run

PAGE = ROOT / "docs" / "reference.md"
HEAD = """# Reference

Every command, flag and route, made from `--help` and [`openapi.json`](openapi.json)
by `tests/test_reference.py`.
Settings are in [Configuration](configuration.md), and the JSON's keys in [Output](output.md).
"""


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


def routes():
    rows = [f"| `{method} {path}` | {operation['summary']} | "
            + " ".join(f"`{p['name']}`" for p in openapi.parameters(operation)) + " |\n"
            for method, path, operation in openapi.ROUTES]
    return "## Routes\n\n| Route | For | Parameters |\n|---|---|---|\n" + "".join(rows)


def page():
    return "\n".join([HEAD, *commands(), routes()])


def anchors(file):
    headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_the_reference_is_up_to_date(self):
        self.assertTrue(PAGE.read_text() == page(), 'Run "test_reference.py write".')

    def test_every_link_leads_somewhere(self):
        for file in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text()):
                with self.subTest(file=file.name, path=path, anchor=anchor):
                    target = file.parent / path if path else file
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))


if __name__ == "__main__":
    PAGE.write_text(page()) if sys.argv[1:] == ["write"] else unittest.main()
