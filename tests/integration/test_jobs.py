"""jobs, and the jobs that job and congestion name, with a stand-in for sacct."""

import json
import os
import re
import time

import harness
from monitoring import get, listening_url
from slowed_job import SlowedJob, seconds

from tests.rig import stand_in_sacct
from tests.rig.stand_in_sacct import Job


class WithSlurm(harness.TestCase):
    def slurm(self, *jobs):
        self.env = stand_in_sacct.install(self.work.folder, jobs)

    def program(self, name, script):
        self.work.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
        self.env = os.environ | {"PATH": f"{self.work.folder}:{os.environ['PATH']}"}

    def ask(self, *arguments):
        return self.site.query_json(*arguments, env=self.env)

    def by_id(self, *arguments):
        return {row["job"]: row for row in self.ask("jobs", "--limit", 0, *arguments)["jobs"]}


class Story(WithSlurm):
    """The simulated job that runs twice, with a cable failing in between."""

    @classmethod
    def setUpClass(cls):
        cls.site = harness.Workspace()
        cls.addClassCleanup(cls.site.close)
        log = cls.site.record("--simulate", "fattree:8:8", "--backfill", "2h", "--sweeps", 1).stderr
        told = r"job on (\S+): a good run from (\S+) to (\S+), a slow run from (\S+) to (\S+)"
        cls.hosts, *times = re.search(told, log).groups()
        cls.good, cls.slow = ([seconds(time) for time in run] for run in (times[:2], times[2:]))
        events = cls.site.query_json("events", "--since", "3h")["events"]
        cable = next(event for event in events if event["kind"] == "rate_changed")
        cls.cable = f"{cable['node_guid']}:{cable['port']}"

    def test_the_slowed_job_comes_first_and_no_effect_contradicts_job(self):
        others = [
            Job(f"9_{first}", f"node[{first:05}-{first + 7:05}]", *self.slow)
            for first in (1, *range(33, 128, 16))
        ]
        self.slurm(Job("1", self.hosts, *self.good), *others, Job("2", self.hosts, *self.slow))
        jobs = self.by_id("--since", "3h")
        self.assertEqual(next(iter(jobs)), "2")
        self.assertEqual([jobs[id]["effect"] for id in "12"], ["not_fabric", "fabric"])
        for id, row in jobs.items():
            with self.subTest(id):
                alone = self.ask("job", "--slurm", id)
                self.assertEqual(row["effect"], alone["verdict"])
                if row["examined"]:
                    self.assertEqual(row["lost_seconds"], alone["lost_seconds"])

    def test_the_effect_is_of_the_whole_job_whatever_the_period(self):
        self.slurm(Job("1", self.hosts, self.slow[0], None))
        (row,) = self.ask("jobs", "--since", "2m")["jobs"]
        self.assertEqual((row["effect"], row["running"]), ("fabric", True))

    def test_jobs_beyond_those_examined_are_not_cleared(self):
        self.slurm(
            *(Job(str(n), self.hosts, self.slow[0], self.slow[0] + 120) for n in range(1, 46))
        )
        effects = [row["effect"] for row in self.by_id("--since", "3h").values()]
        self.assertIn("possible", effects)
        self.assertNotIn("not_fabric", effects)

    def test_no_effect_is_claimed_only_where_it_could_have_been_seen(self):
        start = self.good[0]
        self.slurm(
            Job("1", self.hosts, start, start + 15),
            Job("2", self.hosts, start - 30000, start - 20000),
            Job("3", self.hosts, start - 30000, start + 300),
            Job("4", "ethernet[1-4]", *self.good),
            Job("5", "n[1-999999999]", *self.good),
        )
        jobs = self.by_id("--since", "1d")
        self.assertEqual([row["effect"] for row in jobs.values()], ["cannot_tell"] * 5)
        self.assertEqual([row["lost_seconds"] for row in jobs.values()], [None] * 5)

    def test_health_mode_and_shards_clear_no_job(self):
        for name, options in (("health", ("--mode", "health")), ("shard", ("--shard", "1/2"))):
            db, now = self.work.folder / f"{name}.db", int(time.time())
            simulated = ("--simulate", "fattree:4:4", "--backfill", "10m", "--sweeps", 1)
            self.work.record(*simulated, *options, db=db)
            self.slurm(Job("1", "node[00001-00016]", now - 500, now - 50))
            (row,) = self.work.query_json("jobs", db=db, env=self.env)["jobs"]
            self.assertNotEqual(row["effect"], "not_fabric", name)

    def test_a_link_has_the_jobs_that_are_routed_over_it(self):
        pairs = [(f"node{a:05}", f"node{b:05}") for a in range(17, 21) for b in (21, 22, 40, 99)]
        self.slurm(*(Job(str(n), ",".join(pair), *self.slow) for n, pair in enumerate(pairs, 1)))
        guid, port = self.cable.split(":")

        def crosses(*ends):
            hops = self.site.query_json("route", *ends)["hops"]
            return any(
                (hop[end + "node_guid"], hop[end + "port"]) == (guid, int(port))
                for hop in hops
                for end in ("", "far_")
            )

        routed = {str(n) for n, (a, b) in enumerate(pairs, 1) if crosses(a, b) or crosses(b, a)}
        self.assertTrue(0 < len(routed) < len(pairs))
        report = self.ask("jobs", "--link", self.cable, "--since", "3h", "--limit", 0)
        self.assertEqual({row["job"] for row in report["jobs"]}, routed)
        self.assertIn("Static routing was assumed", " ".join(report["notes"]))

    def test_a_hosts_cable_has_its_jobs_then_or_now(self):
        self.slurm(
            Job("1", "node00003", *self.slow),
            Job("2", "node[00003-00004]", self.slow[1], None),
            Job("3", "node00005", self.slow[1], None),
        )
        self.assertEqual(set(self.by_id("--link", "node00003", "--since", "3h")), {"1", "2"})
        self.assertEqual(set(self.by_id("--link", "node00003", "--running")), {"2"})

    def test_nobody_is_behind_a_bad_cable(self):
        self.slurm(Job("2", self.hosts, *self.slow))
        report = self.ask("congestion", "--since", "3h", "--limit", 1)
        self.assertEqual([(row["job"], row["role"]) for row in report["jobs"]], [("2", "hurt")])
        self.assertNotIn("jobs", self.ask("job", "--slurm", 2))

    def test_without_slurm_jobs_says_so(self):
        done = self.site.run("perfmgr-query", "--db", self.site.db, "jobs", check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn("Slurm was not found", done.stderr)


class Incast(WithSlurm):
    @classmethod
    def setUpClass(cls):
        cls.site = harness.Workspace()
        cls.addClassCleanup(cls.site.close)
        cls.scene = SlowedJob(cls.site, "fattree:8:4")
        cls.times = (cls.scene.since, cls.scene.until)
        cls.victim = Job("1", ",".join(cls.scene.victim), *cls.times, "alice", "solver")
        cls.culprit = Job("2", ",".join(cls.scene.senders), *cls.times, "mallory", "flood")
        cls.by_hosts = ("job", "--hosts", cls.victim.hosts, *cls.scene.period)

    def named(self):
        return [(row["job"], row["shared_hosts"]) for row in self.ask(*self.by_hosts)["jobs"]]

    def test_only_the_job_that_had_the_senders_then_is_named(self):
        since = self.times[0]
        before = self.culprit._replace(id="3", start=since - 4000, end=since + 1)
        beside = Job("4", ",".join(self.scene.others), *self.times)
        self.slurm(self.victim, before, self.culprit, beside)
        self.assertEqual(self.named(), [("2", False)])
        self.assertIn('job 2 (mallory, "flood")', self.ask(*self.by_hosts)["text"][0])

    def test_the_senders_are_told_that_the_traffic_was_theirs(self):
        self.slurm(self.culprit)
        report = self.ask("job", "--slurm", 2)
        self.assertEqual(report["verdict"], "self_congestion")
        self.assertIn("own hosts were the senders", " ".join(report["text"]))

    def test_jobs_that_share_the_senders_are_both_named_as_such(self):
        self.slurm(self.culprit, self.culprit._replace(id="3"))
        self.assertEqual(self.named(), [("2", True), ("3", True)])

    def test_senders_without_a_job_are_said_to_have_none(self):
        self.slurm(self.victim)
        self.assertIn("no job that Slurm lists", self.ask(*self.by_hosts)["text"][0])

    def test_a_slurm_that_fails_or_hangs_only_adds_a_note(self):
        for script, words in (("echo broken >&2; exit 1", "broken"), ("sleep 600", "no answer")):
            self.program("sacct", script)
            report = self.ask(*self.by_hosts)
            (note,) = set(report["notes"]) - set(self.scene.alone["notes"])
            self.assertIn(words, note)
            self.assertEqual(report | {"notes": []}, self.scene.alone | {"notes": []})

    def test_slurm_is_not_asked_when_there_is_nobody_to_name(self):
        self.program("sacct", f"touch {self.work.folder}/asked")
        self.ask("congestion", "--since", "2020-01-01", "--until", "2020-01-02")
        self.assertFalse((self.work.folder / "asked").exists())

    def served(self, *options):
        """The status and body of each report that can name jobs."""
        command = ("perfmgr-query", "--db", self.site.db, "serve", "--listen", 0, *options)
        url = listening_url(self.work.start(*command, env=self.env))
        period = dict(zip(("since", "until"), self.scene.period[1::2]))
        questions = {
            "jobs": {},
            "congestion": {},
            "job": {"hosts": self.victim.hosts},
            "report": {},
        }
        return {
            (name, form): get(f"{url}/api/v1/{name}", period | more | {"format": form})
            for name, more in questions.items()
            for form in ("json", "table")
        }

    def test_owners_are_served_only_with_the_setting(self):
        self.slurm(self.victim, self.culprit)
        for (name, form), answer in self.served().items():
            self.assertEqual(answer.status, 200)
            self.assertNotRegex(answer.body, b"mallory|flood|alice|solver")
            if form == "json" and name != "report":
                self.assertIn("2", [row["job"] for row in json.loads(answer.body)["jobs"]])
        for (name, form), answer in self.served("--job-owners").items():
            if name != "report":
                self.assertIn(b"mallory", answer.body)

    def test_slurms_errors_are_not_served(self):
        self.program("sacct", "echo 'no association for mallory' >&2; exit 1")
        for answer in self.served().values():
            self.assertNotIn(b"mallory", answer.body)

    def test_a_server_reuses_slurms_answer(self):
        self.program("sacct", f"echo >> {self.work.folder}/asked")
        command = ("perfmgr-query", "--db", self.site.db, "serve", "--listen", 0)
        url = listening_url(self.work.start(*command, env=self.env))
        for _ in range(4):
            get(f"{url}/api/v1/congestion", dict(zip(("since", "until"), self.scene.period[1::2])))
        self.assertIn(len((self.work.folder / "asked").read_text()), (1, 2))

    def test_the_daemon_has_the_setting_too(self):
        self.slurm(Job("1", "node00001", int(time.time()) - 60, None, "mallory"))
        for options, user in (((), None), (("--job-owners",), "mallory")):
            daemon = self.work.start_daemon(
                "--simulate", "fattree:4:2", "--listen", 0, *options, env=self.env
            )
            url = listening_url(daemon)
            self.work.wait_for_sweeps(0)
            self.assertEqual(json.loads(get(url + "/api/v1/jobs").body)["jobs"][0]["user"], user)
            daemon.stop()


if __name__ == "__main__":
    harness.main()
