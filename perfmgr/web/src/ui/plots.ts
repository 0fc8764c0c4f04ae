// How each kind of figure is asked for and charted.
import { byteRate, count, duration, percent } from "../format";
import { type Period, SECOND, spanOf } from "../period";
import type { Status } from "../reports";

export const HISTORY = { counters: "xmit_bytes,rcv_bytes,xmit_wait,errors", points: 360 };
export const TRAFFIC_AXIS = { format: byteRate, floor: 1e6 };
export const STALL_AXIS = { format: percent, floor: 0.01 };
// One port in ten thousand that is always stalled is worth seeing.
export const MEAN_STALL_AXIS = { format: percent, floor: 0.0001 };
export const ERROR_AXIS = {
  format: (value: number) => (Number.isInteger(value) ? count(value) : ""),
  floor: 4,
};

export function stepText(report: { step_seconds: number }): string {
  return `${duration(report.step_seconds * SECOND)} steps`;
}

// The server decodes so many in a few tenths of a second. By itself it stops at fewer.
const MOST_SAMPLES = 6e6;

/** The history of all ports of one type, in finer steps than the server would choose if that is cheap. */
export function fabricHistory(period: Period, status: Status, type: string, counters: string) {
  const interval = status.interval_seconds * SECOND;
  const sweeps = (period.until - period.since) / interval;
  const step = Math.ceil(sweeps / HISTORY.points) * Math.round(interval);
  const cheap = status.mode === "profile" && sweeps * status.ports <= MOST_SAMPLES;
  return { ...spanOf(period), ...HISTORY, counters, type, step: cheap ? `${step}ms` : undefined };
}
