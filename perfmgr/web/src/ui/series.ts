import { type Period, SECOND } from "../period";
import { type Reading, UNKNOWN } from "../reading";
import type { Point } from "../reports";

export interface Step extends Period {
  reading: Reading;
}

export interface Series {
  label: string;
  steps: Step[];
}

/** The time that a point's samples counted, unless sweeps were missed in it. */
function covered(point: Point | undefined): number {
  return point?.flags?.includes("gap") ? 0 : (point?.seconds ?? 0) * SECOND;
}

export function seriesOf(label: string, points: Point[], read: (point: Point) => Reading): Series {
  const step = (point: Point) => ({
    since: Date.parse(point.time),
    until: Date.parse(point.until),
    reading: read(point),
  });
  const steps = points.map(step);
  const length = ({ since, until }: Period) => until - since;
  // A step may fall between two readings without any having been missed.
  for (const [index, next] of steps.entries()) {
    const before = steps[index - 1];
    if (!before) continue;
    if (next.since - before.until <= length(next)) before.until = next.since;
    // So may many, where the interval was longer than the step.
    else if (next.since - before.until <= covered(points[index])) next.since = before.until;
  }
  return { label, steps };
}

export function readingAt({ steps }: Series, time: number): Reading {
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((steps[middle]?.since ?? 0) <= time) low = middle + 1;
    else high = middle;
  }
  const step = steps[low - 1];
  return step && time < step.until ? step.reading : UNKNOWN;
}

/** The period's ends, and every time at which one of the series changes. */
export function edgesOf(all: Series[], period: Period): number[] {
  const times = all.flatMap(({ steps }) => steps.flatMap((step) => [step.since, step.until]));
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
