"""Runs move_packets."""

import json
import subprocess
from typing import Any, NamedTuple

from tests.rig.paths import built
from tests.scenes.fabrics import RoutedFabric

STEPS = 45
SLOTS = 2500  # in a step
END = STEPS * SLOTS
LINE_RATE = 0.98  # flow control and gaps take the rest


class Job(NamedTuple):
    messages: list[tuple[int, int, int]]  # from an adapter, to an adapter, so many packets
    compute: float  # slots between the arrival of all and the next round
    since: int = 0
    until: int = END


class Change(NamedTuple):
    at: int
    what: str  # a port's "rate", the "intake" of the adapter that it leads to, or a job's "compute"
    which: int
    value: float


class Network(NamedTuple):
    fabric: RoutedFabric
    adaptive: bool
    buffer: int  # packets at each input
    seed: int

    @property
    def fastest_gbps(self) -> float:
        return max(port.gbps for port in self.fabric.ports)

    def rate(self, port: int) -> float:
        return LINE_RATE * self.fabric.ports[port].gbps / self.fastest_gbps

    def run(self, jobs: list[Job], changes: list[Change]) -> dict[str, Any]:
        """The first job's `progress`, and in `steps` what each port `sent` and `waited`."""
        fabric = self.fabric
        nodes = {guid: i for i, guid in enumerate(sorted({port.guid for port in fabric.ports}))}
        scene = {
            "steps": STEPS,
            "slots": SLOTS,
            "seed": self.seed,
            "buffer": self.buffer,
            "ports": [
                {"far_node": nodes[port.far_guid], "rate": self.rate(i)}
                for i, port in enumerate(fabric.ports)
            ],
            "exits": [self._exits(guid) for guid in nodes],
            "jobs": [job._asdict() for job in jobs],
            "changes": [change._asdict() for change in changes],
        }
        program = built("tests/move_packets", "move_packets")
        return dict(json.loads(subprocess.check_output(program, input=json.dumps(scene).encode())))

    def _exits(self, node: int) -> list[list[int]]:
        if node not in self.fabric.tables:
            return []
        if self.adaptive:
            return self.fabric.shortest_exits[node]
        return [[self.fabric.table_exit(node, adapter)] for adapter in self.fabric.adapters]
