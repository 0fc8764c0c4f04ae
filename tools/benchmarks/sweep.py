"""Sweep time, CPU and memory on the rig, beside OpenSM's PerfMgr and the bare loop."""

import argparse
import itertools
import json
import random
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Sequence

from tests.rig import wire
from tests.rig.fabric import HARDWARE, Fabric, Model
from tests.rig.measure import bare_loop, opensm_perfmgr
from tools.benchmarks import common

PARTS = ("speed", "start", "silent", "largest")
Row = tuple[str, str, str, str]


class Steady(NamedTuple):
    """A poller once it has started up."""

    sweep_s: float
    cpu_s: float  # per sweep
    peak_mib: float
    summary: wire.Summary


def daemon(folder: Path, name: str, *options: object) -> list[object]:
    database = folder / f"{name}.db"
    return [common.program("perfmgrd"), "--db", database, "--interval", "1s", *options]


def status(folder: Path, name: str) -> dict[str, float]:
    command = common.query(folder / f"{name}.db", "--format", "json", "status")
    return dict(json.loads(subprocess.check_output(command)))


def wait_for_start(fabric: Fabric, poller: "subprocess.Popen[bytes]") -> None:
    """Until it has found the fabric, asked what each device can do and read every port."""
    log = fabric.folder / "requests.bin"

    def count() -> int:
        return log.stat().st_size // wire.REQUEST.size if log.exists() else 0

    enough = count() + 3 * len(fabric.ports)
    while count() < enough:
        if poller.poll() is not None:
            raise SystemExit(f"{poller.args!r} exited with {poller.returncode}")
        time.sleep(0.1)


def watch(name: str, command: Sequence[object], fabric: Fabric, seconds: float) -> Steady:
    common.progress(f"Timing {name}")
    launched_ns = time.time_ns()
    with common.running(command, fabric.env, fabric.folder) as poller:
        wait_for_start(fabric, poller)
        since_ns, before = time.time_ns(), common.usage(poller.pid)
        time.sleep(seconds)
        until_ns, after = time.time_ns(), common.usage(poller.pid)
    # From the launch, since sweeps cannot be told apart in a log that starts within one.
    log = wire.requests(fabric.folder, launched_ns)
    summary = wire.summarise(log)
    if summary.sweep_s is None:
        raise SystemExit(f"{name} finished no sweep; give it more --seconds")
    answers = sum(since_ns <= each.answered_ns < until_ns and not each.failed for each in log)
    sweeps = answers / summary.mads_per_sweep
    return Steady(summary.sweep_s, (after.cpu_s - before.cpu_s) / sweeps, after.peak_mib, summary)


def ratio(a: float, b: float) -> str:
    return f"{a / b:.2f}" if b else "?"


def speed(fabric: Fabric, seconds: float) -> list[Row]:
    bare = watch("the bare loop", bare_loop(), fabric, seconds)
    own = watch("perfmgrd", daemon(fabric.folder, "speed"), fabric, seconds)
    opensm = watch("OpenSM", opensm_perfmgr(fabric.folder), fabric, seconds)
    pollers = (own, opensm, bare)

    def row(title: str, cells: Sequence[str]) -> Row:
        return title, cells[0], cells[1], cells[2]

    return [
        row("Median sweep", [f"{each.sweep_s:.3f} s" for each in pollers]),
        row("... against perfmgrd", [ratio(each.sweep_s, own.sweep_s) for each in pollers]),
        row("CPU per sweep", [f"{each.cpu_s:.3f} s" for each in pollers]),
        row("Peak resident memory", [f"{each.peak_mib:.0f} MiB" for each in pollers]),
        row("MADs per sweep", [str(each.summary.mads_per_sweep) for each in pollers]),
        row("Sets", [str(each.summary.sets) for each in pollers]),
    ]


