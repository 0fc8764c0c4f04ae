"""The real daemon through the faults that ibsim can make, and through its own signals."""

import contextlib
import os
import re
import signal
import socket
import sqlite3

import harness

# In fattree:4:2 the hosts have LIDs 1 to 8, and the daemon runs on the first.
HOST = {n: f"0x{0x0002C90300000000 + 16 * n:016x}" for n in range(1, 9)}


def on_console(host):
    return f'"H-{HOST[host][2:]}"[1]'


class OnIbsim(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim("fattree:4:2")

    def start(self, *options):
        self.daemon = self.work.start_daemon("--interval", "100ms", *options, fabric=self.fabric)
        self.work.wait_for_sweeps(1)

    def set(self, host, **counters):
        for name, value in counters.items():
            self.fabric.console(f"PerformanceSet {on_console(host)} PortCounters.{name}={value}")

    def samples(self, host):
        return self.work.query_csv("export", HOST[host])

    def total(self, host, counter):
        return sum(int(row[counter] or 0) for row in self.samples(host))

    def wait_for_total(self, host, counter, total):
        self.daemon.wait_until(lambda: self.total(host, counter) == total, f"{total} {counter}")

    def events(self, kind):
        return [row for row in self.work.query_csv("events") if row["kind"] == kind]

    def wait_for_event(self, kind):
        return self.daemon.wait_until(lambda: self.events(kind), f"a {kind} event")

    def flags(self, host):
        return {flag for row in self.samples(host) for flag in row["flags"].split()} - {"gap"}

    def test_the_command_in_a_saturation_event_clears_that_counter_alone(self):
        self.set(3, SymbolErrorCounter=65000, PortXmitDiscards=20)
        self.start()
        self.set(3, SymbolErrorCounter=65535)
        (event,) = self.wait_for_event("saturated")
        self.work.wait_for_sweeps(2)
        self.assertEqual(self.samples(3)[-1]["symbol_errors"], "")

        self.fabric.run(*re.search(r"perfquery .*", event["detail"])[0].split())
        self.wait_for_event("cleared")
        self.set(3, SymbolErrorCounter=7, PortXmitDiscards=25)
        self.wait_for_total(3, "symbol_errors", 535 + 7)
        self.wait_for_total(3, "xmit_discards", 5)
        self.assertEqual(self.flags(3), {"saturated:symbol_errors", "cleared:symbol_errors"})
        self.assertEqual(len(self.events("saturated")), 1)

    def test_a_device_that_drops_counter_queries_is_silent_not_gone_and_loses_no_count(self):
        self.start()
        self.fabric.console(f"Error {on_console(5)} 100 0x1d")
        self.assertEqual(self.wait_for_event("silent")[0]["node_guid"], HOST[5])
        self.set(5, PortRcvErrors=11)
        self.fabric.console(f"Error {on_console(5)} 0")
        self.wait_for_event("answering")
        self.wait_for_total(5, "rcv_errors", 11)
        (spanning,) = [row for row in self.samples(5) if row["rcv_errors"] == "11"]
        self.assertEqual(spanning["flags"], "gap")
        self.assertEqual(self.events("node_gone"), [])

    def test_a_lossy_link_loses_no_count(self):
        self.start()
        self.fabric.console(f"Error {on_console(5)} 20")
        for count in range(1, 6):
            self.set(5, SymbolErrorCounter=count)
            self.wait_for_total(5, "symbol_errors", count)
        self.assertEqual(self.flags(5), set())

    def test_swapped_lids_put_no_count_on_the_wrong_port(self):
        self.set(3, SymbolErrorCounter=10)
        self.set(6, SymbolErrorCounter=500)
        self.start()
        # Stopped, it sees the swap all at once, with nothing silent in between.
        self.daemon.signal(signal.SIGSTOP)
        try:
            self.fabric.console(f"Baselid {on_console(3)} 6", f"Baselid {on_console(6)} 3")
            (self.fabric.folder / "guid2lid").unlink()
            self.fabric.route()
        finally:
            self.daemon.signal(signal.SIGCONT)
        self.daemon.wait_until(lambda: len(self.events("lid_changed")) == 2, "both new LIDs")
        self.set(3, SymbolErrorCounter=12)
        self.wait_for_total(3, "symbol_errors", 2)
        self.assertEqual(self.total(6, "symbol_errors"), 0)
        self.assertEqual(self.events("cleared"), [])

    def test_a_cable_that_comes_back_is_read_again_without_a_scan(self):
        self.start("--rescan-interval", "0")
        self.fabric.console(f"Unlink {on_console(7)}")
        self.assertEqual(self.wait_for_event("node_gone")[0]["node_guid"], HOST[7])
        self.fabric.console(f"ReLink {on_console(7)}")
        self.fabric.route()
        self.wait_for_event("link_up")
        self.set(7, PortRcvErrors=3)
        self.wait_for_total(7, "rcv_errors", 3)

    def test_the_local_cable_may_be_pulled(self):
        self.start()
        self.fabric.console(f"Unlink {on_console(1)}")
        self.wait_for_event("link_down")
        sweeps = self.work.query_json("status")["sweeps"]
        self.daemon.wait_until(lambda: self.work.query_json("status")["sweeps"] > sweeps + 5)
        self.assertEqual(self.work.query_json("status")["silent_devices"], 0)
        self.set(4, PortRcvErrors=9)
        self.fabric.console(f"ReLink {on_console(1)}")
        self.fabric.route()
        self.wait_for_total(4, "rcv_errors", 9)
        self.assertEqual(self.events("node_gone"), [])

    def test_counts_made_while_the_daemon_was_killed_are_in_its_next_sample(self):
        self.start()
        self.set(2, PortRcvErrors=4)
        self.daemon.signal(signal.SIGKILL)
        self.daemon.wait()
        self.set(2, PortRcvErrors=30)
        self.work.record("--sweeps", 1, fabric=self.fabric)
        self.assertEqual(self.total(2, "rcv_errors"), 30)
        self.assertEqual(self.samples(2)[-1]["flags"], "gap")

    def test_recording_resumes_after_a_stalled_database_with_no_count_lost(self):
        self.start()
        with contextlib.closing(sqlite3.connect(self.work.db, timeout=harness.PATIENCE_S)) as other:
            other.execute("BEGIN IMMEDIATE")
            self.set(2, PortRcvErrors=30)
            self.daemon.wait_for_log("Cannot write the history")
        self.wait_for_total(2, "rcv_errors", 30)
        self.wait_for_event("recording_resumed")

    def test_a_partition_that_the_port_is_not_in_is_named(self):
        done = self.work.record("--p-key", "0x8123", fabric=self.fabric, check=False)
        self.assertEqual(done.returncode, 1)
        self.assertIn("not in partition 0x8123", done.stderr)
        self.assertFalse(self.work.db.exists())


class Signals(harness.TestCase):
    def test_sighup_applies_a_good_file_and_keeps_the_settings_on_a_bad_one(self):
        config = self.work.write("site.yaml", "interval: 1h\n")
        daemon = self.work.start_daemon("--simulate", "fattree:4:2", "--config", config)
        daemon.wait_for_log("Sweep 1:")

        config.write_text("interval: 100ms\nskip-adapters: true\n")
        daemon.signal(signal.SIGHUP)
        daemon.wait_until(lambda: self.work.query_json("status")["ports_read"] == 40)

        config.write_text("interval: 1h\nskip-adaptors: false\n")
        daemon.signal(signal.SIGHUP)
        daemon.wait_for_log("site.yaml:2: skip-adaptors: unknown key")
        sweeps = self.work.query_json("status")["sweeps"]
        daemon.wait_until(lambda: self.work.query_json("status")["sweeps"] > sweeps + 2)
        self.assertEqual(self.work.query_json("status")["interval_seconds"], 0.1)
        self.assertEqual(daemon.stop(), 0)
        kinds = [row["kind"] for row in self.work.query_csv("events")]
        self.assertEqual((kinds[0], kinds[-1]), ("started", "stopped"))

    def test_systemd_hears_of_readiness_life_and_the_end(self):
        path = str(self.work.folder / "notify")
        with contextlib.closing(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)) as systemd:
            systemd.bind(path)
            systemd.settimeout(harness.PATIENCE_S)
            env = dict(os.environ, NOTIFY_SOCKET=path)
            daemon = self.work.start_daemon("--simulate", "fattree:4:2", env=env)
            self.assertEqual([systemd.recv(99), systemd.recv(99)], [b"READY=1", b"WATCHDOG=1"])
            daemon.signal(signal.SIGTERM)
            while (message := systemd.recv(99)) == b"WATCHDOG=1":
                pass
            self.assertEqual(message, b"STOPPING=1")
            self.assertEqual(daemon.wait(), 0)

    def test_a_backfill_records_the_past_and_a_second_run_goes_on_from_it(self):
        simulate = ("--simulate", "fattree:4:2", "--backfill", "10m", "--sweeps", 1)
        self.assertIn("100%", self.work.record(*simulate).stderr)
        first = self.work.query_csv("export", HOST[2])
        self.assertAlmostEqual(sum(float(row["seconds"]) for row in first), 600, delta=160)
        self.work.record(*simulate)
        both = self.work.query_csv("export", HOST[2])
        self.assertEqual(both[: len(first)], first)
        self.assertNotIn("cleared", "".join(row["flags"] for row in both))


if __name__ == "__main__":
    harness.main()
