"""Scrapes beside OpenSM's sweep, sweeps under HTTP load, and remote write to VictoriaMetrics."""

import argparse
import contextlib
import dataclasses
import re
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterator

from tests.rig.fabric import Fabric, Model
from tests.rig.measure import measure, opensm_perfmgr
from tools.benchmarks import common

Rows = list[tuple[str, str]]
PATIENCE_S = 600
CURL = ["curl", "--noproxy", "*", "--silent", "--fail"]
PLAIN = ["--header", "Accept-Encoding: identity"]
GZIP = ["--header", "Accept-Encoding: gzip"]
HEAVY_QUERIES = ["ports", "top?by=stall", "congestion", "export?format=csv&since=3s"]


@dataclasses.dataclass
class Daemon:
    pid: int
    url: str
    bookmark: Path

    def sent_until(self) -> float:
        return int(self.bookmark.read_text()) / 1000

    def await_delivery(self, after: float) -> float:
        """Gives the time from the last reading of a later sweep until all of it had been taken."""
        deadline = time.monotonic() + PATIENCE_S
        while (until := self.sent_until()) <= after:
            if time.monotonic() > deadline:
                raise TimeoutError("remote write is stuck")
            time.sleep(0.05)
        return self.bookmark.stat().st_mtime - until

    def health(self) -> dict[str, float]:
        text = subprocess.run([*CURL, f"{self.url}/metrics?collect=health"], capture_output=True)
        found = re.findall(r"^perfmgr_(\w+) (\S+)", text.stdout.decode(), re.M)
        return {name: float(value) for name, value in found}

    def wait_for(self, condition: Callable[[dict[str, float]], bool]) -> dict[str, float]:
        deadline = time.monotonic() + PATIENCE_S
        while "last_sweep_timestamp_seconds" not in (now := self.health()) or not condition(now):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the daemon is stuck at {now}")
            time.sleep(0.5)
        return now

    def fetch(self, path: str, *options: str) -> tuple[float, int]:
        """Seconds and bytes."""
        report = ["--output", "/dev/null", "--write-out", "%{time_total} %{size_download}"]
        seconds, size = subprocess.check_output([*CURL, *report, *options, self.url + path]).split()
        return float(seconds), int(size)


@contextlib.contextmanager
def daemon(source: Fabric | str, *options: str) -> Iterator[Daemon]:
    port = common.free_port()
    fabric, flags = (source, []) if isinstance(source, Fabric) else (None, ["--simulate", source])
    with common.scratch_folder() as folder:
        command = [common.program("perfmgrd"), "--db", "f.db", "--listen", port, *flags, *options]
        with common.running(command, fabric.env if fabric else None, folder) as child:
            started = Daemon(child.pid, f"http://127.0.0.1:{port}", folder / "f.db.sent")
            started.wait_for(lambda health: health["sweeps_total"] >= 1)
            yield started


def scrapes(source: Fabric | str) -> Rows:
    with daemon(source) as served:
        ports = served.wait_for(lambda health: health["sweeps_total"] >= 2)["ports_planned"]
        rows = [(f"Peak memory at {ports:,.0f} ports, before any scrape", memory(served.pid))]
        for name, path, options in (
            ("Full scrape", "/metrics", PLAIN),
            ("Full scrape, gzip", "/metrics", GZIP),
            ("Bytes, stall and links, gzip", "/metrics?collect=bytes,stall,links", GZIP),
        ):
            seconds, size = sorted(served.fetch(path, *options) for _ in range(5))[2]
            rows.append((name, f"{seconds:.2f} s, {size / 1e6:.1f} MB"))
        return [*rows, ("Peak memory after them", memory(served.pid))]


