"""Health mode: the cron line beside ibqueryerrors, planted faults, a quiet week and a storm."""

import argparse
import collections
import csv
import io
import statistics
import subprocess
import time

from tests.rig.fabric import Fabric, Model
from tools.benchmarks import common

MODES = ("health", "profile")


def seconds_for(fabric: Fabric, *commands: list[str], most_exit_code: int) -> float:
    """Both programs say with their exit code that they found errors, which the rig does have."""
    started = time.monotonic()
    for command in commands:
        done = subprocess.run(command, env=fabric.env, cwd=fabric.folder, capture_output=True)
        if not 0 <= done.returncode <= (most_exit_code if command is commands[-1] else 0):
            raise SystemExit(f"{command} exited with {done.returncode}:\n{done.stderr.decode()}")
    return time.monotonic() - started


def cron_line(options: argparse.Namespace) -> None:
    common.progress(f"Setting up {options.rig} on the rig")
    with common.scratch_folder() as folder:
        with Fabric(options.rig, folder, Model(service_us=200)) as fabric:
            db = ["--db", str(folder / "health.db")]
            sweep = [common.program("perfmgrd"), *db, "--mode", "health", "--sweeps", "1"]
            check = [common.program("perfmgr-query"), *db, "health"]
            first, *later = (seconds_for(fabric, sweep, check, most_exit_code=2) for _ in range(4))
            peer = seconds_for(fabric, ["ibqueryerrors", "--skip-sl"], most_exit_code=1)
    times = {
        "`ibqueryerrors --skip-sl`": peer,
        "cron line, new database": first,
        "cron line, later runs (median of 3)": statistics.median(later),
    }
    rows = [(name, f"{took:.2f}", f"{peer / took:.1f}") for name, took in times.items()]
    common.print_table((f"{options.rig}, 200 us a MAD", "Seconds", "Times faster"), rows)


def trials(*arguments: object) -> list[dict[str, str]]:
    command = [common.built("tests/health_trials", "health_trials"), *map(str, arguments)]
    common.progress(" ".join(command[1:]))
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return list(csv.DictReader(io.StringIO(output)))


def planted_faults(options: argparse.Namespace) -> None:
    by_fault = collections.defaultdict(list)
    for number, mode in enumerate(MODES):
        seed = options.seed + number * options.seeds
        for trial in trials("faults", "--mode", mode, "--seed", seed, "--seeds", options.seeds):
            by_fault[trial["fault"] + (" (gross)" if trial["gross"] == "1" else "")].append(trial)
    rows = []
    for fault, runs in sorted(by_fault.items()):
        sweeps = [int(run["sweeps"]) for run in runs if run["sweeps"]]
        spread = f"{statistics.median(sweeps):g} / {max(sweeps)}" if sweeps else ""
        in_time, false = (sum(int(r[key]) for r in runs) for key in ("in_time", "false_incidents"))
        rows.append((fault, len(runs), len(sweeps), in_time, spread, false))
    header = ("Fault", "Planted", "Found", "In time", "Sweeps, median / most", "False incidents")
    common.print_table(header, rows)


def quiet_week(options: argparse.Namespace) -> None:
    rows = []
    for mode in MODES:
        setting = ("--mode", mode, "--seed", options.seed, "--interval", options.interval)
        (run,) = trials("quiet", "--fabric", "fattree:16:16", "--for", options.length, *setting)
        counts = [run[key] for key in ("sweeps", "reboots", "clears", "timeouts", "incidents")]
        first, last = (int(run[key]) / 1e6 for key in ("first_bytes", "last_bytes"))
        rows.append((mode, *counts, f"{first:.1f} to {last:.1f}" if mode == "health" else ""))
    header = ("Mode", "Sweeps", "Reboots", "Clears", "Lost queries", "Incidents", "File, MB")
    common.print_table(header, rows)


def gpu_week(options: argparse.Namespace) -> None:
    """Eight rails at NDR: 1,024 hosts at a long interval, and 16 at the default one."""
    rows = []
    for fabric, interval, load in (("fattree:32:32", "30m", 0), ("fattree:8:8", "10s", 4)):
        setting = ("--seed", options.seed, "--interval", interval, "--load", load, "--ndr")
        (run,) = trials(
            "quiet", "--fabric", fabric, "--rails", 8, "--for", options.length, *setting
        )
        rows.append((fabric, interval, run["sweeps"], run["reboots"], run["incidents"]))
    common.print_table(("Fabric", "Interval", "Sweeps", "Reboots", "Incidents"), rows)


def storm(options: argparse.Namespace) -> None:
    with common.scratch_folder() as folder:
        db = ("--db", folder / "storm.db")
        phases = trials("storm", "--fabric", options.rig, *db)
        header = (f"Simulated {options.rig}", "Incidents", "CPU of the worst sweep, s", "The last")
        common.print_table(header, [list(phase.values()) for phase in phases])
        print()
        silence = [common.program("perfmgr-ctl"), *db, "silence", "*", "--for", "1h"]
        check = [common.program("perfmgr-query"), *db, "health", "--max-age", "100y"]
        commands = {"`silence '*'`": silence, "`health`": check, "all of it": [*check, "--limit=0"]}
        rows = [(name, f"{common.time_median(c, 3)[0]:.3f}") for name, c in commands.items()]
        common.print_table(("With those incidents", "Seconds"), rows)


def main() -> None:
    parts = {
        "cron": cron_line,
        "faults": planted_faults,
        "quiet": quiet_week,
        "gpu": gpu_week,
        "storm": storm,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument(
        "--rig", default="fattree:36:31", help="the fabric for the cron line and storm"
    )
    parser.add_argument("--seed", type=int, default=10_000, help="the first seed")
    parser.add_argument("--seeds", type=int, default=510, help="planted faults in each mode")
    parser.add_argument("--length", default="7d", help="of the quiet run on 1,024 hosts")
    parser.add_argument("--interval", default="10s", help="of the quiet run")
    options = parser.parse_args()
    for name, part in parts.items():
        if options.only in (None, name):
            part(options)
            print()


if __name__ == "__main__":
    main()
