"""Dead rails and silent adapters on ibsim, in every report that should show them."""

import urllib.request

import harness

RAIL = '"S-0002c90000a00020"[1]'


class TwoRails(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.fabric = self.work.ibsim(harness.ROOT / "tests/integration/two-rails.topo")

    def cron(self):
        self.work.record("--sweeps", 1, fabric=self.fabric)

    def ask(self, *arguments):
        done = self.work.run("perfmgr-query", "--db", self.work.db, *arguments, check=False)
        return done.returncode, done.stdout

    def incidents(self, *selector):
        """Of cables and switches. OpenSM has exited, which is an incident of the fabric's."""
        found = self.work.query_json("health", *selector, check=False)["incidents"]
        return [(each["rule"], each["where"]) for each in found if each["scope"] != "fabric"]

    def test_a_dead_rail_is_an_incident_and_fails_the_check_and_the_job(self):
        self.cron()
        self.assertEqual(self.ask("check", "gpu01"), (0, "OK - gpu01: 2 rails active\n"))
        self.fabric.console(f"Unlink {RAIL}")
        self.cron()
        self.assertEqual(self.incidents("gpu01"), [("rail_down", "leaf2:1 <-> gpu01 mlx5_1:1")])
        self.assertEqual(self.incidents("gpu02"), [])
        self.assertRegex(self.work.query("status"), r"incidents +[12] critical")
        for selector in ("gpu01", "gpu01*"):
            states = [row["state"] for row in self.work.query_csv("ports", selector)]
            self.assertEqual(states, ["active", "down"])

        self.work.run("perfmgr-ctl", "--db", self.work.db, "silence", "gpu01", "--for", "1h")
        failure = (2, "CRITICAL - gpu01 mlx5_1:1 at leaf2:1 is down\n")
        self.assertEqual(self.ask("check", "gpu[01-02]"), failure)

        self.cron()
        since = self.work.query_json("health", check=False)["last_sweep"]
        job = self.work.query_json("job", "--hosts", "gpu[01-02]", "--since", since)
        self.assertEqual(job["verdict"], "fabric")
        self.assertIn("gpu01 mlx5_1:1", job["summary"])
        self.assertIn("before the job began", " ".join(job["text"]))

        self.work.run("perfmgr-ctl", "--db", self.work.db, "accept", "gpu01")
        self.assertEqual(self.ask("check", "gpu01"), (0, "OK - gpu01: 1 rail active\n"))
        self.assertEqual(self.ask("check", "gpu01", "--ports", 2)[0], 2)

    def test_a_job_on_a_host_with_no_rail_left_does_not_clear_the_fabric(self):
        self.cron()
        self.fabric.console(f"Unlink {RAIL}", 'Unlink "S-0002c90000a00010"[1]')
        self.cron()
        self.cron()
        since = self.work.query_json("health", check=False)["last_sweep"]
        job = self.work.query_json("job", "--hosts", "gpu[01-02]", "--since", since)
        self.assertEqual((job["verdict"], len(job["dead_rails"])), ("fabric", 2))
        job = self.work.query_json("job", "--hosts", "gpu*", "--since", since)
        self.assertNotIn("dead_rails", job)

    def test_one_shard_alone_judges_a_rail_and_none_vouches_for_what_it_does_not_read(self):
        def check_each():
            words = []
            for shard in (1, 2, 3):
                db = self.work.folder / f"{shard}.db"
                self.work.record("--sweeps", 1, "--shard", f"{shard}/3", db=db, fabric=self.fabric)
                words.append(
                    self.work.query("check", "gpu01 mlx5_1", db=db, check=False).split()[0]
                )
            return sorted(words)

        self.assertEqual(check_each(), ["OK", "UNKNOWN", "UNKNOWN"])
        self.fabric.console(f"Unlink {RAIL}")
        self.assertEqual(check_each(), ["CRITICAL", "UNKNOWN", "UNKNOWN"])

    def test_a_rail_that_is_excluded_at_both_ends_is_unknown(self):
        self.work.record("--sweeps=1", "--exclude=gpu*", "--exclude=leaf2:1", fabric=self.fabric)
        unknown = (3, "UNKNOWN - gpu01 has 1 of 2 rails excluded\n")
        self.assertEqual(self.ask("check", "gpu01"), unknown)
        self.assertEqual(self.ask("check", "gpu02")[0], 0)

    def test_the_first_run_from_cron_misses_a_subnet_manager(self):
        self.cron()
        code, text = self.ask("health")
        self.assertEqual(code, 2)
        self.assertIn("no_manager", text)

    def test_a_rail_that_is_only_in_init_fails_the_check(self):
        self.cron()
        self.fabric.console(f"Unlink {RAIL}", f"ReLink {RAIL}")
        self.cron()
        code, line = self.ask("check", "gpu01")
        self.assertEqual(code, 2)
        self.assertIn("is in init", line)

    def test_a_host_is_not_ok_when_its_leaf_is_gone(self):
        self.cron()
        self.fabric.console('Unlink "S-0002c90000a00020"')
        self.cron()
        for selector in ("gpu01", "leaf2:7"):
            self.assertEqual(self.incidents(selector), [("switch_gone", "switch leaf2")])
        self.assertEqual(self.incidents("mgmt"), [])
        self.assertIn("has lost its switch", self.ask("check", "gpu01")[1])

    def test_a_job_blames_a_lost_leaf_and_not_one_of_its_cables(self):
        self.cron()
        self.fabric.console('Unlink "S-0002c90000a00020"')
        self.cron()
        self.cron()
        job = self.work.query_json("job", "--hosts", "gpu[01-02]")
        self.assertEqual(job["verdict"], "fabric")
        self.assertIn("The switch leaf2 was the cause", job["summary"])

    def test_a_neighbour_without_node_info_is_named(self):
        self.fabric.console('Error "H-0002c90000b00060"[1] 100 17')
        self.cron()
        self.assertEqual(self.incidents(), [("neighbour_silent", "leaf1:2")])

    def test_an_adapter_that_falls_silent_is_named(self):
        config = self.work.write("c.yaml", "health: {rules: {adapter-silent: {after: 1s}}}")
        port = harness.free_port()
        daemon = self.work.start_daemon(
            "--config", config, "--interval", "200ms", "--listen", port, fabric=self.fabric
        )
        self.work.wait_for_sweeps(1)
        self.fabric.console('Error "H-0002c90000b00040"[1] 100')
        found = daemon.wait_until(self.incidents)
        self.assertEqual(found, [("adapter_silent", "leaf1:1 <-> gpu01 mlx5_0:1")])
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/v1/check?selector=gpu01") as got:
            self.assertEqual(got.headers.get_content_type(), "text/plain")
            self.assertRegex(got.read().decode(), r"^CRITICAL - gpu01 mlx5_0:1 .* not answer\n$")

    def test_what_cannot_be_known_is_unknown(self):
        self.assertEqual(self.ask("check", "gpu01")[0], 3)
        self.cron()
        for arguments in (["gpu09"], ["gpu[01-03]"], ["leaf1"], ["gpu01", "--max-age", "1ms"]):
            code, line = self.ask("check", *arguments)
            self.assertEqual((code, line[:10], line.count("\n")), (3, "UNKNOWN - ", 1), arguments)

    def test_a_drop_that_only_the_counters_show_is_one_event_and_counts_once(self):
        self.cron()
        for end in (RAIL, '"H-0002c90000b00050"[1]'):
            self.fabric.console(f"PerformanceSet {end} PortCounters.LinkDownedCounter=1")
        self.cron()
        self.assertEqual(len(self.work.query_csv("events", "--kind", "link_down")), 1)
        worst = self.work.query_csv("top", "--by", "link_downed", "--per", "link")[0]
        self.assertEqual(worst["link_downed"], "1")


class ManyHosts(harness.TestCase):
    def test_dozens_of_silent_devices_are_one_incident(self):
        fabric = self.work.ibsim("fattree:8:4")
        guids = (0x0002C90300000000 + 16 * host for host in range(10, 50))
        fabric.console(*(f'Error "H-{guid:016x}"[1] 100 17' for guid in guids))
        self.work.record("--sweeps", 1, fabric=fabric)
        found = self.work.query_json("health", check=False)["incidents"]
        (incident,) = (each for each in found if "silent" in each["rule"])
        self.assertEqual(incident["rule"], "many_silent")
        self.assertRegex(incident["evidence"], "on 40 links .* Among them: ")

    def test_a_slow_rail_fails_the_check(self):
        dump = (harness.ROOT / "tests/integration/two-rails.topo").read_text()
        self.work.record("--simulate", self.work.write("site.topo", dump), "--sweeps", 1)
        for end in ('"gpu02 mlx5_1" lid 13 ', 'lid 13 lmc 0 "leaf2" lid 3 '):
            dump = dump.replace(end + "4x", end + "1x")
        self.work.record("--simulate", self.work.write("site.topo", dump), "--sweeps", 1)
        line = self.work.query("check", "gpu02", check=False)
        self.assertEqual(line, "CRITICAL - gpu02 mlx5_1:1 at leaf2:2 runs at only 1xHDR\n")

    def check_after(self, change):
        dump = (harness.ROOT / "tests/integration/two-rails.topo").read_text()
        for text in (dump, change(dump)):
            self.work.record("--simulate", self.work.write("site.topo", text), "--sweeps", 1)
        return self.work.query("check", "gpu01", check=False)

    def test_a_new_card_on_another_switch_port_is_the_same_rail(self):
        def swap(dump):
            dump = dump.replace('[1]\t"H-0002c90000b00050"', '[3]\t"H-0002c90000b00050"')
            return dump.replace(RAIL, RAIL[:-3] + "[3]").replace("b0005", "b0009")

        self.assertEqual(self.check_after(swap), "OK - gpu01: 2 rails active\n")
        self.assertIn("FABRIC OK", self.work.query("health"))

    def test_a_cable_that_was_left_out_of_a_new_leaf_is_not_blamed_on_the_old_one(self):
        def swap(dump):
            records = [each for each in dump.split("\n\n") if "caguid=0x2c90000b00050" not in each]
            lines = [line for line in "\n\n".join(records).split("\n") if "b00050" not in line]
            return "\n".join(lines).replace("a00020", "a00090")

        self.check_after(swap)
        self.assertIn("The rail gpu01 mlx5_1:1 was", self.work.query("job", "--hosts", "gpu01"))

    def test_a_leaf_that_restarts_during_a_job_is_blamed(self):
        fabric = self.work.rig(harness.ROOT / "tests/integration/two-rails.topo")
        self.work.start_daemon("--interval", "200ms", fabric=fabric)
        self.work.wait_for_sweeps(5)
        fabric.console('Unlink "S-0002c90000a00020"')
        harness.wait_until(lambda: self.work.query_csv("events", "--kind", "node_gone"))
        fabric.console('ReLink "S-0002c90000a00020"')
        fabric.route()
        harness.wait_until(lambda: "4 rails" in self.work.query("check", "gpu*", check=False))
        self.work.wait_for_sweeps(1)
        job = self.work.query_json("job", "--hosts", "gpu[01-02]")
        self.assertNotIn("dead_rails", job)
        self.assertIn("The switch leaf2 was the cause", job["summary"])

    def test_a_card_that_takes_a_lost_ones_device_number_does_not_hide_the_loss(self):
        def lose(dump):
            records = [each for each in dump.split("\n\n") if "caguid=0x2c90000b00040" not in each]
            lines = [line for line in "\n\n".join(records).split("\n") if "b00040" not in line]
            return "\n".join(lines).replace("gpu01 mlx5_1", "gpu01 mlx5_0")

        self.assertEqual(self.check_after(lose), "CRITICAL - gpu01 mlx5_0:1 at leaf1:1 is down\n")


if __name__ == "__main__":
    harness.main()
