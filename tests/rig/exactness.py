"""Sets what a recording adds up to against the overlay's true counts."""

import collections
import dataclasses
from pathlib import Path
from typing import Iterable, NamedTuple

from . import wire

TRAFFIC = wire.COUNTERS[:8]
Port = tuple[int, int]  # node GUID and port number


class Total(NamedTuple):
    value: int
    whole: bool  # it has no unknown, stuck or cleared sample in it


@dataclasses.dataclass
class Audit:
    ports: set[Port]
    exact: collections.Counter[str]  # for each counter, the ports whose total is the true one
    wrong: list[str]


def audit_totals(totals: dict[Port, dict[str, Total]], folder: Path) -> Audit:
    """`folder` has truth.bin. A total that is not whole is wrong only if it is too high."""
    truth = wire.true_readings(folder)
    result = Audit(set(totals), collections.Counter(), [])
    for (guid, port), counted in totals.items():
        narrow = truth.get((guid, port, wire.PORT_COUNTERS), [])
        wide = truth.get((guid, port, wire.PORT_COUNTERS_EXTENDED), [])
        for counter, (total, whole) in counted.items():
            # An adapter's errors may come from either attribute, and move to the wide one.
            first = [wide or narrow] if counter in TRAFFIC else [narrow or wide, wide or narrow]
            spans = [(first[0], first[0]), (first[0], first[-1]), (first[-1], first[-1])]
            true = {end[-1][counter] - start[0][counter] for start, end in spans}
            if total > max(true) or whole and total not in true:
                result.wrong.append(f"{guid:#018x}:{port} {counter} is {total}, not {true}")
            elif whole:
                result.exact[counter] += 1
    return result


def port_of(row: dict[str, str]) -> Port:
    return int(row["node_guid"], 16), int(row["port"])


def add_up(exported: Iterable[dict[str, str]]) -> dict[Port, dict[str, Total]]:
    """`exported` has rows of `perfmgr-query export --format csv`."""
    by_port = collections.defaultdict(list)
    for row in exported:
        by_port[port_of(row)].append(row)

    def total(rows: list[dict[str, str]], counter: str) -> Total:
        stuck = any(f"saturated:{counter}" in row["flags"].split() for row in rows)
        known = all(row[counter] for row in rows)
        return Total(sum(int(row[counter] or 0) for row in rows), known and not stuck)

    return {
        port: {counter: total(rows, counter) for counter in wire.COUNTERS}
        for port, rows in by_port.items()
    }


def audit(exported: Iterable[dict[str, str]], folder: Path) -> Audit:
    return audit_totals(add_up(exported), folder)
