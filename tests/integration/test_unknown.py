"""What was not recorded, or not understood, is said to be so."""

import harness

FABRIC = ("--simulate", "fattree:4:4", "--interval", "100ms")


class Unknown(harness.TestCase):
    def ask(self, *arguments):
        return self.work.run("perfmgr-query", "--db", self.work.db, *arguments, check=False)

    def test_health_of_ports_that_are_not_read_is_unknown(self):
        for mode in ("profile", "health"):
            self.work.db = self.work.folder / f"{mode}.db"
            self.work.record(*FABRIC, "--mode", mode, "--sweeps", 2, "--exclude", "node00001")
            done = self.ask("health", "node00001", "--format", "csv")
            self.assertEqual(done.returncode, 3)
            self.assertIn("reads none of the selected ports", done.stderr)
            self.assertEqual(self.ask("health", "node00002").returncode, 0)
            self.assertIn("not 1 of the 2", self.ask("health", "node[00001-00002]").stdout)

    def test_a_baseline_or_an_unrecorded_time_is_not_a_quiet_one(self):
        self.work.record(*FABRIC, "--sweeps", 1)
        self.assertIn("grew is unknown", self.work.query("errors"))
        self.assertIn("are unknown", self.work.query("events", "--kind", "link_down"))
        self.work.record(*FABRIC, "--sweeps", 2)
        self.assertIn("No error count grew", self.work.query("errors"))
        self.assertIn("No sweep was made for", self.work.query("events"))
        for command in ("errors", "events", "topology"):
            self.assertIn("unknown.", self.work.query(command, "--since", "3h", "--until", "2h"))
        for command in ("ports", "topology"):
            self.assertIn("earliest record", self.work.query(command, "--at", "2h"))
            self.assertNotIn("earliest record", self.work.query(command))

    def test_simulated_traffic_goes_on_after_a_restart(self):
        for _ in range(2):
            self.work.record(*FABRIC, "--sweeps", 3)
        last = self.work.query_csv("sql", "SELECT max(time), xmit_bytes FROM samples GROUP BY name")
        self.assertGreater(sum(int(row["xmit_bytes"]) for row in last), 1e6)

    def test_refusals_say_what_would_work(self):
        self.work.record(*FABRIC, "--sweeps", 1)
        for arguments, words in (
            (("topology", "--format", "svg"), "dot, graphviz, ibnetdiscover"),
            (("ports", "node[1-4]"), "'node[00001-00004]'"),
            (("ports", "node7"), "'node00007'"),
        ):
            self.assertIn(words, self.ask(*arguments).stderr)
        for alias, name in (("graphviz", "dot"), ("text", "table")):
            self.assertEqual(
                *(
                    self.work.query("topology", "--at", "@4000000000", "--format", each)
                    for each in (alias, name)
                )
            )

    def test_taking_an_automatic_name_says_whose_it_was(self):
        self.work.record(*FABRIC, "--sweeps", 1)
        one, other = (self.work.query_csv("ports", name)[0] for name in ("spine-01", "spine-02"))
        tool = ("perfmgr-map", "--db", self.work.db, "--map", self.work.write("map", ""))
        said = self.work.run(*tool, "set", one["node_guid"], "spine-02").stdout
        self.assertIn(f"displaces {other['node_guid']}", said)


if __name__ == "__main__":
    harness.main()
