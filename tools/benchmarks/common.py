"""What the benchmarks share. Each is a script that tools/bench runs from the project's root."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple, Sequence

from tests.rig.measure import end, free_port
from tests.rig.paths import BUILD, ROOT, built, program

__all__ = ["BUILD", "ROOT", "built", "free_port", "program"]


class Timing(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float


class Usage(NamedTuple):
    cpu_s: float  # of all its threads so far, without its children
    peak_mib: float


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="perfmgr-bench-") as folder:
        yield Path(folder)


@contextlib.contextmanager
def quietly(
    words: list[str], env: dict[str, str] | None, cwd: Path | None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Starts a program, and shows the end of its log only if it fails."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        child = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=log, env=env, cwd=cwd)
        try:
            yield child
        finally:
            if (child.returncode or 0) > 0:
                log.seek(0)
                progress("".join(log.readlines()[-10:]))


def query(database: Path, *words: object) -> list[str]:
    return [program("perfmgr-query"), "--db", str(database), *map(str, words)]


def time_once(
    command: Sequence[object], env: dict[str, str] | None = None, cwd: Path | None = None
) -> Timing:
    """Runs a command, which must succeed, and drops its output."""
    words, started = [str(word) for word in command], time.monotonic()
    with quietly(words, env, cwd) as child:
        _, status, used = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, words)
    return Timing(time.monotonic() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def time_median(command: Sequence[object], runs: int = 5) -> Timing:
    timings = [time_once(command) for _ in range(runs)]
    return Timing(*(statistics.median(column) for column in zip(*timings)))


@contextlib.contextmanager
def running(
    command: Sequence[object], env: dict[str, str] | None = None, cwd: Path | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    """Keeps a program running in the background, and ends it afterwards."""
    words = [str(word) for word in command]
    with quietly(words, env, cwd) as child:
        try:
            yield child
        finally:
            end(child)


def usage(pid: int) -> Usage:
    """Of a process that is still running."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak_kib = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    ticks = int(fields[11]) + int(fields[12])
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), int(peak_kib) / 1024)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def part(scores: Sequence[Any], among: Callable[[Any], object], hit: str) -> str:
    """How many of the scores that are `among` have the attribute `hit` set."""
    chosen = [score for score in scores if among(score)]
    hits = sum(bool(getattr(score, hit)) for score in chosen)
    return f"{hits}/{len(chosen)} ({hits / len(chosen):.1%})" if chosen else "-"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """In Markdown, ready for the manual."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
