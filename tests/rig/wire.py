"""What the overlay logged: every PerfMgt request, and the true counts behind each answer."""

import statistics
import struct
import time
from pathlib import Path
from typing import NamedTuple

CLASS_PORT_INFO, PORT_COUNTERS, PORT_COUNTERS_EXTENDED = 0x01, 0x12, 0x1D
SET = 0x02
REQUEST, TRUTH = struct.Struct("<QQHBBI"), struct.Struct("<22Q")
COUNTERS = """xmit_bytes rcv_bytes xmit_packets rcv_packets unicast_xmit_packets unicast_rcv_packets
    multicast_xmit_packets multicast_rcv_packets symbol_errors link_error_recoveries link_downed
    rcv_errors rcv_remote_physical_errors rcv_switch_relay_errors xmit_discards
    xmit_constraint_errors rcv_constraint_errors local_link_integrity_errors
    excessive_buffer_overruns vl15_dropped xmit_wait qp1_dropped""".split()

Question = tuple[int, int, int]  # node GUID, port, attribute
Sweep = dict[Question, int]  # when each was answered


class Request(NamedTuple):
    answered_ns: int
    guid: int
    attribute: int
    port: int
    method: int
    failed: int


class Summary(NamedTuple):
    mads: int
    sets: int
    failed: int
    ports: int
    sweeps: int
    mads_per_sweep: int
    sweep_s: float | None  # the median, from first to last answer


def flushed(log: Path, row: struct.Struct) -> bytes:
    time.sleep(0.3)  # the overlay flushes every 50 ms
    raw = log.read_bytes() if log.exists() else b""
    return raw[: len(raw) - len(raw) % row.size]


def requests(folder: Path, since_ns: int = 0) -> list[Request]:
    rows = REQUEST.iter_unpack(flushed(folder / "requests.bin", REQUEST))
    return [Request(*row) for row in rows if row[0] >= since_ns]


def true_readings(folder: Path) -> dict[Question, list[dict[str, int]]]:
    """A port's true totals at each good answer, never cleared and never stuck; data in bytes."""
    readings: dict[Question, list[dict[str, int]]] = {}
    rows = TRUTH.iter_unpack(flushed(folder / "truth.bin", TRUTH))
    for request, row in zip(requests(folder), rows):
        read = not request.failed and request.method != SET
        if read and request.attribute in (PORT_COUNTERS, PORT_COUNTERS_EXTENDED):
            counts = dict(zip(COUNTERS, (4 * row[0], 4 * row[1], *row[2:])))
            readings.setdefault((request.guid, request.port, request.attribute), []).append(counts)
    return readings


def early_answers(sweeps: list[Sweep], lost: set[Question], now: int) -> Sweep:
    """Takes from the last sweep the answers that open the next: ports that were silent.

    They come after the longest pause, whereas a retry that belongs to the last sweep comes before.
    """
    sweep, keys = sweeps[-1], list(sweeps[-1])
    times = [*sweep.values(), now]

    def is_back(key: Question) -> bool:
        return key in lost or len(sweeps) > 1 and key not in sweeps[-2]

    first = len(keys)
    while first > 1 and is_back(keys[first - 1]):
        first -= 1
    cut = max(range(first, len(times)), key=lambda i: times[i] - times[i - 1])
    return {key: sweep.pop(key) for key in keys[cut:]}


def split_sweeps(log: list[Request]) -> list[Sweep]:
    """A sweep ends where a port's attribute is asked for again, so two pollers make no sense."""
    sweeps: list[Sweep] = [{}]
    lost: set[Question] = set()
    for request in log:
        question = request.guid, request.port, request.attribute
        if request.failed:
            lost.add(question)
        elif request.attribute != CLASS_PORT_INFO and request.method != SET:
            if question in sweeps[-1]:
                sweeps.append(early_answers(sweeps, lost, request.answered_ns))
                lost = set()
            sweeps[-1][question] = request.answered_ns
    return sweeps


def summarise(log: list[Request]) -> Summary:
    sweeps = split_sweeps(log)
    size = statistics.median_high(map(len, sweeps))
    whole = [sweep.values() for sweep in sweeps if sweep and len(sweep) >= 0.95 * size]
    durations = [(max(times) - min(times)) / 1e9 for times in whole]
    return Summary(
        mads=len(log),
        sets=sum(request.method == SET for request in log),
        failed=sum(request.failed for request in log),
        ports=len({question[:2] for sweep in sweeps for question in sweep}),
        sweeps=len(whole),
        mads_per_sweep=size,
        sweep_s=round(statistics.median(durations), 4) if whole else None,
    )
