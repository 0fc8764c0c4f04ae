"""The API and the page's server, in perfmgrd and in perfmgr-query serve."""

import base64
import gzip
import http.client
import json
import resource
import signal
import socket
import time
import urllib.parse

import harness
from monitoring import get, listening_url

TOKEN = "0123456789abcdefghij"


class Serve(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.site = harness.Workspace()
        cls.addClassCleanup(cls.site.close)
        cls.site.record("--simulate", "fattree:8:2", "--backfill", "20m", "--sweeps", 1)
        cls.url = listening_url(cls.serve())
        rows = cls.site.query_csv("export")
        cls.period = {"since": rows[0]["time"], "until": rows[-1]["time"]}
        cls.node = rows[0]["node_guid"]

    @classmethod
    def serve(cls, *options):
        return cls.site.start(
            "perfmgr-query", "--db", cls.site.db, "serve", "--listen", 0, *options
        )

    def both_ways(self, command, form, selector=None, **options):
        flags = [f"--{name}={value}" for name, value in options.items()]
        words = [command, *([selector] if selector else []), *flags, "--format", form]
        printed = self.site.query(*words, text=False, errors=None)
        options |= ({"selector": selector} if selector else {}) | {"format": form}
        return get(f"{self.url}/api/v1/{command}", options), printed

    def test_reports_are_the_same_as_on_the_command_line(self):
        for command in ("history", "top", "errors", "events", "export"):
            for form in ("json", "csv"):
                with self.subTest(command=command, form=form):
                    answer, printed = self.both_ways(command, form, self.node, **self.period)
                    self.assertEqual(answer.body, printed)
                    self.assertIn(form, answer.headers["Content-Type"])

    def test_every_listed_report_answers_in_json(self):
        listed = {row["name"] for row in json.loads(get(self.url + "/api/v1").body)["reports"]}
        self.assertLessEqual({"status", "ports", "health", "congestion", "job", "topology"}, listed)
        self.assertFalse(listed & {"sql", "backup", "serve"})
        needs = {
            "history": {"selector": self.node},
            "search": {"text": "node"},
            "cable": {"selector": f"{self.node}:1"},
            "check": {"selector": self.node, "format": "json"},
            "route": {"from": self.node, "to": "node00009"},
            "job": {"hosts": "node*", **self.period},
            "compare": {"hosts": "node*", "since": "5m"},
        }
        for name in listed - {"jobs"}:  # which needs Slurm
            with self.subTest(name):
                answer = get(f"{self.url}/api/v1/{name}", needs.get(name, {}))
                self.assertEqual(answer.status, 200, answer.text)
                self.assertIsInstance(json.loads(answer.body), dict)

    def test_no_report_takes_a_file_or_runs_a_program(self):
        for report in json.loads(get(self.url + "/api/v1").body)["reports"]:
            for word in ("file", "slurm", "db", "map"):
                self.assertNotIn(word, " ".join(report["parameters"]))
        answer = get(self.url + "/api/v1/job", {"slurm": 1})
        self.assertEqual(answer.status, 403)
        self.assertIn("perfmgr-query", json.loads(answer.body)["error"])

    def test_a_mistake_is_explained_in_json(self):
        answer = get(self.url + "/api/v1/top", {"since": "soonish"})
        self.assertEqual(answer.status, 400)
        self.assertIn("soonish", json.loads(answer.body)["error"])

    def test_a_csv_can_join_tables_and_be_named(self):
        def ask(report, **options):
            return get(f"{self.url}/api/v1/{report}", {"format": "csv", **self.period, **options})

        rows = [ask("errors", table=key).body.splitlines() for key in ("errors", "details")]
        both = ask("errors", table="errors,details", filename="both.csv")
        self.assertTrue(rows[1][1:])
        self.assertEqual(both.body.splitlines(), rows[0] + rows[1][1:])
        self.assertIn('"both.csv"', both.headers["Content-Disposition"])
        self.assertEqual(ask("errors", table="errors,other").status, 400)
        self.assertEqual(ask("congestion", table="episodes,victims").status, 400)
        self.assertEqual(ask("errors", filename='a"\r\nb.csv').status, 400)

    def test_a_long_answer_is_streamed_and_can_be_compressed(self):
        plain = get(self.url + "/api/v1/export", self.period)
        packed = get(self.url + "/api/v1/export", self.period, {"Accept-Encoding": "gzip"})
        self.assertEqual(plain.headers["Transfer-Encoding"], "chunked")
        self.assertEqual(gzip.decompress(packed.body), plain.body)

    def test_a_proxy_that_speaks_http_1_0_gets_the_whole_answer(self):
        url = f"{self.url}/api/v1/export?{urllib.parse.urlencode(self.period)}"
        done = self.site.run("curl", "--noproxy", "*", "-fsS", "--http1.0", "--raw", url)
        self.assertEqual(done.stdout, get(url).text)

    def test_a_token_guards_every_path(self):
        server = self.serve("--token-file", self.site.write("token", TOKEN + "\n"))
        url = listening_url(server)
        basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
        for path in ("/", "/healthz", "/api/v1/status"):
            refused = get(url + path)
            self.assertEqual(refused.status, 401)
            self.assertIn("Basic", refused.headers["WWW-Authenticate"])
            for credentials in (basic, f"Bearer {TOKEN}"):
                self.assertEqual(get(url + path, (), {"Authorization": credentials}).status, 200)
        self.assertEqual(server.stop(), 0)

    def test_a_proxy_s_name_must_be_allowed(self):
        proxy = {"Host": "fabric.example.org"}
        self.assertEqual(get(self.url + "/healthz", (), proxy).status, 421)
        url = listening_url(self.serve("--allowed-hosts", "fabric.example.org"))
        self.assertEqual(get(url + "/healthz", (), proxy).status, 200)


class Daemon(harness.TestCase):
    def test_it_will_not_listen_beyond_loopback_without_a_token(self):
        done = self.work.record("--check-config", "--listen", "0.0.0.0:9315", check=False)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("--token-file", done.stderr)

    def start(self, topology, *options):
        daemon = self.work.start_daemon("--simulate", topology, "--interval", "1s", *options)
        return daemon, listening_url(daemon)

    def test_it_stops_though_a_client_has_stopped_reading(self):
        daemon, url = self.start("fattree:16:16", "--listen", 0)
        daemon.wait_until(lambda: get(url + "/healthz").status == 200)
        stalled = http.client.HTTPConnection(url.removeprefix("http://"))
        self.addCleanup(stalled.close)
        stalled.request("GET", "/metrics")
        response = stalled.getresponse()
        self.assertEqual(daemon.stop(), 0)
        self.assertRaises((ConnectionError, http.client.IncompleteRead), response.read)

    def test_slow_downloads_hold_up_nothing_and_outlast_a_reload_and_the_query_timeout(self):
        self.work.record("--simulate", "fattree:8:4", "--backfill", "30m", "--sweeps", 1)
        daemon, url = self.start("fattree:8:4", "--listen", 0, "--query-timeout", "5s")
        downloads = []
        for _ in range(3):
            connection = http.client.HTTPConnection(url.removeprefix("http://"))
            self.addCleanup(connection.close)
            connection.request("GET", "/api/v1/export")
            downloads.append(connection.getresponse())
        for path in ("/api/v1/health", "/api/v1/ports", "/metrics"):
            self.assertEqual(get(url + path).status, 200)
        daemon.signal(signal.SIGHUP)
        daemon.wait_for_log("Reloaded")
        time.sleep(5)
        for download in downloads:
            body = download.read()
            self.assertGreater(len(body), 4 << 20, "the kernel's buffers could have held it all")
            self.assertIsInstance(json.loads(body), dict)

    def test_a_thousand_nodes_may_ask_at_once_beside_idle_connections(self):
        fabric = self.work.ibsim("fattree:4:2")
        daemon = self.work.start_daemon("--interval", "1s", "--listen", 0, fabric=fabric)
        url = listening_url(daemon)
        daemon.wait_until(lambda: get(url + "/healthz").status == 200)
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        address = ("127.0.0.1", int(url.rpartition(":")[2]))
        clients = [socket.create_connection(address, harness.PATIENCE_S) for _ in range(200)]
        for _ in range(1000):
            clients.append(socket.create_connection(address, harness.PATIENCE_S))
            clients[-1].sendall(b"GET /api/v1/health HTTP/1.0\r\nHost: localhost\r\n\r\n")
        for client in clients:
            self.addCleanup(client.close)
        self.assertEqual(get(url + "/metrics").status, 200)
        self.assertEqual({client.recv(12)[9:] for client in clients[200:]}, {b"200"})

    def test_a_reload_takes_a_new_token(self):
        token = self.work.write("token", TOKEN)
        daemon, url = self.start(
            "fattree:4:2", "--listen", harness.free_port(), "--token-file", token
        )

        def status(secret):
            return get(url + "/healthz", (), {"Authorization": f"Bearer {secret}"}).status

        daemon.wait_until(lambda: status(TOKEN) == 200)
        token.write_text(TOKEN.upper())
        daemon.signal(signal.SIGHUP)
        daemon.wait_until(lambda: status(TOKEN.upper()) == 200)
        self.assertEqual(status(TOKEN), 401)


if __name__ == "__main__":
    harness.main()
