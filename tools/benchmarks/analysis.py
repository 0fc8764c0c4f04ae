"""Scores `congestion` and `job` on simulated scenarios with planted roots.

Each scenario is ten minutes at the default interval, with the adapters' PortXmitWait stuck. Seeds
below 900000 were used in development; the default ones were not.
"""

import argparse
import collections
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Sequence

from tests.scenario import scoring
from tests.scenario.scoring import Score
from tools.benchmarks import common
from tools.benchmarks.common import part

FAT_TREES = ["fattree:8:8", "fattree:12:4", "fattree:16:1", "fattree:16:16"]


def summary_row(name: str, scores: Sequence[Score]) -> list[object]:
    return [
        name,
        len(scores),
        part(scores, lambda score: score.planted, "root_first"),
        part(scores, lambda score: score.planted, "most_wait_is_root"),
        part(scores, lambda score: score.root_first, "kind_right"),
        part(scores, lambda score: score.planted == 2, "all_roots_lead"),
        part(scores, lambda score: score.innocent, "blames_fabric"),
        part(scores, lambda score: not score.innocent, "blames_right_link"),
    ]


def print_scores(by_topology: dict[str, list[Score]]) -> None:
    scores = [score for some in by_topology.values() for score in some]
    groups = by_topology | {
        "static routing": [score for score in scores if not score.truth["adaptive"]],
        "adaptive routing": [score for score in scores if score.truth["adaptive"]],
        "all": scores,
    }
    header = ["Fabric", "Scenarios", "Root first", "Most PortXmitWait", "Kind right"]
    header += ["Both of two roots", "Innocent, blamed", "Guilty link named"]
    common.print_table(header, [summary_row(name, some) for name, some in groups.items()])
    print()
    verdicts = [*scoring.RIGHT_VERDICTS.values(), "cannot_tell"]
    counts = collections.Counter((score.truth["cause"], score.verdict) for score in scores)
    common.print_table(
        ["True cause", *verdicts],
        [[cause, *(counts[cause, each] for each in verdicts)] for cause in scoring.RIGHT_VERDICTS],
    )


def score_seed(topology: str, seed: int) -> Score:
    with common.scratch_folder() as folder:
        db = folder / "scenario.db"
        return scoring.score(scoring.record(topology, seed, db), db)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "topologies", nargs="*", default=FAT_TREES, help="fattree:RADIX:PODS or ibnetdiscover files"
    )
    parser.add_argument("--each", type=int, default=50, help="scenarios for each topology")
    parser.add_argument("--first-seed", type=int, default=900_000)
    options = parser.parse_args()

    by_topology: dict[str, list[Score]] = {}
    for number, topology in enumerate(options.topologies):
        common.progress(topology)
        # A seed gives the same plot on every topology, so each has seeds of its own.
        first = options.first_seed + number * options.each
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            scores = pool.map(partial(score_seed, topology), range(first, first + options.each))
            by_topology[Path(topology).name] = list(scores)
    print_scores(by_topology)


if __name__ == "__main__":
    main()
