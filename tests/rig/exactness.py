"""Sets what a recording adds up to against the overlay's true counts."""

import collections
import dataclasses
from pathlib import Path
from typing import Iterable

from . import wire

TRAFFIC = wire.COUNTERS[:8]


@dataclasses.dataclass
class Audit:
    ports: set[tuple[int, int]]
    exact: collections.Counter[str]  # for each counter, the ports whose total is the true one
    wrong: list[str]


def audit(exported: Iterable[dict[str, str]], folder: Path) -> Audit:
    """`exported` is every row of `perfmgr-query export --format csv`; `folder` has truth.bin.

    A total with unknown or stuck samples in it is not exact, but is wrong only if it is too high.
    """
    by_port = collections.defaultdict(list)
    for row in exported:
        by_port[int(row["node_guid"], 16), int(row["port"])].append(row)
    truth = wire.true_readings(folder)
    result = Audit(set(by_port), collections.Counter(), [])
    for (guid, port), rows in by_port.items():
        narrow = truth.get((guid, port, wire.PORT_COUNTERS), [])
        wide = truth.get((guid, port, wire.PORT_COUNTERS_EXTENDED), [])
        flags = {flag for row in rows for flag in row["flags"].split()}
        for counter in wire.COUNTERS:
            readings = (wide or narrow) if counter in TRAFFIC else (narrow or wide)
            true = readings[-1][counter] - readings[0][counter]
            total = sum(int(row[counter] or 0) for row in rows)
            whole = all(row[counter] for row in rows) and f"saturated:{counter}" not in flags
            if total > true or whole and total != true:
                result.wrong.append(f"{guid:#018x}:{port} {counter} is {total}, not {true}")
            elif whole:
                result.exact[counter] += 1
    return result
