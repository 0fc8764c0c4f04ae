"""Mail, Slack, Teams and PagerDuty, against the stand-ins in receivers.py."""

import base64
import json
import re

import bad_cable
import harness
from bad_cable import selector
from receivers import MailServer, PagerDuty, Slack, Teams, certificate

ODD_NAME = "<!channel> &amp; [x](y) =?utf-8?q?a?= \u00e9"


class Services(bad_cable.TestCase):
    def connect(self):
        self.slack, self.teams, self.mail = Slack(self), Teams(self), MailServer(self)
        self.pager = PagerDuty(self)
        key = str(self.work.write("key", PagerDuty.KEY + "\n"))
        self.configure(
            [
                {"slack": self.slack.url},
                {"teams": self.teams.url},
                {"smtp": self.mail.address, "to": "a@example.org, b@example.org"},
                {"pagerduty": self.pager.origin, "routing-key-file": key},
            ]
        )

    def paged(self):
        return [alert["severity"] for alert in self.pager.open.values()]

    def test_names_stay_text_and_a_page_follows_its_incident(self):
        self.connect()
        port = self.uplinks[0]
        names = self.work.write("map", f'{port.guid:#018x} "{ODD_NAME}"\n')
        self.config.write_text(
            json.dumps(json.loads(self.config.read_text()) | {"node-name-map": str(names)})
        )
        self.cron()
        self.set_counter(port, 30)
        self.cron()
        for service in (self.slack, self.teams, self.mail):
            (text,) = service.messages
            self.assertIn(f"{ODD_NAME}:{port.port} <-> ", text)
        mail, _ = self.mail.mails[0]
        self.assertRegex(mail["Subject"], "WARNING incident 1, .*utf-8")
        self.assertEqual(len(mail["To"].addresses), 2)
        self.assertTrue(mail["Date"].datetime and mail["Message-ID"] and not mail.defects)
        self.assertEqual(self.paged(), ["warning"])

        self.teams.throttled = self.pager.down = True
        self.set_counter(port, 5000)
        self.assertIn("Teams posted nothing", self.cron().stderr)
        self.teams.throttled = self.pager.down = False
        self.cron()
        self.assertIn("CRITICAL", self.teams.messages[1])
        self.assertEqual(self.paged(), ["critical"])
        self.ctl("accept", selector(port))
        self.cron()
        self.assertEqual(self.paged(), [])

    def test_a_storm_is_a_few_messages_that_account_for_every_incident(self):
        self.fabric = self.work.ibsim("fattree:8:4")
        ports = [port for port in self.fabric.ports if port.kind == "S"]
        switches = {port.guid for port in ports}
        cables = [p for p in ports if p.far_guid in switches and p.guid < p.far_guid][::2]
        self.connect()
        self.cron()
        for port in cables:
            self.set_counter(port, 5000)
        self.cron()
        count = len(self.health()["incidents"])
        self.assertGreater(count, 30)
        for service in (self.slack, self.teams, self.mail):
            (text,) = service.messages
            self.assertIn(f"{count} critical", text)
            more = sum(map(int, re.findall(r"And (\d+) more", text)))
            self.assertEqual(text.count("CRITICAL incident") + more, count)
        self.assertEqual(self.paged(), ["critical"])

        self.ctl("accept", *map(selector, cables[1:]))
        self.cron()
        self.assertEqual(self.paged(), ["critical"])
        self.ctl("accept", selector(cables[0]))
        self.cron()
        self.assertEqual((self.paged(), len(self.pager.messages)), ([], 1))

    def test_incidents_in_quick_succession_keep_to_slack_s_rate(self):
        self.connect()
        daemon = self.start_daemon()
        self.set_counter(self.uplinks[0], 5000)
        daemon.wait_until(lambda: self.slack.messages)
        for port in self.uplinks[1:4]:
            self.set_counter(port, 5000)
            self.work.wait_for_sweeps(1)
        daemon.wait_until(lambda: "".join(self.slack.messages).count("CRITICAL incident") == 4)
        self.assertEqual(self.slack.refused, 0)


class TestAlert(harness.TestCase):
    def outcome(self, route):
        config = self.work.write("perfmgr.yaml", json.dumps({"alerts": [route]}))
        done = self.work.run("perfmgr-ctl", "test-alert", "--config", config, check=False)
        return done.stdout.splitlines()[-1]

    def test_a_workflow_cannot_confirm(self):
        teams = Teams(self)
        teams.workflow = True
        self.assertIn("look in the channel", self.outcome({"teams": teams.url}))
        self.assertIn("TEST", teams.messages[0])

    def test_a_password_goes_only_to_a_server_that_has_proved_who_it_is(self):
        plain, secure = MailServer(self), MailServer(self, certificate(self.work, "ca.pem"))
        route = {"smtp": secure.address, "to": "a@example.org"}
        self.assertRegex(self.outcome(route), ": sent$")
        route["basic-auth-file"] = str(self.work.write("login", "me:secret\n"))
        self.assertIn("certificate", self.outcome(route))
        self.assertIn("STARTTLS", self.outcome(route | {"smtp": plain.address}))
        self.assertEqual(plain.logins + secure.logins, [])
        self.assertRegex(self.outcome(route | {"ca-file": "ca.pem"}), ": sent$")
        self.assertEqual(secure.logins, [base64.b64encode(b"\0me\0secret")])
        self.assertEqual([encrypted for _, encrypted in secure.mails], [True, True])

    def test_a_refused_recipient_is_reported_and_the_others_get_the_mail(self):
        server = MailServer(self)
        route = {"smtp": server.address, "to": ["gone@example.org"]}
        self.assertRegex(self.outcome(route), "FAILED: .*no such user")
        route["to"].append("a@example.org")
        self.assertRegex(self.outcome(route), "sent, but .*no such user")
        self.assertEqual(len(server.mails), 1)


if __name__ == "__main__":
    harness.main()
