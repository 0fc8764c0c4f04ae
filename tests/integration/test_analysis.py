"""congestion, job and compare, through the programs."""

import os
import re
from datetime import datetime

import harness

from tests.scenario import scoring
from tests.scenes import fabrics


def seconds(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def after(text, delay):
    return datetime.fromtimestamp(seconds(text) + delay).astimezone().isoformat()


def ends(row, near="root_"):
    return {(row[end + "node_guid"], row[end + "port"]) for end in (near, "far_")}


class Scenarios(harness.TestCase):
    def test_planted_roots_come_first_and_the_innocent_are_not_blamed(self):
        scores = []
        for seed in range(20):
            db = self.work.folder / f"{seed}.db"
            scores.append(scoring.score(scoring.record("fattree:8:4", seed, db), db))
        planted = [score for score in scores if score.planted]
        self.assertGreaterEqual(sum(score.root_first for score in planted), len(planted) - 1)
        self.assertLess(sum(score.most_wait_is_root for score in planted), len(planted) / 2)
        self.assertEqual([score for score in scores if score.innocent and score.blames_fabric], [])
        self.assertGreaterEqual(sum(score.verdict_right for score in scores), 17)


class Rails(harness.TestCase):
    def test_an_episode_has_the_same_senders_and_victims_whatever_the_period(self):
        dump = self.work.write("rails.topo", fabrics.shape_text("rails:2:72"))
        log = self.work.record("--simulate", dump, "--backfill", "3h", "--sweeps", 1).stderr
        hosts, since, until = re.search(
            r"job on (\S+):.* slow run from (\S+) to (\S+)", log
        ).groups()
        periods = [("6h", "now"), (since, until), (after(since, 1500), after(since, 1800))]
        lists = []
        for start, end in periods:
            report = self.work.query_json("congestion", "--since", start, "--until", end)
            episode = next(row for row in report["episodes"] if row["kind"] == "degraded_link")
            self.assertEqual(episode["routing"], "static")
            self.assertGreaterEqual(seconds(episode["since"]), seconds(report["since"]))
            self.assertLessEqual(seconds(episode["until"]), seconds(report["until"]))
            rows = report["senders"], report["victims"]
            own = [
                [row["name"] for row in some if row["episode"] == episode["episode"]]
                for some in rows
            ]
            lists.append((*own, episode["held_up"]))
        self.assertEqual(lists, lists[:1] * len(periods))
        first, last = map(int, re.findall(r"\d+", hosts))
        named = re.findall(r"\d{5}", " ".join(lists[0][0]) + lists[0][2])
        self.assertTrue(named)
        self.assertEqual([number for number in named if not first <= int(number) <= last], [])


class Story(harness.TestCase):
    """The simulated job that runs twice, with a cable failing in between."""

    @classmethod
    def setUpClass(cls):
        cls.story = harness.Workspace()
        cls.addClassCleanup(cls.story.close)
        log = cls.story.record(
            "--simulate", "fattree:8:8", "--backfill", "2h", "--sweeps", 1
        ).stderr
        told = r"job on (\S+): a good run from (\S+) to (\S+), a slow run from (\S+) to (\S+)"
        cls.hosts, *times = re.search(told, log).groups()
        cls.good, cls.slow = times[:2], times[2:]
        events = cls.story.query_json("events", "--since", "3h")["events"]
        cls.cable = next(event for event in events if event["kind"] == "rate_changed")

    def job(self, period, hosts=None):
        since, until = period
        options = ("--hosts", hosts or self.hosts, "--since", since, "--until", until)
        return self.story.query_json("job", *options)

    def assert_is_the_cable(self, row, near="root_"):
        self.assertIn((self.cable["node_guid"], self.cable["port"]), ends(row, near))

    def with_sacct(self, *lines, code=0):
        script = f'#!/bin/sh\necho "$SLURM_TIME_FORMAT $*" > {self.work.folder}/asked\n'
        script += "".join(f"echo '{line}' >&{2 if code else 1}\n" for line in lines)
        self.work.write("sacct", f"{script}exit {code}\n").chmod(0o755)
        sinfo = "#!/bin/sh\necho 'r1n1|node00017.example.org'\necho 'r1n2|node00018'\n"
        self.work.write("sinfo", sinfo).chmod(0o755)
        return os.environ | {"PATH": f"{self.work.folder}:{os.environ['PATH']}"}

    def sacct_line(self, job, period, hosts=None):
        since, until = (round(seconds(time)) for time in period)
        return f"{job}|COMPLETED|{since}|{since}|{until}|00:00:00|{hosts or self.hosts}"

    def refusal(self, *arguments, **options):
        done = self.story.run(
            "perfmgr-query", "--db", self.story.db, *arguments, check=False, **options
        )
        self.assertNotEqual(done.returncode, 0)
        return done.stderr

    def test_csv_has_the_verdict(self):
        since, until = self.slow
        options = ("--hosts", self.hosts, "--since", since, "--until", until)
        (facts,) = self.story.query_csv("job", *options, "--table", "facts")
        self.assertEqual(facts["verdict"], "fabric")
        for command in ("job", "compare"):
            done = self.story.run(
                "perfmgr-query", "--db", self.story.db, "--format", "csv", command, *options
            )
            self.assertIn("verdict is fabric.", done.stderr)

    def test_an_idle_run_is_told_from_one_that_was_not_recorded(self):
        options = ("--hosts", self.hosts, "--bad-since", self.slow[0], "--bad-until", self.slow[1])
        for since, until, words in (("80m", "70m", "was idle"), ("5h", "4h", "has no record")):
            report = self.story.query_json(
                "compare", *options, "--good-since", since, "--good-until", until
            )
            self.assertIn(f"the good run {words}", report["summary"])

    def test_a_narrow_root_loses_capacity_without_stalling(self):
        victims = self.job(self.slow)["victims"]
        losers = [row for row in victims if row["lost_capacity_seconds"]]
        self.assertTrue(losers)
        for row in losers:
            self.assert_is_the_cable(row, "")
            self.assertIsNone(row["stalled_seconds"])

    def test_the_slow_run_is_laid_on_the_cable(self):
        report = self.job(self.slow)
        self.assertEqual(report["verdict"], "fabric")
        self.assertEqual(report["episodes"][0]["kind"], "degraded_link")
        self.assert_is_the_cable(report["episodes"][0])
        self.assert_is_the_cable(report["errors"][0], "")

    def test_the_good_run_had_the_cable_at_its_old_rate(self):
        self.assertEqual(self.job(self.good)["verdict"], "not_fabric")

    def test_an_idle_job_is_told_the_routing_and_no_share_of_idle_uplinks(self):
        report = self.job(("80m", "70m"))
        self.assertEqual((report["episodes"], report["outside_share"]), ([], None))
        self.assertIn("Static routing was assumed", " ".join(report["notes"]))

    def test_congestion_finds_the_cable_and_its_time(self):
        report = self.story.query_json("congestion", "--since", "3h")
        episode = report["episodes"][0]
        self.assert_is_the_cable(episode)
        self.assertAlmostEqual(seconds(episode["since"]), seconds(self.slow[0]), delta=30)
        self.assertAlmostEqual(seconds(episode["until"]), seconds(self.slow[1]), delta=30)
        for table in ("victims", "senders"):
            self.assertTrue([row for row in report[table] if row["episode"] == 1])

    def test_compare_shows_less_throughput_and_the_cable_first(self):
        report = self.story.query_json(
            *("compare", "--hosts", self.hosts),
            *("--good-since", self.good[0], "--good-until", self.good[1]),
            *("--bad-since", self.slow[0], "--bad-until", self.slow[1]),
        )
        whole = report["throughput"][0]
        self.assertLess(whole["bad_median"], 0.8 * whole["good_median"])
        self.assertIsNone(report["stall"][0]["bad_p99"], "the adapters' counter is stuck")
        self.assert_is_the_cable(report["links"][0], "")

    def test_compare_takes_two_sets_of_hosts_in_one_period(self):
        report = self.story.query_json(
            *("compare", "--good-hosts", "node[00097-00112]", "--bad-hosts", self.hosts),
            *("--since", self.slow[0], "--until", self.slow[1]),
        )
        self.assertEqual(report["good_since"], report["bad_since"])
        self.assert_is_the_cable(report["links"][0], "")

    def test_slurm_gives_the_hosts_and_times(self):
        env = self.with_sacct(self.sacct_line("4711", self.slow))
        env["SLURM_TIME_FORMAT"] = "relative"
        report = self.story.query_json("job", "--slurm", "beta:4711", env=env)
        self.assertEqual(report["summary"], self.job(self.slow)["summary"])
        self.assertRegex((self.work.folder / "asked").read_text(), r"^%s .*=4711 .*=beta$")

    def test_slurms_node_names_become_host_names(self):
        env = self.with_sacct(self.sacct_line("1", self.slow, "r1n[1-2],node00019"))
        self.assertEqual(self.story.query_json("job", "--slurm", 1, env=env)["hosts"], 3)
        env = self.with_sacct(self.sacct_line("1", self.slow, "cpu[1-2]"))
        self.assertIn("none of these hosts", self.refusal("job", "--slurm", 1, env=env))

    def test_an_array_task_counts_only_while_it_ran(self):
        first = self.sacct_line("9_0", self.good)
        later = self.sacct_line("9_1", self.slow, "node00128")
        report = self.story.query_json("job", "--slurm", 9, env=self.with_sacct(first, later))
        self.assertEqual(report["hosts"], self.job(self.good)["hosts"] + 1)
        self.assertLess(report["xmit_bytes"], 1.5 * self.job(self.good)["xmit_bytes"])
        first = self.sacct_line("9_0", (self.good[0], after(self.good[0], 120)))
        later = self.sacct_line("9_1", (after(self.good[1], -120), self.good[1]))
        apart = self.story.query_json("job", "--slurm", 9, env=self.with_sacct(first, later))
        self.assertEqual(apart["verdict"], "not_fabric", "the time between tasks is not missing")
        blamed = [row["kind"] for row in report["episodes"] if row["effect"] == "slowed"]
        self.assertNotIn("degraded_link", blamed)

    def test_failures_of_slurm_are_passed_on(self):
        env = self.with_sacct("sacct: error: Problem talking to the database", code=1)
        self.assertRegex(self.refusal("job", "--slurm", 1, env=env), "to the database.*--hosts")

    def test_errors_at_a_root_are_listed_although_the_job_has_one_leaf(self):
        leaf = self.job(self.slow, "node[00017-00020]")
        self.assert_is_the_cable(leaf["errors"][0], "")

    def test_the_whole_fabric_is_compared_without_a_verdict(self):
        report = self.story.query_json(
            *("compare", "--good-since", self.good[0], "--good-until", self.good[1]),
            *("--since", self.slow[0], "--until", self.slow[1]),
        )
        self.assertIsNone(report["bad_verdict"])
        self.assert_is_the_cable(report["links"][0], "")

    def test_bad_requests_say_what_to_give(self):
        self.assertIn("--slurm JOBID", self.refusal("job"))
        self.assertIn("node00001", self.refusal("job", "--hosts", "nod00001"))
        self.assertIn("no adapter", self.refusal("job", "--hosts", "spine-01"))
        self.assertIn(
            "--bad-since", self.refusal("compare", "--bad-since", "1h", "--bad-until", "2h")
        )
        self.assertIn("no effect", self.refusal("compare", "--bad-since", "1h", "--since", "2h"))

    def test_hosts_that_the_fabric_lacks_are_noted(self):
        report = self.job(self.slow, self.hosts + ",login[1-2]")
        self.assertIn("login[1-2]", " ".join(report["notes"]))

    def test_a_time_before_the_recording_cannot_be_judged(self):
        self.assertEqual(self.job(("30h", "29h"))["verdict"], "cannot_tell")
        report = self.story.query_json("congestion", "--since", "30h", "--until", "29h")
        self.assertIsNone(report["episode_count"])


class PartialViews(harness.TestCase):
    def verdicts(self, *options):
        self.work.record("--simulate", "fattree:4:4", "--backfill", "10m", "--sweeps", 1, *options)
        job = self.work.query_json("job", "--hosts", "node[00001-00016]")
        return job, self.work.query_json("congestion")

    def test_health_mode_cannot_tell(self):
        for report in self.verdicts("--mode", "health"):
            self.assertRegex(report["summary"], "cannot tell.*health mode")

    def test_a_shard_does_not_acquit_the_fabric(self):
        job, congestion = self.verdicts("--shard", "1/2")
        self.assertNotEqual(job["verdict"], "not_fabric")
        self.assertIn("of the switch ports", " ".join(congestion["notes"]))


if __name__ == "__main__":
    harness.main()
