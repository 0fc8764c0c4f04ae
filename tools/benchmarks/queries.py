"""Time and memory of every perfmgr-query command, on small and large simulated fabrics.

Linux starts a child's peak memory at its parent's, so no figure is below this script's own.
"""

import argparse
import json
import subprocess
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from tools.benchmarks import common
from tools.benchmarks.common import query

Question = tuple[str, list[str]]


def ask(database: Path, *words: str) -> Any:
    return json.loads(subprocess.check_output(query(database, "--format", "json", *words)))


def record(database: Path, fabric: str, history: str, interval: str) -> None:
    common.progress(f"recording {history} of {fabric} at {interval}")
    flags = ["--simulate", fabric, "--backfill", history, "--interval", interval, "--sweeps", "1"]
    subprocess.run([str(common.program("perfmgrd")), "--db", str(database), *flags], check=True)


def questions(database: Path, job_hosts: int) -> list[Question]:
    status = ask(database, "status")
    whole = ["--since", status["samples_since"], "--until", status["samples_until"]]
    steps = ask(database, "history", *whole, "--counters", "errors")["history"]
    start, middle, end = steps[0]["time"], steps[len(steps) // 2]["time"], steps[-1]["until"]
    nodes = ask(database, "topology", "--table", "nodes")["nodes"]
    hosts = sorted({node["host"] for node in nodes if node["host"]})
    switch = next(node["name"] for node in nodes if node["type"] == "switch")
    job = ["--hosts", ",".join(hosts[:job_hosts])]
    halves = [
        "--good-since",
        start,
        "--good-until",
        middle,
        "--bad-since",
        middle,
        "--bad-until",
        end,
    ]
    return [
        ("status", ["status"]),
        ("ports, one switch", ["ports", switch]),
        ("ports, all", ["ports"]),
        ("history, one port", ["history", f"{switch}:1", *whole]),
        ("history, one switch", ["history", switch, *whole]),
        ("history, whole fabric", ["history", *whole]),
        ("top", ["top", *whole]),
        ("top --by stall --per link", ["top", "--by", "stall", "--per", "link", *whole]),
        ("errors", ["errors", *whole]),
        ("events", ["events", *whole]),
        ("health", ["health"]),
        ("verify", ["verify"]),
        ("report", ["report"]),
        ("route", ["route", hosts[0], hosts[-1]]),
        ("routes, one link", ["routes", f"{switch}:1"]),
        ("routes, whole fabric", ["routes"]),
        ("congestion", ["congestion", *whole]),
        (f"job, up to {job_hosts} hosts", ["job", *job, *whole]),
        ("compare, two halves", ["compare", *job, *halves]),
        ("watch, one sweep", ["watch", "--count", "1"]),
        ("topology", ["topology"]),
        ("topology, changes", ["topology", *whole]),
        ("export, one switch", ["export", switch, "--format", "csv"]),
        (
            "sql, one port",
            ["sql", f"SELECT sum(xmit_bytes) FROM samples WHERE name = '{switch}' AND port = 1"],
        ),
    ]


def quietly(command: list[str]) -> list[str]:
    """Drops the notes, and the exit code by which `health` and `verify` give their verdicts."""
    return [
        "sh",
        "-c",
        '"$@" 2>/dev/null || [ "$4" = health ] || [ "$4" = verify ]',
        "sh",
        *command,
    ]


def measure(database: Path, words: list[str], runs: int) -> list[str]:
    timing = common.time_median(quietly(query(database, *words)), runs)
    return [f"{timing.wall_s * 1000:.0f} ms", f"{timing.peak_mib:.0f} MiB"]


def export_rate(database: Path, rows_wanted: int) -> str:
    """Rows a second, over the start of the history."""
    status = ask(database, "status")
    seconds = max(1, rows_wanted / status["ports_planned"]) * status["interval_seconds"]
    until = datetime.fromisoformat(status["samples_since"]) + timedelta(seconds=seconds)
    command = query(database, "export", "--format", "csv", "--until", until.isoformat())
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        rows = sum(1 for _ in child.stdout) - 1
    timing = common.time_once(quietly(command))
    return f"{rows:,} rows at {rows / timing.wall_s:,.0f} a second, in {timing.peak_mib:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fabrics", nargs="+", default=["fattree:8:8", "fattree:36:31"])
    parser.add_argument("--history", default="1h", help="how much to record (default 1h)")
    parser.add_argument("--interval", default="1s", help="between sweeps (default 1s)")
    parser.add_argument("--job-hosts", type=int, default=1000)
    parser.add_argument("--export-rows", type=int, default=4_000_000)
    parser.add_argument("--runs", type=int, default=5, help="for each median (default 5)")
    parser.add_argument("--keep", type=Path, help="a folder for recordings, which are reused")
    options = parser.parse_args()

    with common.scratch_folder() as scratch:
        header, exports = ["Command"], []
        rows: dict[str, list[str]] = {}
        for fabric in options.fabrics:
            name = f"{Path(fabric).name}-{options.history}-{options.interval}.db".replace(":", "-")
            database = (options.keep or scratch) / name
            if not database.exists():
                record(database, fabric, options.history, options.interval)
            ports = f"{ask(database, 'status')['ports']:,} ports"
            header += [ports, "Memory"]
            for label, words in questions(database, options.job_hosts):
                rows.setdefault(label, []).extend(measure(database, words, options.runs))
            exports.append(f"export of {ports}: {export_rate(database, options.export_rows)}")
    common.print_table(header, [[label, *cells] for label, cells in rows.items()])
    print("", *exports, sep="\n")


if __name__ == "__main__":
    main()
