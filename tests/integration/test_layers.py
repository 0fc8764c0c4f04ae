"""The rules, the analysis, the recorder and the alerts use nothing of the command line."""

import os
import subprocess
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("PERFMGR_BUILD", Path(__file__).parents[2] / "build"))


def symbols(files, kinds):
    listing = subprocess.run(["nm", "-P", *files], capture_output=True, text=True, check=True)
    rows = (line.split() for line in listing.stdout.splitlines())
    return {row[0] for row in rows if len(row) > 1 and row[1] in kinds}


def library(name):
    return next(BUILD.glob(f"perfmgr/*/libperfmgr_{name}.a"))


class Layers(unittest.TestCase):
    def test_judgement_and_recording_do_not_use_the_command_line(self):
        parser = symbols(BUILD.glob("**/command_line.cpp.o"), "T")
        self.assertTrue(parser & symbols([library("commands")], "U"))
        forbidden = parser | symbols([library("commands")], "T")
        for name in ("history", "analysis", "health", "recorder", "alerts"):
            with self.subTest(name):
                self.assertEqual(forbidden & symbols([library(name)], "U"), set())


if __name__ == "__main__":
    unittest.main()
