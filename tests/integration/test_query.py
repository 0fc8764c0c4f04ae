"""perfmgr-query on what perfmgrd records of a simulated fabric."""

import collections
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios

import harness

FABRIC = ("--simulate", "fattree:4:2")
REPORTS = ("status", "ports", "history", "top", "errors", "events", "topology", "export")
EXPORT_HEADER = (
    "time,node_guid,port,name,seconds,xmit_bytes,rcv_bytes,xmit_packets,rcv_packets,"
    "unicast_xmit_packets,unicast_rcv_packets,multicast_xmit_packets,multicast_rcv_packets,"
    "symbol_errors,link_error_recoveries,link_downed,rcv_errors,rcv_remote_physical_errors,"
    "rcv_switch_relay_errors,xmit_discards,xmit_constraint_errors,rcv_constraint_errors,"
    "local_link_integrity_errors,excessive_buffer_overruns,vl15_dropped,qp1_dropped,xmit_wait,flags"
)


def bytes_by_port(rows):
    sums = collections.Counter()
    for row in rows:
        sums[row["node_guid"], int(row["port"])] += int(row["xmit_bytes"] or 0)
    return +sums


class StoppedRecording(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.recorded = harness.Workspace()
        cls.addClassCleanup(cls.recorded.close)
        cls.recorded.record(*FABRIC, "--backfill", "20m", "--interval", "2s", "--sweeps", 1)
        cls.exported = cls.recorded.query_csv("export")

    def test_export_has_the_documented_columns_and_every_port(self):
        self.assertEqual(",".join(self.exported[0]), EXPORT_HEADER)
        listed = {(row["node_guid"], row["port"]) for row in self.recorded.query_csv("ports")}
        self.assertEqual({(row["node_guid"], row["port"]) for row in self.exported}, listed)

    def test_all_reports_agree_on_each_ports_bytes(self):
        expected = bytes_by_port(self.exported)
        self.assertTrue(expected)
        for command in (
            ("top", "--by", "xmit_bytes", "--limit", 0),
            ("history", "*"),
            ("history", "*", "--step", "7s"),
            ("watch", "--since", "1h", "--per", "port"),
            ("sql", "SELECT node_guid, port, xmit_bytes FROM samples"),
        ):
            with self.subTest(command):
                self.assertEqual(bytes_by_port(self.recorded.query_csv(*command)), expected)
        fabric = self.recorded.query_json("history")["history"]
        self.assertEqual(sum(row["xmit_bytes"] or 0 for row in fabric), sum(expected.values()))

    def test_every_report_comes_in_every_format(self):
        for command in REPORTS:
            with self.subTest(command):
                table = self.recorded.query(command)
                self.assertIn("The data is simulated.", table)
                self.assertNotIn("\x1b", table)
                self.assertIn("The data is simulated.", self.recorded.query_json(command)["notes"])
                for row in self.recorded.query_csv(command):
                    self.assertNotIn(None, [*row, *row.values()])

    def test_a_port_can_be_asked_for_by_what_is_printed(self):
        port = self.recorded.query_json("ports", "--type", "adapter")["ports"][-1]
        for selector in (f"{port['name']}:{port['port']}", port["node_guid"], f"lid:{port['lid']}"):
            self.assertEqual(self.recorded.query_json("ports", selector)["ports"], [port])

    def test_a_backup_of_a_period_holds_its_samples(self):
        times = sorted(row["time"] for row in self.exported)
        period = ("--since", times[len(times) // 3], "--until", times[len(times) // 2])
        copy = self.work.folder / "copy.db"
        self.recorded.query("backup", copy, *period)
        self.assertEqual(
            bytes_by_port(self.work.query_csv("export", *period, db=copy)),
            bytes_by_port(self.recorded.query_csv("export", *period)),
        )

    def test_a_printed_topology_can_be_simulated(self):
        dump = self.recorded.query("topology", "--format", "ibnetdiscover")
        self.work.record("--simulate", self.work.write("dump", dump), "--sweeps", 1)
        self.assertEqual(self.work.query_csv("topology"), self.recorded.query_csv("topology"))

    def test_a_hostile_description_stays_text(self):
        dump = self.recorded.query("topology", "--format", "ibnetdiscover")
        victim = self.recorded.query_json("ports", "--type", "adapter")["ports"][0]
        dump = dump.replace(victim["name"], "=1+1,\x1b[2J\u202e")
        self.work.record("--simulate", self.work.write("dump", dump), "--sweeps", 2)
        row = self.work.query_csv("ports", victim["node_guid"])[0]
        self.assertEqual(row["description"].strip(), "'=1+1, [2J")
        for command in REPORTS:
            for form in ("table", "csv", "json"):
                self.assertNotRegex(self.work.query(command, "--format", form), "[\x1b\u202e]")

    def test_mistakes_are_named(self):
        for words, message in (
            (("history", "nothing-like-it"), "nothing matches"),
            (("top", "--since", "teatime"), "--since: 'teatime' is not a time"),
            (("top", "--limit", "many"), "--limit"),
            (("export", "--counters", "xmit_byte"), "xmit_bytes"),
            (("ports", "--format", "dot"), "table, csv or json"),
            (("sql", "DELETE FROM events"), "only a query"),
        ):
            with self.subTest(words):
                done = self.work.run("perfmgr-query", "--db", self.recorded.db, *words, check=False)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(message, done.stderr)

    def test_a_full_disk_is_a_failure(self):
        command = [harness.program("perfmgr-query"), "--db", self.recorded.db, "export"]
        with open("/dev/full", "w") as full:
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("No space left", done.stderr)


class LargeFabric(harness.TestCase):
    def test_the_stored_sums_agree_with_adding_up_every_port(self):
        self.work.record("--simulate", "fattree:16:11", "--backfill", "11m", "--sweeps", 1)
        stored, added = (
            self.work.query_json("history", *selector, "--per", "all", "--step", "5m")["history"]
            for selector in ((), ("*",))
        )
        self.assertEqual(
            [row["xmit_bytes"] for row in stored], [row["xmit_bytes"] for row in added]
        )
        self.assertIsNone(stored[1]["worst_stall"])
        for key in ("xmit_bytes_per_second", "rcv_utilisation", "stall"):
            self.assertAlmostEqual(stored[1][key], added[1][key], delta=added[1][key] / 100)


class RunningDaemon(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.work.start_daemon(*FABRIC, "--interval", "100ms")
        self.work.wait_for_sweeps(1)

    def test_watch_in_a_pipe_gives_a_line_for_each_sweep(self):
        self.assertTrue(self.work.query_json("status")["recording"])
        lines = self.work.query("watch", "--count", 5, "--format", "json").splitlines()
        rows = [json.loads(line) for line in lines]
        self.assertEqual(len({row["time"] for row in rows}), 5)
        self.assertTrue(all(row["rcv_bytes"] is not None for row in rows))

    def test_watch_on_a_terminal_redraws_a_table(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 10, 132, 0, 0))
        self.work.query("watch", "--count", 3, capture_output=False, stdout=theirs)
        os.write(theirs, b"END")
        shown = b""
        while not shown.endswith(b"END"):
            shown += os.read(ours, 4096)
        self.assertEqual(shown.count(b"\x1b[H"), 3)
        self.assertEqual(shown.count(b"by utilisation"), 3)


if __name__ == "__main__":
    harness.main()
