"""The things that happen to a fabric in a bad week, each as one call that also undoes it."""

import contextlib
import random
import threading

from .exactness import Port
from .fabric import Fabric
from .topologies import LinkedPort


class Trouble:
    """Each kind may run on a thread of its own. Waits end early once `over` is set."""

    def __init__(self, fabric: Fabric, over: threading.Event, seed: int) -> None:
        self.fabric, self.over = fabric, over
        self.flaps, self.silences = 0, 0
        self.cleared: set[Port] = set()
        self._random = random.Random(seed)
        # Cutting off the management node would only pause the recording.
        own = next(port for port in fabric.ports if fabric.env["SIM_HOST"] in port.node_id)
        self._ports = [p for p in fabric.ports if own.far_guid not in (p.guid, p.far_guid)]

    def _pick(self, kind: str, count: int) -> list[LinkedPort]:
        ports = [port for port in self._ports if port.kind == kind]
        return self._random.sample(ports, min(count, 1 + len(ports) // 20))

    def flap(self, seconds: float) -> None:
        """Pulls cables of hosts and switches, and then has OpenSM bring them back."""
        places = [
            f"{port.node_id}[{port.port}]" for port in self._pick("C", 6) + self._pick("S", 4)
        ]
        self.fabric.console(*(f"Unlink {place}" for place in places))
        self.over.wait(seconds)
        self.fabric.console(*(f"ReLink {place}" for place in places))
        self._route()
        self.flaps += len(places)

    def _route(self) -> None:
        # ibsim's client library crashes OpenSM if a reply comes as it closes.
        for _ in range(4):
            with contextlib.suppress(RuntimeError):
                return self.fabric.route()
        self.fabric.route()

    def silence(self, seconds: float) -> None:
        """Has devices drop counter queries: all of them, or on a lossy link some."""
        places = [f"{port.node_id}[{port.port}]" for port in self._pick("C", 40)]
        places += [f"{port.node_id}[0]" for port in self._pick("S", 5)]
        shares = (self._random.choice((100, 100, 30)) for _ in places)
        self.fabric.console(
            *(f"Error {place} {share} 0x1d" for place, share in zip(places, shares))
        )
        self.over.wait(seconds)
        self.fabric.console(*(f"Error {place} 0" for place in places))
        self.silences += len(places)

    def clear(self) -> None:
        """Resets a port's counters, as another tool would."""
        for port in self._pick("C", 1) + self._pick("S", 1):
            self.cleared.add((port.guid, port.port))
            width = ["-x"] * self._random.randrange(2)
            with contextlib.suppress(RuntimeError):  # it may be out of reach just now
                self.fabric.run("perfquery", *width, "-R", port.lid, port.port)
