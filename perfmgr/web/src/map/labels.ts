import { hostIn } from "./fabric";
import type { Card } from "./layout";
import { ONLY_POD } from "./pods";

/** The names of a row of switches, with what they all share written once. */
export interface Labels {
  /** "hall2-rack…/U2", or empty if each label is the whole name. */
  pattern: string;
  labels: string[];
}

// Anything shorter saves too little to be worth a second place to read.
const SHORTEST_SHARED = 8;

function commonPrefix(names: string[]): string {
  let prefix = names[0] ?? "";
  for (const name of names) {
    while (!name.startsWith(prefix)) prefix = prefix.slice(0, -1);
  }
  return prefix;
}

function commonSuffix(names: string[]): string {
  let suffix = names[0] ?? "";
  for (const name of names) {
    while (!name.endsWith(suffix)) suffix = suffix.slice(1);
  }
  return suffix;
}

/** Names are cut only between words, so that no number loses a digit. */
export function shortLabels(names: string[]): Labels {
  const prefix = commonPrefix(names).replace(/[\p{L}\d]*$/u, "");
  const rests = names.map((name) => name.slice(prefix.length));
  const suffix = commonSuffix(rests).replace(/^[\p{L}\d]*/u, "");
  const labels = rests.map((rest) => rest.slice(0, rest.length - suffix.length));
  const useful = names.length > 1 && labels.every(Boolean);
  return useful && prefix.length + suffix.length >= SHORTEST_SHARED
    ? { pattern: `${prefix}…${suffix}`, labels }
    : { pattern: "", labels: names };
}

/** What an operator knows a pod by: its first and last host, or else its switches. */
export function cardDetails({ switches, pod, title }: Card): string[] {
  if (title === ONLY_POD) return [];
  const leaves = switches.filter((one) => one.tier === 1);
  const hosts = leaves.flatMap((one) => one.hosts.map(({ far }) => hostIn(far.name)));
  const range = (names: string[]) =>
    names.length > 1 && names[0] !== names.at(-1) ? `${names[0]} … ${names.at(-1)}` : "";
  const lowest = leaves.map((one) => one.name);
  const stem = commonPrefix(lowest);
  // Automatic names are made of host lists.
  const plain = !lowest.some((name) => name.includes("["));
  if (!pod) return [range(switches.map((one) => one.name))];
  return plain ? [range(lowest), `${stem}…`] : [range(hosts), `${hosts[0] ?? ""}…`];
}
