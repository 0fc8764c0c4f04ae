"""Every command on a lived-in month beside a still one, from the command line and the API.

tests/lived_in/month.h says what happened in it. The programs run under faketime, at its end.
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Iterator

from tools.benchmarks import common

NOW = "2026-06-30 12:00:01"
HOST, JOB, SWITCH = "node00100", "node[00001-01000]", "{switch}"
PLOT = "--counters xmit_bytes,rcv_bytes,xmit_wait,errors --points 360"
MONTH = "--since 30d"
QUESTIONS = [
    "status",
    "health",
    f"health {MONTH} --limit 50",
    f"check {HOST}",
    "check node[00001-00064]",
    "ports",
    f"ports {SWITCH}",
    "search --text node001",
    "topology",
    "topology --at 20d",
    f"topology {MONTH}",
    f"history {HOST}",
    f"history {HOST} {MONTH} {PLOT}",
    f"history {SWITCH} {MONTH}",
    "history",
    "history --step 47s",
    f"history {MONTH} --step 7777s",
    f"history --type switch {PLOT}",
    f"history --type switch {MONTH} {PLOT}",
    "history --type adapter --per all --step 47s",
    f"history {JOB} --per all --step 47s",
    "top",
    f"top {MONTH}",
    "top --by stall --per link",
    f"top --by stall --per link {MONTH}",
    f"top --by errors {MONTH}",
    f"top --by raw_ber {MONTH}",
    "heat --tier 0",
    f"heat --tier 1 --per switch {MONTH}",
    "heat --tier 1 --per switch --step 47s",
    "switches",
    f"switches {MONTH}",
    "errors",
    f"errors {MONTH}",
    f"events {HOST} {MONTH}",
    f"events {MONTH} --kind replaced",
    f"events {MONTH} --table digest --limit 10",
    "cables",
    f"cables {MONTH}",
    f"cable {HOST}",
    "devices",
    f"route --from {HOST} --to node01000",
    f"route --from {HOST} --to node01000 {MONTH}",
    "routes",
    f"routes {SWITCH}:10",
    "verify",
    "report",
    f"report {MONTH}",
    "congestion",
    f"congestion {MONTH}",
    f"job --hosts {JOB} --since 1h",
    f"compare --hosts {JOB} --good-since 1h --good-until 30m --bad-since 30m",
    f"sql --query \"SELECT sum(xmit_bytes) FROM samples WHERE host = '{HOST}'\"",
    'sql --query "SELECT count(*) FROM links WHERE removed IS NULL"',
]
# These are options of the API, and plain arguments on the command line.
POSITIONAL = ("--text", "--query", "--from", "--to")


def clock_at_end() -> dict[str, str]:
    """The environment that faketime gives, without the cost of starting it for each command."""
    library = subprocess.check_output(["faketime", NOW, "printenv", "LD_PRELOAD"], text=True)
    fake = {"LD_PRELOAD": library.strip(), "FAKETIME": NOW, "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    return {**os.environ, **fake, "TZ": "UTC", "NO_FAKE_STAT": "1"}


class History:
    def __init__(self, folder: Path, fabric: str, *flags: str) -> None:
        self.path = folder / "".join([fabric.replace(":", "-"), *flags, ".db"])
        self.env = clock_at_end()
        self.url = ""
        if not self.path.exists():
            common.progress(f"writing {self.path}")
            writer = common.built("tests/write_month", "write_month")
            unfinished = self.path.with_suffix(".new")
            subprocess.run([writer, "--db", unfinished, "--fabric", fabric, *flags], check=True)
            unfinished.rename(self.path)
        listing = self.run(["ports", HOST, "--format", "json"])[1]
        self.switch = json.loads(listing)["ports"][0]["far_node_guid"]

    def words(self, question: str) -> list[str]:
        return shlex.split(question.format(switch=self.switch))

    def run(self, words: list[str], program: str | None = None) -> tuple[float, bytes]:
        """Seconds, and what it printed."""
        command = common.query(self.path, *(word for word in words if word not in POSITIONAL))
        command[0] = program or command[0]
        started = time.monotonic()
        done = subprocess.run(command, env=self.env, capture_output=True)
        if not done.stdout:
            raise RuntimeError(f"{shlex.join(command)}: {done.stderr.decode()}")
        return time.monotonic() - started, done.stdout + done.stderr

    def fetch(self, words: list[str]) -> float:
        name, *rest = words
        if rest and not rest[0].startswith("--"):
            rest.insert(0, "--selector")
        options = {key[2:]: value for key, value in zip(rest[::2], rest[1::2])}
        url = f"{self.url}/api/v1/{name}?{urllib.parse.urlencode(options)}"
        started = time.monotonic()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            answer.read()
        return time.monotonic() - started

    @contextlib.contextmanager
    def served(self) -> Iterator[None]:
        port = common.free_port()
        self.url = f"http://127.0.0.1:{port}"
        with common.running(common.query(self.path, "serve", "--listen", port), self.env):
            for _ in range(100):
                with contextlib.suppress(urllib.error.URLError):
                    self.fetch(["status"])
                    break
                time.sleep(0.05)
            yield


def row(question: str, histories: list[History], options: argparse.Namespace) -> list[str]:
    def best(history: History) -> float:
        return min(history.run(history.words(question))[0] for _ in range(options.runs))

    still, lived_in = map(best, histories)
    cells = [f"{still * 1000:.0f}", f"{lived_in * 1000:.0f}", f"{lived_in / still:.1f}"]
    words = histories[1].words(question)
    try:
        cells.append(f"{histories[1].fetch(words) * 1000:.0f}")
    except urllib.error.HTTPError as error:
        cells.append(f"refused ({error.code})")
    if options.against:
        seconds, printed = histories[1].run(words, options.against)
        cells += [f"{seconds * 1000:.0f}", "yes" if printed == histories[1].run(words)[1] else "NO"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fabrics", nargs="+", default=["fattree:16:16", "fattree:36:31"])
    parser.add_argument("--reboots", default="5", help="of the whole cluster (default 5)")
    parser.add_argument("--runs", type=int, default=2, help="the quickest counts (default 2)")
    parser.add_argument("--only", default="", help="the questions that this pattern finds")
    parser.add_argument("--against", help="another perfmgr-query, to compare times and answers")
    parser.add_argument("--keep", type=Path, help="a folder for the histories, which are reused")
    options = parser.parse_args()
    header = ["Still, ms", "Lived-in", "Times", "API"]
    header += ["The other", "Same answer"] if options.against else []
    with common.scratch_folder() as scratch:
        for fabric in options.fabrics:
            shape = (options.keep or scratch, fabric, f"--reboots={options.reboots}")
            histories = [History(*shape, "--still"), History(*shape)]
            with histories[1].served():
                rows = [
                    [question.format(switch="SWITCH")[:64], *row(question, histories, options)]
                    for question in QUESTIONS
                    if re.search(options.only, question)
                ]
            common.print_table([fabric, *header], rows)
            print()


if __name__ == "__main__":
    main()
