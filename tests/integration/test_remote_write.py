"""Remote write to Debian's VictoriaMetrics and Prometheus, and to a receiver that misbehaves."""

import base64
import collections
import datetime
import http.server
import signal
import ssl
import threading
import time
import urllib.request

import harness
from monitoring import Prometheus, VictoriaMetrics, listening_url, scrape
from receivers import Webhook

SIMULATED = ["--simulate", "fattree:4:2"]
COUNTERS = {
    "transmit_data_bytes": "xmit_bytes",
    "receive_packets": "rcv_packets",
    "symbol_error": "symbol_errors",
    "transmit_wait": "xmit_wait",
}


def milliseconds(text):
    return round(datetime.datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() * 1000)


class Shards(harness.TestCase):
    def test_three_shards_deliver_every_sample_across_an_outage_and_a_crash(self):
        fabric = self.work.rig("fattree:4:4", hardware="modern", all_errors=True)
        victoria = VictoriaMetrics(self.work).start()
        databases = {number: self.work.folder / f"{number}.db" for number in (1, 2, 3)}

        def options(number):
            url = victoria.url + "/api/v1/write"
            return ["--shard", f"{number}/3", "--interval", "500ms", "--remote-write", url]

        def start(number):
            return self.work.start_daemon(*options(number), db=databases[number], fabric=fabric)

        def let_them_sweep():
            for database in databases.values():
                self.work.wait_for_sweeps(1, database)

        daemons = {number: start(number) for number in databases}
        let_them_sweep()
        victoria.program.stop()
        for daemon in daemons.values():
            daemon.wait_for_log("The samples wait in the database")
        daemons[2].signal(signal.SIGKILL)
        daemons[2].wait()
        daemons[2] = start(2)
        let_them_sweep()
        victoria.start()
        for number, daemon in daemons.items():
            self.assertEqual(daemon.stop(), 0)
            self.work.record(*options(number), "--sweeps", 1, db=databases[number], fabric=fabric)

        stored = collections.defaultdict(list)
        for number, database in databases.items():
            for row in self.work.query_csv("export", db=database):
                stored[str(number), int(row["node_guid"], 16), row["port"]].append(row)
            self.assertIn(f"shard {number}", str(self.work.query_json("top", db=database)).lower())
        self.assertEqual(len(stored), len(fabric.ports))
        for metric, column in COUNTERS.items():
            self.check_counter(victoria, metric, column, stored)

    def check_counter(self, victoria, metric, column, stored):
        def everything():
            found = victoria.export(f'{{__name__=~"infiniband_.*_port_{metric}_total"}}')
            rows = sum(map(len, stored.values()))
            return sum(len(points) - 1 for _, points in found) >= rows and found

        series = harness.wait_until(everything, f"every sample of {metric}")
        self.assertEqual(len(series), len(stored))
        for labels, points in series:
            # ibsim gives an adapter's port the GUID after the node's.
            node = int(labels["guid"], 16) - labels["__name__"].startswith("infiniband_hca")
            total = points[min(points)]
            for row in stored[labels["instance"][-1], node, labels["port"]]:
                total += int(row[column])
                self.assertEqual(points[milliseconds(row["time"])], total, labels)
            self.assertEqual(points[max(points)], total)


