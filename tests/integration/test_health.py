"""Incidents on ibsim, from cron and from a daemon, and what perfmgr-ctl does to them."""

import re
import signal

import bad_cable
import harness
from bad_cable import selector


class FromCron(bad_cable.TestCase):
    def check(self, code):
        """Runs the cron line, and gives the incidents."""
        self.cron()
        done = self.ask()
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return self.health()["incidents"]

    def test_new_errors_are_an_incident_that_clears_and_old_ones_are_not(self):
        port = self.uplinks[1]
        self.set_counter(port, 20000)
        self.assertEqual(self.check(0), [])
        self.assertEqual(self.check(0), [])

        self.configure(**{"clear-after": "1s"})
        self.set_counter(port, 60000)
        (incident,) = self.check(2)
        self.assert_on_cable(incident, port)
        self.assertEqual(incident["rule"], "bit_error_rate")
        self.assertIn("40,000 symbol errors", incident["evidence"])
        harness.wait_until(lambda: self.cron() and self.ask().returncode == 0)
        self.assertEqual(
            [i["state"] for i in self.health("--since", "1h")["incidents"]], ["cleared"]
        )

    def test_a_pulled_cable_is_an_incident_until_it_is_back(self):
        port = self.uplinks[1]
        self.check(0)
        self.fabric.console(f"Unlink {port.node_id}[{port.port}]")
        self.fabric.route()
        (incident,) = self.check(2)
        self.assert_on_cable(incident, port)
        self.assertEqual(incident["rule"], "link_down")
        self.fabric.console(f"ReLink {port.node_id}[{port.port}]")
        self.fabric.route()
        self.check(0)

    def test_a_dead_switch_is_one_incident_that_can_be_silenced_and_accepted(self):
        core = max((port for port in self.fabric.ports if port.kind == "S"), key=lambda p: p.guid)
        self.check(0)
        self.fabric.console(f"Unlink {core.node_id}")
        self.fabric.route()
        (incident,) = self.check(2)
        self.assertEqual(incident["rule"], "switch_gone")

        self.ctl("silence", incident["name"], "--for", "1h", "--comment", "a|b")
        self.assertEqual([i["state"] for i in self.check(0)], ["silenced"])
        self.assertEqual(self.ask().stdout.count("|"), 1)
        self.ctl("unsilence", incident["node_guid"])
        self.assertEqual(self.ask().returncode, 2)
        self.ctl("silence", "*", "--for", "1h")
        self.assertEqual(self.ask().returncode, 0)
        self.ctl("unsilence")
        self.ctl(*incident["advice"].partition("perfmgr-ctl ")[2].split())
        self.assertEqual(self.check(0), [])

    def test_ctl_finds_the_configured_database_and_refuses_a_port_that_is_not_there(self):
        self.check(0)
        config = self.work.write("site.yaml", f"db: {self.work.db}")
        silence = ("perfmgr-ctl", "--config", config, "silence", "--for", "1h")
        switch = f"{self.uplinks[0].guid:#018x}"
        self.assertIn("(1 switch)", self.work.run(*silence, switch).stdout)
        self.assertIn("no port 99", self.work.run(*silence, f"{switch}:99", check=False).stderr)

    def test_a_glob_does_not_silence_an_adapter_for_a_name_that_it_has_lost(self):
        dump = (harness.ROOT / "tests/fuzz/seeds/dump/site.topo").read_text()
        for host in ("node001", "store07"):
            site = self.work.write("site.topo", dump.replace("node001", host))
            self.work.record("--simulate", site, "--sweeps", 1)
        self.assertIn("(1 adapter)", self.ctl("silence", "node*", "--for", "1h").stdout)

    def test_the_script_clears_the_stuck_counters_and_no_others(self):
        port = self.uplinks[0]
        self.set_counter(port, 65535)
        self.set_counter(port, 255, "LinkErrorRecoveryCounter")
        self.set_counter(port, 7, "PortRcvErrors")
        (incident,) = self.check(1)
        self.assertEqual(incident["rule"], "blind_ports")
        self.fabric.run(
            "sh", "-e", self.work.write("clear.sh", self.ask("--format", "script").stdout)
        )
        shown = dict(
            re.findall(r"(\w+):\.+(\d+)", self.fabric.run("perfquery", port.lid, port.port))
        )
        wanted = {"SymbolErrorCounter": "0", "LinkErrorRecoveryCounter": "0", "PortRcvErrors": "7"}
        self.assertEqual({name: shown[name] for name in wanted}, wanted)
        self.check(0)

    def test_switching_modes_loses_no_error(self):
        for mode, value in (("health", 0), ("profile", 4), ("health", 8), ("profile", 12)):
            self.assertEqual(self.health()["incidents"], [])
            self.set_counter(self.uplinks[0], value, "PortRcvErrors")
            self.work.record(
                "--config", self.config, "--mode", mode, "--sweeps", 1, fabric=self.fabric
            )
        (incident,) = self.health()["incidents"]
        self.assertIn("12 receive errors", incident["evidence"])

    def test_a_missing_database_is_unknown(self):
        done = self.ask()
        self.assertEqual(done.returncode, 3)
        self.assertRegex(done.stdout, "^FABRIC UNKNOWN - .*perfmgr.db")


class FromADaemon(bad_cable.TestCase):
    def test_a_sweep_on_demand_finds_the_fault_and_accept_closes_it(self):
        daemon = self.start_daemon(interval="1h")
        port = self.uplinks[2]
        self.set_counter(port, 5000)
        self.ctl("sweep")
        (incident,) = self.health()["incidents"]
        self.assert_on_cable(incident, port)
        daemon.wait_for_log("CRITICAL incident 1")
        self.ctl("accept", selector(port))
        self.ctl("sweep")
        self.assertEqual(self.ask().returncode, 0)
        daemon.wait_for_log("RESOLVED incident 1")

    def test_a_pulled_cable_is_noticed_without_a_full_scan(self):
        self.configure(**{"clear-after": "200ms", "rules": {"link-down": {"after": "200ms"}}})
        daemon = self.start_daemon()
        port = self.uplinks[-1]
        self.fabric.console(f"Unlink {port.node_id}[{port.port}]")
        self.set_counter(port, 1, "LinkDownedCounter")
        (incident,) = daemon.wait_until(lambda: self.health()["incidents"])
        self.assert_on_cable(incident, port)
        self.fabric.console(f"ReLink {port.node_id}[{port.port}]")
        self.fabric.route()
        daemon.wait_until(lambda: self.ask().returncode == 0)

    def test_a_dead_daemon_is_not_a_healthy_fabric(self):
        daemon = self.start_daemon()
        daemon.signal(signal.SIGKILL)
        daemon.wait()
        harness.wait_until(lambda: self.ask().returncode == 3)
        self.assertIn("perfmgrd is not running", self.ask().stdout)
        self.assertIn("No perfmgrd", self.ctl("sweep", check=False).stderr)


if __name__ == "__main__":
    harness.main()
