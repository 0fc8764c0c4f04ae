"""Debian's VictoriaMetrics on loopback, filled from a history through the SQLite extension."""

import contextlib
import itertools
import json
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Iterator, Sequence

from tools.benchmarks import common


def sql(history: Path, query: str, *flags: str) -> Iterator[list[str]]:
    """Through the sqlite3 shell, since not every build of Python can load extensions."""
    load = f".load '{common.BUILD / 'lib' / 'perfmgr'}'"
    command = ["sqlite3", "-readonly", *flags, str(history), load, query]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as shell:
        assert shell.stdout
        yield from (line.rstrip("\n").split("|") for line in shell.stdout)
    if shell.returncode != 0:
        raise subprocess.CalledProcessError(shell.returncode, command)


def sql_row(history: Path, query: str) -> list[str]:
    return list(sql(history, query + " LIMIT 1"))[0]


def counter_names(history: Path) -> list[str]:
    names, _ = sql(history, "SELECT * FROM samples LIMIT 1", "-header")
    return names[names.index("seconds") + 1 : names.index("flags")]


class Victoria:
    def __init__(self, url: str, folder: Path) -> None:
        self.url, self.folder = url, folder

    def call(self, path: str, body: bytes | None = None) -> bytes:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(self.url + path, body) as answer:
            return bytes(answer.read())

    def load(self, history: Path, counters: Sequence[str]) -> None:
        """As cumulative counters in the hardware's units. They start at 0, which favours it."""
        if self._rows():
            return
        common.progress(f"loading {history.name} into VictoriaMetrics")
        units = (f"{name} / 4" if name.endswith("_bytes") else name for name in counters)
        columns = ", ".join(f"group_concat(coalesce({unit}, 'null'))" for unit in units)
        query = f"""SELECT samples.node_guid, ports.port, group_concat(time), {columns}
            FROM ports CROSS JOIN samples ON port_id = id GROUP BY ports.node_guid, ports.port"""
        expected = 0
        for guid, port, times, *series in sql(history, query):
            lines = []
            for name, text in zip(counters, series):
                deltas = json.loads(f"[{text}]")
                if deltas.count(None) == len(deltas):
                    continue
                values = json.dumps(list(itertools.accumulate(delta or 0 for delta in deltas)))
                metric = json.dumps({"__name__": name, "guid": guid, "port": port})
                lines.append(f'{{"metric": {metric}, "timestamps": [{times}], "values": {values}}}')
                expected += len(deltas)
            self.call("/api/v1/import", "\n".join(lines).encode())
        self._settle(expected)

    def bytes_in(self, name: str) -> int:
        """Of its data files with that name, such as values.bin."""
        return sum(file.stat().st_size for file in (self.folder / "data").rglob(name))

    def _metric(self, prefix: str) -> float:
        lines = self.call("/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))

    def _rows(self) -> float:
        return self._metric('vm_rows{type="storage/')

    def _settle(self, rows: int) -> None:
        """Waits until it holds every row, merged as far as it will go."""
        deadline = time.monotonic() + 600
        while self._rows() < rows:
            if time.monotonic() > deadline:
                raise RuntimeError("VictoriaMetrics did not take all the rows")
            self.call("/internal/force_flush")
            time.sleep(1)
        self.call("/internal/force_merge")
        time.sleep(2)
        while self._metric("vm_active_force_merges") or self._metric("vm_active_merges"):
            time.sleep(1)
        time.sleep(2)


@contextlib.contextmanager
def running(folder: Path) -> Iterator[Victoria]:
    address = f"127.0.0.1:{common.free_port()}"
    flags = [f"-storageDataPath={folder}", f"-httpListenAddr={address}", "-loggerLevel=ERROR"]
    flags += ["-retentionPeriod=10y", "-search.disableCache", "-search.latencyOffset=1ms"]
    with common.running(["victoria-metrics", *flags]) as process:
        victoria = Victoria(f"http://{address}", folder)
        while process.poll() is None:
            with contextlib.suppress(OSError):
                victoria.call("/health")
                break
            time.sleep(0.1)
        yield victoria
