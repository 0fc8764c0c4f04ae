"""Fabrics of several shapes, with the routes that OpenSM gives them."""

import collections
import functools
import itertools
import re
from pathlib import Path
from typing import Callable

from tests.rig.fabric import Fabric
from tests.rig.topologies import Node, fat_tree

SHAPES = "fattree:RADIX:PODS, dragonfly+:GROUPS, rails:RAILS:HOSTS, tapered:LEAVES or a dump"


class Cabling:
    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def add(self, is_switch: bool, name: str | None = None) -> Node:
        number = len(self.nodes) + 1
        node = Node(is_switch, 0x0002C90300000000 + 16 * number, number)
        node.name = name or node.name
        self.nodes.append(node)
        return node

    def switches(self, count: int) -> list[Node]:
        return [self.add(True) for _ in range(count)]

    def join(self, lower: list[Node], upper: list[Node]) -> None:
        for one, other in itertools.product(lower, upper):
            one.connect(len(one.cables) + 1, other, len(other.cables) + 1)

    def add_hosts(self, leaves: list[Node], each: int, rails: int = 1) -> None:
        """Leaves in a row serve the rails of the same hosts."""
        for number, leaf in enumerate(leaves):
            first, rail = number // rails * each + 1, number % rails
            names = [f"node{first + i:05d} mlx5_{rail}" for i in range(each)]
            self.join([self.add(False, name) for name in names], [leaf])

    def text(self) -> str:
        ordered = sorted(self.nodes, key=lambda node: node.is_switch)
        return "".join(node.text(len(node.cables)) for node in ordered)


def dragonfly_plus(groups: int) -> str:
    """Each of a group's four spines has a cable to its like in every other group."""
    cabling, spines = Cabling(), []
    leaves = cabling.switches(4 * groups)
    cabling.add_hosts(leaves, 4)
    for group in range(groups):
        spines.append(cabling.switches(4))
        cabling.join(leaves[4 * group : 4 * group + 4], spines[-1])
    for one, other in itertools.combinations(spines, 2):
        for here, there in zip(one, other):
            cabling.join([here], [there])
    return cabling.text()


def two_levels(leaf_count: int, hosts_each: int, spine_count: int, rails: int = 1) -> str:
    cabling = Cabling()
    leaves = cabling.switches(leaf_count)
    cabling.add_hosts(leaves, hosts_each, rails)
    cabling.join(leaves, cabling.switches(spine_count))
    return cabling.text()


def shape_text(shape: str) -> str:
    name, *sizes = shape.split(":")
    builders: dict[str, Callable[..., str]] = {
        "fattree": fat_tree,
        "dragonfly+": dragonfly_plus,
        "rails": lambda rails, hosts: two_levels(rails * hosts // 8, 8, 8, rails),
        "tapered": lambda leaves: two_levels(leaves, 12, 4),
    }
    if name not in builders:
        return Path(shape).read_text(errors="replace")
    return builders[name](*map(int, sizes))


class RoutedFabric:
    """Ports are known by their place in `ports`, where those of adapters come first."""

    def __init__(self, shape: str, folder: Path, engine: str = "minhop") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.dump = folder / "fabric.topo"
        self.dump.write_text(shape_text(shape))
        with Fabric(self.dump, folder) as rig:
            log = folder / "opensm.log"
            rig.run("opensm", "-o", "-R", engine, "-D", "0x43", "-F", "/dev/null", "-f", log)
            found = rig.run("ibnetdiscover")
            self.ports = sorted(
                rig.ports, key=lambda port: (port.kind != "C", port.guid, port.port)
            )
        self.dump.write_text(found)
        self.tables = self._read_tables((folder / "opensm-lfts.dump").read_text(errors="replace"))
        self.place = {(port.guid, port.port): i for i, port in enumerate(self.ports)}
        self.far = [self.place[port.far_guid, port.far_port] for port in self.ports]
        self.adapters = [i for i, port in enumerate(self.ports) if port.kind == "C"]
        names = dict(re.findall(r'^Ca\s+\d+ "H-(\w+)"\s+# "([^ "]*)', found, re.M))
        by_name = collections.defaultdict(list)
        for i in self.adapters:
            by_name[names[f"{self.ports[i].guid:016x}"]].append(i)
        self.hosts = [by_name[name] for name in sorted(by_name)]  # each is a list of its rails

    @staticmethod
    def _read_tables(dump: str) -> dict[int, list[int]]:
        tables = {}
        for guid, body in re.findall(r"^Unicast lids.* guid (0x\w+).*\n((?:0x.*\n)*)", dump, re.M):
            entries = {
                int(lid, 16): int(port) for lid, port in re.findall(r"(?m)^(\w+) (\d+)", body)
            }
            tables[int(guid, 16)] = [entries.get(lid, 255) for lid in range(max(entries) + 1)]
        return tables

    def table_exit(self, switch: int, adapter: int) -> int:
        return self.place[switch, self.tables[switch][self.ports[adapter].lid]]

    def path(self, sender: int, receiver: int) -> list[int]:
        path = [sender]
        while self.far[path[-1]] != receiver:
            path.append(self.table_exit(self.ports[path[-1]].far_guid, receiver))
        return path

    @functools.cached_property
    def shortest_exits(self) -> dict[int, list[list[int]]]:
        """By switch and then by adapter, the ports that lead nearer to it."""
        leaving = collections.defaultdict(list)
        for i, linked in enumerate(self.ports):
            leaving[linked.guid].append(i)
        exits: dict[int, list[list[int]]] = {
            switch: [[] for _ in self.adapters] for switch in self.tables
        }
        for adapter in self.adapters:
            hops, reached = {self.ports[adapter].guid: 0}, [adapter]
            for port in reached:
                node, further = self.ports[port].far_guid, hops[self.ports[port].guid] + 1
                if node in exits and node not in hops:
                    hops[node] = further
                    reached += leaving[node]
                if node in exits and hops[node] == further:
                    exits[node][adapter].append(self.far[port])
        return exits
