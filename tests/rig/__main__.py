"""Runs any libibumad program on a simulated fabric and reports what it put on the wire."""

import argparse
import dataclasses
import json
import signal
import sys
import tempfile
from pathlib import Path

from .fabric import HARDWARE, Fabric, Model
from .measure import Measurement, bare_loop, measure, opensm_perfmgr


def parse_arguments() -> argparse.Namespace:
    usage = "python3 -m tests.rig [options] TOPOLOGY -- COMMAND..."
    parser = argparse.ArgumentParser(description=__doc__, usage=usage)
    add = parser.add_argument
    add("topology", help="an ibnetdiscover file, or fattree:RADIX:PODS")
    add("command", nargs="+", help="a command, @opensm [WINDOW] or @bare-loop [WINDOW]")
    add("--hardware", choices=HARDWARE)
    add("--service-us", type=int, help="time that a device takes per MAD, one at a time")
    add("--timeout-ms", type=int, help="time until a lost MAD is reported")
    add("--speed", type=float, help="fabric seconds per second")
    add("--faulty", type=float, help="share of ports with growing errors")
    add("--all-errors", action="store_true", help="every error counter of every port grows")
    add("--seed", type=int)
    add("--truth", action="store_true", help="also write truth.bin")
    add("--attach", help="ibsim's name for the management node (default: the first adapter)")
    add("--seconds", type=float, help="send the command SIGTERM after this long")
    add("--dir", type=Path, help="keep the logs here")
    parser.set_defaults(**dataclasses.asdict(Model()))
    return parser.parse_args()


def run(command: list[str], fabric: Fabric, seconds: float | None) -> Measurement:
    if command[0] not in ("@opensm", "@bare-loop"):
        return measure(command, fabric, seconds, Path.cwd())
    window = map(int, command[1:2])
    is_opensm = command[0] == "@opensm"
    peer = opensm_perfmgr(fabric.folder, *window) if is_opensm else bare_loop(*window)
    return measure(peer, fabric, seconds or 10)


def main() -> int:
    args = parse_arguments()
    model = Model(**{field.name: getattr(args, field.name) for field in dataclasses.fields(Model)})
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that ibsim is stopped too
    with tempfile.TemporaryDirectory(prefix="rig-") as scratch:
        with Fabric(args.topology, args.dir or Path(scratch), model, args.attach) as fabric:
            result = run(args.command, fabric, args.seconds)
    figures = result._asdict()
    figures |= figures.pop("wire")._asdict()
    print(json.dumps(figures), file=sys.stderr)
    return result.exit if result.exit >= 0 else 128 - result.exit  # as the shell reports a signal


sys.exit(main())
