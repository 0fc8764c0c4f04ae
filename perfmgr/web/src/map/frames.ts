import { HOUR, iso, MINUTE, type Period, SECOND } from "../period";

export const WHOLE_PERIOD = "all";
export const LAST_FRAME = "end";
const MOST_FRAMES = 120;
// From five minutes up these are whole rollups, which the server reads fastest.
const STEPS = [
  ...[1, 2, 5, 10, 30].map((count) => count * SECOND),
  ...[1, 5, 10, 30].map((count) => count * MINUTE),
  ...[1, 3, 6, 24, 24 * 7].map((count) => count * HOUR),
];

/** Cuts a period into the frames of a replay. Each holds a sweep at least. */
export function framesOf({ since, until }: Period, interval: number): Period[] {
  const least = Math.max((until - since) / MOST_FRAMES, interval);
  const step = STEPS.find((length) => length >= least) ?? Math.ceil(least);
  const frames: Period[] = [];
  for (let start = Math.floor(since / step) * step; start < until; start += step) {
    frames.push({ since: start, until: start + step });
  }
  // The last may be too short to have seen every port, so it reaches back instead.
  frames.splice(-1, 1, { since: until - step, until });
  return frames;
}

/** The frame that the URL's `at` falls in; by default the last. */
export function frameIndex(frames: Period[], at: string | undefined): number {
  const index = frames.findIndex((frame) => Date.parse(at ?? "") < frame.until);
  return index < 0 ? frames.length - 1 : index;
}

export function atOf(frames: Period[], index: number): string {
  const frame = frames[index];
  return frame && index < frames.length - 1 ? iso(frame.since) : LAST_FRAME;
}
