"""Over a simulated month with retention at work: exact counts, and level memory and files.

It exits with 1 if a check fails.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tools.benchmarks import common

Figures = dict[str, int]

MB = 1_000_000
SIZES = ("memory", "log", "file")
CAP = 10 * MB


def record(database: Path, topology: str, days: int, *flags: str) -> tuple[list[Figures], Figures]:
    """Each day's figures, and the verdict on the counts."""
    common.progress(f"recording {days} days of {topology}")
    program = common.built("tests/record_month", "record_month")
    command = [program, "--db", str(database), "--topology", topology, "--days", str(days), *flags]
    *lines, verdict = subprocess.check_output(command, stderr=subprocess.DEVNULL).splitlines()
    return [json.loads(line) for line in lines], json.loads(verdict)


def common_checks(settled: Figures, last: Figures, verdict: Figures) -> dict[str, bool]:
    tiers = ("from_samples", "from_minutes", "from_hours")
    return {
        "no sum is wrong": verdict["wrong"] == 0 and verdict["exact"] > 0,
        "periods start in every tier": all(verdict[tier] > 0 for tier in tiers),
        "memory is level": last["memory"] < settled["memory"] + MB,
        "descriptors are level": last["descriptors"] == settled["descriptors"],
        "the log is level": last["log"] < 1.25 * settled["log"],
    }


def report(days: list[Figures], verdict: Figures, checks: dict[str, bool]) -> bool:
    header = [f"{key}, MB" if key in SIZES else key for key in days[0]]
    rows = [
        [f"{value / MB:.2f}" if key in SIZES else value for key, value in day.items()]
        for day in days[:1] + days[3::4]
    ]
    common.print_table(header, rows)
    print("", ", ".join(f"{key} {value:,}" for key, value in verdict.items()), sep="\n")
    print(*(f"{'ok' if held else 'FAILED'}: {name}" for name, held in checks.items()), "", sep="\n")
    return all(checks.values())


def by_age(folder: Path, topology: str) -> bool:
    """With the default settings, under which hourly rollups and events go on growing."""
    days, verdict = record(folder / "month.db", topology, 36)
    checks = common_checks(days[9], days[-1], verdict)
    first, lately = days[0]["file"], (days[-1]["file"] - days[30]["file"]) / len(days[31:])
    checks["the file grows by under a twentieth of its first day"] = lately < first / 20
    return report(days, verdict, checks)


def by_size(folder: Path) -> bool:
    flags = ["--max-size", f"{CAP // MB}MB", "--keep", "20d"]
    days, verdict = record(folder / "capped.db", "fattree:4:2", 32, *flags)
    settled, last = days[23], days[-1]
    checks = common_checks(settled, last, verdict)
    checks["file and log stay under the cap"] = all(day["file"] + day["log"] <= CAP for day in days)
    for table in ("events", "links", "incidents"):
        checks[f"{table} are level"] = last[table] <= 1.1 * settled[table]
    return report(days, verdict, checks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topology", default="fattree:6:3", help="for the run without a cap")
    parser.add_argument("--folder", type=Path, help="an empty one, to keep the recordings in")
    options = parser.parse_args()
    with common.scratch_folder() as scratch:
        folder = options.folder or scratch
        sys.exit(0 if all([by_age(folder, options.topology), by_size(folder)]) else 1)


if __name__ == "__main__":
    main()
