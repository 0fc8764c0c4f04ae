// Tables of ports, cables and devices, which several views show.

import { bitErrorRate, celsius, count, dBm, percent, ruleName, seconds, sentence } from "../format";
import { type Period, spanOf, UNITS } from "../period";
import { type Reading, readingOf } from "../reading";
import type { Cable, Device, ErrorRates, FarEnd, NamedPort, Port } from "../reports";
import { viewUrl } from "../route";
import { numberColumn } from "../ui/columns";
import { type Child, h } from "../ui/dom";
import { type Column, figure, ifKnown, portLink, sparseTable } from "../ui/table";
import { badge, type Tone } from "../ui/tones";

export const rateOf = (port: Port) => (port.width ? `${port.width} ${port.speed}` : "unknown rate");

export function portState({ state }: Port): HTMLElement {
  const tone = state === "active" ? "ok" : state === "down" ? "critical" : "warning";
  return badge(tone, sentence(state));
}

// Any other state is a warning.
const TONES: Record<string, Tone> = {
  ok: "ok",
  unknown: "unknown",
  down: "critical",
  gone: "critical",
};
const STATE_NAMES: Record<string, string> = {
  ok: "OK",
  light: "Light out of limits",
  heat: "Heat out of limits",
  climbing: "Errors climbing",
};

/** Of a cable or a device. */
export function stateBadge(state: string): HTMLElement {
  return badge(TONES[state] ?? "warning", STATE_NAMES[state] ?? sentence(state));
}

/** Error rates need hours of readings, so cables are judged over a day at least. */
export function cableSpan({ since, until }: Period) {
  return spanOf({ since: Math.min(since, until - (UNITS.d ?? 0)), until });
}

export function nodeUrl(node: { node_guid: string; type: string; host: string | null }): string {
  if (node.host) return viewUrl("host", { host: node.host });
  if (node.type === "switch") return viewUrl("map", { switch: node.node_guid });
  return viewUrl("link", { port: node.node_guid });
}

type Labelled = NamedPort & FarEnd & { label: string | null; far_label: string | null };
const labelled = (link: Child, label: string | null) =>
  link && [link, label && h("small", {}, ` label ${label}`)];

export const END_COLUMNS: Column<Labelled>[] = [
  {
    heading: "Port",
    by: "name",
    cell: (row) => labelled(portLink(row.node_guid, row.port, row.name), row.label),
  },
  {
    heading: "Far end",
    cell: (row) => labelled(portLink(row.far_node_guid, row.far_port, row.far_name), row.far_label),
  },
];

export const RATE_COLUMNS: Column<ErrorRates>[] = [
  numberColumn("Raw BER", "raw_ber", bitErrorRate),
  numberColumn("Effective BER", "effective_ber", bitErrorRate),
  numberColumn("Symbol BER", "symbol_ber", bitErrorRate),
];

export function portTable(ports: Port[]): Child {
  const columns: Column<Port>[] = [
    { heading: "State", cell: portState },
    ...END_COLUMNS,
    { heading: "Rate", cell: rateOf },
    numberColumn("LID", "lid", String),
  ];
  return sparseTable(ports, columns, "No ports.");
}

function serials({ serial, far_serial }: Cable): Child {
  const known = [...new Set([serial, far_serial])].filter(Boolean);
  return known.length > 0 ? known.map((one) => h("div", {}, one)) : null;
}

function cableState({ state, incident, evidence }: Cable): Child {
  const shown = stateBadge(state);
  shown.title = evidence ?? (incident ? ruleName(incident) : "");
  return shown;
}

/** Null, unlike a stuck count, is left to a table's line of unknown columns. */
export function dropCount(reading: Reading): Child {
  return reading.mark === "unknown" ? null : figure(reading, count);
}

function shareOfLimit(share: number): string {
  return share < 1 ? percent(share) : `× ${count(Number(share.toPrecision(2)))}`;
}

export function cableTable(cables: Cable[], sortedBy?: string): Child {
  const columns: Column<Cable>[] = [
    { heading: "State", by: "state", cell: cableState },
    ...END_COLUMNS,
    { heading: "Rate", cell: (row) => row.link },
    { ...numberColumn("Of BER limit", "share_of_limit", shareOfLimit), by: "ber" },
    ...RATE_COLUMNS,
    {
      heading: "Drops",
      by: "drops",
      cell: (row) => dropCount(readingOf(row, "drops")),
      numeric: true,
    },
    { ...numberColumn("Temperature", "temperature", celsius), by: "temperature" },
    { ...numberColumn("Light", "light", dBm), by: "light" },
    { heading: "Serial", cell: serials },
  ];
  return sparseTable(cables, columns, "No cables.", sortedBy);
}

function fans({ fans, failed_fans, failed_fan_list }: Device): Child {
  if (!failed_fans) return ifKnown(fans, count);
  return badge("warning", failed_fan_list ? `Failed: ${failed_fan_list}` : `${failed_fans} failed`);
}

export function deviceTable(devices: Device[], sortedBy?: string): Child {
  const any = (has: (device: Device) => unknown, ...columns: Column<Device>[]) =>
    devices.some(has) ? columns : [];
  const columns: Column<Device>[] = [
    { heading: "Name", by: "name", cell: (row) => h("a", { href: nodeUrl(row) }, row.name) },
    // Only switches are judged.
    ...any((row) => row.state, {
      heading: "State",
      by: "state",
      cell: (row) => (row.state ? stateBadge(row.state) : ""),
    }),
    { heading: "Model", by: "model", cell: (row) => row.model },
    { heading: "Part", cell: (row) => row.part_number },
    { heading: "Serial", cell: (row) => row.serial },
    { heading: "Firmware", by: "firmware", cell: (row) => row.firmware },
    {
      heading: "Rack",
      cell: (row) => row.rack && [row.rack, row.height].filter(Boolean).join(", "),
    },
    { ...numberColumn("Uptime", "uptime_seconds", seconds), by: "uptime" },
    ...any(
      (row) => row.type === "switch",
      { ...numberColumn("Temperature", "temperature", celsius), by: "temperature" },
      { heading: "Fans", cell: fans, numeric: true },
    ),
    { heading: "GUID", cell: (row) => row.node_guid },
  ];
  return sparseTable(devices, columns, "No devices.", sortedBy);
}
