// The server's tier is the distance from the nearest host. Two common cases fool that.
import { neighbours, type Switch } from "./fabric";

const FEWEST_LEAVES = 3;

/** A spine with a few management or storage hosts looks like a leaf that is cabled to many. */
export function liftSpinesWithHosts(switches: Switch[]): void {
  const leavesAround = (one: Switch) => new Set(neighbours(one).filter(({ tier }) => tier === 1));
  const leaves = switches.filter((one) => one.tier === 1);
  const counts = new Map(leaves.map((one) => [one, leavesAround(one).size]));
  const isSpine = (one: Switch) => {
    const around = [...leavesAround(one)];
    const few = (leaf: Switch) => 2 * (counts.get(leaf) ?? 0) <= around.length;
    return around.length >= FEWEST_LEAVES && around.every(few);
  };
  const reached = new Set(leaves.filter((one) => !isSpine(one)));
  for (const one of reached) {
    for (const next of neighbours(one)) {
      if (!reached.has(next)) next.tier = one.tier + 1;
      reached.add(next);
    }
  }
}

/** A leaf with no hosts yet looks like a core switch, but is cabled to one pod alone. */
export function lowerEmptyLeaves(core: Switch[], pods: Switch[][]): void {
  const podOf = new Map(pods.flatMap((pod) => pod.map((one) => [one, pod] as const)));
  const inOnePod = (one: Switch) => {
    const reached = new Set(neighbours(one).map((other) => podOf.get(other)));
    return reached.size === 1 && !reached.has(undefined);
  };
  const empty = core.filter(inOnePod);
  if (2 * empty.length < core.length) for (const one of empty) one.tier = 1;
}
