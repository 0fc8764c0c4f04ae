"""What reading NVIDIA's registers adds to the daemon's CPU and file, at the default interval."""

import argparse
import sqlite3
from pathlib import Path
from typing import NamedTuple

from tools.benchmarks import common


class Cost(NamedTuple):
    cpu_s: float
    mads: int
    file_bytes: int
    peak_mib: float


def record(options: argparse.Namespace, database: Path, groups: str, hours: int) -> Cost:
    common.progress(f"{hours} h with --registers {groups}")
    command = [common.program("perfmgrd"), "--db", database, "--simulate", options.fabric]
    command += ["--backfill", f"{hours}h", "--sweeps", 1, "--mode", options.mode]
    took = common.time_once([*command, "--registers", groups])
    connection = sqlite3.connect(database)

    def number(sql: str) -> int:
        return int(connection.execute(sql).fetchone()[0])

    pages = number("PRAGMA page_count") - number("PRAGMA freelist_count")
    size = pages * number("PRAGMA page_size")
    mads = number("SELECT sum(mads) FROM sweeps")
    connection.close()
    return Cost(took.cpu_s, mads, size, took.peak_mib)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fabric", default="fattree:16:16")
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--mode", default="profile")
    options = parser.parse_args()

    # The first hour reads everything once, so it is taken off to leave the steady cost.
    steady = []
    with common.scratch_folder() as folder:
        for groups in ("none", "all"):
            first, whole = (
                record(options, folder / f"{groups}-{hours}.db", groups, hours)
                for hours in (1, 1 + options.hours)
            )
            steady.append([b - a for a, b in zip(first[:3], whole)] + [whole.peak_mib])
    names = ("CPU seconds, with the simulator's", "MADs", "Bytes", "Peak MiB")
    rows = [
        (name, f"{off:,.1f}", f"{on:,.1f}", f"{on / off - 1:+.1%}")
        for name, off, on in zip(names, *steady)
    ]
    title = f"{options.fabric}, {options.hours} h"
    common.print_table((title, "Without registers", "With", "Added"), rows)


if __name__ == "__main__":
    main()
