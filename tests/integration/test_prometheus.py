"""/metrics against perfquery, promtool and Prometheus, and the shipped rules and dashboard."""

import json
import re
import signal

import harness
from monitoring import Prometheus, get, listening_url, scrape

RULES = harness.ROOT / "etc/prometheus/perfmgr.rules.yml"
DASHBOARD = json.loads((harness.ROOT / "etc/grafana/perfmgr.json").read_text())
JOIN = "* on(guid,port) group_left(switch, uplink, uplink_port) infiniband_switch_uplink_info"
TOKEN = "0123456789abcdefghij"


class Totals(harness.TestCase):
    def test_totals_survive_a_clear_and_a_crash_and_a_stuck_counter_has_none(self):
        fabric = self.work.ibsim("fattree:4:2")
        port = next(port for port in fabric.ports if port.kind == "S")
        labels = f'guid="0x{port.guid:016x}",port="{port.port}"'
        total = f"infiniband_switch_port_symbol_error_total{{{labels}}}"
        stuck = f'infiniband_switch_port_stuck{{{labels},counter="symbol_error"}}'

        def start():
            daemon = self.work.start_daemon("--interval", "200ms", "--listen", 0, fabric=fabric)
            return daemon, listening_url(daemon)

        def set_counter(value):
            where = f'"S-{port.guid:016x}"[{port.port}]'
            fabric.console(f"PerformanceSet {where} PortCounters.SymbolErrorCounter={value}")

        set_counter(40)
        daemon, url = start()
        daemon.wait_until(lambda: scrape(url).get(total) == 40)
        set_counter(3)
        daemon.wait_until(lambda: scrape(url).get(total) == 43)
        daemon.signal(signal.SIGKILL)
        daemon.wait()
        set_counter(10)
        daemon, url = start()
        self.assertEqual(daemon.wait_until(lambda: scrape(url).get(total)), 50)
        set_counter(65535)
        daemon.wait_until(lambda: stuck in scrape(url))
        self.assertNotIn(total, scrape(url))

    def test_a_scrape_sends_no_mad(self):
        fabric = self.work.rig("fattree:4:2")
        daemon = self.work.start_daemon("--interval", "1h", "--listen", 0, fabric=fabric)
        url = listening_url(daemon)
        daemon.wait_until(lambda: scrape(url).get("perfmgr_sweeps_total"))
        before = len(list(harness.wire.requests(fabric.folder)))
        for _ in range(5):
            self.assertIn("infiniband_switch_port_transmit_data_bytes_total", str(scrape(url)))
        self.assertEqual(daemon.stop(), 0)
        self.assertGreater(before, 0)
        self.assertEqual(len(list(harness.wire.requests(fabric.folder))), before)


class Details(harness.TestCase):
    def test_fec_counts_are_those_of_the_database(self):
        options = ["--simulate", "fattree:4:2", "--interval", "1h", "--backfill", "12h"]
        daemon = self.work.start_daemon(*options, "--listen", 0)
        url = listening_url(daemon)

        def agreed():
            series = scrape(url).items()
            served = sum(value for name, value in series if "fec_corrected_blocks" in name)
            rows = self.work.query_json("errors", "*", "--since", "2d", "--limit", 0)["details"]
            # One that has stuck is no longer served.
            rows = [row for row in rows if "saturated:count" not in row["flags"]]
            stored = sum(r["count"] for r in rows if r["counter"] == "fec_corrected_blocks")
            return 0 < served == stored

        daemon.wait_until(lambda: scrape(url).get("perfmgr_sweeps_total", 0) > 11)
        daemon.wait_until(agreed, "the same FEC counts in both")
        self.work.run("promtool", "check", "metrics", input=get(url + "/metrics").text)


class LongIntervals(harness.TestCase):
    def test_rate_panels_have_data_at_every_step(self):
        for interval in ("1m", "10m"):
            with self.subTest(interval):
                work = harness.Workspace()
                self.addCleanup(work.close)
                prometheus = Prometheus(work, {}, "--web.enable-remote-write-receiver").start()
                work.record(
                    *["--simulate", "fattree:4:2", "--backfill", "2h", "--interval", interval],
                    *["--sweeps", 1, "--remote-write", prometheus.url + "/api/v1/write"],
                )
                self.check_panels(prometheus)

    def check_panels(self, prometheus):
        variable = DASHBOARD["templating"]["list"][-1]
        query = variable["query"].removeprefix("query_result").replace("$instance", ".+")
        # As Grafana writes a result, and then works out $__rate_interval from a query's least step.
        result = f"{{}} {prometheus.query(query)[0]['value'][1]} 1800000000000"
        spacing = int(re.search(variable["regex"].strip("/"), result)[1])
        switch = prometheus.query("infiniband_switch_info")[0]["metric"]["switch"]
        values = {"$instance": ".+", "$switch": switch, "$__rate_interval": f"{4 * spacing}s"}
        for target in (t for panel in DASHBOARD["panels"] for t in panel.get("targets", [])):
            if "$__rate_interval" in target["expr"]:
                self.assertEqual(target["interval"], "${spacing}s")
            if "data_bytes_total" in target["expr"]:
                expression = re.sub(r"\$\w+", lambda name: values[name[0]], target["expr"])
                steps = prometheus.query(f"count_over_time(count({expression})[30m:1m])")
                self.assertEqual([step["value"][1] for step in steps], ["30"], expression)


