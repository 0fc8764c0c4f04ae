import type { Report } from "./api";
import type { Period } from "./period";
import type { Status } from "./reports";
import type { Route } from "./route";

/** How the recorder and the fabric are now. */
export interface Present {
  status: Report<"status">;
  health: Report<"health">;
  /** False once the server has stopped answering: the rest is then the past. */
  current: boolean;
}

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
  /** It is about the last sweep whatever the period, so it follows the recording in a fixed one too. */
  ofLastSweep?: boolean;
  update(request: Request): Promise<unknown>;
  /** For what it says about now. Called after every poll, even if the period is a fixed one. */
  showPresent?(present: Present): void;
}
