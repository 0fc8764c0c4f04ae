"""Slowly failing cables, a week with a real spread of values, and `cables` over a month."""

import argparse
import csv
import statistics
import subprocess
from pathlib import Path

from tools.benchmarks import common

PARTS = ["declines", "spread", "queries"]


def trial(*words: object) -> list[dict[str, str]]:
    program = Path(common.program("perfmgrd")).parents[1] / "tests" / "cable_trials"
    text = subprocess.check_output([program, *map(str, words)], text=True)
    return list(csv.DictReader(text.splitlines()))


def declines(seeds: int) -> None:
    rows = [row for seed in range(seeds) for row in trial("declines", "--seed", seed + 1)]
    flagged = [row for row in rows if row["warning_seconds"]]
    shares = [int(row["warning_seconds"]) / int(row["decline_seconds"]) for row in flagged]
    print(
        f"{len(flagged)} of {len(rows)} cables were flagged before their first symbol error, by"
        f" {min(int(row['warning_seconds']) for row in flagged) / 60:.0f} minutes at least, with"
        f" a median of {statistics.median(shares):.0%} of the decline still to come."
    )


def spread(fabric: str, seeds: int) -> None:
    words = ["spread", "--fabric", fabric, "--interval", "5m"]
    rows = [trial(*words, "--seed", seed + 1)[0] for seed in range(seeds)]
    common.print_table(list(rows[0]), [list(row.values()) for row in rows])


def queries(fabric: str, keep: Path | None) -> None:
    with common.scratch_folder() as scratch:
        database = (keep or scratch) / "cables.db"
        if not database.exists():
            common.progress(f"writing a month of {fabric}")
            trial("history", "--fabric", fabric, "--for", "31d", "--db", database)
        listing = subprocess.check_output(
            common.query(database, "cables", "--limit", 1, "--format", "csv"), text=True
        )
        first = next(csv.DictReader(listing.splitlines()))
        rows = []
        for words in (
            ["cables", "--since", "30d"],
            ["cables", "--since", "30d", "--limit", "0", "--format", "csv"],
            ["cables"],
            ["cable", f"{first['node_guid']}:{first['port']}"],
            ["devices"],
            ["top", "--by", "raw_ber", "--since", "30d"],
        ):
            timing = common.time_median(common.query(database, *words), 3)
            rows.append([" ".join(words), f"{timing.wall_s:.2f}", f"{timing.peak_mib:.0f}"])
    common.print_table(["Command", "Seconds", "MiB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--spread-fabric", default="fattree:16:6")
    parser.add_argument("--fabric", default="fattree:36:31", help="of the queries")
    parser.add_argument("--keep", type=Path, help="a folder for the history, which is reused")
    options = parser.parse_args()
    if "declines" in options.parts:
        declines(options.seeds)
    if "spread" in options.parts:
        spread(options.spread_fabric, options.seeds)
    if "queries" in options.parts:
        queries(options.fabric, options.keep)


if __name__ == "__main__":
    main()