class Scraped(harness.TestCase):
    """A fabric with errors everywhere, stuck counters and a pulled cable fills every panel."""

    @classmethod
    def setUpClass(cls):
        work = cls.site = harness.Workspace()
        cls.addClassCleanup(work.close)
        cls.fabric = work.rig("fattree:4:3", hardware="mixed", all_errors=True)
        token = work.write("token", TOKEN)
        nowhere = f"http://127.0.0.1:{harness.free_port()}/"
        options = ["--listen", 0, "--token-file", token, "--remote-write", nowhere]
        cls.daemon = work.start_daemon("--interval", "500ms", *options, fabric=cls.fabric)
        cls.url = listening_url(cls.daemon)
        job = {
            "job_name": "perfmgr",
            "authorization": {"credentials_file": str(token)},
            "static_configs": [{"targets": [cls.url.removeprefix("http://")]}],
        }
        configuration = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES)],
            "scrape_configs": [job],
        }
        cls.prometheus = Prometheus(work, configuration).start()
        cls.eventually("perfmgr_sweeps_total > 1")
        # Not the first host, which the daemon runs on.
        host = max((p for p in cls.fabric.ports if p.kind == "C"), key=lambda p: p.guid)
        cls.fabric.console(f'Unlink "H-{host.guid:016x}"[1]')
        cls.eventually("infiniband_switch_port_state == 1")

    @classmethod
    def eventually(cls, expression):
        return cls.daemon.wait_until(lambda: cls.prometheus.query(expression), expression)

    def test_promtool_finds_no_fault(self):
        text = get(self.url + "/metrics", (), {"Authorization": f"Bearer {TOKEN}"}).text
        self.assertIn("perfmgr_remote_write_retries_total", text)
        self.site.run("promtool", "check", "metrics", input=text)
        self.site.run("promtool", "check", "rules", RULES)

    def test_a_rate_joins_to_the_far_end_and_agrees_with_the_database(self):
        rate = "irate(infiniband_switch_port_transmit_data_bytes_total[1m])"
        found = self.eventually(f"topk(1, {rate} > 0) {JOIN}")[0]["metric"]
        selector = f"{found['guid']}:{found['port']}"
        row = self.site.query_csv("ports", selector)[0]
        self.assertEqual(
            (found["switch"], found["uplink"], found["uplink_port"]),
            (row["name"], row["far_name"], row["far_port"]),
        )

        labels = f'{{guid="{found["guid"]}",port="{found["port"]}"}}'
        series = f"infiniband_switch_port_transmit_data_bytes_total{labels}[1m]"
        (since, first), *_, (until, last) = self.prometheus.query(series)[0]["values"]
        period = ["--since", f"{since + 0.001:.3f}", "--until", f"{until + 0.001:.3f}"]
        stored = sum(
            int(row["xmit_bytes"]) for row in self.site.query_csv("export", selector, *period)
        )
        self.assertEqual(float(last) - float(first), stored)

    def test_every_panel_and_variable_of_the_dashboard_has_data(self):
        busy = f"rate(infiniband_switch_port_stalled_seconds_total[1m]) {JOIN}"
        values = {
            "$instance": ".+",
            "$switch": self.eventually(busy)[0]["metric"]["switch"],
            "$__rate_interval": "1m",
        }
        expressions = [
            target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])
        ]
        for variable in DASHBOARD["templating"]["list"][1:-1]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            expressions.append(f'label_replace({series}, "x", "y", "{label}", ".+")')
        self.assertGreater(len(expressions), 30)
        for expression in expressions:
            self.eventually(re.sub(r"\$\w+", lambda name: values[name[0]], expression))

    def test_every_rule_runs_and_has_its_series(self):
        def rules():
            groups = json.loads(self.prometheus.get("/api/v1/rules").body)["data"]["groups"]
            return [rule for group in groups for rule in group["rules"]]

        self.eventually('ALERTS{alertname="InfinibandIncident", alertstate="firing"}')
        self.assertEqual(len(rules()), RULES.read_text().count("- alert:"))
        for rule in rules():
            self.assertEqual(rule["health"], "ok", rule)
            # With its threshold out of the way, a rule finds something unless a name is wrong.
            self.eventually(re.sub(r"> (?=\d)", "> -Inf + ", rule["query"]))
            for alert in rule["alerts"]:
                self.assertNotIn("<error", str(alert["annotations"]))


if __name__ == "__main__":
    harness.main()
