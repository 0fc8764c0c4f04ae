"""The daemon beside real OpenSM processes on ibsim."""

import urllib.request

import harness

# A standby takes over after two polls that are 300 ms apart. No manager sweeps unasked.
OPTIONS = "sminfo_polling_timeout 300\npolling_retry_number 2\nsweep_interval 0\n"
QUICK = """
health:
  clear-after: 1s
  rules:
    no-manager: {after: 1s}
    two-managers: {after: 1s}
    link-down: {after: 0s}
"""


class WithOpenSm(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim("fattree:4:2")
        self.hosts = {port.lid: port for port in self.fabric.ports if port.kind == "C"}
        self.options = OPTIONS
        self.config = ("--config", self.work.write("perfmgr.yaml", QUICK))

    def opensm(self, lid, priority):
        cache = self.work.folder / f"opensm-{lid}"
        cache.mkdir(exist_ok=True)
        env = {"SIM_HOST": self.hosts[lid].node_id.strip('"'), "OSM_CACHE_DIR": str(cache)}
        options = self.work.write("opensm.conf", self.options)
        command = ("opensm", "-F", options, "-p", priority, "-f", cache / "log")
        manager = self.work.start(*command, env=self.fabric.env | env)
        self.addCleanup(manager.process.kill)

        def has_settled():
            said = self.work.run("sminfo", lid, env=self.fabric.env | env, check=False).stdout
            return "MASTER" in said or "STANDBY" in said

        manager.wait_until(has_settled, "OpenSM to settle")
        return manager

    def start(self, *options):
        options = (*self.config, "--interval", "200ms", *options)
        self.daemon = self.work.start_daemon(*options, fabric=self.fabric)
        self.work.wait_for_sweeps(1)

    def managers(self):
        rows = self.work.query_json("status")["managers"] or []
        return {row["lid"]: (row["state"], row["priority"]) for row in rows}

    def incidents(self):
        return self.work.query_json("health", check=False)["incidents"]

    def wait_for_rules(self, *rules):
        self.daemon.wait_until(
            lambda: sorted(row["rule"] for row in self.incidents()) == sorted(rules), rules
        )

    def test_failover_death_and_a_link_left_in_init(self):
        master, standby = self.opensm(3, 10), self.opensm(5, 4)
        port = harness.free_port()
        self.start("--mode", "health", "--listen", f"127.0.0.1:{port}")
        both = {3: ("master", 10), 5: ("standby", 4)}
        self.daemon.wait_until(lambda: self.managers() == both, "both managers")
        self.assertRegex(self.work.query("status"), r"master +node00003.*\n.*standby +node00005")
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as metrics:
            self.assertIn('perfmgr_subnet_managers{state="standby"} 1', metrics.read().decode())

        master.process.kill()
        self.daemon.wait_until(lambda: self.managers() == {5: ("master", 4)}, "the failover")
        event = self.work.query_csv("events", "--kind", "manager_changed")[-1]
        self.assertRegex(event["name"] + event["other_name"], "node00005.*node00003")
        self.assertEqual(self.incidents(), [])

        switches = {port.guid for port in self.fabric.ports if port.kind == "S"}
        cable = [p for p in self.fabric.ports if {p.guid, p.far_guid} <= switches][-1]
        self.fabric.console(f"Unlink {cable.node_id}[{cable.port}]")
        self.wait_for_rules("link_down")
        standby.process.kill()
        self.fabric.console(f"ReLink {cable.node_id}[{cable.port}]")
        self.wait_for_rules("link_down", "no_manager")
        self.daemon.wait_until(lambda: "1 link left in Init" in str(self.incidents()), "Init")
        self.assertEqual(self.work.query_json("status")["ports_in_init"], 2)
        self.assertEqual(self.work.query_csv("events", "--kind", "link_up"), [])

        self.opensm(3, 10)
        self.wait_for_rules()
        self.assertEqual(len(self.work.query_csv("events", "--kind", "link_up")), 1)

    def test_two_masters(self):
        # Each starts in a part of its own, and neither sweeps when the parts are joined.
        self.options += "sweep_on_trap FALSE\n"
        switches = {port.guid for port in self.fabric.ports if port.kind == "S"}
        leaf = self.hosts[3].far_guid
        uplinks = [p for p in self.fabric.ports if p.guid == leaf and p.far_guid in switches]
        self.fabric.console(*(f"Unlink {port.node_id}[{port.port}]" for port in uplinks))
        self.opensm(3, 4)
        self.opensm(5, 4)
        self.fabric.console(*(f"ReLink {port.node_id}[{port.port}]" for port in uplinks))
        self.start()
        self.wait_for_rules("two_managers")
        self.assertRegex(str(self.incidents()), "2 links left in Init.*node00003.*node00005")
        job = self.work.query_json("job", "--hosts", "node0000[7-8]")
        self.assertIn("2 subnet managers each act as the master", " ".join(job["text"]))

    def test_without_a_manager_an_idle_job_may_have_failed_to_connect(self):
        self.start()
        self.wait_for_rules("no_manager")
        self.work.wait_for_sweeps(20)
        job = self.work.query_json("job", "--hosts", "node0000[7-8]")
        self.assertEqual(job["verdict"], "cannot_tell")
        self.assertIn("may not have been able to", job["summary"])

    def test_from_cron_the_run_after_a_death_raises_it(self):
        master = self.opensm(3, 10)
        for _ in range(2):
            self.work.record("--mode", "health", "--sweeps", 1, fabric=self.fabric)
        self.assertEqual(self.managers(), {3: ("master", 10)})
        self.assertEqual(self.incidents(), [])
        master.stop()
        self.work.record("--mode", "health", "--sweeps", 1, fabric=self.fabric)
        self.assertEqual([row["rule"] for row in self.incidents()], ["no_manager"])


if __name__ == "__main__":
    harness.main()
