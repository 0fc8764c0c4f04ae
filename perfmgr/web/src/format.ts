import { type Period, SECOND, UNITS } from "./period";

const PREFIXES = ["", "k", "M", "G", "T", "P", "E"];

function scaled(value: number, unit: string): string {
  const rounded = Number(value.toPrecision(3));
  const power = Math.min(Math.max(0, Math.floor(Math.log10(rounded) / 3)), PREFIXES.length - 1);
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${PREFIXES[power]}${unit}`;
}

export const bytes = (value: number) => scaled(Math.round(value), "B");
export const byteRate = (value: number) => `${bytes(value)}/s`;

export function count(value: number): string {
  return value < 1e6 ? value.toLocaleString("en") : scaled(value, "");
}

export function countOf(value: number, noun: string, plural = `${noun}s`): string {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

export function percent(fraction: number): string {
  if (fraction > 0 && fraction < 1e-5) return "<0.001%";
  return `${Number((fraction * 100).toPrecision(fraction < 0.1 ? 2 : 3))}%`;
}

export const bitErrorRate = (rate: number) => (rate === 0 ? "0" : rate.toExponential(1));
export const celsius = (degrees: number) => `${degrees.toFixed(0)} °C`;
export const tenths = (level: number) => level.toFixed(1).replace("-0.0", "0.0");
export const dBm = (level: number) => `${tenths(level)} dBm`;

/** In its two largest units: "1h 5m". */
export function duration(milliseconds: number): string {
  if (milliseconds === 0) return "0s";
  if (milliseconds < SECOND) return `${Math.round(milliseconds)}ms`;
  let rest = Math.round(milliseconds / SECOND) * SECOND;
  const parts = Object.entries(UNITS).map(([unit, length]) => {
    const whole = Math.floor(rest / length);
    rest -= whole * length;
    return whole > 0 ? `${whole}${unit}` : "";
  });
  const first = parts.findIndex(Boolean);
  return parts
    .slice(first, first + 2)
    .join(" ")
    .trim();
}

export const seconds = (value: number) => duration(value * SECOND);

/** "2027-01-02 09:30:00", in the browser's zone. */
export function dateTime(time: number): string {
  const shifted = time - new Date(time).getTimezoneOffset() * 60 * SECOND;
  return new Date(shifted).toISOString().slice(0, 19).replace("T", " ");
}

/** Without the date if that is today's. */
export function moment(time: number | string): string {
  const text = dateTime(new Date(time).getTime());
  return text.slice(0, 10) === dateTime(Date.now()).slice(0, 10) ? text.slice(11) : text;
}

/** Without the date if that is the start's. */
function endText({ since, until }: Period): string {
  const sameDay = dateTime(since).slice(0, 10) === dateTime(until).slice(0, 10);
  return dateTime(until).slice(sameDay ? 11 : 0);
}

export function periodText(period: Period): string {
  return `${moment(period.since)} – ${endText(period)}`;
}

/** Puts the times in a sentence of the server's into the browser's zone. */
export function localTimes(text: string): string {
  const times = /(\d{4}-\d\d-\d\dT[\d:]{8}Z)(?: to (\d{4}-\d\d-\d\dT[\d:]{8}Z))?/g;
  return text.replace(times, (whole, first: string, second?: string) => {
    const [since, until] = [Date.parse(first), Date.parse(second ?? first)];
    if (Number.isNaN(since + until)) return whole;
    return second ? `${dateTime(since)} to ${endText({ since, until })}` : dateTime(since);
  });
}

/**
 * A note or an error of the server's, for someone who has no command line: without the clauses that
 * advise an option. A whole command stays, since it can be copied.
 */
export function messageText(text: string): string {
  const [first = "", ...rest] = localTimes(text).split(/(?<=[.;]) /);
  const advisesOption = (clause: string) =>
    / --[a-z]/.test(` ${clause}`) && !/perfmgr-/.test(clause);
  const kept = [
    first.replace(/(?<=^|\s)--(?=[a-z])/g, ""),
    ...rest.filter((one) => !advisesOption(one)),
  ];
  return sentence(kept.join(" ").replace(/;$/, "."));
}

/** For ticks that are `step` apart. */
export function tickText(time: number, step: number): string {
  const text = dateTime(time);
  if (text.endsWith("00:00:00") || step >= 86_400 * SECOND) return text.slice(5, 10);
  return text.slice(11, step < 60 * SECOND ? 19 : 16);
}

export function words(identifier: string): string {
  return identifier.replaceAll("_", " ");
}

// "Saturated" beside a chart of traffic would read as a full link.
const EVENT_NAMES: Record<string, string> = {
  saturated: "Counter stuck",
  cleared: "Counters cleared",
  lid_changed: "LID changed",
  manager_changed: "Subnet manager changed",
  rerouted: "Routes changed",
};

export function eventName(kind: string): string {
  return EVENT_NAMES[kind] ?? sentence(words(kind));
}

/** A line of the digest that stands for many events names their kinds, and an option. */
export function eventDetail(detail: string): string {
  const [, before = "", counts] =
    /^(.*?)([\d,]+ [a-z_]+(?:(?:, | and )[\d,]+ [a-z_]+)*) events; --kind \S+ lists them$/.exec(
      detail,
    ) ?? [];
  if (!counts) return localTimes(detail);
  const named = counts.replace(/ (?!and\b)([a-z_]+)/g, (_, kind) => ` × “${eventName(kind)}”`);
  return `${before}${named}; the CSV lists them`;
}

// The other rules' names read well as words.
const RULE_NAMES: Record<string, string> = {
  flapping: "Link flapping",
  degraded: "Link below its rate",
  fec_uncorrectable: "Uncorrectable FEC blocks",
  link_integrity: "Link integrity errors",
  discards: "Packets discarded",
  vl15_dropped: "Subnet management packets dropped",
  qp1_dropped: "Service packets dropped",
  marginal: "Marginal cable",
  missing: "Planned cable missing",
  miswired: "Cable miswired",
  module_light: "Light out of limits",
  module_heat: "Heat out of limits",
  no_manager: "No subnet manager",
  two_managers: "Several subnet managers",
  ports_in_init: "Ports left in Init",
  unroutable: "Hosts cannot reach each other",
  many_silent: "Many devices silent",
  plan_unmet: "Fabric differs from its plan",
  smps_ignored: "Subnet management packets ignored",
  log_growing: "Database log growing",
  blind_ports: "Ports with stuck counters",
};

export function ruleName(rule: string): string {
  return RULE_NAMES[rule] ?? sentence(words(rule));
}

/** A first word that looks like a node's name is left as it is. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z']*(?:[,:;.]?(?: |$)))/, (first) => first.toUpperCase());
}

export function portName(name: string | null, port: number | null): string {
  return port ? `${name}:${port}` : (name ?? "");
}
