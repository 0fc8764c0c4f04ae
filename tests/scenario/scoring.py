"""Sets what perfmgr-query says about a recorded scenario beside what was planted in it."""

import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from tests.rig.paths import built, program

Json = dict[str, Any]

RIGHT_VERDICTS = {
    "fabric": "fabric",
    "nothing": "not_fabric",
    "itself": "self_congestion",
    "own_host": "slow_host",
}


class Score(NamedTuple):
    truth: Json
    verdict: str
    root_first: bool  # a planted root is the root of the first episode
    kind_right: bool
    all_roots_lead: bool  # with two planted, the first two episodes are theirs
    most_wait_is_root: bool
    link_right: bool  # the job's verdict names the root that slowed it

    @property
    def planted(self) -> int:
        return len(self.truth["roots"])

    @property
    def innocent(self) -> bool:
        return bool(self.truth["cause"] != "fabric")

    @property
    def blames_fabric(self) -> bool:
        return self.verdict == "fabric"

    @property
    def blames_right_link(self) -> bool:
        return self.blames_fabric and self.link_right

    @property
    def verdict_right(self) -> bool:
        return self.verdict == RIGHT_VERDICTS[self.truth["cause"]]


def run_json(*command: object) -> Json:
    words = [str(word) for word in command]
    answer: Json = json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout)
    return answer


def record(topology: str, seed: int, db: Path) -> Json:
    recorder = built("tests/record_scenario", "record_scenario")
    return run_json(recorder, "--topology", topology, "--seed", seed, "--db", db)


def family(kind: str) -> str:
    """Routes that collide leave the links beside them with room, so these two look alike."""
    return "overloaded_link" if kind == "uneven_link" else kind


def is_root(root: Json, row: Json, prefix: str = "root_") -> bool:
    return [row[prefix + "node_guid"], row[prefix + "port"]] in root["ports"]


def score(truth: Json, db: Path) -> Score:
    query = (program("perfmgr-query"), "--db", db, "--format", "json")
    whole = ("--since", truth["since"], "--until", truth["until"])
    episodes = run_json(*query, "congestion", *whole, "--limit", 2)["episodes"]
    most_wait = run_json(*query, "top", *whole, "--by", "xmit_wait", "--limit", 1)["top"]
    run = ("--since", truth["job_since"], "--until", truth["job_until"])
    job = run_json(*query, "job", *run, "--hosts", ",".join(truth["adapters"]))

    roots = truth["roots"]
    first = [root for root in roots for row in episodes[:1] if is_root(root, row)]
    return Score(
        truth,
        job["verdict"],
        root_first=bool(first),
        kind_right=any(family(root["kind"]) == family(episodes[0]["kind"]) for root in first),
        all_roots_lead=all(any(is_root(root, row) for row in episodes) for root in roots),
        most_wait_is_root=any(is_root(root, row, "") for root in roots for row in most_wait),
        link_right=any(is_root(root, row) for root in roots[:1] for row in job["episodes"][:1]),
    )
