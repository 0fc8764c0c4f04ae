"""What is silent or stuck never reads as free of errors, and a burst of events reads as one."""

import harness


class BlindSpots(harness.TestCase):
    def check_mode(self, mode):
        fabric = self.work.ibsim("fattree:4:2")
        hosts = {port.lid: port.node_id for port in fabric.ports if port.kind == "C"}
        fabric.console(
            f"Error {hosts[3]}[1] 100 {harness.wire.PORT_COUNTERS}",
            f"PerformanceSet {hosts[5]}[1] PortCounters.SymbolErrorCounter=65535",
        )
        self.work.record("--interval", "200ms", "--mode", mode, "--sweeps", 8, fabric=fabric)
        self.assertIn("is unknown", self.work.query("errors", "node00003"))
        self.assertRegex(self.work.query("errors", "node00005"), "symbol_errors +stuck")
        self.assertIn("No error count grew.", self.work.query("errors", "node00007"))
        top = self.work.query("top", "--by", "errors")
        self.assertIn("node00005", top)
        self.assertNotIn("Nothing", top)

    def test_in_health_mode(self):
        self.check_mode("health")

    def test_in_profile_mode(self):
        self.check_mode("profile")

    def test_stuck_counters_at_the_start_and_a_lost_leaf_are_a_line_each(self):
        fabric = self.work.rig("fattree:8:2", hardware="legacy")
        self.work.start_daemon("--interval", "200ms", fabric=fabric)
        self.work.wait_for_sweeps(2)
        host = max((port for port in fabric.ports if port.kind == "C"), key=lambda port: port.lid)
        fabric.console(f'Unlink "S-{host.far_guid:016x}"')
        harness.wait_until(lambda: len(self.work.query_csv("events", "--kind", "node_gone")) == 5)
        lines = self.work.query_csv("events", "--table", "digest")
        self.assertEqual([line["kind"] for line in lines], ["started", "saturated", "node_gone"])
        self.assertGreater(len(self.work.query_csv("events")), 100)


if __name__ == "__main__":
    harness.main()
