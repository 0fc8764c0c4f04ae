"""Delivery to receivers on loopback, among them Debian's Alertmanager."""

import base64
import datetime
import json
import os
import resource
import socket
import time
import urllib.request

import bad_cable
import harness
from bad_cable import selector
from receivers import Webhook, certificate


def firing(port):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/api/v2/alerts") as answer:
        return json.load(answer)


class Delivery(bad_cable.TestCase):
    def test_every_route_hears_of_an_incident_once_and_of_its_end(self):
        webhook, pager = Webhook(self), Webhook(self)
        syslog = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        syslog.bind(str(self.work.folder / "log.sock"))
        syslog.settimeout(harness.PATIENCE_S)
        self.configure(
            [
                {"webhook": webhook.url, "labels": {"site": "lab"}},
                {"webhook": pager.url, "severity": "critical"},
                {"command": ["tee", "-a", "$HOME; x.json"]},
                {"syslog": "local3", "socket": syslog.getsockname()},
            ]
        )
        port = self.uplinks[0]
        logs = ""
        for symbol_errors in (0, 30, 5000, 6000):
            self.set_counter(port, symbol_errors)
            logs += self.cron().stderr
        self.ctl("accept", selector(port))
        logs += self.cron().stderr

        self.assertEqual(webhook.events(), [("opened", 1), ("escalated", 1), ("resolved", 1)])
        self.assertEqual(pager.events(), webhook.events()[1:])
        self.assert_on_cable(webhook.messages[0]["incident"], port)
        self.assertEqual(webhook.messages[0]["labels"], {"site": "lab"})
        lines = (self.work.folder / "$HOME; x.json").read_text().splitlines()
        for message, line, priority in zip(webhook.messages, lines, (156, 154, 157), strict=True):
            self.assertEqual(json.loads(line)["incident"], message["incident"])
            self.assertRegex(
                syslog.recv(4096).decode(), rf"^<{priority}>perfmgr\[\d+\]: .* incident 1"
            )
            self.assertEqual(logs.count(message["text"]), 1)

    def test_what_could_not_be_sent_is_sent_in_order_by_a_later_run(self):
        webhook = Webhook(self)
        webhook.status = lambda _: 503
        self.configure([{"webhook": webhook.url}], rules={"notifications-failing": {"after": 0}})
        self.cron()
        self.set_counter(self.uplinks[0], 5000)
        self.assertIn("HTTP 503", self.cron().stderr)
        self.ctl("accept", selector(self.uplinks[0]))
        self.cron()
        self.assertEqual([i["rule"] for i in self.health()["incidents"]], ["notifications_failing"])

        webhook.status = lambda _: 200
        self.cron()
        self.assertEqual([e for e, id in webhook.events() if id == 1], ["opened", "resolved"])
        self.cron()
        self.assertEqual(self.ask().returncode, 0)

    def test_a_message_that_is_always_refused_does_not_hold_up_the_rest(self):
        webhook = Webhook(self)
        webhook.status = lambda message: 400 if message["incident"]["id"] == 1 else 200
        self.configure([{"webhook": webhook.url}])
        daemon = self.start_daemon()
        for port in self.uplinks[:2]:
            self.set_counter(port, 5000)
        daemon.wait_until(lambda: webhook.events() == [("opened", 2)])

    def test_routes_that_hang_hold_up_neither_sweeps_nor_other_routes_nor_a_stop(self):
        webhook = Webhook(self)
        mute = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.configure(
            [
                {"command": ["sleep", "3600"], "timeout": "1h"},
                {"webhook": f"http://127.0.0.1:{mute.getsockname()[1]}", "timeout": "1h"},
                {"webhook": webhook.url},
            ]
        )
        daemon = self.start_daemon()
        for count, port in enumerate(self.uplinks[:2], 1):
            self.set_counter(port, 5000)
            daemon.wait_until(lambda: len(webhook.messages) == count)
        self.assertEqual(daemon.stop(), 0)

    def test_a_disk_that_takes_nothing_is_an_alert_and_hides_no_bad_cable(self):
        webhook, port = Webhook(self), harness.free_port()
        self.start_alertmanager(port, Webhook(self))
        self.configure(
            [{"webhook": webhook.url}, {"alertmanager": f"http://127.0.0.1:{port}"}],
            **{"clear-after": "1s", "rules": {"recording-failing": {"after": 0}}},
        )
        daemon = self.start_daemon()
        unlimited = resource.RLIM_INFINITY
        # The log is a file too, and is lost meanwhile.
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
        (alert,) = daemon.wait_until(lambda: firing(port))
        self.assertEqual(alert["annotations"]["rule"], "recording_failing")
        self.set_counter(self.uplinks[0], 5000)
        daemon.wait_until(lambda: ("resolved", 2) in webhook.events())
        self.assert_on_cable(webhook.messages[1]["incident"], self.uplinks[0])
        self.assertEqual(self.health("--since", "1h")["incidents"], [])

        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        daemon.wait_until(lambda: ("resolved", 1) in webhook.events() and not firing(port))
        daemon.stop()
        self.cron()
        self.assertEqual(
            webhook.events(), [("opened", 1), ("opened", 2), ("resolved", 2), ("resolved", 1)]
        )
        stored = [i["rule"] for i in self.health("--since", "1h")["incidents"]]
        self.assertEqual(stored, ["recording_failing", "bit_error_rate"])

    def test_alerts_are_timed_by_the_clock_of_the_alertmanager(self):
        receiver = Webhook(self)
        self.configure([{"alertmanager": receiver.url}])
        self.cron()
        self.assertEqual(receiver.messages[-1], [])

        def seconds_left():
            ends = datetime.datetime.fromisoformat(receiver.messages[-1][0]["endsAt"])
            return ends.timestamp() - time.time() - receiver.clock_lead

        for count, receiver.clock_lead in enumerate((86400, -86400), 1):
            self.set_counter(self.uplinks[0], 5000 * count)
            self.cron()
            self.assertTrue(0 < seconds_left() < 3600)
            self.ctl("accept", selector(self.uplinks[0]))
            self.cron()
            receiver.messages = [alerts for alerts in receiver.messages if alerts]
            self.assertTrue(-3600 < seconds_left() < -1)

    def test_every_alertmanager_is_told_and_one_that_restarts_is_told_again(self):
        ports, receiver = [harness.free_port(), harness.free_port()], Webhook(self)
        members = [self.start_alertmanager(port, receiver) for port in ports]
        self.configure([{"alertmanager": f"http://127.0.0.1:{p}", "resend": "2s"} for p in ports])
        daemon = self.start_daemon()
        self.set_counter(self.uplinks[0], 5000)
        first, second = (daemon.wait_until(lambda: firing(port))[0] for port in ports)
        self.assertEqual(first["fingerprint"], second["fingerprint"])
        members[0].stop()
        self.start_alertmanager(ports[0], receiver)
        (again,) = daemon.wait_until(lambda: firing(ports[0]))
        self.assertEqual(again["fingerprint"], first["fingerprint"])

    def start_alertmanager(self, port, receiver):
        routing = {
            "route": {"receiver": "hook", "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "hook", "webhook_configs": [{"url": receiver.url}]}],
        }
        started = self.work.start(
            "prometheus-alertmanager",
            f"--config.file={self.work.write('alertmanager.yml', json.dumps(routing))}",
            f"--storage.path={self.work.folder / str(port)}",
            f"--web.listen-address=127.0.0.1:{port}",
            "--cluster.listen-address=",
        )
        started.wait_for_port(port)
        return started

    def test_alertmanager_keeps_an_alert_firing_until_the_incident_ends(self):
        port, receiver = harness.free_port(), Webhook(self)
        self.start_alertmanager(port, receiver)

        def severities():
            return [alert["labels"]["severity"] for alert in firing(port)]

        self.configure([{"alertmanager": f"http://127.0.0.1:{port}", "resend": "500ms"}])
        daemon = self.start_daemon()
        self.set_counter(self.uplinks[0], 30)
        (first,) = daemon.wait_until(lambda: firing(port))
        self.assertEqual(first["labels"]["alertname"], "InfinibandCable")
        self.assertEqual(first["labels"]["far_node_guid"], f"{self.uplinks[0].far_guid:#018x}")
        daemon.wait_until(lambda: [a for a in firing(port) if a["updatedAt"] > first["endsAt"]])
        daemon.wait_until(lambda: [m for m in receiver.messages if m["status"] == "firing"])
        daemon.stop()

        # Runs from cron give alerts a long life, so only an explicit end makes these pass.
        self.cron()
        self.assertEqual(severities(), ["warning"])
        self.set_counter(self.uplinks[0], 5000)
        self.cron()
        self.assertEqual(severities(), ["critical"])
        self.ctl("accept", selector(self.uplinks[0]))
        self.cron()
        self.assertEqual(severities(), [])
        harness.wait_until(lambda: receiver.messages[-1]["status"] == "resolved")
        self.ctl("test-alert")
        self.assertEqual(
            [alert["labels"]["alertname"] for alert in firing(port)], ["InfinibandTest"]
        )


class TestAlert(harness.TestCase):
    def try_routes(self, *routes, **options):
        config = self.work.write("perfmgr.yaml", json.dumps({"alerts": routes}))
        return self.work.run(
            "perfmgr-ctl", "test-alert", "--config", config, check=False, **options
        )

    def test_each_route_is_tried_and_each_failure_explained(self):
        webhook = Webhook(self)
        done = self.try_routes(
            {"name": "a", "command": ["sleep", "3600"], "timeout": "50ms"},
            {"name": "b", "command": ["sh", "-c", "echo no pager >&2; exit 3"]},
            {"name": "c", "command": self.work.folder.joinpath("absent").as_posix()},
            {"name": "d", "webhook": webhook.url, "token-file": "absent"},
            {"name": "e", "syslog": "user", "socket": "absent"},
            {"name": "f", "webhook": webhook.url},
        )
        self.assertEqual(done.returncode, 1)
        outcomes = dict(line.split(": ", 1) for line in done.stdout.splitlines())
        causes = {"a": "within 50ms", "b": "no pager", "c": "absent", "d": "absent", "e": "absent"}
        for name, cause in causes.items():
            self.assertRegex(outcomes[name], f"^FAILED: .*{cause}")
        self.assertEqual(outcomes["f"], "sent")
        self.assertEqual(webhook.events(), [("test", 0)])

    def test_a_proxy_is_not_asked_for_this_machine_and_a_redirect_is_explained(self):
        webhook, proxy = Webhook(self), Webhook(self)
        env = os.environ | {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        self.try_routes({"webhook": webhook.url}, env=env)
        self.assertEqual((len(webhook.messages), len(proxy.messages)), (1, 0))
        self.try_routes({"webhook": "http://chat.invalid/hook"}, env=env)
        self.assertEqual((len(webhook.messages), len(proxy.messages)), (1, 1))
        webhook.status = lambda _: 301
        self.assertIn("give the final URL", self.try_routes({"webhook": webhook.url}).stdout)

    def test_tls_is_verified_and_credentials_come_from_files(self):
        webhook = Webhook(self, certificate(self.work, "ca.pem"))
        self.work.write("token", "s3cret\r\n")
        self.work.write("login", "me:pass word\n")
        self.assertIn("certificate", self.try_routes({"webhook": webhook.url}).stdout)
        trusted = {"webhook": webhook.url, "ca-file": "ca.pem"}
        self.try_routes(trusted | {"token-file": "token"}, trusted | {"basic-auth-file": "login"})
        basic = base64.b64encode(b"me:pass word").decode()
        self.assertEqual(webhook.authorizations, ["Bearer s3cret", f"Basic {basic}"])

    def test_a_ca_file_replaces_the_authorities_of_the_system(self):
        if self.work.run("unshare", "-rm", "true", check=False).returncode != 0:
            self.skipTest("it needs a mount namespace for the system's authorities")
        webhook = Webhook(self, certificate(self.work, "ca-certificates.crt"))
        certificate(self.work, "other.pem")
        self.work.run("openssl", "rehash", ".")
        self.work.run("sh", "-c", "mkdir system; cp -L ca-certificates.crt *.0 system")
        routes = [{"webhook": webhook.url}, {"webhook": webhook.url, "ca-file": "other.pem"}]
        self.work.write("perfmgr.yaml", json.dumps({"alerts": routes}))
        script = "mount --bind system /etc/ssl/certs && $0 test-alert --config perfmgr.yaml"
        ctl = harness.program("perfmgr-ctl")
        done = self.work.run("unshare", "-rm", "sh", "-c", script, ctl, check=False)
        self.assertRegex(done.stdout, r": sent\n.*\(2\): FAILED: .*certificate")


if __name__ == "__main__":
    harness.main()
