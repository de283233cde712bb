"""The .deb in a new Debian root, and what the tarball holds."""

import os
import re
import shutil
import unittest

from harness import ROOT, run
from installed import VERSION, Installed, output, package, setting, unpack

COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)


class Deb(Installed):
    def test_it_installs_in_a_clean_root_runs_there_and_is_purged(self):
        root = self.folder / "root"
        output(ROOT / "packaging" / "make-root", "base", root)
        shutil.copy(package(".deb"), root / "tmp" / "gpureap.deb")
        apt = ["chroot", root, "env", "-u", "TMPDIR", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-y"]
        output(*apt, "update")
        output(*apt, "install", "--no-install-recommends", "/tmp/gpureap.deb")
        self.assertEqual(output("chroot", root, "dpkg", "--verify", "gpureap"), "")
        self.assertEqual(list(root.glob("etc/systemd/system/*/gpureap*")), [])

        unit = root / "lib/systemd/system/gpureap.service"
        program, *arguments = setting(unit, "ExecStart")
        gpureap = ["chroot", f"--userspec={setting(unit, 'User')[0]}", root, "env", "-i", program]
        self.assert_audits(gpureap, root / "tmp", "/tmp")
        self.assert_serves(gpureap, "/var/lib/gpureap", arguments)

        config = root / "etc/gpureap/gpureap.yaml"
        config.write_text("mode: notify\n")
        output(*apt, "reinstall", "/tmp/gpureap.deb")
        self.assertEqual(config.read_text(), "mode: notify\n")
        output(*apt, "purge", "gpureap")
        left = [name for name in ("usr/bin/gpureap", "etc/gpureap", "var/lib/gpureap/ledger.db")
                if (root / name).exists()]
        self.assertEqual(left, ["var/lib/gpureap/ledger.db"])


class Tarball(Installed):
    def setUp(self):
        super().setUp()
        self.share = unpack(self.folder) / "share"

    def test_it_runs_where_it_is_unpacked(self):
        gpureap = [self.folder / "bin" / "gpureap"]
        self.assert_audits(gpureap)
        self.assert_serves(gpureap, self.folder / "data")

    def test_it_has_a_manual_for_each_command_the_dashboards_and_the_chart(self):
        self.assertEqual({page.name for page in self.share.glob("man/man1/*")},
                         {"gpureap.1.gz", *(f"gpureap-{command}.1.gz" for command in COMMANDS)})
        self.assertEqual({page.name for page in self.share.glob("gpureap/grafana/*.json")},
                         {"operator.json", "tenant.json"})
        self.assertIn(f"\nversion: {VERSION}\nappVersion: {VERSION}\n",
                      (self.share / "gpureap/kubernetes/Chart.yaml").read_text())

    def test_the_configuration_loads_with_every_setting_in_use(self):
        text = (self.share / "gpureap/gpureap.yaml").read_text()
        config = self.write("all.yaml", re.sub(r"^#(?=\w|  )", "", text, flags=re.M))
        self.assertIn("\nreclaim:\n  grace:", config.read_text())
        # This command reads the whole file, and asks none of the servers in it.
        output(self.folder / "bin/gpureap", "policy", "export", "--config", config, "--out",
               self.folder / "policy")

    def complete_in_bash(self, line):
        return output("bash", "-c", '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gpureap; '
                      'echo "${COMPREPLY[@]}"', self.share / "bash-completion/completions/gpureap",
                      *line.split(" "))

    def complete_in_fish(self, line):
        found = output("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                       self.share / "fish/vendor_completions.d/gpureap.fish", line,
                       cwd=self.folder, env={"PATH": os.environ["PATH"], "HOME": str(self.folder)})
        return re.sub(r"\t.*", "", found)

    def complete_in_zsh(self, line):
        """Types the line and a tab on a terminal, and reads back what the line has become."""
        start = self.write("start.zsh", f"""
            fpath=({self.share}/zsh/site-functions $fpath); autoload compinit; compinit -u -D
            tell() {{ print -r -- ${{${{(z)BUFFER}}[-1]}} >{self.folder}/word; exit }}
            zle -N tell; bindkey '^T' tell; PS1=REA''DY""")
        output("zsh", "-fc", 'zmodload zsh/zpty; zpty shell zsh -fi; zpty -w shell ". $1"; '
               'zpty -r shell seen "*READY*"; zpty -wn shell "$2"; zpty -r shell; true',
               "-", start, line + "\t\x14", env={"PATH": os.environ["PATH"], "TERM": "vt100"})
        return (self.folder / "word").read_text()

    def test_each_shell_completes_commands_kinds_and_flags(self):
        for complete in (self.complete_in_bash, self.complete_in_fish, self.complete_in_zsh):
            for line, word in (("sno", "snooze"), ("token rev", "revoke"), ("report sho", "showback"),
                               ("serve --local --beh", "--behind-proxy"), ("audit --fai", "--fail-on")):
                with self.subTest(complete.__name__, line=line):
                    self.assertEqual(complete("gpureap " + line).strip("=\n"), word)

    def test_no_flag_is_left_out_of_the_completions(self):
        for command in COMMANDS:
            flags = re.findall(r"^ +(--[\w-]+)", run(command, "--help").stdout, re.M)
            self.assertEqual(set(self.complete_in_bash(f"gpureap {command} --").split()),
                             {"--help", *flags})


if __name__ == "__main__":
    unittest.main()
