import { count, percent } from "./format";
import { higher, higherOrStuck, type Reading } from "./reading";

/** What the map and the heat map can be coloured by. */
export interface Metric {
  key: "utilisation" | "stall" | "errors";
  label: string;
  format: (value: number) => string;
  /** Where a value lies on the colour scale, from 0 to 1. It is fixed, so that times compare. */
  level: (value: number) => number;
  /** Values that are evenly spaced on that scale. */
  ticks: number[];
  /** The one of two readings that stands for both. */
  worse: (a: Reading, b: Reading) => Reading;
}

export const UTILISATION: Metric = {
  key: "utilisation",
  label: "Utilisation",
  format: percent,
  level: (value) => Math.min(value, 1),
  ticks: [0, 0.5, 1],
  worse: higher,
};

export const STALL: Metric = {
  key: "stall",
  label: "Stall",
  format: percent,
  level: (value) => Math.min(Math.sqrt(value / 0.6), 1),
  ticks: [0, 0.15, 0.6],
  // Most adapters' count is stuck, so the switch's end must speak for the link.
  worse: higher,
};

export const ERRORS: Metric = {
  key: "errors",
  label: "Errors",
  format: count,
  level: (value) => (value < 1 ? 0 : Math.min((1 + Math.log10(value)) / 4, 1)),
  ticks: [0, 10, 1000],
  worse: higherOrStuck,
};

export const METRICS = [UTILISATION, STALL, ERRORS];

export function metricNamed(key: string | undefined): Metric {
  return METRICS.find((metric) => metric.key === key) ?? UTILISATION;
}
