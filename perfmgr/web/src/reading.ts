import type { Figure, Flagged } from "./reports";

/** A figure, and how far it can be trusted. With no value, `mark` says why there is none. */
export interface Reading {
  value: Figure;
  mark: "" | "≥" | "≈" | "stuck" | "down" | "unknown";
  /** It is a sum in which some counter is stuck, so a fall in it is no sign of a cure. */
  partlyStuck?: boolean;
}

export const UNKNOWN: Reading = { value: null, mark: "unknown" };
export const DOWN: Reading = { value: null, mark: "down" };
const STUCK: Reading = { value: null, mark: "stuck" };

export type FigureKey<Row> = {
  [Key in keyof Row]: Row[Key] extends Figure ? Key : never;
}[keyof Row];

/** One column of a report's row, with what its flags say about it. */
export function readingOf<Row extends Flagged>(row: Row, key: FigureKey<Row> & string): Reading {
  const value = row[key] as Figure | undefined;
  const { flags = [] } = row;
  const has = (flag: string) => flags.includes(`${flag}:${key}`);
  if (value === null || value === undefined) {
    return has("saturated") ? STUCK : UNKNOWN;
  }
  if (has("saturated")) return value === 0 ? STUCK : { value, mark: "≥", partlyStuck: true };
  if (has("cleared") || has("partial")) return { value, mark: "≥" };
  return { value, mark: has("estimate") || flags.includes("gap") ? "≈" : "" };
}

/** The short form that the switches and heat reports use. */
export function parseReading(word = "?"): Reading {
  if (word === "?") return UNKNOWN;
  if (word === "stuck" || word === "down") return { value: null, mark: word };
  const mark = word[0] === ">" ? "≥" : word[0] === "~" ? "≈" : "";
  return { value: Number(mark ? word.slice(1) : word), mark };
}

export function readingText({ value, mark }: Reading, format: (value: number) => string): string {
  if (value === null) return mark;
  const text = format(value);
  return mark && !text.startsWith("<") ? `${mark} ${text}` : text;
}

/** As higher, but a 0 does not hide a counter that can count no more. */
export function higherOrStuck(a: Reading, b: Reading): Reading {
  const best = higher(a, b);
  return !best.value && (a.mark === "stuck" || b.mark === "stuck") ? STUCK : best;
}

/** Any figure is higher than none. */
export function higher(a: Reading, b: Reading): Reading {
  return (b.value ?? -1) > (a.value ?? -1) ? b : a;
}