def start(fabric: Fabric) -> list[Row]:
    common.progress("Timing the start")

    def median(commands: Sequence[Sequence[object]]) -> float:
        timings = [common.time_once(each, fabric.env, fabric.folder) for each in commands]
        return statistics.median(timing.wall_s for timing in timings)

    own = median([daemon(fabric.folder, f"start{run}", "--sweeps", 1) for run in range(3)])
    scan = median([["ibnetdiscover"]] * 3)
    text = f"{own:.2f} s; ibnetdiscover alone {scan:.2f} s"
    return [("Start, first sweep, commit and exit", text, "", "")]


def silence(fabric: Fabric, share: float) -> set[int]:
    """Makes devices drop the queries that are meant for them. Gives their GUIDs."""
    own = fabric.env["SIM_HOST"]
    devices = {port.guid: port for port in fabric.ports if own not in port.node_id}
    chosen = random.Random(1).sample(list(devices.values()), max(1, round(share * len(devices))))
    places = (f"{port.node_id}[{0 if port.kind == 'S' else port.port}]" for port in chosen)
    fabric.console(*(f"Error {place} 100" for place in places))
    return {port.guid for port in chosen}


def silent(fabric: Fabric, seconds: float) -> list[Row]:
    common.progress("Timing perfmgrd with 5% of devices silent")
    with common.running(daemon(fabric.folder, "silent"), fabric.env, fabric.folder) as poller:
        wait_for_start(fabric, poller)
        since_ns, quiet = time.time_ns(), silence(fabric, 0.05)
        time.sleep(seconds)
    answers: dict[wire.Question, list[int]] = {}
    for ns, guid, attribute, port, _, failed in wire.requests(fabric.folder, since_ns):
        if not failed and attribute in (wire.PORT_COUNTERS, wire.PORT_COUNTERS_EXTENDED):
            answers.setdefault((guid, port, attribute), []).append(ns)
    others = [times for question, times in answers.items() if question[0] not in quiet]
    gaps = sorted((b - a) / 1e9 for times in others for a, b in itertools.pairwise(times))
    read = len({question[:2] for question in answers if question[0] not in quiet})
    due = sum(port.guid not in quiet for port in fabric.ports)
    text = f"median {gaps[len(gaps) // 2]:.2f} s, worst {gaps[-1]:.2f} s; {read} of {due} ports"
    return [(f"Interval of the others, {len(quiet)} devices silent", text, "", "")]


def largest(folder: Path, topology: str, seconds: float) -> list[Row]:
    common.progress(f"Timing perfmgrd on a simulated {topology}")
    sweeps = max(2, round(seconds))
    timing = common.time_once(daemon(folder, "largest", "--simulate", topology, "--sweeps", sweeps))
    facts = status(folder, "largest")
    text = (
        f"{facts['late_sweeps']} late and {facts['dropped_sweeps']} dropped of {sweeps} sweeps, "
        f"the last in {facts['sweep_seconds']} s; {timing.peak_mib:.0f} MiB"
    )
    return [(f"Simulated, {facts['ports']} ports at 1 s", text, "", "")]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--topology", default="fattree:36:31", help="or an ibnetdiscover dump")
    parser.add_argument("--hardware", default="typical", choices=HARDWARE, help="of the rig")
    parser.add_argument("--service-us", type=int, default=200, help="a device's time per MAD")
    parser.add_argument("--seconds", type=float, default=20, help="to watch each poller for")
    parser.add_argument("--largest", default="fattree:54:54", help="the fabric to simulate")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    args = parser.parse_args()
    model = Model(hardware=args.hardware, service_us=args.service_us, timeout_ms=200)
    rows: list[Row] = []
    with common.scratch_folder() as folder:
        if set(args.only) != {"largest"}:
            common.progress(f"Setting up {args.topology}")
            with Fabric(args.topology, folder, model) as fabric:
                print(f"{args.topology}, {len(fabric.ports)} linked ports, {model}\n")
                rows += start(fabric) if "start" in args.only else []
                rows += speed(fabric, args.seconds) if "speed" in args.only else []
                rows += silent(fabric, args.seconds) if "silent" in args.only else []
        rows += largest(folder, args.largest, args.seconds) if "largest" in args.only else []
    common.print_table(("", "perfmgrd", "OpenSM PerfMgr", "Bare loop"), rows)


if __name__ == "__main__":
    main()
