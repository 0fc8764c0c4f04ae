import type { Period } from "./period";
import type { Status } from "./reports";
import type { Route } from "./route";

/** What a view is asked to show. */
export interface Request {
  params: Route["params"];
  period: Period;
  status: Status;
  /** Aborted when another request takes this one's place. */
  signal: AbortSignal;
}

/** It lives while the URL names it, and is updated when the URL changes or live data arrives. */
export interface View {
  element: HTMLElement;
  update(request: Request): Promise<unknown>;
}
