import type { Reports } from "./reports";

export type Params = Record<string, string | number | undefined>;
export type Report<Name extends keyof Reports> = Reports[Name] & { notes: string[] };

export function queryString(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return text && `?${text.replaceAll("%3A", ":")}`;
}

export function csvUrl(name: string, params: Params): string {
  return `api/v1/${name}${queryString({ ...params, format: "csv" })}`;
}

/** Rejects with a message for people. */
export async function ask<Name extends keyof Reports>(
  name: Name,
  params: Params,
  signal?: AbortSignal,
): Promise<Report<Name>> {
  // A relative URL is refused if the page's own holds a password, and the origin never does.
  const url = new URL(`api/v1/${name}${queryString(params)}`, location.origin + location.pathname);
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The server cannot be reached. Check that it is still running.");
  });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server answered ${response.status}.`);
}
