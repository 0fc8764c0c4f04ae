"""The history as other programs and other users meet it, and under faults."""

import collections
import json
import os
import re
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import harness

EXTENSION = harness.BUILD / "lib" / "perfmgr"
SIMULATE = ["--simulate", "fattree:4:2"]
NOBODY = 65534
PYTHON_USER = """
import json, sqlite3, sys
history = sqlite3.connect(sys.argv[1])
history.enable_load_extension(True)
history.load_extension(sys.argv[2])
rows = history.execute("SELECT node_guid, port, sum(xmit_bytes) FROM samples GROUP BY 1, 2")
print(json.dumps(rows.fetchall()))
"""


def totals(rows):
    sums = collections.Counter()
    for row in rows:
        sums[row["node_guid"], int(row["port"])] += int(row["xmit_bytes"] or 0)
    return sums


class MistypedRetention(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.run_flags = ["--simulate", "fattree:2:1", "--interval", "1m"]
        self.work.record(*self.run_flags, "--backfill", "2d", "--sweeps", 1)
        self.since = self.oldest_sample()

    def oldest_sample(self):
        return self.work.query_json("status")["samples_since"]

    def test_it_deletes_nothing_until_it_is_confirmed(self):
        for key, value in ("keep-samples", "7h"), ("max-size", "20kB"):
            with self.subTest(key):
                before = self.work.query_json("status")
                typed = [*self.run_flags, f"--{key}", value]
                checked = self.work.record(*typed, "--check-config", check=False)
                self.assertNotEqual(checked.returncode, 0)
                self.assertRegex(checked.stderr, f"would delete .*confirm-deletion: {key}={value}")
                # A confirmation that is left from another value does not count.
                stale = ["--confirm-deletion", f"{key}=1{value}"]
                self.assertIn(
                    "would delete", self.work.record(*typed, *stale, "--sweeps", 1).stderr
                )
                self.assertEqual(self.oldest_sample(), before["samples_since"])
                self.assertGreater(self.work.query_json("status")["sweeps"], before["sweeps"])
                self.work.record(*typed, "--confirm-deletion", f"{key}={value}", "--sweeps", 1)
                self.assertNotEqual(self.oldest_sample(), before["samples_since"])

    @unittest.skipUnless(shutil.which("faketime"), "needs faketime")
    def test_a_long_pause_does_not_make_the_loss_seem_small(self):
        daemon = [harness.program("perfmgrd"), "--db", self.work.db, *self.run_flags]
        wall_clock_only = os.environ | {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}
        self.work.run("faketime", "-f", "+90d", *daemon, "--sweeps", 1, env=wall_clock_only)
        checked = self.work.run(*daemon, "--keep-samples", "7h", "--check-config", check=False)
        # Two days less seven hours, in whole segments, whose edges depend on the time of day.
        self.assertRegex(checked.stderr, "would delete 1d1[5-7]h")

    def test_a_reload_holds_it_back_too(self):
        config = self.work.write("perfmgr.yaml", "keep-samples: 40h\n")
        daemon = self.work.start_daemon(*self.run_flags, "--config", config)
        daemon.wait_until(lambda: self.oldest_sample() != self.since, "a small loss, unasked")
        self.work.write("perfmgr.yaml", "keep-samples: 4h\n")
        daemon.signal(signal.SIGHUP)
        daemon.wait_for_log("would delete")
        self.assertEqual(daemon.stop(), 0)
        self.assertEqual(self.work.query_json("status")["samples_retention_seconds"], 40 * 3600)


class Format1(harness.TestCase):
    def test_a_silence_can_be_given_before_the_daemon_has_migrated_the_file(self):
        shutil.copy(Path(__file__).parents[1] / "storage" / "format_1.db", self.work.db)
        node = self.work.query_csv("ports")[0]["node_guid"]
        self.work.run("perfmgr-ctl", "--db", self.work.db, "silence", node, "--for", "2h")
        stored = "PRAGMA user_version; SELECT count(*) FROM silences"
        self.assertEqual(self.work.run("sqlite3", self.work.db, stored).stdout.split(), ["1", "1"])


class Sql(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.work.record(*SIMULATE, "--interval", "1s", "--backfill", "10m", "--sweeps", 1)

    def test_python_and_the_shell_see_what_export_prints(self):
        exported = totals(self.work.query_csv("export"))
        # The distribution's Python: other builds often cannot load extensions.
        answer = self.work.run("/usr/bin/python3", "-c", PYTHON_USER, self.work.db, EXTENSION)
        found = {(guid, port): total for guid, port, total in json.loads(answer.stdout)}
        self.assertEqual(found, dict(exported))

        copy = (
            "CREATE TEMP TABLE t AS SELECT xmit_bytes FROM samples; SELECT sum(xmit_bytes) FROM t"
        )
        shell = self.work.run("sqlite3", "-readonly", self.work.db, f".load {EXTENSION}", copy)
        self.assertEqual(int(shell.stdout), exported.total())

        sums = "SELECT sum(xmit_bytes) FROM sums_5m UNION ALL SELECT sum(xmit_bytes) FROM sums_1h"
        shell = self.work.run("sqlite3", "-readonly", self.work.db, f".load {EXTENSION}", sums)
        self.assertEqual(shell.stdout.split(), 2 * [str(exported.total())])

    def test_top_over_ragged_edges_ranks_as_sql_does(self):
        db = self.work.folder / "longer.db"
        flags = ["--interval", "5s", "--backfill", "1h", "--sweeps", 1]
        self.work.record("--simulate", "fattree:6:6", *flags, db=db)
        first = self.work.query_csv("sql", "SELECT min(time) / 1000 AS t FROM samples", db=db)
        for offset in range(37, 2000, 311):
            since = int(first[0]["t"]) + offset
            period = ["--since", since, "--until", since + 1301]
            top = self.work.query_csv("top", "--by", "xmit_bytes", "--limit", 5, *period, db=db)
            query = f"""SELECT sum(xmit_bytes) AS xmit_bytes FROM samples
                WHERE time >= {since}000 AND time < {since + 1301}000
                GROUP BY port_id ORDER BY 1 DESC LIMIT 5"""
            expected = self.work.query_csv("sql", query, db=db)
            self.assertEqual(*([row["xmit_bytes"] for row in rows] for rows in (top, expected)))

    def test_every_query_in_the_manual_runs(self):
        queries = re.findall(
            r"```sql\n(.*?)```", (harness.ROOT / "docs/reference/sql.md").read_text(), re.S
        )
        self.assertGreater(len(queries), 4)
        for query in queries:
            with self.subTest(query):
                self.work.query("sql", query)

    def test_the_extension_refuses_another_programs_database(self):
        words = [":memory:", f".load {EXTENSION}", "CREATE TABLE t (a); SELECT * FROM samples"]
        self.assertIn(
            "not a perfmgr database", self.work.run("sqlite3", *words, check=False).stderr
        )


class Faults(harness.TestCase):
    def assert_intact(self, db):
        verdict = self.work.run("sqlite3", "-readonly", db, "PRAGMA integrity_check").stdout
        self.assertEqual(verdict, "ok\n")

    def assert_no_time_is_lost(self, db):
        """Each sample starts where the port's previous one ended."""
        holes = """SELECT count(*) AS holes FROM (
            SELECT time - 1000 * seconds
                - lag(time) OVER (PARTITION BY port_id ORDER BY time) AS hole
            FROM samples) WHERE abs(hole) > 20"""
        self.assertEqual(self.work.query_csv("sql", holes, db=db)[0]["holes"], "0")

    @unittest.skipUnless(os.geteuid() == 0, "needs root, to be another user")
    def test_a_reader_in_the_group_needs_no_write_permission(self):
        self.work.folder.chmod(0o755)
        reader = shutil.copy(harness.program("perfmgr-query"), self.work.folder)

        def rows(group=os.getegid()):
            command = [reader, "--db", self.work.db, "export", "--format", "csv"]
            done = self.work.run(*command, user=NOBODY, group=group, extra_groups=[], check=False)
            return done.stdout.count("\n") - 1 if done.returncode == 0 else done.stderr

        for ending in (signal.SIGKILL, signal.SIGTERM):
            daemon = self.work.start_daemon(*SIMULATE, "--interval", "100ms")
            self.work.wait_for_sweeps(2)
            self.assertGreater(rows(), 0)
            daemon.signal(ending)
            daemon.wait()
            self.assertEqual(rows(), len(self.work.query_csv("export")))
        self.work.run("sqlite3", self.work.db, "SELECT 1 FROM state")  # which removes the log
        self.assertEqual(rows(), len(self.work.query_csv("export")))
        self.work.folder.chmod(0o777)  # a log that the reader made would lock the daemon out
        Path(f"{self.work.db}-wal").unlink(missing_ok=True)
        self.assertGreater(rows(), 0)
        self.assertFalse(Path(f"{self.work.db}-wal").exists())
        self.assertRegex(rows(group=NOBODY), "Permission denied.*sudo")
        self.assert_intact(self.work.db)
        self.assert_no_time_is_lost(self.work.db)

    @unittest.skipUnless(os.geteuid() == 0, "needs root")
    def test_root_leaves_every_file_to_the_owner_of_the_folder(self):
        os.chown(self.work.folder, NOBODY, NOBODY)
        self.work.record(*SIMULATE, "--interval", "100ms", "--sweeps", 2)
        self.work.run("sqlite3", self.work.db, "SELECT 1 FROM state")  # which removes the log
        self.work.query("status")
        for suffix in ("", "-wal", "-shm", "-lock"):
            self.assertEqual(os.stat(f"{self.work.db}{suffix}").st_uid, NOBODY)

    def test_a_copy_that_was_cut_short_is_refused_with_the_next_step(self):
        self.work.record(*SIMULATE, "--interval", "100ms", "--sweeps", 2)
        os.truncate(self.work.db, os.path.getsize(self.work.db) // 2)
        words = [harness.program("perfmgr-query"), "--db", self.work.db, "status"]
        self.assertIn("Copy it again", self.work.run(*words, check=False).stderr)

    def test_sweeps_go_on_while_the_disk_is_frozen(self):
        disk, image = self.work.folder / "disk", self.work.folder / "image"
        disk.mkdir()
        make = 'mkfs.ext4 -q "$0" 16M && mount -o loop "$0" "$1"'
        if subprocess.run(["sh", "-c", make, image, disk], capture_output=True).returncode != 0:
            self.skipTest("cannot mount a file system of its own")
        self.addCleanup(subprocess.run, ["umount", "--lazy", disk], check=True)
        db = disk / "perfmgr.db"
        daemon = self.work.start_daemon(*SIMULATE, "--interval", "100ms", "--min-free", 0, db=db)
        self.work.wait_for_sweeps(3, db=db)

        def sweeps_were_dropped_in_a_freeze():
            self.work.run("fsfreeze", "--freeze", disk)
            try:
                time.sleep(8)  # longer than the queue of sweeps lasts
            finally:
                self.work.run("fsfreeze", "--unfreeze", disk)
            self.work.wait_for_sweeps(10, db=db)
            return self.work.query_csv("sql", "SELECT id FROM sweeps WHERE sweeps_dropped", db=db)

        daemon.wait_until(sweeps_were_dropped_in_a_freeze)
        self.assertEqual(daemon.stop(), 0)
        self.assert_intact(db)
        self.assert_no_time_is_lost(db)

    def test_recording_resumes_by_itself_after_a_full_disk(self):
        disk = self.work.folder / "disk"
        disk.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
        if subprocess.run(mount, capture_output=True).returncode != 0:
            self.skipTest("cannot mount a small file system")
        self.addCleanup(subprocess.run, ["umount", "--lazy", disk], check=True)
        db = disk / "perfmgr.db"
        daemon = self.work.start_daemon(*SIMULATE, "--interval", "100ms", "--min-free", 0, db=db)
        self.work.wait_for_sweeps(3, db=db)
        with self.assertRaises(OSError):
            (disk / "filler").write_bytes(bytes(16 << 20))
        daemon.wait_for_log("disk is full")
        self.assertTrue(self.work.query_csv("export", db=db))
        (disk / "filler").unlink()
        self.work.wait_for_sweeps(3, db=db)
        self.assertEqual(daemon.stop(), 0)
        self.assert_intact(db)
        self.assert_no_time_is_lost(db)


if __name__ == "__main__":
    harness.main()
