"""Scores `congestion` and `job` on traffic that moved packet by packet along OpenSM's routes.

A scene lasts 450 s. The truth is what the job lost against a second run with the fabric to itself:
the fabric is guilty from 10% and innocent under 2%, and verdicts in between are not scored. A root
is scored where it at least triples the job's own stalls. The clock is virtual, so a busy machine
gives the same scores. Seeds below 400000 were used in development; the default ones were not.
"""

import argparse
import json
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Sequence

from tests.scenes import fabrics, plots, scoring
from tests.scenes.scoring import Score
from tools.benchmarks import common
from tools.benchmarks.common import part

FABRICS = ["fattree:8:8", "dragonfly+:8", "rails:4:64", "tapered:12"]


def estimate_errors(scores: Sequence[Score]) -> str:
    errors = sorted(abs(s.estimate_error) for s in scores if s.estimate_error is not None)
    if not errors:
        return "-"
    median, high = statistics.median(errors), errors[len(errors) * 9 // 10]
    return f"{median:.1%}, {high:.1%} ({len(errors)})"


def summary_row(name: str, scores: Sequence[Score]) -> list[object]:
    return [
        name,
        len(scores),
        part(scores, lambda score: score.truth["roots"], "root_first"),
        part(scores, lambda score: score.case, "wrong"),
        part(scores, lambda score: score.case, "right"),
        estimate_errors(scores),
        part(scores, lambda score: True, "routing_wrong"),
    ]


def print_scores(by_fabric: dict[str, list[Score]]) -> None:
    scores = [score for some in by_fabric.values() for score in some]
    groups = by_fabric | {
        kind: [score for score in scores if score.truth["kind"] == kind] for kind in plots.KINDS
    }
    groups["static routing"] = [score for score in scores if not score.truth["adaptive"]]
    groups["adaptive routing"] = [score for score in scores if score.truth["adaptive"]]
    for case in ("guilty", "innocent"):
        groups[f"{case} fabric"] = [score for score in scores if score.case == case]
    groups["all"] = scores
    header = ["Scenes", "Count", "Root first", "Wrong verdict", "Right verdict"]
    header += ["Error of lost time: median, 90% (estimates)", "Routing mistaken"]
    common.print_table(header, [summary_row(name, some) for name, some in groups.items()])
    print("\nThe error of lost time is a part of the job's whole time.")


def score_fabric(shape: str, engine: str, seeds: range, folder: Path) -> list[Score]:
    fabric = None
    if not all((folder / f"{seed}.json").exists() for seed in seeds):
        fabric = fabrics.RoutedFabric(shape, folder / "rig", engine)

    def score_seed(seed: int) -> Score:
        db, truth = folder / f"{seed}.db", folder / f"{seed}.json"
        if fabric and not truth.exists():
            db.unlink(missing_ok=True)
            truth.write_text(json.dumps(scoring.record(plots.Plot(fabric, seed), db)))
        return scoring.score(json.loads(truth.read_text()), db)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(score_seed, seeds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fabrics", nargs="*", default=FABRICS, help=fabrics.SHAPES)
    parser.add_argument("--each", type=int, default=54, help="scenes for each fabric")
    parser.add_argument("--first-seed", type=int, default=400_000)
    parser.add_argument("--engine", default="minhop", help="OpenSM's routing engine")
    parser.add_argument("--keep", type=Path, help="keep recordings here, and use those it has")
    parser.add_argument("--misses", action="store_true", help="list the scenes that it got wrong")
    options = parser.parse_args()

    by_fabric: dict[str, list[Score]] = {}
    with common.scratch_folder() as scratch:
        for number, shape in enumerate(options.fabrics):
            common.progress(shape)
            name, first = Path(shape).name, options.first_seed + number * options.each
            seeds = range(first, first + options.each)
            folder = (options.keep or scratch).resolve() / f"{name}-{options.engine}"
            by_fabric[name] = score_fabric(shape, options.engine, seeds, folder)
            for seed, score in zip(seeds, by_fabric[name]):
                missed = score.truth["roots"] and not score.root_first
                if options.misses and (missed or (score.case and not score.right)):
                    truth = f"{score.truth['kind']}, lost {score.truth['loss']:.0%}"
                    print(f"{name} {seed}: {truth}: {score.verdict}{', wrong root' * bool(missed)}")
    print_scores(by_fabric)


if __name__ == "__main__":
    main()
