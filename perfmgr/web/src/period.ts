import type { Span, Status } from "./reports";
import type { Route } from "./route";

/** In milliseconds since the epoch. */
export interface Period {
  since: number;
  until: number;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const UNITS: Record<string, number> = { d: 24 * HOUR, h: HOUR, m: MINUTE, s: SECOND };
export const DEFAULT_LAST = "1h";

export function iso(time: number): string {
  return new Date(time).toISOString().replace(".000", "");
}

export function periodOf(span: Span): Period {
  return { since: Date.parse(span.since), until: Date.parse(span.until) };
}

/** As parameters of the API. */
export function spanOf(period: Period) {
  return { since: iso(period.since), until: iso(period.until) };
}

/** The changes to a URL that fix its period. */
export function pinned(period: Period) {
  return { ...spanOf(period), last: undefined };
}

export function widened(period: Period, margin: number): Period {
  return { since: Math.round(period.since - margin), until: Math.round(period.until + margin) };
}

export function isLive(route: Route): boolean {
  return !route.params.since && !route.params.until;
}

/** The server's present, or the end of a recording that has stopped. */
export function latest(status: Status): number {
  if (!status.last_sweep || (status.recording && status.stale)) return Date.parse(status.now);
  return Date.parse(status.last_sweep) + Math.ceil((status.sweep_seconds ?? 0) * SECOND) + 1;
}

/** It has no periods to choose from, and no events. */
export function isOneSnapshot(status: Status): boolean {
  return status.imported && status.sweeps === 1;
}

/** One imported snapshot, or several without counters. No import has enough for a chart. */
export function lacksTraffic(status: Status): boolean {
  return status.imported && !status.samples_since;
}

/** The preset that the URL means. Snapshots may be weeks apart, so by default all are shown. */
export function chosenLast({ params }: Route, status: Status): string | undefined {
  return params.last ?? (status.imported ? undefined : DEFAULT_LAST);
}

/** When the kept history begins. Hourly rollups start on the hour before the first sample. */
function earliest(status: Status): number {
  const { samples_since, hours_since, events_since } = status;
  if (status.imported) return Date.parse(status.recorded_since ?? "") || latest(status);
  // Its first sample is its first error, which may have come long after its start.
  if (status.mode === "health") return 0;
  const [samples, hours] = [Date.parse(samples_since ?? ""), Date.parse(hours_since ?? "")];
  const counted = (samples >= hours + HOUR ? hours : samples) || 0;
  // The first scan's events come before the first sample.
  return events_since ? Math.min(counted, Date.parse(events_since)) : counted;
}

/** A preset does not reach back beyond the history. Throws if the URL's period makes no sense. */
export function chosenPeriod(route: Route, status: Status): Period {
  const { params } = route;
  const [, count, unit = ""] =
    /^(\d{1,4})([smhd])$/.exec(chosenLast(route, status) ?? "9999d") ?? [];
  const until = params.until ? Date.parse(params.until) : latest(status);
  const since = params.since
    ? Date.parse(params.since)
    : until - Number(count) * (UNITS[unit] ?? 0);
  if (!(since < until)) {
    throw new Error("The period in this address cannot be read. Choose one above.");
  }
  const start = Math.min(earliest(status), until - MINUTE);
  return { since: params.since ? since : Math.max(since, start), until };
}
