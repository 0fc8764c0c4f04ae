"""A long run on the rig, through faults, queries and kills: are counts exact, and is use level?"""

import argparse
import collections
import concurrent.futures
import csv
import io
import itertools
import json
import random
import statistics
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Callable, NamedTuple

from tests.rig import wire
from tests.rig.exactness import Port, Total, add_up, audit_totals, port_of
from tests.rig.fabric import Fabric, Model
from tests.rig.trouble import Trouble
from tools.benchmarks import common

QUESTIONS = (
    ("status",),
    ("top", "--since", "7m"),
    ("health",),
    ("errors", "--since", "1h"),
    ("congestion", "--since", "3m"),
    ("events",),
    ("history", "node0001*", "--since", "5m"),
    ("export", "lid:7", "--format", "csv"),
    ("topology",),
)
ROUTES = ("metrics", "api/v1/top?by=stall&since=5m", "metrics", "api/v1/health", "api/v1/status")


class Use(NamedTuple):
    resident_mib: float
    descriptors: int
    wal_mb: float
    file_mb: float


class Soak:
    def __init__(self, fabric: Fabric, keep_s: int) -> None:
        self.fabric, self.keep_s = fabric, keep_s
        self.database = fabric.folder / "soak.db"
        self.address = f"127.0.0.1:{common.free_port()}"
        self.over = threading.Event()
        self.lives: list[list[Use]] = []
        self.answers: collections.Counter[str] = collections.Counter()
        self.failures: list[str] = []
        self._killed_at = 0.0

    def daemon(self, *options: object) -> list[object]:
        fixed = ("--db", self.database, "--interval", "1s", "--keep-samples", f"{self.keep_s}s")
        return [common.program("perfmgrd"), *fixed, *options]

    def query(self, *words: object) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(common.query(self.database, *words), capture_output=True, text=True)

    def rows(self, *words: object) -> list[dict[str, str]]:
        done = self.query(*words, "--format", "csv")
        done.check_returncode()
        return list(csv.DictReader(io.StringIO(done.stdout)))

    def record_one_sweep(self) -> None:
        common.time_once(self.daemon("--sweeps", 1), self.fabric.env, self.fabric.folder)

    def live(self, seconds: float) -> None:
        """One life of the daemon, ended by SIGKILL at no particular point of a sweep."""
        uses: list[Use] = []
        command = self.daemon("--listen", self.address)
        with common.running(command, self.fabric.env, self.fabric.folder) as daemon:
            deadline = time.monotonic() + seconds + random.random()
            while (left := deadline - time.monotonic()) > 0:
                time.sleep(min(left, 0.7))
                if daemon.poll() is not None:
                    raise SystemExit(f"perfmgrd exited with {daemon.returncode}")
                uses.append(self._use(daemon.pid))
            self._killed_at = time.monotonic()
            daemon.kill()
        self.lives.append(uses)
        common.progress(f"Life {len(self.lives)} ended with {uses[-1]}")

    def _use(self, pid: int) -> Use:
        resident_kib = Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]
        sizes = (Path(f"{self.database}{suffix}").stat().st_size / 1e6 for suffix in ("-wal", ""))
        return Use(int(resident_kib) / 1024, len(list(Path(f"/proc/{pid}/fd").iterdir())), *sizes)

    def ask(self, words: tuple[str, ...]) -> None:
        done = self.query(*words)
        self.answers["queries"] += 1
        if done.returncode not in ((0, 1, 2, 3) if words == ("health",) else (0,)):
            self.failures.append(f"{' '.join(words)}: {done.stderr.strip()}")

    def fetch(self, route: str) -> None:
        started = time.monotonic()
        try:
            with urllib.request.urlopen(f"http://{self.address}/{route}", timeout=60) as reply:
                while reply.read(1 << 20):
                    pass
            self.answers["scrapes" if route == "metrics" else "API calls"] += 1
        except Exception as error:
            # A kill cuts off a reply, and it takes the next daemon a moment to listen.
            if isinstance(error, urllib.error.HTTPError) or started > self._killed_at + 10:
                self.failures.append(f"{route}: {error} after {time.monotonic() - started:.0f} s")

    def repeat(self, pause_s: float, action: Callable[[], None]) -> None:
        while not self.over.wait(pause_s):
            action()

    def run(self, trouble: Trouble, lives: int, life_s: float) -> None:
        questions, routes = itertools.cycle(QUESTIONS), itertools.cycle(ROUTES)
        chores: list[tuple[float, Callable[[], None]]] = [
            (life_s / 3, lambda: trouble.flap(life_s / 16)),
            (life_s / 12, lambda: trouble.silence(life_s / 8)),
            (life_s / 24, trouble.clear),
            (5, lambda: self.ask(next(questions))),
            (10, lambda: self.fetch(next(routes))),
        ]
        with concurrent.futures.ThreadPoolExecutor(len(chores)) as pool:
            running = [pool.submit(self.repeat, *chore) for chore in chores]
            try:
                for _ in range(lives):
                    self.live(life_s)
            finally:
                self._killed_at = float("inf")
                self.over.set()
            for chore in running:
                chore.result()

    def totals(self, *scope: object) -> tuple[dict[Port, dict[str, Total]], set[Port]]:
        """Each port's totals as `top` gives them, and the ports that it says were cleared."""
        totals: dict[Port, dict[str, Total]] = collections.defaultdict(dict)
        cleared = set()
        for counter in wire.COUNTERS:
            for row in self.rows("top", *scope, "--by", counter, "--limit", 0):
                flags = row["flags"].split()
                whole = f"cleared:{counter}" not in flags and f"saturated:{counter}" not in flags
                totals[port_of(row)][counter] = Total(int(row[counter] or 0), whole)
                if f"cleared:{counter}" in flags:
                    cleared.add(port_of(row))
        return totals, cleared


