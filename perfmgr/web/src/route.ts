// All that the page shows is decided by the URL's fragment: #/VIEW?PARAMETERS.
import { type Params, queryString } from "./api";

export interface Route {
  view: string;
  params: Record<string, string | undefined>;
}

export function currentRoute(): Route {
  const [, view, query] = /^#\/([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { view: view || "overview", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** Another view of the same period, unless the parameters give their own. */
export function viewUrl(view: string, params: Params = {}): string {
  const { last, since, until } = currentRoute().params;
  const period = "since" in params || "last" in params ? {} : { last, since, until };
  return `#/${view}${queryString({ ...params, ...period })}`;
}

/** What a route is about: all but the moment and the part that are marked in its picture. */
export function subjectOf({ view, params }: Route): string {
  const { at, episode, finding, kind, path, rows, pod, switch: _, ...rest } = params;
  return view + queryString(Object.fromEntries(Object.entries(rest).sort()));
}

const lastShown = new Map<string, Params>();

export function rememberRoute({ view, params }: Route): void {
  const { last, since, until, at, episode, finding, link, ...rest } = params;
  lastShown.set(view, rest);
}

/** A view as it was left, with its hosts or its port, in the period that is shown now. */
export function returnUrl(view: string): string {
  return viewUrl(view, lastShown.get(view));
}

/** This view with some parameters changed, or removed if they are undefined. */
export function changedUrl(changes: Params): string {
  const { view, params } = currentRoute();
  return `#/${view}${queryString({ ...params, ...changes })}`;
}

/** Going to the address that is shown asks its questions again. */
export function go(url: string): void {
  const before = location.hash;
  location.hash = url;
  if (location.hash === before) dispatchEvent(new Event("hashchange"));
}

/** As go, for small steps that Back should skip. */
export function slide(url: string): void {
  location.replace(url);
}

export function portKey(guid: string, port: number | null): string {
  return port ? `${guid}:${port}` : guid;
}
