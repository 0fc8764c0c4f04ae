"""What reading NVIDIA's registers adds to the daemon's CPU and file, at the default interval."""

import argparse
import sqlite3
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from tests.rig.fabric import Fabric, Model
from tests.rig.registers import Fields, Registers
from tools.benchmarks import common


class Cost(NamedTuple):
    cpu_s: float
    mads: int
    file_bytes: int
    peak_mib: float


def record(options: argparse.Namespace, database: Path, groups: str, hours: int) -> Cost:
    common.progress(f"{hours} h with --registers {groups}")
    command = [common.program("perfmgrd"), "--db", database, "--simulate", options.fabric]
    command += ["--backfill", f"{hours}h", "--sweeps", 1, "--mode", options.mode]
    took = common.time_once([*command, "--registers", groups])
    connection = sqlite3.connect(database)

    def number(sql: str) -> int:
        return int(connection.execute(sql).fetchone()[0])

    pages = number("PRAGMA page_count") - number("PRAGMA freelist_count")
    size = pages * number("PRAGMA page_size")
    mads = number("SELECT sum(mads) FROM sweeps")
    connection.close()
    return Cost(took.cpu_s, mads, size, took.peak_mib)


def simulated(options: argparse.Namespace) -> None:
    # The first hour reads everything once, so it is taken off to leave the steady cost.
    steady = []
    with common.scratch_folder() as folder:
        for groups in ("none", "all"):
            first, whole = (
                record(options, folder / f"{groups}-{hours}.db", groups, hours)
                for hours in (1, 1 + options.hours)
            )
            steady.append([b - a for a, b in zip(first[:3], whole)] + [whole.peak_mib])
    names = ("CPU seconds, with the simulator's", "MADs", "Bytes", "Peak MiB")
    rows = [
        (name, f"{off:,.1f}", f"{on:,.1f}", f"{on / off - 1:+.1%}")
        for name, off, on in zip(names, *steady)
    ]
    title = f"{options.fabric}, {options.hours} h"
    common.print_table((title, "Without registers", "With", "Added"), rows)


def give_registers(fabric: Fabric) -> None:
    """Every port has an optical module and error rates, which stand still."""
    registers, module = Registers(fabric.folder), "page_data.pddr_module_info_ext."
    optics: Fields = {module + "cable_type": 1, module + "vendor_sn": "EX1"}
    for name in ("temperature", "rx_power_lane0", "tx_power_lane0", "tx_bias_lane0"):
        optics[module + name] = 1000
    lanes: Fields = {"width": 4}
    for lid in {port.lid for port in fabric.ports}:
        registers.add_device(lid, {"hw_info.uptime": 1})
        registers.set(lid, "MSGI", {}, {"serial_number": "EX2"})
        registers.set(lid, "MTMP", {}, {"temperature": 400})
        registers.set(lid, "MFCR", {}, {"tacho_active": 0b1111110})
        registers.set(lid, "FORE", {}, {})
        registers.set(lid, "MFSM", {}, {"rpm": 6000})
        registers.set(lid, "PLLP", {}, {"label_port": 1})
        registers.set(lid, "PMLP", {}, lanes)
        registers.set(lid, "PPHCR", {}, {"active_hist_type": 2, "num_of_bins": 1})
        for unit in (0, 1):
            limit: Fields = {module + "rx_power_high_th": 3000 if unit else 5}
            registers.set(lid, "PDDR", {"page_select": 3, "module_info_ext": unit}, optics | limit)
        mode = "page_data.pddr_operation_info_page_ext.fec_mode_active"
        registers.set(lid, "PDDR", {}, {mode: 13})
        counters = "counter_set.phys_layer_stat_cntrs_ext."
        ones = {counters + "time_since_last_clear_low": 1, counters + "phy_received_bits_low": 1}
        registers.set(lid, "PPCNT", {}, dict(ones))
    for port in fabric.ports:
        registers.set(port.lid, "PLIB", {"local_port": port.port}, {"ib_port": port.port})
    registers.publish()


def cpu_on_the_rig(options: argparse.Namespace) -> None:
    """Through libibumad, without the simulator's CPU. Both intervals are a 50th of the usual."""
    seconds = []
    with common.scratch_folder() as folder, Fabric(options.rig, folder, Model()) as fabric:
        give_registers(fabric)
        for groups in ("none", "all"):
            command = [common.program("perfmgrd"), "--db", str(folder / f"{groups}.db")]
            command += ["--interval", "200ms", "--optional-interval", "6s", "--registers", groups]
            with common.running(command, fabric.env, folder) as daemon:
                time.sleep(6)
                before = common.usage(daemon.pid).cpu_s
                time.sleep(options.seconds)
                seconds.append(common.usage(daemon.pid).cpu_s - before)
        stored = common.query(folder / "all.db", "sql", "SELECT DISTINCT series FROM slow_samples")
        series = subprocess.run(stored, capture_output=True, text=True, check=True).stdout
        if "rcv_bits" not in series or "rx_power_1" not in series:
            raise SystemExit(f"The daemon did not read the registers. It stored:\n{series}")
    off, on = seconds
    row = ("The daemon's CPU seconds", f"{off:.2f}", f"{on:.2f}", f"{on / off - 1:+.1%}")
    common.print_table((f"{options.rig} on the rig", "Without registers", "With", "Added"), [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fabric", default="fattree:16:16")
    parser.add_argument("--hours", type=int, default=24)
    parser.add_argument("--mode", default="profile")
    parser.add_argument("--rig", default="fattree:12:12")
    parser.add_argument("--seconds", type=int, default=144, help="on the rig")
    parser.add_argument("--parts", nargs="+", default=["rig", "simulator"])
    options = parser.parse_args()
    if "rig" in options.parts:
        cpu_on_the_rig(options)
    if "simulator" in options.parts:
        simulated(options)


if __name__ == "__main__":
    main()
