"""Builds from a git clone, so of what is committed, and uses the result with the clone gone.

These builds are unoptimised, to be quick. The other tests have gcc's optimised one."""

import shutil
import unittest

from harness import ROOT
from installed import Installed, output


class Clone(Installed):
    def setUp(self):
        super().setUp()
        self.clone = self.folder / "clone"
        output("git", "clone", "--quiet", ROOT, self.clone)

    def test_plain_cmake_builds_with_clang_and_installs(self):
        build, prefix = self.clone / "build", self.folder / "prefix"
        output("cmake", "-S", self.clone, "-B", build, "-DCMAKE_BUILD_TYPE=None",
               "-DCMAKE_C_COMPILER=clang", "-DGPUREAP_WERROR=ON")
        output("cmake", "--build", build, "--target", "gpureap", "-j2")
        output("cmake", "--install", build, "--prefix", prefix)
        shutil.rmtree(self.clone)
        gpureap = [prefix / "bin" / "gpureap"]
        self.assert_audits(gpureap)
        self.assert_serves(gpureap, self.folder / "data")
        output(*gpureap, "demo", "--html", "demo.html", cwd=self.folder)
        self.assertIn(".zombie {", (self.folder / "demo.html").read_text())
        self.assertTrue((prefix / "share" / "man" / "man1" / "gpureap-audit.1").exists())

    def test_it_is_cross_compiled_for_arm64_and_runs_under_emulation(self):
        output(self.clone / "dev", "build-arm64", "-DCMAKE_BUILD_TYPE=None", "-DGPUREAP_WERROR=ON")
        build = (self.clone / "build-arm64").rename(self.folder / "arm64")
        shutil.rmtree(self.clone)
        gpureap = ["qemu-aarch64", "-L", build / "root", build / "gpureap"]
        self.assert_audits(gpureap)
        self.assert_serves(gpureap, self.folder / "data")


if __name__ == "__main__":
    unittest.main()
