"""Writes ibdiagnet's folder for a fat tree of ConnectX-7 adapters, with chosen counters."""

from pathlib import Path

LEAF, SPINE, HOST = 0xA0_0000, 0xC0_0000, 0xB0_0000
ERRORS = ["SymbolErrorCounter", "LinkDownedCounter", "PortRcvErrors", "PortXmitDiscards"]
TRAFFIC = ["PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts"]


def table(name, header, rows):
    lines = (",".join(map(str, row)) for row in rows)
    return "\n".join([f"START_{name}", header, *lines, f"END_{name}", "", ""])


def write_folder(folder, date, leaves=2, hosts=2, counts=None, without=(), narrow=(), base=0):
    """`counts` is {(node, port): {counter: value}}. The switch ports in `without` have no cable,
    and those in `narrow` run at 1x. `base` is added to every GUID."""
    nodes = {
        SPINE + s: (f"MF0;spine{s + 1}:MQM9700/U1", 2) for s in range(hosts * leaves // 64 + 1)
    }
    spines, links = list(nodes), []
    for leaf in range(leaves):
        nodes[LEAF + leaf] = (f"MF0;leaf{leaf + 1}:MQM9700/U1", 2)
        for i in range(hosts):
            n = leaf * hosts + i
            if (LEAF + leaf, i + 1) not in without:
                nodes[HOST + n] = (f"gpu{n + 1:02} mlx5_0", 1)
                links.append(((LEAF + leaf, i + 1), (HOST + n, 1)))
            if (LEAF + leaf, i + 33) not in without:
                spine = spines[n % len(spines)]
                links.append(((LEAF + leaf, i + 33), (spine, n // len(spines) + 1)))
    lids = {node: i + 1 for i, node in enumerate(nodes)}
    widths = {end: 1 if link[0] in narrow else 2 for link in links for end in link}

    def guid(node):
        return f"{node + base:#018x}"

    def counters(end):
        values = [(counts or {}).get(end, {}).get(name, 0) for name in ERRORS + TRAFFIC]
        dead = 2 if nodes[end[0]][1] == 1 else 0
        short = [
            min(v, top) for v, top in zip(values, [65535, 255, 65535, 65535] + [2**32 - 1] * 4)
        ]
        return [guid(end[0]), end[1], *short, *[0] * dead, *values[dead:]]

    wide = [name + "Ext" for name in ERRORS] + [name + "Extended" for name in TRAFFIC]
    text = table("RUN_INFO", "Date", [[f'"{date} UTC +0000"']]) if date else ""
    text += table(
        "NODES",
        "NodeDesc,NumPorts,NodeType,NodeGUID,DeviceID,VendorID",
        (
            [
                f'"{name}"',
                65 if kind == 2 else 1,
                kind,
                guid(node),
                54002 if kind == 2 else 4129,
                713,
            ]
            for node, (name, kind) in nodes.items()
        ),
    )
    text += table(
        "PORTS",
        "NodeGuid,PortGuid,PortNum,LID,LinkWidthActv,LinkWidthSup,LinkWidthEn,"
        "LinkSpeedEn,LinkSpeedActv,LinkSpeedSup,PortState",
        (
            [guid(node), guid(node), port, lids[node], width, 19, 19, 3841, 2048, 3841, 4]
            for (node, port), width in widths.items()
        ),
    )
    text += table(
        "LINKS",
        "NodeGuid1,PortNum1,NodeGuid2,PortNum2",
        ([guid(a[0]), a[1], guid(b[0]), b[1]] for a, b in links),
    )
    header = ",".join(["NodeGUID", "PortNumber", *ERRORS, *TRAFFIC, *wide])
    text += table("PM_INFO", header, map(counters, widths))
    Path(folder).mkdir(parents=True, exist_ok=True)
    (Path(folder) / "ibdiagnet2.db_csv").write_text(text)
    return Path(folder)
