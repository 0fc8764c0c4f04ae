"""Fat trees in ibnetdiscover's format, and the linked ports of any such text."""

import re
from typing import NamedTuple

LANE_GBPS = dict(SDR=2, DDR=4, QDR=8, FDR10=10, FDR=13.64, EDR=25, HDR=50, NDR=100)
NODE_LINE = re.compile(r'(Switch|Ca|Rt)\s+\d+ "\w-(\w+)"(?:.* port 0 lid (\d+))?')
PORT_LINE = re.compile(r'\[(\d+)\]\S*\s+"\w-(\w+)"\[(\d+)\][^#]*# (?:lid (\d+))?.* (\d+)x(\w+)')


class LinkedPort(NamedTuple):
    kind: str  # S, C or R
    lid: int
    port: int
    guid: int
    far_guid: int
    far_port: int
    gbps: float

    @property
    def node_id(self) -> str:
        """The node's name at ibsim's console, if the fabric was loaded from a dump or a shape."""
        return f'"{"H" if self.kind == "C" else self.kind}-{self.guid:016x}"'


class Node:
    def __init__(self, is_switch: bool, guid: int, lid: int) -> None:
        self.is_switch, self.guid, self.lid = is_switch, guid, lid
        self.id = f'"{"S" if is_switch else "H"}-{guid:016x}"'
        self.name = "Quantum Mellanox Technologies" if is_switch else f"node{lid:05d} mlx5_0"
        self.cables: dict[int, tuple[Node, int]] = {}

    def connect(self, port: int, other: "Node", other_port: int) -> None:
        self.cables[port], other.cables[other_port] = (other, other_port), (self, port)

    def port_guid(self, port: int) -> str:
        return "" if self.is_switch else f"({self.guid + port:x}) "

    def text(self, radix: int) -> str:
        guid, title = f"{self.guid:x}", f'{self.id}\t\t# "{self.name}"'
        lines = ["vendid=0x2c9", f"devid={0xD2F0 if self.is_switch else 0x101B:#x}"]
        lines.append(f"sysimgguid=0x{guid}")
        if self.is_switch:
            lines.append(f"switchguid=0x{guid}({guid})")
            lines.append(f"Switch\t{radix} {title} enhanced port 0 lid {self.lid} lmc 0")
        else:
            lines += [f"caguid=0x{guid}", f"Ca\t1 {title}"]
        own = "" if self.is_switch else f"lid {self.lid} lmc 0 "
        for port, (far, far_port) in sorted(self.cables.items()):
            lines.append(
                f"[{port}]{self.port_guid(port)}\t{far.id}[{far_port}]{far.port_guid(far_port)}"
                f'\t\t# {own}"{far.name}" lid {far.lid} 4xHDR'
            )
        return "\n".join(lines) + "\n\n"


def fat_tree(radix: int, pods: int) -> str:
    """Three levels, with pods * radix^2 / 4 hosts. Host n is node0000n and has LID n."""
    half = radix // 2
    tier = pods * half
    hosts = [Node(False, 0x0002C90300000000 + 16 * n, n) for n in range(1, tier * half + 1)]
    switches = [
        Node(True, 0x0002C90200000000 + 16 * n, len(hosts) + n)
        for n in range(1, 2 * tier + half * half * (pods > 1) + 1)
    ]
    leaves, middles, cores = switches[:tier], switches[tier : 2 * tier], switches[2 * tier :]
    for i, host in enumerate(hosts):
        host.connect(1, leaves[i // half], i % half + 1)
    for pod in range(pods):
        for i in range(half):
            for j in range(half):
                leaves[pod * half + i].connect(half + j + 1, middles[pod * half + j], i + 1)
                if cores:
                    middles[pod * half + i].connect(half + j + 1, cores[i * half + j], pod + 1)
    return "".join(node.text(radix) for node in hosts + switches)


def linked_ports(dump: str) -> list[LinkedPort]:
    ports = []
    for line in dump.splitlines():
        if node := NODE_LINE.match(line):
            kind, guid, switch_lid = node[1][0], int(node[2], 16), node[3]
        elif port := PORT_LINE.match(line):
            lid, gbps = int(switch_lid or port[4]), int(port[5]) * LANE_GBPS.get(port[6], 8)
            far_guid, far_port = int(port[2], 16), int(port[3])
            ports.append(LinkedPort(kind, lid, int(port[1]), guid, far_guid, far_port, gbps))
    return ports
