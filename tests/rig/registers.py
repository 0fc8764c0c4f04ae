"""NVIDIA's registers for a fabric on the rig, laid out by the tables of Debian's mstflint."""

import functools
import os
import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from typing import NamedTuple

TABLE = Path("/usr/share/mstflint/prm_dbs/switch/ext/register_access_table.adb")
GENERAL_INFO, CONFIG_SPACE = 0x17, 0x50  # attributes, which the overlay looks up like registers

Fields = dict[str, int | str]


@functools.cache
def layouts() -> dict[str, dict[str, dict[str, str]]]:
    nodes = ElementTree.parse(TABLE).getroot().iter("node")
    return {n.attrib["name"]: {f.attrib["name"]: f.attrib for f in n.iter("field")} for n in nodes}


@functools.cache
def registers() -> dict[str, tuple[int, dict[str, str]]]:
    """Each one's ID, and the field that leads to its layout."""
    selector = layouts()["access_reg_summary_ctrl_ext"]["id"]
    ids = {name: int(id, 0) for name, id in re.findall(r"(\w+)=(\w+)", selector["enum"])}
    fields = layouts()["access_reg_summary_ext"].values()
    return {field["selected_by"]: (ids[field["selected_by"]], field) for field in fields}


def bits(text: str) -> int:
    """The tables write "0x4.16" for 4 bytes and 16 bits."""
    whole, _, rest = text.partition(".")
    return 8 * int(whole or "0", 16) + int(rest or "0")


def put(image: bytearray, layout: str, path: str, value: int | str) -> None:
    """`path` leads through nested layouts, as in "fw_info.psid" or "bin_range[2].high_val"."""
    start = size = 0
    for part in path.split("."):
        name, _, number = part.rstrip("]").partition("[")
        field = layouts()[layout][name]
        start, size = start + bits(field["offset"]), bits(field["size"])
        if number:
            size //= int(field["high_bound"]) + 1
            start += size * int(number)
        layout = field.get("subnode", "")
    word = start // 32 * 4
    if isinstance(value, str):
        image[word : word + size // 8] = value.encode("latin-1").ljust(size // 8, b"\0")
        return
    span = max(4, size // 8)  # bits count up from the lowest of a big-endian word
    old = int.from_bytes(image[word : word + span], "big")
    image[word : word + span] = (old | value % 2**size << start % 32).to_bytes(span, "big")


def encode(register: str, fields: Fields) -> bytearray:
    field = registers()[register][1]
    image = bytearray(bits(field["size"]) // 8)
    for path, value in fields.items():
        put(image, field["subnode"], path, value)
    return image


class Request(NamedTuple):
    lid: int
    method: int
    attribute: int
    register: int
    head: int  # the first 16 bytes of the register


class Registers:
    """What the devices answer, from `publish` on. One that has nothing here stays silent."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._images: dict[tuple[int, int, int, int], bytes] = {}

    def add_device(self, lid: int, general: Fields) -> None:
        """`general` has fields of MGIR, with which GeneralInfo shares its first 128 bytes."""
        announces_registers = (0x00100000).to_bytes(4, "big")
        self._images[lid, GENERAL_INFO, 0, 0] = encode("MGIR", general)[:128] + announces_registers
        self.set(lid, "MGIR", {}, general)

    def set_config_space(self, lid: int, words: dict[int, int]) -> None:
        """By address. Every other word reads 0."""
        for address, word in words.items():
            self._images[lid, CONFIG_SPACE, 2**32 - 1, address] = word.to_bytes(4, "big")
        self._images[lid, CONFIG_SPACE, 0, 0] = bytes(4)

    def set(self, lid: int, register: str, index: Fields, fields: Fields) -> None:
        """For requests that have these values of `index`. The first that fits a request counts."""
        all_ones: Fields = {name: -1 for name in index}
        mask, wanted = (encode(register, each)[:8] for each in (all_ones, index))
        numbers = (int.from_bytes(each.ljust(8, b"\0"), "big") for each in (mask, wanted))
        key = (lid, registers()[register][0], next(numbers), next(numbers))
        self._images[key] = encode(register, index | fields)

    def publish(self) -> None:
        lines = (
            " ".join(f"{number:x}" for number in key) + f" {image.hex()}\n"
            for key, image in self._images.items()
        )
        # Each edition keeps a name, so that no later one gets its inode, by which the overlay goes.
        edition = self._folder / f"registers-{len(list(self._folder.glob('registers-*')))}.txt"
        edition.write_text("".join(lines))
        os.link(edition, self._folder / "registers.new")
        os.replace(self._folder / "registers.new", self._folder / "registers.txt")

    def take_requests(self) -> list[Request]:
        log = self._folder / "register-requests.txt"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [Request(*(int(word, 16) for word in line.split())) for line in lines]
