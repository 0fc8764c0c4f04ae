import type { Reports } from "./reports";

export type Params = Record<string, string | number | undefined>;
export type Report<Name extends keyof Reports> = Reports[Name] & { notes: string[] };

export function queryString(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return text && `?${text.replaceAll("%3A", ":")}`;
}

/** The same question may well be answered later. */
export class TransientError extends Error {}

/** The question cannot be answered as it was put. */
export class RequestError extends Error {}

const ERRORS: Record<number, typeof TransientError> = { 400: RequestError, 503: TransientError };

export function csvUrl(name: string, params: Params, filename: string): string {
  return `api/v1/${name}${queryString({ ...params, format: "csv", filename })}`;
}

/** Rejects with a message for people. */
export async function ask<Name extends keyof Reports>(
  name: Name,
  params: Params,
  signal?: AbortSignal,
): Promise<Report<Name>> {
  // The times in sentences come in UTC, for localTimes to put in the browser's zone.
  const query = queryString({ ...params, times: "utc" });
  // A relative URL is refused if the page's own holds a password, and the origin never does.
  const url = new URL(`api/v1/${name}${query}`, location.origin + location.pathname);
  const unreachable = () => {
    throw new TransientError("The server cannot be reached. Check that it is still running.");
  };
  const response = await fetch(url, { signal }).catch(unreachable);
  if (response.ok) return response.json().catch(unreachable);
  const refusal = await response.json().catch(() => ({}));
  const Kind = ERRORS[response.status] ?? Error;
  throw new Kind(refusal.error ?? `The server answered ${response.status}.`);
}
