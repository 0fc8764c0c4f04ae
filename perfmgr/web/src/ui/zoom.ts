import { type Period, pinned, SECOND } from "../period";
import { changedUrl, go } from "../route";

/** In pixels. Anything less is a click. */
export const SHORTEST_DRAG = 6;
/** These name a part of the period, so they go when it does. */
export const WITHIN_PERIOD = { at: undefined, episode: undefined };

export function zoomTo({ since, until }: Period): void {
  const whole = {
    since: Math.floor(since / SECOND) * SECOND,
    until: Math.ceil(until / SECOND) * SECOND,
  };
  go(changedUrl({ ...pinned(whole), ...WITHIN_PERIOD }));
}
