"""Bytes a sample and the speed of queries, beside VictoriaMetrics holding the same readings."""

import argparse
import json
import subprocess
import sys
import urllib.parse
from pathlib import Path
from typing import Callable, NamedTuple, Sequence

from tests.rig.fabric import Fabric, Model
from tools.benchmarks import common, victoria
from tools.benchmarks.common import query

RIG_VARIANTS = {
    "mixed hardware": Model("mixed", speed=10),
    "5% faulty": Model("modern", speed=10, faulty=0.05),
    "seed 2": Model("modern", speed=10, seed=2),
    "seed 3": Model("modern", speed=10, seed=3),
    "10 s of traffic in each sample": Model("modern", speed=100),
}


class Question(NamedTuple):
    name: str
    words: list[str]
    peer_path: str


def record(database: Path, *flags: object, fabric: Fabric | None = None) -> Path:
    """A file that is already there, from --folder, is used again."""
    if not database.exists():
        common.progress(f"recording {database.name}")
        command = [str(word) for word in (common.program("perfmgrd"), "--db", database, *flags)]
        environment, folder = (fabric.env, fabric.folder) if fabric else (None, None)
        done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr[-2000:])
    return database


def record_rig(database: Path, topology: str, model: Model, interval: str, sweeps: int) -> Path:
    if database.exists():
        return database
    with Fabric(topology, database.with_suffix(".rig"), model) as fabric:
        return record(database, "--interval", interval, "--sweeps", sweeps, fabric=fabric)


def record_simulated(folder: Path, topology: str, interval_s: int, sweeps: int) -> Path:
    database = folder / f"{topology.replace(':', '-')}-{interval_s}s-{sweeps}.db"
    flags = ["--interval", f"{interval_s}s", "--backfill", f"{interval_s * sweeps}s"]
    return record(database, "--simulate", topology, *flags, "--sweeps", 1)


def count_samples(database: Path) -> int:
    return int(victoria.sql_row(database, "SELECT count(*) FROM samples")[0])


def size_row(name: str, database: Path, with_peer: bool) -> list[str]:
    samples = count_samples(database)
    ours = sum(file.stat().st_size for file in database.parent.glob(database.name + "*")) / samples
    if not with_peer:
        return [name, f"{samples:,}", f"{ours:.2f}", "", "", ""]
    with victoria.running(database.with_suffix(".victoria")) as peer:
        peer.load(database, victoria.counter_names(database))
        values, times = (
            peer.bytes_in(f"{part}.bin") / samples for part in ("values", "timestamps")
        )
    return [name, f"{samples:,}", *(f"{n:.2f}" for n in (ours, values, ours / values, times))]


def print_sizes(rows: Sequence[Sequence[str]]) -> None:
    """The ratio leaves out its timestamps, whose size depends on how evenly the sweeps ran."""
    header = ["Recording", "Samples", "Bytes each", "VictoriaMetrics' values", "Ratio"]
    common.print_table([*header, "Its timestamps"], rows)


def size(folder: Path, options: argparse.Namespace) -> None:
    rows = []
    for hardware in ("modern", "mixed"):
        path, model = folder / f"{hardware}.db", Model(hardware, speed=10)
        database = record_rig(path, "fattree:8:8", model, "100ms", options.sweeps)
        rows.append(size_row(f"rig, {hardware} hardware", database, True))
    print_sizes(rows)


def variants(folder: Path, options: argparse.Namespace) -> None:
    rows = []
    for number, (name, model) in enumerate(RIG_VARIANTS.items()):
        path = folder / f"variant-{number}.db"
        database = record_rig(path, "fattree:8:8", model, "100ms", options.sweeps)
        rows.append(size_row(f"rig, {name}", database, True))
    for interval in (1, 10):
        database = record_simulated(folder, "fattree:8:8", interval, options.sweeps)
        rows.append(size_row(f"simulator, {interval} s", database, True))
    print_sizes(rows)


def large(folder: Path, options: argparse.Namespace) -> None:
    sweeps, rows = options.large_sweeps, []
    database = record_rig(folder / "large.db", options.large, Model("modern"), "1s", sweeps)
    rows.append(size_row(f"rig, {options.large}, 1 s", database, False))
    for interval in (1, 10):
        database = record_simulated(folder, options.large, interval, sweeps)
        rows.append(size_row(f"simulator, {options.large}, {interval} s", database, False))
    print_sizes(rows)