class Limited(Webhook):
    """Passes to a real receiver the requests for which `status`, given the body, is 200."""

    def __init__(self, test, receiver, status):
        super().__init__(test)
        self.receiver, self.status = receiver, status

    def answer(self, request, body):
        if (status := self.status(body)) != 200:
            return status, "over the limit"
        onward = urllib.request.Request(self.receiver.url + "/api/v1/write", body, request.headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(onward) as answer:
            return answer.status, ""


class Limits(harness.TestCase):
    def behind(self, status):
        self.prometheus = Prometheus(self.work, {}, "--web.enable-remote-write-receiver").start()
        self.limited = Limited(self, self.prometheus, status)
        return [*SIMULATED, "--remote-write", self.limited.url]

    def rules(self):
        return {i["rule"]: i for i in self.work.query_json("health", check=False)["incidents"]}

    def test_a_request_that_is_too_large_is_split_and_nothing_is_lost(self):
        options = self.behind(lambda body: 413 if len(body) > 10_000 else 200)
        self.work.record(*options, "--backfill", "5m", "--interval", "30s", "--sweeps", 1)
        counts = self.prometheus.query(
            "count_over_time(infiniband_switch_port_transmit_data_bytes_total[1h]) or "
            "count_over_time(infiniband_hca_port_transmit_data_bytes_total[1h])"
        )
        samples = len(self.work.query_csv("export"))
        self.assertEqual(sum(int(row["value"][1]) - 1 for row in counts), samples)

    def test_health_stays_current_while_the_backlog_is_throttled(self):
        options = self.behind(lambda body: 429 if len(body) > 4000 else 200)
        daemon = self.work.start_daemon(*options, "--backfill", "10m", "--interval", "5s")
        started = time.time()
        current = f"perfmgr_last_sweep_timestamp_seconds > {started}"
        daemon.wait_until(lambda: self.prometheus.query(current))
        self.assertFalse(self.prometheus.query("infiniband_switch_port_transmit_data_bytes_total"))

    def test_refusals_and_a_lag_are_an_incident_that_says_what_to_change(self):
        config = self.work.write("c.yaml", "health: {rules: {remote-write-behind: {after: 0}}}")
        options = self.behind(lambda body: 400 if len(body) > 4000 else 200) + ["--config", config]
        daemon = self.work.start_daemon(*options, "--interval", "200ms")
        self.work.wait_for_sweeps(1)
        incident = daemon.wait_until(lambda: self.rules().get("remote_write_behind"))
        self.assertIn("refuses (HTTP 400: over the limit)", incident["evidence"])
        self.assertIn("remote-write-collect", incident["advice"])
        daemon.stop()

        self.limited.status = lambda _: 200
        self.work.write("perfmgr.db.sent", str(int(time.time() - 600) * 1000))
        self.work.record(*options, "--sweeps", 1)
        self.assertRegex(self.rules()["remote_write_behind"]["evidence"], r"is 10m\w* behind")


class Receivers(harness.TestCase):
    def test_prometheus_takes_hours_of_backlog_without_refusing_a_sample(self):
        prometheus = Prometheus(self.work, {}, "--web.enable-remote-write-receiver").start()
        self.work.write("perfmgr.yaml", "remote-write-labels: {subnet: east}\n")
        options = ["--config", "perfmgr.yaml", "--remote-write", prometheus.url + "/api/v1/write"]
        history = ["--backfill", "3h", "--interval", "1m", "--sweeps", 1]
        done = self.work.record(*SIMULATED, *history, *options)
        self.assertNotIn("Remote write", done.stderr)
        sent = 'infiniband_switch_port_transmit_data_bytes_total{subnet="east", job="perfmgr"}'
        counts = prometheus.query(f"min(count_over_time({sent}[4h]))")
        self.assertGreaterEqual(int(counts[0]["value"][1]), 180)
        behind = (
            "perfmgr_last_sweep_timestamp_seconds - perfmgr_remote_write_sent_timestamp_seconds"
        )
        self.assertTrue(prometheus.query(f"{behind} < 0"))
        join = "* on(guid,port) group_left(uplink) infiniband_switch_uplink_info offset 2h"
        self.assertTrue(prometheus.query(f"rate({sent}[5m] offset 2h) {join} > 0"))

    def test_a_backlog_that_prometheus_finds_too_old_does_not_hold_up_the_rest(self):
        prometheus = Prometheus(self.work, {}, "--web.enable-remote-write-receiver").start()
        options = [*SIMULATED, "--sweeps", 1, "--remote-write", prometheus.url + "/api/v1/write"]
        self.work.record(*options, db=self.work.folder / "punctual.db")
        self.work.write("perfmgr.yaml", "remote-write-labels: {instance: late}\n")
        history = ["--config", "perfmgr.yaml", "--backfill", "90m", "--interval", "1m"]
        self.assertIn("out of bounds", self.work.record(*options, *history).stderr)
        sent = 'infiniband_switch_port_transmit_data_bytes_total{instance="late"}'
        counts = prometheus.query(f"min(count_over_time({sent}[2h]))")
        self.assertIn(int(counts[0]["value"][1]), range(30, 70))

    def test_a_mistyped_path_loses_no_sample(self):
        victoria = VictoriaMetrics(self.work).start()
        options = [*SIMULATED, "--interval", "1m", "--remote-write"]
        daemon = self.work.start_daemon(
            *options, victoria.url + "/api/v1/wirte", "--backfill", "5m"
        )
        daemon.wait_for_log("The samples wait in the database")
        daemon.stop()
        self.work.record(*options, victoria.url + "/api/v1/write", "--sweeps", 1)
        stored = len(self.work.query_csv("export", "node00001"))

        def everything():
            found = victoria.export("infiniband_hca_port_transmit_data_bytes_total")
            return found and all(len(points) > stored for _, points in found)

        harness.wait_until(everything, "every sample and the baseline")

    def test_a_rename_while_the_daemon_is_down_leaves_each_port_one_far_end(self):
        prometheus = Prometheus(self.work, {}, "--web.enable-remote-write-receiver").start()
        options = [*SIMULATED, "--sweeps", 1, "--remote-write", prometheus.url + "/api/v1/write"]
        self.work.record(*options)
        guid = prometheus.query("infiniband_switch_info")[0]["metric"]["guid"]
        self.work.record(*options, "--node-name-map", self.work.write("map", f'{guid} "renamed"\n'))
        names = prometheus.query(
            f'count by (switch) (infiniband_switch_uplink_info{{guid="{guid}"}})'
        )
        self.assertEqual([row["metric"]["switch"] for row in names], ["renamed"])

    def test_tls_needs_a_trusted_certificate_and_credentials_come_from_a_file(self):
        self.work.run(
            *"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes".split(),
            *"-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert".split(),
        )
        flags = "-tls -tlsCertFile=cert -tlsKeyFile=key -httpAuth.username=u -httpAuth.password=p"
        victoria = VictoriaMetrics(self.work, *flags.split())
        victoria.url = f"https://{victoria.address}"
        victoria.options = {
            "tls": ssl.create_default_context(cafile=self.work.folder / "cert"),
            "headers": {"Authorization": "Basic " + base64.b64encode(b"u:p").decode()},
        }
        victoria.start()
        secret = self.work.write("secret", "u:wrong\n")
        options = [*SIMULATED, "--remote-write", victoria.url + "/api/v1/write"]
        options += ["--remote-write-basic-auth-file", secret]

        daemon = self.work.start_daemon(*options)
        daemon.wait_for_log("certificate")
        daemon.stop()
        daemon = self.work.start_daemon(*options, "--remote-write-ca-file", "cert")
        daemon.wait_for_log("401")
        secret.write_text("u:p\r\n")
        daemon.wait_until(lambda: victoria.export("perfmgr_info"))

    def test_a_request_is_repeated_after_5xx_and_429_but_not_after_400(self):
        statuses, requests = [500, 429, 503, 400], []

        class Receiver(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                empty = body == b"\0"
                if not empty:
                    requests.append((self.headers, body))
                self.send_response(statuses.pop(0) if statuses and not empty else 204)
                self.end_headers()

            def log_message(self, *_):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Receiver)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        daemon = self.work.start_daemon(
            *[*SIMULATED, "--interval", "200ms", "--listen", 0],
            *["--remote-write", f"http://127.0.0.1:{server.server_port}/"],
            *["--remote-write-token-file", self.work.write("token", "secret\n")],
            *["--remote-write-tenant", "hpc", "--remote-write-collect", "links"],
        )
        url = listening_url(daemon)
        daemon.wait_until(lambda: scrape(url).get("perfmgr_remote_write_samples_total"))
        bodies = [body for _, body in requests]
        self.assertEqual([body == bodies[0] for body in bodies[:5]], [True] * 4 + [False])
        self.assertEqual(scrape(url)["perfmgr_remote_write_retries_total"], 3)
        self.assertGreater(scrape(url)["perfmgr_remote_write_refused_samples_total"], 0)
        expected = {
            "Authorization": "Bearer secret",
            "Content-Encoding": "snappy",
            "Content-Type": "application/x-protobuf",
            "X-Prometheus-Remote-Write-Version": "0.1.0",
            "X-Scope-OrgID": "hpc",
            "THANOS-TENANT": "hpc",
        }
        self.assertEqual({name: requests[0][0][name] for name in expected}, expected)


if __name__ == "__main__":
    harness.main()
