"""The whole product on one machine: notices on terminals, and its users' own tokens."""

import os
import shutil
import subprocess
import unittest

from harness import BINARY
from local_service import KERNEL, Local
from serving import wait_until


class Notices(Local):
    def test_with_no_set_up_owners_are_told_and_nothing_is_stopped(self):
        m = self.build()
        idle = self.idler(0, *KERNEL)
        m.set(1, {"*": 15})
        self.watch(mode=None, signal="KILL")
        self.service.wait_for_log("a notice to the terminals of .* none is open")
        wait_until(lambda: self.service.sql("SELECT 1 FROM notices WHERE attempts > 3"), "its patience")
        terminal = self.terminal()
        wait_until(lambda: f"kill {idle.pid}" in terminal.read(), "the notice")
        self.assertRegex(terminal.read(), "Message from gpureap at .*\r\n.*notebook")
        self.assertIn("GPU 1 is lost", self.source(self.service, kind="local")["problem"])
        self.assertIn(idle.name, self.order("top", "--once").stdout)
        self.assertEqual((self.actions(idle.name), idle.lives), ([], True))

    def test_nothing_is_stopped_until_its_owner_has_a_terminal(self):
        self.build(1)
        idle = self.idler(0)
        self.watch(signal="TERM", suspend=False)
        wait_until(lambda: self.service.sql("SELECT 1 FROM notices WHERE attempts > 25"),
                   "time to pass")
        self.assertEqual((self.actions(idle.name, "rung"), idle.lives), ([("notice",)], True))
        self.terminal()
        wait_until(lambda: not idle.lives, "its end")

    @unittest.skipIf(os.getuid() != 0, "only root can be another user")
    def test_a_user_hears_of_and_sees_only_their_own(self):
        m = self.build()
        roots, theirs = self.idler(0), self.idler(1)
        theirs.do("os.setuid(65534)")
        terminal = self.terminal()
        os.chown(terminal.name, 65534, -1)
        self.watch(mode="notify")
        wait_until(lambda: theirs.name in terminal.read(), "the notice")
        self.assertNotIn(roots.name, terminal.read())
        m.folder.chmod(0o755)
        binary = shutil.copy(BINARY, self.folder)

        def as_user(*arguments):
            return subprocess.run([binary, *arguments, "--server", self.service.url], user=65534,
                                  capture_output=True, text=True,
                                  env={"ASAN_OPTIONS": "detect_leaks=0"})
        view = as_user("top").stdout
        self.assertEqual((theirs.name in view, roots.name in view), (True, False))
        self.assertEqual([as_user("snooze", p.name, "--for", "1h").returncode for p in (theirs, roots)],
                         [0, 2])
        self.assertEqual(as_user("pause").returncode, 2)


if __name__ == "__main__":
    unittest.main()
