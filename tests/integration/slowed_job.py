"""A recording in which outside traffic slowed a job, for the tests that give it Slurm jobs."""

from datetime import datetime

from tests.scenario import scoring


def seconds(text):
    return int(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp())


class SlowedJob:
    """The hosts of the `victim`, the `senders` of an incast, and the `others`, in work.db."""

    def __init__(self, work, topology):
        for seed in range(200):
            for old in work.folder.glob(work.db.name + "*"):
                old.unlink()
            truth = scoring.record(topology, seed, work.db)
            kinds = [root["kind"] for root in truth["roots"]]
            if truth["cause"] == "fabric" and kinds == ["incast"] and self._fits(work, truth):
                return
        raise AssertionError("no scenario has an incast that slows the job")

    def _fits(self, work, truth):
        nodes = work.query_json("topology", "--table", "nodes")["nodes"]
        hosts = {node["node_guid"]: node["host"] for node in nodes if node["host"]}
        self.victim = sorted(hosts[adapter] for adapter in truth["adapters"])
        self.period = ("--since", truth["job_since"], "--until", truth["job_until"])
        self.since, self.until = seconds(truth["job_since"]), seconds(truth["job_until"])
        self.alone = work.query_json("job", "--hosts", ",".join(self.victim), *self.period)
        senders = {row["host"] for row in self.alone["senders"] if row["episode"] == 1}
        self.senders = sorted(senders - set(self.victim))
        self.others = sorted(set(hosts.values()) - senders - set(self.victim))
        return self.alone["verdict"] == "fabric" and len(self.senders) > 1 and len(self.others) > 4
