"""How soon the daemon has all forwarding tables, at what cost, and the room that reroutes take."""

import argparse
import contextlib
import json
import random
import re
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path
from typing import Any

from tests.rig.fabric import Fabric, Model
from tests.rig.topologies import LinkedPort, fat_tree, linked_ports
from tools.benchmarks import common

GIVE_UP_S = 1200


def status(database: Path) -> dict[str, Any]:
    said = subprocess.run(common.query(database, "--format", "json", "status"), capture_output=True)
    return dict(json.loads(said.stdout or "{}"))


def start(options: argparse.Namespace) -> None:
    """Runs until the tables are stored, and for a few sweeps more."""
    with (
        common.scratch_folder() as folder,
        Fabric(options.fabric, folder, Model(service_us=200)) as fabric,
        fabric.muted(),
    ):
        database, started = folder / "routes.db", time.monotonic()
        command = [common.program("perfmgrd"), "--db", database, "--interval", "1s"]
        with common.running(command, fabric.env, folder) as daemon:
            while not (now := status(database)).get("route_tables"):
                common.progress(f"{now.get('route_percent_read')}% read")
                if time.monotonic() - started > GIVE_UP_S or daemon.poll() is not None:
                    raise SystemExit(f"The tables were not stored. The status was:\n{now}")
                time.sleep(10)
            took = time.monotonic() - started
            time.sleep(10)
            used, end = common.usage(daemon.pid), status(database)
    rows = [
        ("Tables stored", f"{end['route_tables']} of {end['switches']}"),
        ("After the start, at most", f"{took:.0f} s"),
        ("Sweeps", end["sweeps"]),
        ("Late", end["late_sweeps"]),
        ("Dropped", end["dropped_sweeps"]),
        ("Peak memory", f"{used.peak_mib:.0f} MiB"),
    ]
    common.print_table((f"{options.fabric} on the rig, at 1 s", ""), rows)


def table_bytes(database: Path) -> int:
    with contextlib.closing(sqlite3.connect(database)) as connection:
        ours = "name LIKE '%forwarding%' OR name = 'lid_orders'"
        pages = f"SELECT sum(pgsize) FROM dbstat WHERE {ours}"
        return int(connection.execute(pages).fetchone()[0])


def reroute(fabric: Fabric, engine: str, snapshot: Path) -> None:
    """A new OpenSM keeps none of the old routes, so as many change as ever would."""
    fabric.run("opensm", "-o", "-R", engine, "-F", "/dev/null", "-f", fabric.folder / "opensm.log")
    snapshot.mkdir(parents=True)
    for name, command in (("topology", ["ibnetdiscover"]), ("tables", ["dump_fts", "-n"])):
        with open(snapshot / name, "w") as file:
            subprocess.run(command, env=fabric.env, cwd=fabric.folder, stdout=file, check=True)


def shuffled(fabric: str, dice: random.Random) -> str:
    """A site's LIDs follow its history and not its cabling, so its tables pack far worse."""
    text = fat_tree(*map(int, fabric.split(":")[1:]))
    lids = sorted(set(re.findall(r"lid (\d+)", text)))
    new = dict(zip(lids, dice.sample(lids, len(lids))))
    return re.sub(r"lid (\d+)", lambda found: f"lid {new[found[1]]}", text)


def places(ports: list[LinkedPort]) -> list[tuple[str, list[str]]]:
    """What may fail, as ibsim's console names it. The management node is left alone."""
    hosts = sorted((port for port in ports if port.kind == "C"), key=lambda port: port.guid)
    leaves = {port.far_guid for port in hosts}
    upper = [port for port in ports if port.kind == "S" and port.guid not in leaves]
    return [
        ("a link", [f"{port.node_id}[{port.port}]" for port in upper if port.far_guid in leaves]),
        ("a switch", [port.node_id for port in upper]),
        ("a host", [port.node_id for port in hosts[1:]]),
    ]


def size(options: argparse.Namespace) -> None:
    """Each day something else fails, and what failed the day before is mended."""
    dice, rows, sizes = random.Random(1), [], []
    with common.scratch_folder() as folder:
        net, database = folder / "fabric.net", folder / "size.db"
        net.write_text(shuffled(options.fabric, dice))
        kinds, failed = places(linked_ports(net.read_text())), ""
        with Fabric(net, folder / "fabric", routed=False) as fabric:
            for day in range(options.days + 1):
                title = "The start"
                if day:
                    what, choices = kinds[(day - 1) % len(kinds)]
                    title, mended, failed = f"Day {day}: {what} fails", failed, dice.choice(choices)
                    fabric.console(f"ReLink {mended}" if mended else "", f"Unlink {failed}")
                common.progress(title)
                snapshot = (options.keep or folder) / f"day-{day}"
                reroute(fabric, options.engine, snapshot)
                ctl, age = common.program("perfmgr-ctl"), f"{options.days + 1 - day}d"
                common.time_once([ctl, "--db", database, "import", "--at", age, snapshot])
                if not options.keep:
                    shutil.rmtree(snapshot)
                sizes.append(table_bytes(database))
                rows.append((title, f"{sizes[-1] / 1e6:.2f} MB"))
    month = sizes[0] + (sizes[-1] - sizes[0]) * 30 / options.days
    rows.append(("30 days at that rate", f"{month / 1e6:.1f} MB"))
    common.print_table((f"{options.fabric} under {options.engine}", "Tables and their index"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fabric", default="fattree:36:31")
    parser.add_argument("--parts", nargs="+", default=["start", "size"])
    parser.add_argument("--engine", default="minhop", help="OpenSM's, for the size")
    parser.add_argument("--days", type=int, default=3, help="of reroutes, for the size")
    parser.add_argument("--keep", type=Path, help="a folder for each day's dumps")
    options = parser.parse_args()
    if "start" in options.parts:
        start(options)
    if "size" in options.parts:
        size(options)


if __name__ == "__main__":
    main()
