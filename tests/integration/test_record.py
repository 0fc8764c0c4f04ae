"""The real daemon on ibsim, against perfquery, ibnetdiscover and the rig's true counts."""

import re
import signal
from pathlib import Path

import harness
from tests.rig.exactness import TRAFFIC, audit
from tests.rig.topologies import linked_ports

SITE = (harness.ROOT / "tests/fuzz/seeds/dump/site.topo").read_text().replace("1xSDR", "4xSDR")
LEAF, LEAF_LID = "0x0002c90200000010", 10
NARROW = {
    "SymbolErrorCounter": "symbol_errors",
    "LinkErrorRecoveryCounter": "link_error_recoveries",
    "LinkDownedCounter": "link_downed",
    "PortRcvErrors": "rcv_errors",
    "PortRcvRemotePhysicalErrors": "rcv_remote_physical_errors",
    "PortRcvSwitchRelayErrors": "rcv_switch_relay_errors",
    "PortXmitDiscards": "xmit_discards",
    "PortXmitConstraintErrors": "xmit_constraint_errors",
    "PortRcvConstraintErrors": "rcv_constraint_errors",
    "LocalLinkIntegrityErrors": "local_link_integrity_errors",
    "ExcessiveBufferOverrunErrors": "excessive_buffer_overruns",
    "VL15Dropped": "vl15_dropped",
    "PortXmitWait": "xmit_wait",
}
WIDE = dict(
    zip(
        """PortXmitData PortRcvData PortXmitPkts PortRcvPkts PortUnicastXmitPkts PortUnicastRcvPkts
        PortMulticastXmitPkts PortMulticastRcvPkts""".split(),
        TRAFFIC,
    )
)


def perfquery(fabric, lid, port):
    """A port's counters under perfmgr's names, with data in bytes."""
    counters = {}
    for names, options in ((NARROW, []), (WIDE, ["-x"])):
        shown = dict(re.findall(r"(\w+):\.+(\d+)", fabric.run("perfquery", *options, lid, port)))
        for name, ours in names.items():
            counters[ours] = int(shown[name]) * (4 if ours.endswith("bytes") else 1)
    return counters