def load(source: Fabric | str, seconds: float) -> Rows:
    with daemon(source, "--interval", "1s") as served, ThreadPoolExecutor(8) as clients:
        # The first few are slower, with or without clients.
        served.wait_for(lambda health: health["sweeps_total"] >= 8)
        alone = statistics.median(served.fetch("/metrics", *GZIP)[0] for _ in range(3))
        before = served.health()
        end = time.monotonic() + seconds

        def keep_asking(path: str) -> int:
            answers = 0
            while time.monotonic() < end:
                served.fetch(path, *GZIP)
                answers += 1
            return answers

        paths = ["/metrics", "/metrics", *(f"/api/v1/{query}" for query in HEAVY_QUERIES)]
        answers = list(clients.map(keep_asking, paths))
        after = served.health()
        grew = {name: round(after[name] - before[name]) for name in before}
        return [
            ("A full scrape, gzip, between sweeps at 1 s", f"{alone:.2f} s"),
            (
                f"Asked without pause by {len(paths)} clients",
                f"{sum(answers[:2])} scrapes, {sum(answers[2:])} queries",
            ),
            (
                "Sweeps stored meanwhile",
                f"{grew['sweeps_total']} in {grew['last_sweep_timestamp_seconds']} s",
            ),
            (
                "Sweeps late, dropped",
                f"{grew['sweeps_late_total']}, {grew['sweeps_dropped_total']}",
            ),
            (
                "The sweep before them, and the last one",
                f"{before['sweep_duration_seconds']} s, {after['sweep_duration_seconds']} s",
            ),
            ("Peak memory under that load", memory(served.pid)),
        ]


def remote_write(source: Fabric | str, folder: Path, sweeps: int) -> Rows:
    address = f"127.0.0.1:{common.free_port()}"
    victoria = ["victoria-metrics", f"-httpListenAddr={address}", "-loggerLevel=ERROR"]
    with (
        common.running([*victoria, f"-storageDataPath={folder / 'victoria'}"]) as receiver,
        daemon(source, "--remote-write", f"http://{address}/api/v1/write") as sender,
    ):
        first_delay = sender.await_delivery(0)
        while sender.await_delivery(sender.sent_until()) > 9:
            common.progress("Catching up")
        first = sender.health()
        cpu_before = [common.usage(pid).cpu_s for pid in (sender.pid, receiver.pid)]
        delays = [sender.await_delivery(sender.sent_until()) for _ in range(sweeps)]
        last = sender.health()
        count = last["sweeps_total"] - first["sweeps_total"]
        samples = last["remote_write_samples_total"] - first["remote_write_samples_total"]
        rows = [
            ("Samples written per sweep", f"{samples / count:,.0f}"),
            ("End of a sweep to all taken, the first time", f"{first_delay:.1f} s"),
            ("The same, later; the interval is 10 s", f"{statistics.median(delays):.1f} s"),
        ]
        for name, pid, cpu in zip(
            ("perfmgrd", victoria[0]), (sender.pid, receiver.pid), cpu_before
        ):
            used = (common.usage(pid).cpu_s - cpu) / count
            rows.append((f"{name}: CPU per sweep, peak memory", f"{used:.2f} s, {memory(pid)}"))
        return rows


def memory(pid: int) -> str:
    return f"{common.usage(pid).peak_mib:,.0f} MiB"


def main() -> None:
    parts = ["scrape", "load", "remote-write"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topology", default="fattree:36:31")
    parser.add_argument("--simulate", action="store_true", help="without ibsim, and so OpenSM")
    parser.add_argument("--seconds", type=float, default=30, help="of load, and of remote write")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    parts = options.only or parts

    rows: Rows = []
    with common.scratch_folder() as folder, contextlib.ExitStack() as stack:
        source: Fabric | str = options.topology
        if not options.simulate:
            common.progress("Starting ibsim")
            source = stack.enter_context(
                Fabric(options.topology, folder, Model(service_us=200, faulty=0))
            )
        if "scrape" in parts:
            rows += scrapes(source)
        if "load" in parts:
            rows += load(source, options.seconds)
        if "remote-write" in parts:
            rows += remote_write(source, folder, max(round(options.seconds / 10), 1))
        # Last, because it clears counters.
        if "scrape" in parts and isinstance(source, Fabric):
            sweep_s = measure(opensm_perfmgr(folder), source, 60).wire.sweep_s
            rows.append(("One sweep by OpenSM's PerfMgr", f"{sweep_s} s"))
    common.print_table([options.topology, "Measured"], rows)


if __name__ == "__main__":
    main()
