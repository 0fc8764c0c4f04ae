"""Records a scene, and sets what perfmgr-query says about it beside the truth."""

import json
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from tests.rig.paths import built, program
from tests.scenario.scoring import Json, run_json
from tests.scenes.packets import SLOTS, STEPS
from tests.scenes.plots import Plot

START = 1_767_225_600
STEP_SECONDS = 10
QUIET_STEPS = 3  # before the scene and after it
ERRORS_IN_A_STEP = 400

RIGHT_VERDICTS = {
    "guilty": {"fabric"},
    "innocent": {"not_fabric", "self_congestion"},
    "member": {"slow_host"},
}


def time_of(step: int) -> str:
    seconds = START + (QUIET_STEPS + step) * STEP_SECONDS
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%FT%TZ")


def store(plot: Plot, counts: list[Json], db: Path) -> None:
    fabric = plot.fabric
    packet_bytes = plot.network.fastest_gbps * 1e9 / 8 * STEP_SECONDS / SLOTS
    quiet = [{"sent": [0] * len(fabric.ports), "waited": [0] * len(fabric.ports)}] * QUIET_STEPS
    steps = [
        {
            "bytes": [round(packets * packet_bytes) for packets in step["sent"]],
            "stalled_seconds": [slots * STEP_SECONDS / SLOTS for slots in step["waited"]],
            "lanes": [(port, lanes) for at, port, lanes in plot.lanes if at == number],
            "errors": [(port, ERRORS_IN_A_STEP) for steps, port in plot.errors if number in steps],
        }
        for number, step in enumerate(quiet + counts + quiet, -QUIET_STEPS)
    ]
    recording = {
        "topology": str(fabric.dump),
        "start": START,
        "stuck_adapter_wait": plot.stuck_adapter_wait,
        "ports": [(port.guid, port.port) for port in fabric.ports],
        "tables": [{"guid": guid, "ports": ports} for guid, ports in fabric.tables.items()],
        "steps": steps,
    }
    recorder = built("tests/record_counts", "record_counts")
    subprocess.run([recorder, "--db", db], input=json.dumps(recording), text=True, check=True)


def record(plot: Plot, db: Path) -> Json:
    """Returns the truth, from a second run in which the job has the fabric to itself."""
    alone = plot.network.run(plot.jobs[:1], plot.own_changes)
    shared = plot.network.run(plot.jobs, plot.own_changes + plot.changes)
    store(plot, shared["steps"], db)

    def name(port: int) -> list[object]:
        return [f"0x{plot.fabric.ports[port].guid:016x}", plot.fabric.ports[port].port]

    waits = [sum(sum(step["waited"]) for step in run["steps"]) for run in (alone, shared)]
    stands_out = waits[1] > 3 * waits[0] and waits[1] > SLOTS * STEPS / 10
    return {
        "kind": plot.kind,
        "adaptive": plot.network.adaptive,
        "loss": 1 - shared["progress"] / alone["progress"],
        "since": time_of(0),
        "until": time_of(STEPS),
        "adapters": [name(adapter)[0] for host in plot.members for adapter in host],
        "roots": [list(map(name, ports)) for ports in plot.roots] if stands_out else [],
        "senders": [name(adapter)[0] for adapter in plot.senders],
    }


class Score(NamedTuple):
    truth: Json
    verdict: str
    lost_seconds: float | None  # by `job`
    root_first: bool
    routing: str | None  # as `congestion` assumed it

    @property
    def case(self) -> str | None:
        """None where the job lost too little to blame the fabric, and too much to clear it."""
        if self.truth["loss"] < 0.1:
            return "innocent" if self.truth["loss"] < 0.02 else None
        return "member" if self.truth["kind"] == "slow member" else "guilty"

    @property
    def right(self) -> bool:
        return self.verdict in RIGHT_VERDICTS.get(self.case or "", ())

    @property
    def wrong(self) -> bool:
        return self.case is not None and not self.right and self.verdict != "cannot_tell"

    @property
    def routing_wrong(self) -> bool:
        return self.routing == ("static" if self.truth["adaptive"] else "adaptive")

    @property
    def estimate_error(self) -> float | None:
        """As a part of the job's time. A host of its own that is slow is no cost of the fabric."""
        if self.lost_seconds is None or self.truth["kind"] == "slow member":
            return None
        return self.lost_seconds / (STEPS * STEP_SECONDS) - float(self.truth["loss"])


def score(truth: Json, db: Path) -> Score:
    query = (program("perfmgr-query"), "--db", db, "--format", "json")
    period = ("--since", truth["since"], "--until", truth["until"])
    congestion = run_json(*query, "congestion", *period, "--limit", 1)
    job = run_json(*query, "job", *period, "--hosts", ",".join(truth["adapters"]))
    named = [[row["root_node_guid"], row["root_port"]] for row in congestion["episodes"]]
    root_first = any(port in ports for port in named for ports in truth["roots"])
    return Score(
        truth, job["verdict"], job.get("lost_seconds"), root_first, congestion.get("routing")
    )
