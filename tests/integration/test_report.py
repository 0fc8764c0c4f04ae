"""The morning page, top within a tier, and compare of two plain periods."""

import math
import shlex
import time

import harness


class Report(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.story = harness.Workspace()
        cls.addClassCleanup(cls.story.close)
        cls.story.record(
            "--simulate", "fattree:4:4", "--backfill", "8h", "--interval", "1m", "--sweeps", 1
        )

    def test_it_tells_what_broke_and_the_worst_cable_and_congestion(self):
        report = self.story.query_json("report")
        self.assertGreaterEqual(report["broke"], 1)
        worst = report["cables"][0]
        self.assertEqual((len(report["cables"]), worst["state"]), (10, "marginal"))
        self.assertIn(f"{worst['name']}:{worst['port']}", report["incidents"][0]["where"])
        self.assertIn("rate_changed", [change["kind"] for change in report["changes"]])
        self.assertEqual(len(report["episodes"]), 1)
        self.assertIn("Changed: 1 link at another rate.", report["text"])
        self.assertIn("Of 48 cables, 1 is in trouble and getting worse.", report["text"])

    def test_an_accepted_incident_is_counted_but_not_as_mended(self):
        self.story.query("backup", self.work.db)
        self.work.run("perfmgr-ctl", "--db", self.work.db, "accept", "--incident", 1)
        self.assertIn("1 incident opened, 0 mended, 1 accepted, 0 still", self.work.query("report"))

    def test_the_port_in_advice_can_be_pasted(self):
        incident = self.story.query_json("health", check=False)["incidents"][0]
        selector = shlex.split(incident["advice"].partition("perfmgr-ctl accept")[2])
        self.assertEqual(selector, [f"{incident['name']}:{incident['port']}"])
        ports = self.story.query_csv("ports", *selector)
        self.assertEqual([row["node_guid"] for row in ports], [incident["node_guid"]])

    def test_routes_over_some_of_the_links_are_not_those_over_all(self):
        report = self.story.query_json("routes", "spine-01", "--limit", 2)
        self.assertIn("the first 2 of 4 links", report["summary"])
        self.assertFalse(report["complete"])

    def test_uplink_load_is_the_95th_percentile_of_the_exported_counts(self):
        end = int(time.time()) // 3600 * 3600 - 3600
        start = end - 7200
        report = self.story.query_json("report", "--since", start, "--until", end)
        leaf = report["uplink_leaves"][0]
        for key, since, until in (("p95", start, end), ("p95_before", start - 7200, start)):
            rows = self.story.query_csv(
                "history",
                f"{leaf['node_guid']}:3",
                f"{leaf['node_guid']}:4",
                "--per",
                "all",
                "--since",
                since,
                "--until",
                until,
                "--step",
                f"{report['uplink_step']}s",
            )
            loads = sorted(
                max(float(row["xmit_utilisation"]), float(row["rcv_utilisation"]))
                for row in rows
                if row["xmit_utilisation"]
            )
            self.assertAlmostEqual(leaf[key], loads[math.ceil(0.95 * len(loads)) - 1], places=4)

    def test_a_quiet_period_is_a_few_lines(self):
        text = self.story.query("report", "--since", "475m", "--until", "460m")
        self.assertIn("no incidents", text)
        self.assertLessEqual(len([line for line in text.splitlines() if line]), 10, text)

    def test_a_period_that_was_not_recorded_is_not_quiet(self):
        report = self.story.query_json("report", "--since", "9d", "--until", "8d")
        self.assertIn("what broke is unknown", report["summary"])
        self.assertIsNone(report["broke"])

    def test_top_keeps_to_a_tier_or_to_uplinks(self):
        def ports(*options):
            rows = self.story.query_csv("top", "--since", "8h", "--limit", 0, *options)
            return {(row["name"][:4], row["port"]) for row in rows}

        self.assertEqual(ports("--tier", 1, "--uplinks"), {("leaf", "3"), ("leaf", "4")})
        self.assertEqual({name for name, _ in ports("--uplinks")}, {"leaf", "spin"})
        self.assertEqual({name for name, _ in ports("--tier", 3)}, {"core"})
        self.assertEqual(ports("spine-01", "--uplinks"), {("spin", "3"), ("spin", "4")})

    def test_two_plain_periods_are_not_a_good_and_a_bad_run(self):
        text = self.story.query("compare", "--since", "1h")
        self.assertIn("later period", text)
        self.assertNotRegex(text, "good|bad")

    def test_idle_rates_are_given_no_ratio(self):
        fabric = self.work.ibsim("fattree:4:1")
        self.work.record("--interval", "100ms", "--sweeps", 30, fabric=fabric)
        summary = self.work.query_json("compare", "--since", "1500ms")["summary"]
        self.assertIn("idle", summary)
        self.assertNotIn("%", summary)


if __name__ == "__main__":
    harness.main()
