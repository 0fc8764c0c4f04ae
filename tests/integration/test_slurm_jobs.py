"""jobs, job and congestion under a real Slurm, with and without slurmdbd."""

import json
import os
import shutil
import signal
import unittest

import harness
from monitoring import get, listening_url
from slowed_job import SlowedJob
from slurm_cluster import Cluster

QUICK = "SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1"
ODD_NAME = "a|b\x1b[2J\n99|COMPLETED|1|1|4000000000|00:00:00|node00001|alice|forged"


def submit(cluster, *options, run="true", user=None):
    words = ("sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap", run)
    return cluster.run(*words, user=user).strip()


@unittest.skipUnless(os.getuid() == 0, "it runs jobs as other users")
class Accounting(harness.TestCase):
    """Real jobs of two users under PrivateData. Their times are then moved to a recording's."""

    @classmethod
    def setUpClass(cls):
        site = cls.site = harness.Workspace()
        cls.addClassCleanup(site.close)
        site.folder.chmod(0o777)
        scene = cls.scene = SlowedJob(site, "fattree:6:3")
        # Slurm knows one of the senders by another name.
        senders = ["alias", *scene.senders[1:]]
        nodes = [f"alias NodeHostname={scene.senders[0]}.example.org", *senders[1:]]
        nodes += scene.victim + scene.others[:5]
        users = {"nobody": "None", "daemon": "None", "bin": "Operator"}
        cluster = cls.cluster = Cluster(site, nodes, [QUICK], ["PrivateData=jobs"], users)
        cls.victim = submit(cluster, "-w", ",".join(scene.victim), user="nobody")
        cls.culprit = submit(cluster, "-w", ",".join(senders), "-J", ODD_NAME, user="daemon")
        cls.array = submit(cluster, "--array=0-1", "-w", scene.others[0])
        cls.parts = submit(cluster, "-w", scene.others[1], ":", "-w", scene.others[2])
        cls.requeued = submit(cluster, "-w", scene.others[3], run="sleep 600")
        cls.running = submit(cluster, "-w", scene.others[4], run="sleep 600")
        cls.addClassCleanup(cluster.cancel_all)

        def states():
            return sorted(cluster.run("sacct", "-aXDnP", "-S", "now-1hour", "-o", "State").split())

        cluster.controller.wait_until(lambda: states() == ["COMPLETED"] * 6 + ["RUNNING"] * 2)
        cluster.run("scontrol", "requeuehold", cls.requeued)
        cluster.controller.wait_until(lambda: "REQUEUED" in states())
        times = (
            f"time_eligible = {scene.since}, time_start = {scene.since}, time_end = {scene.until}"
        )
        cluster.sql(f"UPDATE test_job_table SET {times} WHERE time_end > 0")
        for file in site.folder.glob(site.db.name + "*"):
            file.chmod(0o666)
        cls.program = shutil.copy(harness.program("perfmgr-query"), site.folder / "query")

    def text(self, *arguments, user=None, **env):
        command = (self.program, "--db", self.site.db, *arguments)
        return self.site.run(*command, env=self.cluster.env | env, user=user).stdout

    def ask(self, *arguments, **options):
        return json.loads(self.text("--format", "json", *arguments, **options))

    def test_job_names_the_other_job_and_its_owner(self):
        report = self.ask("job", "--slurm", self.victim)
        (row,) = report["jobs"]
        self.assertEqual((row["job"], row["user"]), (self.culprit, "daemon"))
        self.assertIn(f"job {self.culprit} (daemon, ", report["text"][0])
        self.assertNotIn("no job", report["text"][0], "the node with two names is found")
        self.assertNotIn("PrivateData", " ".join(report["notes"]))

    def test_congestion_names_both(self):
        report = self.ask("congestion", *self.scene.period, "--limit", 1)
        roles = {row["job"]: row["role"] for row in report["jobs"]}
        self.assertEqual((roles[self.culprit], roles[self.victim]), ("behind", "hurt"))

    def test_jobs_lists_every_kind_in_any_time_zone(self):
        wanted = [self.victim, self.culprit, self.parts, self.requeued]
        wanted += [f"{self.array}_0", f"{self.array}_1"]
        for zone in ("Pacific/Kiritimati", "America/Los_Angeles"):
            report = self.ask("jobs", *self.scene.period, TZ=zone, SLURM_TIME_FORMAT="relative")
            jobs = {row["job"]: row for row in report["jobs"]}
            self.assertCountEqual([row["job"] for row in report["jobs"]], wanted)
            self.assertEqual(jobs[self.victim]["effect"], "fabric")
            self.assertEqual(jobs[self.parts]["host_count"], 2)
        self.assertEqual(
            [row["job"] for row in self.ask("jobs", "--running")["jobs"]], [self.running]
        )

    def test_a_name_stays_text(self):
        for command in (("jobs", *self.scene.period), ("job", "--slurm", self.victim)):
            printed = self.text(*command)
            self.assertIn("a|b", printed)
            self.assertNotIn("\x1b", printed)

    def test_a_user_is_told_that_other_jobs_may_be_hidden(self):
        for command in (("job", "--slurm", self.victim), ("jobs", *self.scene.period)):
            printed = " ".join(self.text(*command, user="nobody").split())
            self.assertIn("PrivateData may be hiding", printed)
            self.assertNotRegex(printed, "daemon|no job")

    def test_an_operator_is_not(self):
        report = self.ask("jobs", *self.scene.period, user="bin")
        self.assertEqual((report["complete"], report["job_count"]), (True, 6))

    def test_private_jobs_are_served_only_with_the_setting(self):
        period = dict(zip(("since", "until"), self.scene.period[1::2]))
        for options, status in (((), 400), (("--job-owners",), 200)):
            command = ("perfmgr-query", "--db", self.site.db, "serve", "--listen", 0, *options)
            url = listening_url(self.work.start(*command, env=self.cluster.env))
            self.assertEqual(get(url + "/api/v1/jobs", period).status, status)
            congestion = json.loads(get(url + "/api/v1/congestion", period).body)
            self.assertEqual("jobs" in congestion, bool(options))

    def test_congestion_answers_while_slurmdbd_hangs(self):
        self.cluster.accounting.signal(signal.SIGSTOP)
        self.addCleanup(self.cluster.accounting.signal, signal.SIGCONT)
        report = self.ask("congestion", *self.scene.period)
        self.assertTrue(report["episodes"])
        self.assertIn("sacct gave no answer", " ".join(report["notes"]))


class NoAccounting(harness.TestCase):
    def test_the_controller_gives_the_running_jobs(self):
        cluster = Cluster(self.work, ["node00001", "node00002", "node00003"], [QUICK])
        self.addCleanup(cluster.cancel_all)
        job = submit(cluster, "-t", 60, "-w", "node0000[1-2]", "-J", ODD_NAME, run="sleep 600")
        submit(cluster, "--hold")
        cluster.controller.wait_until(lambda: "R" in cluster.run("squeue", "-ho", "%t").split())
        self.work.record("--simulate", "fattree:4:2", "--backfill", "10m", "--sweeps", 1)
        env = cluster.env | {"SQUEUE_USERS": "nobody"}
        report = self.work.query_json("jobs", "--link", "node00002", "--running", env=env)
        self.assertEqual([(row["job"], row["running"]) for row in report["jobs"]], [(job, True)])
        self.assertIn("accounting is off", " ".join(report["notes"]))
        self.assertEqual(self.work.query_json("job", "--slurm", job, env=env)["hosts"], 2)


if __name__ == "__main__":
    harness.main()
