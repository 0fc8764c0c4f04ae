"""Runs a poller on a fabric: the product, or a reference to set it against."""

import contextlib
import resource
import socket
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from . import wire
from .fabric import Fabric
from .paths import built


class Measurement(NamedTuple):
    exit: int
    wall_s: float
    cpu_s: float
    wire: wire.Summary


def bare_loop(window: int = 256) -> list[str]:
    """Sends and receives, once a second, and does nothing else: the limit of the wire."""
    return [built("tests/rig_bare_loop", "rig_bare_loop"), str(window)]


def opensm_perfmgr(folder: Path, window: int = 500) -> list[str]:
    """OpenSM's performance manager, sweeping once a second. It clears counters."""
    (folder / "perfmgr.conf").write_text(
        "perfmgr TRUE\nperfmgr_sweep_time_s 1\nsweep_interval 0\n"
        f"perfmgr_max_outstanding_queries {window}\n"
    )
    return ["opensm", "-F", str(folder / "perfmgr.conf"), "-f", str(folder / "opensm.log")]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def free_port() -> int:
    """A TCP port on the loopback address that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def end(child: "subprocess.Popen[bytes]") -> None:
    """SIGTERM, then SIGKILL if that is not enough."""
    child.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(10)
    child.kill()
    child.wait()


def measure(
    command: list[str], fabric: Fabric, seconds: float | None = None, cwd: Path | None = None
) -> Measurement:
    """Runs one command, for at most `seconds`, and sums up its requests."""
    cpu_before, started_ns = children_cpu_seconds(), time.time_ns()
    child = subprocess.Popen(command, env=fabric.env, cwd=cwd or fabric.folder)
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
    finally:
        end(child)
    wall, cpu = (time.time_ns() - started_ns) / 1e9, children_cpu_seconds() - cpu_before
    summary = wire.summarise(wire.requests(fabric.folder, started_ns))
    return Measurement(child.returncode, round(wall, 3), round(cpu, 3), summary)
