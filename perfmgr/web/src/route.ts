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

/** This view with some parameters changed, or removed if they are undefined. */
export function changedUrl(changes: Params): string {
  const { view, params } = currentRoute();
  return `#/${view}${queryString({ ...params, ...changes })}`;
}

export function go(url: string): void {
  location.hash = url;
}

/** As go, for small steps that Back should skip. */
export function slide(url: string): void {
  location.replace(url);
}

export function portKey(guid: string, port: number | null): string {
  return port ? `${guid}:${port}` : guid;
}