def questions(database: Path, sweeps: int) -> list[Question]:
    """About the last `sweeps` seconds of the history, or as much as it has."""
    end = int(victoria.sql_row(database, "SELECT max(last_time) / 1000 + 1 FROM segments")[0])
    guid, port = victoria.sql_row(database, "SELECT node_guid, port FROM named_ports WHERE port")

    def period(since: int, until: int) -> list[str]:
        return ["--format", "json", "--since", str(since), "--until", str(until)]

    def top(name: str, since: int, until: int) -> Question:
        expression = f"topk(20, increase(xmit_bytes[{until - since}s]))"
        path = "/api/v1/query?" + urllib.parse.urlencode({"query": expression, "time": until})
        return Question(name, ["top", "--by", "xmit_bytes", *period(since, until)], path)

    first = int(victoria.sql_row(database, "SELECT min(first_time) / 1000 FROM segments")[0])
    start, step = max(first, end - sweeps), 10
    series = f'rate(xmit_bytes{{guid="{guid}",port="{port}"}}[{step}s])'
    steps = {"query": series, "start": start, "end": end, "step": step}
    history_words = ["history", f"{guid}:{port}", "--counters", "xmit_bytes", "--step", f"{step}s"]
    return [
        top("Top 20, whole period", start - 1, end),
        top(
            "Top 20, ragged edges",
            (start + (end - start) // 10) // 60 * 60 + 23,
            end // 60 * 60 - 77,
        ),
        Question(
            "One port's history",
            [*history_words, *period(start, end)],
            "/api/v1/query_range?" + urllib.parse.urlencode(steps),
        ),
    ]


def milliseconds(command: Sequence[object]) -> float:
    return common.time_median(command, runs=11).wall_s * 1000


def check_agreement(database: Path, peer: victoria.Victoria, question: Question) -> None:
    """A quick answer counts only if it is the same answer."""
    theirs = json.loads(peer.call(question.peer_path))["data"]["result"]
    ours = json.loads(subprocess.check_output(query(database, *question.words)))
    if "top" not in ours:
        assert theirs and ours["history"]
        return
    busiest = 4 * max(float(series["value"][1]) for series in theirs)
    assert abs(ours["top"][0]["xmit_bytes"] / busiest - 1) < 0.02, (ours["top"][0], busiest)


def queries(folder: Path, options: argparse.Namespace) -> None:
    database = record_simulated(folder, options.medium, 1, options.sweeps)
    rows = []
    with victoria.running(database.with_suffix(".victoria-bytes")) as peer:
        peer.load(database, ["xmit_bytes"])
        for question in questions(database, sys.maxsize):
            check_agreement(database, peer, question)
            ours = milliseconds(query(database, *question.words))
            theirs = milliseconds(["curl", "-sf", "--noproxy", "*", peer.url + question.peer_path])
            rows.append([question.name, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"])
    common.print_table([options.medium, "ms", "VictoriaMetrics, ms", "Times faster"], rows)


def growth(folder: Path, options: argparse.Namespace) -> None:
    columns = []
    for factor in (1, 10):
        database = record_simulated(folder, options.medium, 1, factor * options.sweeps)
        asked = questions(database, options.sweeps)
        columns.append([milliseconds(query(database, *question.words)) for question in asked])
    rows = [
        [question.name, f"{short:.1f}", f"{long:.1f}", f"{long / short:.2f}"]
        for question, short, long in zip(asked, *columns)
    ]
    common.print_table([options.medium, "ms", "With ten times the history", "Ratio"], rows)


def export(folder: Path, options: argparse.Namespace) -> None:
    rows = []
    for sweeps in (options.sweeps // 10, options.sweeps):
        database = record_simulated(folder, "fattree:8:8", 1, sweeps)
        count = count_samples(database)
        timing = common.time_median(query(database, "export", "--format", "csv"), runs=3)
        rows.append([f"{count:,}", f"{count / timing.wall_s:,.0f}", f"{timing.peak_mib:.0f}"])
    common.print_table(["Rows exported", "Each second", "MiB"], rows)


PARTS: dict[str, Callable[[Path, argparse.Namespace], None]] = {
    part.__name__: part for part in (size, queries, export, growth, variants, large)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--sweeps", type=int, default=3600, help="in each recording; 300 or more")
    parser.add_argument("--medium", default="fattree:16:16", help="the fabric that is queried")
    parser.add_argument("--large", default="fattree:36:31")
    parser.add_argument("--large-sweeps", type=int, default=600)
    parser.add_argument("--folder", type=Path, help="keep the recordings here, and use them again")
    options = parser.parse_args()
    with common.scratch_folder() as scratch:
        folder = (options.folder or scratch).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.parts:
            PARTS[name](folder, options)
            print(flush=True)


if __name__ == "__main__":
    main()