def check_counts(soak: Soak, trouble: Trouble) -> list[tuple[str, object]]:
    totals, cleared = soak.totals("--since", "1d")
    # A port that `top` leaves out for a counter is held to have counted nothing.
    for port in soak.fabric.ports:
        for counter in wire.COUNTERS:
            totals[port.guid, port.port].setdefault(counter, Total(0, True))
    # A small count can overtake its clear before the next reading, which leaves no trace.
    for key in trouble.cleared:
        totals[key] = {counter: Total(total.value, False) for counter, total in totals[key].items()}
    result = audit_totals(totals, soak.fabric.folder)
    soak.failures += result.wrong
    soak.failures += [f"{port} was not cleared" for port in cleared - trouble.cleared]
    sets = [each for each in wire.requests(soak.fabric.folder) if each.method == wire.SET]
    soak.failures += [f"{each}" for each in sets if (each.guid, each.port) not in trouble.cleared]
    exact = sum(result.exact.values())
    return [
        ("Totals that are exact", exact),
        ("... of xmit_bytes", f"{result.exact['xmit_bytes']} of {len(totals)} ports"),
        (
            "Totals that are stuck, or of a port that was reset",
            len(totals) * len(wire.COUNTERS) - exact,
        ),
        ("Totals that are wrong", len(result.wrong)),
        (
            "Ports shown as cleared",
            f"{len(cleared)} of {len(trouble.cleared)} that perfquery reset",
        ),
    ]


def check_samples(soak: Soak) -> None:
    """The totals came from rollups, so this sets the samples that are left against those."""
    nodes = [f"{port.guid:#018x}" for port in random.Random(1).sample(soak.fabric.ports, 20)]
    scope = (*nodes, "--since", int(time.time() - soak.keep_s * 0.8))
    totals, _ = soak.totals(*scope)
    for port, counted in add_up(soak.rows("export", *scope)).items():
        for counter, total in counted.items():
            if total.value != totals[port].get(counter, Total(0, False)).value:
                soak.failures.append(f"{port} {counter}: export and top differ")
    if json.loads(soak.query("status", "--verify", "--format", "json").stdout)["damaged_chunks"]:
        soak.failures.append("some chunks are damaged")


def sweeps(soak: Soak) -> tuple[str, object]:
    select = "SELECT took, late, sweeps_dropped FROM sweeps"
    rows = [[int(cell) for cell in row.values()] for row in soak.rows("sql", select)]
    took, late, dropped = zip(*rows)
    median = statistics.median(took) / 1000
    return f"The last {len(rows)} sweeps", f"{median} s; {sum(late)} late, {sum(dropped)} dropped"


def life_row(number: int, uses: list[Use]) -> list[object]:
    """Memory and descriptors in its second and last quarters, since the first has the start."""
    quarter = len(uses) // 4
    early, last = uses[quarter : 2 * quarter], uses[-quarter:]

    def medians(field: str) -> str:
        values = (statistics.median(getattr(use, field) for use in part) for part in (early, last))
        return " to ".join(f"{value:.0f}" for value in values)

    peak, wal = max(use.resident_mib for use in uses), max(use.wal_mb for use in uses)
    sizes = (f"{size:.0f}" for size in (wal, uses[-1].file_mb))
    return [number, medians("resident_mib"), f"{peak:.0f}", medians("descriptors"), *sizes]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--topology", default="fattree:36:31", help="or an ibnetdiscover dump")
    parser.add_argument("--minutes", type=float, default=30, help="samples are kept for a third")
    parser.add_argument("--kills", type=int, default=8, help="of the daemon, evenly spread")
    parser.add_argument("--seed", type=int, default=1, help="of the traffic and the faults")
    args = parser.parse_args()
    model = Model(service_us=200, timeout_ms=200, truth=True, seed=args.seed)
    common.progress(f"Setting up {args.topology}")
    with common.scratch_folder() as folder, Fabric(args.topology, folder, model) as fabric:
        soak = Soak(fabric, keep_s=round(args.minutes * 20))
        trouble = Trouble(fabric, soak.over, args.seed)
        soak.record_one_sweep()
        with fabric.muted():
            soak.run(trouble, args.kills, args.minutes * 60 / args.kills)
        soak.record_one_sweep()
        common.progress("Checking the counts")
        check_samples(soak)
        facts = [*check_counts(soak, trouble), sweeps(soak), *soak.answers.items()]
    facts += [("Cables pulled", trouble.flaps), ("Devices silent or lossy", trouble.silences)]
    common.print_table(("", f"{len(fabric.ports)} ports, {args.minutes:g} minutes"), facts)
    print()
    header = ("Life", "Memory, MiB", "Peak", "Descriptors", "Largest WAL, MB", "File, MB")
    common.print_table(header, [life_row(*life) for life in enumerate(soak.lives, 1)])
    if soak.failures:
        raise SystemExit("\n".join([f"{len(soak.failures)} failures:", *soak.failures[:20]]))


if __name__ == "__main__":
    main()
