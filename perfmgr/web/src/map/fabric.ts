import { countOf, portName } from "../format";
import { higher, parseReading, type Reading, UNKNOWN } from "../reading";
import type { SwitchRow } from "../reports";
import { portKey, viewUrl } from "../route";

export interface Switch {
  guid: string;
  name: string;
  tier: number;
  present: boolean;
  /** To other switches, with `near` on this one. */
  cables: Link[];
  hosts: Link[];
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
}

/** "PORT,READING,FAR_PORT,FAR_READING,FAR", where FAR is a row's number or a name. */
function parseLink(owner: Switch, text: string): Link {
  const [port, reading, farPort, farReading, ...far] = text.split(",");
  return {
    near: { owner, name: owner.name, port: Number(port), reading: parseReading(reading) },
    far: { name: far.join(","), port: Number(farPort), reading: parseReading(farReading) },
  };
}

export function parseFabric(rows: SwitchRow[]): Switch[] {
  const switches = rows.map(({ node_guid, name, tier, present }): Switch => {
    return { guid: node_guid, name, tier, present, cables: [], hosts: [], worst: UNKNOWN };
  });
  for (const [index, owner] of switches.entries()) {
    owner.hosts = rows[index]?.hosts.map((text) => parseLink(owner, text)) ?? [];
    for (const text of rows[index]?.cables ?? []) {
      const { near, far: numbered } = parseLink(owner, text);
      const other = switches[Number(numbered.name)] ?? owner;
      const far = {
        owner: other,
        name: other.name,
        port: numbered.port,
        reading: numbered.reading,
      };
      owner.cables.push({ near, far });
      other.cables.push({ near: far, far: near });
    }
  }
  for (const one of switches) {
    one.worst = linksOf(one)
      .map((link) => link.near.reading)
      .reduce(higher, UNKNOWN);
  }
  return switches;
}

export function census(switches: Switch[]): string {
  const hosts = switches.reduce((sum, one) => sum + one.hosts.length, 0);
  return `${countOf(switches.length, "switch", "switches")}, ${countOf(hosts, "host port")}`;
}

export function linksOf(one: Switch): Link[] {
  return [...one.hosts, ...one.cables];
}

export function neighbours(one: Switch): Switch[] {
  return one.cables.flatMap(({ far }) => (far.owner && far.owner !== one ? far.owner : []));
}

export function linkReading({ near, far }: Link): Reading {
  return higher(near.reading, far.reading);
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
