"""Times `jobs` over a day of 5,000 jobs, which a stand-in for sacct lists.

The jobs fill the fabric, and range from one host to a tenth of all and from seconds to hours. One
in five has its hosts scattered. They are laid over the simulator's traffic, and did not make it.
"""

import argparse
import collections
import json
import random
import statistics
import subprocess
from datetime import datetime
from pathlib import Path

from tests.rig import stand_in_sacct
from tests.rig.stand_in_sacct import Job
from tools.benchmarks import common, queries


def schedule(hosts: list[str], since: int, until: int, count: int) -> list[Job]:
    chance = random.Random(1)
    sizes = [min(int(chance.paretovariate(0.45)), max(len(hosts) // 10, 2)) for _ in range(count)]
    lengths = [chance.lognormvariate(0, 1.3) for _ in range(count)]
    scale = len(hosts) * (until - since) / sum(size * x for size, x in zip(sizes, lengths))
    jobs = []
    for number, (size, length) in enumerate(zip(sizes, lengths)):
        seconds = min(int(length * scale) + 1, until - since)
        start, first = chance.randint(since, until - seconds), chance.randint(0, len(hosts) - size)
        own = chance.sample(hosts, size) if number % 5 == 0 else hosts[first : first + size]
        jobs.append(Job(str(number + 1), ",".join(own), start, start + seconds, f"u{number % 90}"))
    return jobs


def measure(database: Path, folder: Path, count: int, runs: int) -> None:
    status = queries.ask(database, "status")
    since, until = (
        int(datetime.fromisoformat(status[key].replace("Z", "+00:00")).timestamp())
        for key in ("samples_since", "samples_until")
    )
    since = max(since + 1, until - 86400)
    nodes = queries.ask(database, "topology", "--table", "nodes")["nodes"]
    hosts = sorted({node["host"] for node in nodes if node["host"]})
    switch = [node["name"] for node in nodes if node["name"].startswith("spine")][0]
    env = stand_in_sacct.install(folder, schedule(hosts, since, until, count))
    period = ["--since", datetime.fromtimestamp(since).astimezone().isoformat()]
    period += ["--until", status["samples_until"]]
    rows = []
    for options in ((), ("--link", f"{switch}:1")):
        command = common.query(database, "--format", "json", "jobs", *period, *options)
        jobs = json.loads(subprocess.check_output([*command, "--limit", "0"], env=env))["jobs"]
        effects = collections.Counter(job["effect"] for job in jobs)
        timings = [common.time_once(command, env) for _ in range(runs)]
        figures = (f"{statistics.median(column):.1f}" for column in zip(*timings))
        found = ", ".join(f"{number} {effect}" for effect, number in effects.items())
        rows.append([" ".join(["jobs", *options]), *figures, found])
    print(f"{count} jobs on {len(hosts)} hosts in {(until - since) / 3600:.1f} h")
    common.print_table(["Question", "Wall s", "CPU s", "MiB", "Effects"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fabric", default="fattree:36:31")
    parser.add_argument("--interval", default="5m", help="a day of a large fabric is read in 5m")
    parser.add_argument("--db", type=Path, help="a recording of a simulated fabric to use instead")
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with common.scratch_folder() as folder:
        database = options.db or folder / "day.db"
        if not options.db:
            queries.record(database, options.fabric, "1d", options.interval)
        measure(database, folder, options.jobs, options.runs)


if __name__ == "__main__":
    main()
