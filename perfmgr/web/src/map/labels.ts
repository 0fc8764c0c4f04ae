import type { Card } from "./layout";

const SEPARATORS = /[-_ .:;/]/;

function commonPrefix(names: string[]): string {
  let prefix = names[0] ?? "";
  for (const name of names) {
    while (!name.startsWith(prefix)) prefix = prefix.slice(0, -1);
  }
  return prefix;
}

/** Ever shorter ways to tell a name from those of its peers. */
export function labelChoices(names: string[]): ((name: string) => string)[] {
  const shared = commonPrefix(names).replace(/[a-z]*$|\d*$/i, "").length;
  const rest = (name: string) => name.slice(shared).replace(/^([^[]*)\]$/, "$1");
  const number = (name: string) => /[1-9]\d*|0\b/.exec(rest(name))?.[0] ?? "";
  const lastNumber = (name: string) => /\d+(?=\D*$)/.exec(name)?.[0] ?? "";
  const parts = names.map((name) => name.split(SEPARATORS));
  const ownParts = (name: string) =>
    name
      .split(SEPARATORS)
      .filter((part, index) => parts.some((other) => other[index] !== part))
      .join("-");
  const differ = (label: (name: string) => string) =>
    new Set(names.map(label)).size === names.length;
  return [(name) => name, rest, ...[ownParts, number, lastNumber].filter(differ)];
}

/** What an operator knows a pod by: its first and last host, or else its switches. */
export function cardDetails({ switches, pod }: Card): string[] {
  const leaves = switches.filter((one) => one.tier === 1);
  const hosts = leaves.flatMap((one) => one.hosts.map(({ far }) => far.name.split(" ")[0] ?? ""));
  const range = (names: string[]) =>
    names.length > 1 && names[0] !== names.at(-1) ? `${names[0]} … ${names.at(-1)}` : "";
  const lowest = leaves.map((one) => one.name);
  const stem = commonPrefix(lowest);
  // Automatic names are made of host lists.
  const plain = !lowest.some((name) => name.includes("["));
  if (!pod) return [range(switches.map((one) => one.name))];
  return plain ? [range(lowest), `${stem}…`] : [range(hosts), `${hosts[0] ?? ""}…`];
}
