"""Reports on a history in which one run had a wrong clock."""

import datetime
import os
import shutil
import time
import unittest

import harness

RUN = ["--simulate", "fattree:2:1", "--interval", "100ms", "--sweeps"]
WALL_CLOCK_ONLY = os.environ | {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}


def seconds(text):
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


@unittest.skipUnless(shutil.which("faketime"), "needs faketime")
class WrongClock(harness.TestCase):
    def record(self, error, sweeps):
        command = [harness.program("perfmgrd"), "--db", self.work.db, *RUN, sweeps]
        self.work.run("faketime", "-f", error, *command, env=WALL_CLOCK_ONLY)

    def check_periods(self, sweeps):
        for flags in ([], ["--since", "5m"]):
            for command in ("errors", "top"):
                report = self.work.query_json(command, *flags)
                self.assertAlmostEqual(seconds(report["until"]), time.time(), delta=150)
                self.assertIn("clock went from", " ".join(report["notes"]))
            self.assertEqual(
                len(self.work.query_csv("export", "node00001", *flags or ["--since", "1h"])), sweeps
            )

    def test_periods_stay_in_the_present_and_samples_keep_their_length(self):
        for error in ("+2h", "+10y", "-1d", "-20y"):
            with self.subTest(error):
                self.work.db = self.work.folder / f"clock{error}.db"
                self.record("+0", 3)
                self.record(error, 1)
                self.check_periods(2)
                self.assertIn("UNKNOWN", self.work.query("health", check=False))
                self.record("+0", 2)
                self.check_periods(4)
                self.assertNotIn("UNKNOWN", self.work.query("health", check=False))
                everything = ["--since", "1990-01-01", "--until", "2200-01-01"]
                samples = self.work.query_csv("export", "node00001", *everything)
                self.assertEqual(len(samples), 5)
                self.assertLess(max(float(each["seconds"]) for each in samples), 600)

    def test_a_reader_whose_own_clock_is_behind_still_sees_the_last_sweeps(self):
        self.record("+0", 3)
        query = [harness.program("perfmgr-query"), "--db", self.work.db, "--format", "csv", "top"]
        behind = self.work.run("faketime", "-f", "-1d", *query, env=WALL_CLOCK_ONLY)
        self.assertEqual(behind.stdout, self.work.query("--format", "csv", "top"))


if __name__ == "__main__":
    harness.main()
