"""cables, cable and devices through the real programs: the demo's story, an import and /metrics."""

import json
import re
import shutil

import harness
from monitoring import get, listening_url, scrape

SEEDS = harness.ROOT / "tests/fuzz/seeds"


class Cables(harness.TestCase):
    def test_the_demos_cable_is_marginal_before_it_fails(self):
        self.work.record("--simulate", "fattree:4:4", "--backfill", "2h", "--sweeps", 1)
        failure = self.work.query_csv("events", "--since", "3h", "--kind", "rate_changed")[0]
        port = f"{failure['node_guid']}:{failure['port']}"
        rows = self.work.query_csv("cables", "--until", failure["time"], "--limit", 0)
        self.assertEqual(f"{rows[0]['node_guid']}:{rows[0]['port']}", port)
        self.assertEqual((rows[0]["state"], rows[0]["symbol_ber"]), ("marginal", "0"))
        self.assertEqual({row["state"] for row in rows[1:]}, {"ok"})
        self.assertNotEqual(rows[0]["incident"], "")
        self.assertIn(rows[0]["serial"], self.work.query("cable", port))

    def test_one_imported_snapshot_has_modules_and_devices_but_no_rates(self):
        shutil.copy(SEEDS / "db_csv/ndr", self.work.folder / "ibdiagnet2.db_csv")
        shutil.copy(SEEDS / "cables/ndr", self.work.folder / "ibdiagnet2.cables")
        files = ["ibdiagnet2.db_csv", "ibdiagnet2.cables"]
        self.work.run("perfmgr-ctl", "--db", self.work.db, "import", *files)
        (row,) = self.work.query_csv("cables", "leaf1:20")
        expected = {"serial": "EX0000001", "label": "1/10/2", "temperature": "59", "light": "2"}
        expected |= {"state": "unknown", "raw_ber": "", "drops": ""}
        self.assertEqual({key: row[key] for key in expected}, expected)
        self.assertIn("label 1/10/2", self.work.query("cable", "leaf1:20"))
        self.assertRegex(self.work.query("cables"), r"(?m)^leaf1:20 .* label 1/10/2$")
        hottest = self.work.query("top", "--by", "switch_temperature")
        self.assertEqual(re.findall(r"(?m)^(\S+) +61 +C$", hottest), ["leaf1"])
        self.assertIn("Top of 1 switch by", hottest)
        (leaf,) = self.work.query_csv("devices", "leaf1")
        self.assertEqual((leaf["temperature"], leaf["state"]), ("61", "unknown"))

    def test_lists_are_sorted_before_they_are_cut(self):
        self.work.record("--simulate", "fattree:4:4", "--backfill", "2h", "--sweeps", 1)
        for by, key, sign in (("temperature", "temperature", -1), ("uptime", "uptime_seconds", 1)):
            known = [float(row[key]) for row in self.work.query_csv("devices") if row[key]]
            rows = self.work.query_csv("devices", "--by", by, "--limit", 5)
            expected = sorted(known, key=lambda value, sign=sign: sign * value)[:5]
            self.assertEqual([float(row[key]) for row in rows], expected)
        every = self.work.query_csv("cables", "--limit", 0)
        ends = sorted((row["name"], int(row["port"])) for row in every)
        rows = self.work.query_csv("cables", "--by", "name", "--limit", 9)
        self.assertEqual([(row["name"], int(row["port"])) for row in rows], ends[:9])

    def test_search_finds_a_cable_and_a_switch_by_their_serials(self):
        self.work.record("--simulate", "fattree:4:2", "--backfill", "1h", "--sweeps", 1)
        cable = self.work.query_csv("cables")[3]
        (found,) = self.work.query_json("search", cable["serial"].lower())["cables"]
        ends = [(cable[end + "name"], int(cable[end + "port"])) for end in ("", "far_")]
        self.assertIn((found["name"], found["port"]), ends)
        switch = self.work.query_csv("devices", "--type", "switch")[1]
        (found,) = self.work.query_csv("search", switch["serial"])
        self.assertEqual(found["name"], switch["name"])

    def test_metrics_and_the_api_agree(self):
        words = ["--simulate", "fattree:4:2", "--backfill", "20m", "--interval", "1m"]
        daemon = self.work.start_daemon(*words, "--listen", 0)
        url = listening_url(daemon)
        daemon.wait_until(lambda: "infiniband_switch_fan_rpm" in str(scrape(url)))
        switch = json.loads(get(url + "/api/v1/devices", {"type": "switch"}).body)["devices"][0]
        series, guid = scrape(url), f'guid="{switch["node_guid"]}"'
        fan = switch["fan_speeds"][0]
        self.assertIn(f'infiniband_switch_fan_rpm{{{guid},fan="{fan["fan"]}"}}', series)
        self.assertEqual(series[f'infiniband_switch_fan_status_info{{{guid},status="OK"}}'], 1)
        self.assertAlmostEqual(
            series[f"infiniband_switch_temperature_celsius{{{guid}}}"],
            switch["temperature"],
            delta=1,
        )
        text = get(url + "/metrics").text
        labels = f'firmware_version="{switch["firmware"]}",psid="{switch["psid"]}"'
        self.assertIn(f"infiniband_switch_hardware_info{{{guid},{labels},", text)
        cable = json.loads(get(url + "/api/v1/cables", {"by": "light"}).body)["cables"][0]
        self.assertIn(f'serial_number="{cable["serial"]}"', text)
        light = re.findall(r"_port_module_receive_power_dbm{.*} (\S+)", text)
        self.assertAlmostEqual(min(map(float, light)), cable["light"], delta=0.5)
        self.assertNotIn("module_info", get(url + "/metrics", {"collect": "devices"}).text)
        self.work.run("promtool", "check", "metrics", input=text)


if __name__ == "__main__":
    harness.main()
