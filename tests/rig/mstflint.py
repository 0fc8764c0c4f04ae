"""NVIDIA's own readers of the registers, mstlink and mstreg, on a fabric of the rig."""

import json
import re
import subprocess

from .fabric import Fabric
from .registers import Fields, Registers

QUANTUM_2 = 0x257


def reads_in_band() -> bool:
    """Debian 13's 4.31 does. Debian 12's 4.21 is built without AccessRegisterGMP, and crashes on a
    LID, for which it has no PCI device to look at."""
    said = subprocess.run(["mstlink", "--version"], capture_output=True, text=True).stdout
    version = re.search(r"mstflint (\d+)\.(\d+)", said)
    assert version, said
    return (int(version[1]), int(version[2])) >= (4, 31)


def admit(registers: Registers, lid: int) -> None:
    """Makes a switch a Quantum-2, and adds what the tools ask of one and perfmgr does not."""
    # They read the chip's ID, then ask through a mailbox whether every register may be read.
    mailbox, version, every_register = 0x1000, 1 << 24, 1 << 29
    words = {0xF0014: QUANTUM_2, 0x100000: version | mailbox, mailbox: every_register}
    registers.set_config_space(lid, words)
    registers.set(lid, "PTYS", {}, {"ib_link_width_oper": 4})
    registers.set(lid, "PMAOS", {}, {"oper_status": 1})
    registers.set(lid, "SLTP", {}, {"version": 4})  # 7 nm
    registers.set(lid, "PPHCR", {"pnat": 1}, {})
    for register in ("PAOS", "PPTT", "PPRT", "PPLM"):
        registers.set(lid, register, {}, {})
    for page in (1, 9):
        registers.set(lid, "PDDR", {"page_select": page}, {})
    for group in (0x12, 0x20):
        registers.set(lid, "PPCNT", {"grp": group}, {})


def mstlink(fabric: Fabric, lid: int, label: str, *options: str) -> dict[str, object]:
    """The lines of all its sections, by name."""
    said = json.loads(fabric.run("mstlink", "-d", f"lid-{lid}", "-p", label, "--json", *options))
    sections = said["result"]["output"].values()
    return {name: value for section in sections for name, value in section.items()}


def mstreg(fabric: Fabric, lid: int, register: str, index: Fields) -> dict[str, int]:
    """Of fields that share a name, as the pages of one register may, it gives the first."""
    command = ["mstreg", "-d", f"lid-{lid}", "--reg_name", register]
    described = fabric.run(*command[:3], "--show_reg", register)
    names = re.findall(r"^(\w+) .*\| INDEX", described, re.M)
    indexes = ",".join(f"{name}={index.get(name, 0)}" for name in dict.fromkeys(names))
    said = fabric.run(*command, "--get", *(["--indexes", indexes] if indexes else []))
    rows = re.findall(r"^(\S+) +\| (0x\w+)", said, re.M)
    return {name: int(value, 16) for name, value in reversed(rows)}
