import type { Period } from "../period";
import { type Reading, UNKNOWN } from "../reading";
import type { Point } from "../reports";

export interface Step extends Period {
  reading: Reading;
}

export interface Series {
  label: string;
  steps: Step[];
}

export function seriesOf(label: string, points: Point[], read: (point: Point) => Reading): Series {
  const step = (point: Point) => ({
    since: Date.parse(point.time),
    until: Date.parse(point.until),
    reading: read(point),
  });
  return { label, steps: points.map(step) };
}

/** A step lasts until the next starts: the API gives a real hole a row of its own. */
export function readingAt({ steps }: Series, time: number): Reading {
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((steps[middle]?.since ?? 0) <= time) low = middle + 1;
    else high = middle;
  }
  const step = steps[low - 1];
  return step && (low < steps.length || time < step.until) ? step.reading : UNKNOWN;
}

/** The period's ends, and every time at which one of the series changes. */
export function edgesOf(all: Series[], period: Period): number[] {
  const times = all.flatMap(({ steps }) => [
    ...steps.map((step) => step.since),
    steps.at(-1)?.until ?? period.until,
  ]);
  return [...new Set([period.since, ...times, period.until])].sort((a, b) => a - b);
}

/** The stretches in which `describe` gives the same text, other than none. */
export function stretches(edges: number[], describe: (time: number) => string) {
  const found: (Period & { text: string })[] = [];
  for (const [index, since] of edges.slice(0, -1).entries()) {
    const [text, until, last] = [describe(since), edges[index + 1] ?? since, found.at(-1)];
    if (last?.text === text && last.until === since) last.until = until;
    else if (text) found.push({ since, until, text });
  }
  return found;
}
