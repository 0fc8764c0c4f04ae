import { countOf, portName } from "../format";
import type { Metric } from "../metric";
import { DOWN, parseReading, type Reading, readingOf, UNKNOWN } from "../reading";
import type { OtherCable, SwitchRow } from "../reports";
import { portKey, viewUrl } from "../route";

export interface Switch {
  guid: string;
  name: string;
  tier: number;
  /** Of a leaf that takes the same adapter of each of its hosts. */
  rail?: { number: number; adapter: string };
  present: boolean;
  /** To other switches, with `near` on this one. */
  cables: Link[];
  hosts: Link[];
  /** To routers and aggregation nodes. They are listed, but have no cell. */
  others: Link[];
  /** Of its own ports. */
  worst: Reading;
}

export interface End {
  name: string;
  port: number;
  reading: Reading;
}

export interface Link {
  near: End & { owner: Switch };
  far: End & { owner?: Switch };
  /** The worse of its ends'. */
  reading: Reading;
}

/** "PORT,READING,FAR_PORT,FAR_READING,FAR", where FAR is a row's number or a name. */
function parseLink(owner: Switch, text: string, metric: Metric): Link {
  const [port, word, farPort, farWord, ...name] = text.split(",");
  const near = { owner, name: owner.name, port: Number(port), reading: parseReading(word) };
  const far = { name: name.join(","), port: Number(farPort), reading: parseReading(farWord) };
  return { near, far, reading: metric.worse(near.reading, far.reading) };
}

function otherLink(owner: Switch, row: OtherCable, metric: Metric): Link {
  const read = (key: "reading" | "far_reading") => (row.up ? readingOf(row, key) : DOWN);
  const near = { owner, name: owner.name, port: row.port, reading: read("reading") };
  const far = { name: row.far_name ?? "", port: row.far_port ?? 0, reading: read("far_reading") };
  return { near, far, reading: metric.worse(near.reading, far.reading) };
}

function parseSwitch({ node_guid, name, tier, present, rail, rail_adapter }: SwitchRow): Switch {
  const one = {
    guid: node_guid,
    name,
    tier,
    present,
    cables: [],
    hosts: [],
    others: [],
    worst: UNKNOWN,
  };
  return rail ? { ...one, rail: { number: rail, adapter: rail_adapter ?? "" } } : one;
}

export function parseFabric(rows: SwitchRow[], metric: Metric): Switch[] {
  const switches = rows.map(parseSwitch);
  for (const [index, owner] of switches.entries()) {
    owner.hosts = rows[index]?.hosts.map((text) => parseLink(owner, text, metric)) ?? [];
    owner.others = rows[index]?.other_cables.map((row) => otherLink(owner, row, metric)) ?? [];
    for (const text of rows[index]?.cables ?? []) {
      const { near, far: numbered, reading } = parseLink(owner, text, metric);
      const other = switches[Number(numbered.name)] ?? owner;
      const far = { ...numbered, owner: other, name: other.name };
      owner.cables.push({ near, far, reading });
      other.cables.push({ near: far, far: near, reading });
    }
  }
  for (const one of switches) {
    one.worst = linksOf(one)
      .map((link) => link.near.reading)
      .reduce(metric.worse, UNKNOWN);
  }
  return switches;
}

export function census(switches: Switch[]): string {
  const hosts = switches.reduce((sum, one) => sum + one.hosts.length, 0);
  return `${countOf(switches.length, "switch", "switches")}, ${countOf(hosts, "host port")}`;
}

export function linksOf(one: Switch): Link[] {
  return [...one.hosts, ...one.cables, ...one.others];
}

export function neighbours(one: Switch): Switch[] {
  return one.cables.flatMap(({ far }) => (far.owner && far.owner !== one ? far.owner : []));
}

export function isDown(link: Link): boolean {
  return link.near.reading.mark === "down";
}

/** Each cable has a Link from either end. This is true of just one of them. */
export function isFirstEnd({ near, far }: Link): boolean {
  if (far.owner === near.owner) return near.port < far.port;
  return !far.owner || near.owner.guid < far.owner.guid;
}

export function endName(end: End): string {
  return portName(end.name, end.port);
}

export function linkUrl({ near }: Link): string {
  return viewUrl("link", { port: portKey(near.owner.guid, near.port) });
}

/** Adapters are one host's if their names start with the same word. */
export function hostIn(adapter: string): string {
  return adapter.split(" ")[0] ?? "";
}
