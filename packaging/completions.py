"""Writes completions for bash, zsh and fish from what a binary's --help says.

Usage: completions.py GPUREAP SHARE-FOLDER"""

import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple


class Flag(NamedTuple):
    name: str
    value: str  # As in FILE; empty for a switch.
    text: str

    @property
    def takes_path(self):
        return bool(re.search("FILE|DIR", self.value))


class Command(NamedTuple):
    name: str
    text: str
    words: list  # What may come first, as in "token create".
    flags: list


def read_help(binary, *command):
    return subprocess.run([binary, *command, "--help"], check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def listed(page):
    return re.findall(r"^  ([a-z][a-z-]*) {2,}(.+)", page, re.M)


def read_command(binary, name, text):
    page = read_help(binary, name)
    words = re.findall(rf"^(?:Usage:)? +gpureap {name} ([a-z]+)\b", page, re.M)
    flags = {flag[0]: Flag(*flag) for flag in re.findall(r"^  --(\S+)(?: (\S+))? +(.+)", page, re.M)}
    return Command(name, text, words + [word for word, _ in listed(page)],
                   [*flags.values(), Flag("help", "", "list the flags")])


BASH = """\
_gpureap() {
    local word=${COMP_WORDS[COMP_CWORD]} words= flags=
    case $COMP_CWORD:${COMP_WORDS[1]} in
%s
    esac
    if [[ $word == -* ]]; then words=$flags; elif ((COMP_CWORD > 2)); then words=; fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _gpureap gpureap
"""


def bash(commands):
    cases = [f"    1:*) words='{' '.join(c.name for c in commands)}' flags='--help --version' ;;"]
    for c in commands:
        flags = " ".join("--" + flag.name for flag in c.flags)
        cases.append(f"    *:{c.name}) words='{' '.join(c.words)}' flags='{flags}' ;;")
    return BASH % "\n".join(cases)


ZSH = """\
#compdef gpureap
if ((CURRENT == 2)); then
    local -a names=(%s)
    _describe command names
    return
fi
shift words
((CURRENT--))
case $words[1] in
%s
esac
"""


def zsh_flag(flag):
    def escape(text):
        return re.sub(r"[][:\\]", r"\\\g<0>", text)
    value = f":{escape(flag.value)}:{'_files' if flag.takes_path else ' '}" if flag.value else ""
    return f"*--{flag.name}{'=' if flag.value else ''}[{escape(flag.text)}]{value}"


def zsh(commands):
    cases = []
    for c in commands:
        first = [f"1:kind:({' '.join(c.words)})"] if c.words else []
        specs = [*map(zsh_flag, c.flags), *first, "*:input:_files"]
        cases.append(f"{c.name}) _arguments " + " \\\n    ".join(map(shlex.quote, specs)) + " ;;")
    return ZSH % (shlex.join(f"{c.name}:{c.text}" for c in commands), "\n".join(cases))


def fish(commands):
    def quote(text):
        return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
    lines = ["function __gpureap_in", "    set -l words (commandline -opc)",
             '    test "$words[2]" = $argv[1]', "end"]
    for c in commands:
        lines.append(f"complete -c gpureap -f -n __fish_is_first_arg -a {c.name} -d {quote(c.text)}")
        start = f"complete -c gpureap -n '__gpureap_in {c.name}'"
        if c.words:
            lines.append(f"{start} -n '__fish_is_nth_token 2' -f -a '{' '.join(c.words)}'")
        for flag in c.flags:
            value = " -r" if flag.takes_path else " -x" if flag.value else ""
            lines.append(f"{start} -l {flag.name}{value} -d {quote(flag.text)}")
    return "\n".join(lines) + "\n"


def main(binary, share):
    commands = [read_command(binary, *entry) for entry in listed(read_help(binary))]
    for name, write in (("bash-completion/completions/gpureap", bash),
                        ("zsh/site-functions/_gpureap", zsh),
                        ("fish/vendor_completions.d/gpureap.fish", fish)):
        path = Path(share, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(write(commands))


if __name__ == "__main__":
    main(*sys.argv[1:])