class OnIbsim(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim(self.work.write("site.topo", SITE))

    def set_counters(self, port, step):
        """Gives each counter a value of its own, which grows with the step."""
        values = {f"PortCounters.{name}": step * (13 - i) for i, name in enumerate(NARROW)}
        for i, name in enumerate(WIDE):
            values[
                f"PortCountersExtended.{name.replace('Multicast', 'MultiCast')}"
            ] = 2**40 + step * 1000 * (i + 1)
        node = f'"S-{LEAF[2:]}"[{port}]'
        said = self.fabric.console(*(f"PerformanceSet {node} {k}={v}" for k, v in values.items()))
        self.assertEqual(said.count("has been set"), len(values), said)

    def record_between_perfqueries(self, port, step):
        self.set_counters(port, step)
        before = perfquery(self.fabric, LEAF_LID, port)
        self.work.record("--sweeps", 1, fabric=self.fabric)
        return before, perfquery(self.fabric, LEAF_LID, port)

    def test_deltas_are_the_difference_of_what_perfquery_shows(self):
        port = 25
        first_before, first_after = self.record_between_perfqueries(port, 1)
        second_before, second_after = self.record_between_perfqueries(port, 3)
        (row,) = self.work.query_csv("export", f"{LEAF}:{port}")
        for name in first_before:
            least = second_before[name] - first_after[name]
            most = second_after[name] - first_before[name]
            self.assertTrue(least <= int(row[name]) <= most, (name, least, row[name], most))
            if name not in TRAFFIC[:4]:  # ibsim counts the queries themselves as traffic
                self.assertEqual(least, most, name)
            if name != "multicast_rcv_packets":  # ibsim says that it sets this, and does not
                self.assertGreater(least, 0, name)
        self.assertEqual(row["qp1_dropped"], "", "ibsim has no such counter")

    def test_ports_are_those_that_ibnetdiscover_finds(self):
        self.work.record("--sweeps", 1, fabric=self.fabric)
        written = self.work.query("topology", "--format", "ibnetdiscover")
        self.assertCountEqual(linked_ports(written), self.fabric.ports)
        self.assertIn("sysimgguid=0x2c90300000023\n", written)
        ports = self.work.query_csv("ports")
        self.assertEqual(len(ports), len(self.fabric.ports))
        self.assertEqual({"switch", "adapter", "router", "aggregation"}, {p["type"] for p in ports})
        self.assertEqual({"SDR", "QDR", "FDR10", "FDR", "HDR"}, {p["speed"] for p in ports})

    def test_a_written_topology_loads_in_ibsim_whatever_the_names(self):
        names = self.work.write("map", f'{LEAF} "w=99 {"x" * 240}"\n')
        self.work.record("--sweeps", 1, "--node-name-map", names, fabric=self.fabric)
        written = self.work.query("topology", "--format", "ibnetdiscover")
        again = self.work.ibsim(self.work.write("written.topo", written))
        self.assertCountEqual(
            [port[:-1] for port in again.ports], [port[:-1] for port in self.fabric.ports]
        )

    def test_a_pulled_cable_is_seen_without_a_full_scan_and_its_return_after_one(self):
        daemon = self.work.start_daemon("--interval", "200ms", fabric=self.fabric)
        self.work.wait_for_sweeps(2)

        def state():
            return self.work.query_csv("ports", f"{LEAF}:41")[0]["state"]

        self.fabric.console(f'Unlink "S-{LEAF[2:]}"[41]')
        daemon.wait_until(lambda: state() == "down", "the link to go down")
        self.fabric.console(f'ReLink "S-{LEAF[2:]}"[41]')
        self.fabric.route()
        daemon.signal(signal.SIGHUP)
        daemon.wait_until(lambda: state() == "active", "the link to return")
        kinds = [event["kind"] for event in self.work.query_csv("events", f"{LEAF}:41")]
        self.assertEqual((kinds.count("link_down"), kinds.count("link_up")), (1, 1), kinds)

    def test_a_scan_that_loses_queries_says_so_and_removes_nothing(self):
        clean = self.work.record("--sweeps", 1, fabric=self.fabric)
        self.assertNotIn("partial", clean.stderr)
        ports = self.work.query_csv("ports")
        node_info = 0x11
        self.fabric.console(f'Error "H-0002c90200000018"[1] 100 {node_info}')
        self.assertIn("partial", self.work.record("--sweeps", 1, fabric=self.fabric).stderr)
        self.assertEqual(self.work.query_csv("ports"), ports)

    def test_sigterm_commits_and_exits(self):
        daemon = self.work.start_daemon("--interval", "1h", fabric=self.fabric)
        daemon.wait_for_log("Recording")
        daemon.wait_until(lambda: self.work.query_json("status")["sweeps"], "the first sweep")
        self.assertEqual(daemon.stop(), 0)
        status = self.work.query_json("status")
        self.assertEqual((status["recording"], status["sweeps"]), (False, 1))

    def test_a_second_daemon_is_refused_and_the_first_goes_on(self):
        first = self.work.start_daemon("--interval", "100ms", fabric=self.fabric)
        self.work.wait_for_sweeps(1)
        second = self.work.record("--sweeps", 1, fabric=self.fabric, check=False)
        self.assertEqual(second.returncode, 1)
        self.assertIn(str(first.process.pid), second.stderr)
        self.work.wait_for_sweeps(2)
        self.assertEqual(first.stop(), 0)


class WithoutAFabric(harness.TestCase):
    def assert_refused(self, cause, *arguments, **options):
        done = self.work.record("--sweeps", 1, *arguments, check=False, **options)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, cause)
        self.assertFalse(self.work.db.exists())

    def test_no_device(self):
        if any(Path("/sys/class/infiniband").glob("*")):
            self.skipTest("this machine has an InfiniBand device")
        self.assert_refused("no InfiniBand device.*--simulate")

    def test_no_such_device(self):
        fabric = self.work.ibsim("fattree:4:1")
        self.assert_refused("no device mlx5_7.*ibsim0 port 1", "--ca", "mlx5_7", fabric=fabric)

    def test_no_subnet_manager(self):
        fabric = self.work.ibsim(harness.ROOT / "tests/fuzz/seeds/dump/ibsim.net", routed=False)
        self.assert_refused("no LID yet.*opensm", fabric=fabric)


class OnTheRig(harness.TestCase):
    """Each port's deltas add up to its true counts, on every generation of hardware."""

    def assert_exact(self, hardware, everywhere, runs=1):
        fabric = self.work.rig("fattree:4:2", hardware=hardware, truth=True, all_errors=True)
        for _ in range(runs):
            self.work.record("--interval", "200ms", "--sweeps", 4, fabric=fabric)
        result = audit(self.work.query_csv("export"), fabric.folder)
        self.assertEqual(result.wrong, [])
        self.assertEqual(result.ports, {(port.guid, port.port) for port in fabric.ports})
        for counter in everywhere:
            self.assertEqual(result.exact[counter], len(fabric.ports), counter)
        self.assertEqual(harness.wire.summarise(harness.wire.requests(fabric.folder)).sets, 0)

    def test_modern(self):
        self.assert_exact("modern", harness.wire.COUNTERS)

    def test_connectx7(self):
        self.assert_exact("connectx7", harness.wire.COUNTERS)

    def test_typical(self):
        self.assert_exact("typical", [*TRAFFIC, "symbol_errors", "qp1_dropped"])

    def test_extended(self):
        self.assert_exact("extended", [*TRAFFIC, "symbol_errors", "qp1_dropped"])

    def test_legacy(self):
        self.assert_exact("legacy", ["symbol_errors", "vl15_dropped"])

    def test_mixed_across_restarts(self):
        self.assert_exact("mixed", ["symbol_errors", "vl15_dropped"], runs=3)


if __name__ == "__main__":
    harness.main()
