// Finds the parts that a fabric is built of, from its cabling alone.
import { neighbours, type Switch } from "./fabric";

export interface Pod {
  title: string;
  switches: Switch[];
}

export interface Plan {
  /** The tiers above the pods. */
  core: Switch[];
  pods: Pod[];
  /** Most cables stay within a tier, as in a dragonfly or a torus. */
  mesh: boolean;
}

/** The title of a pod that has no others beside it. */
export const ONLY_POD = "Switches";
const FIRST_CORE_TIER = 3;
const LOOSE_GROUP = 32;

/** Each keeps the order of `switches`. */
function components(switches: Switch[], joined: (a: Switch, b: Switch) => boolean): Switch[][] {
  const members = new Set(switches);
  const partOf = new Map<Switch, Switch[]>();
  const parts: Switch[][] = [];
  for (const start of switches) {
    if (!partOf.has(start)) {
      const part: Switch[] = [];
      const reached = new Set([start]);
      for (const one of reached) {
        partOf.set(one, part);
        for (const next of neighbours(one)) {
          if (members.has(next) && !reached.has(next) && joined(one, next)) reached.add(next);
        }
      }
      parts.push(part);
    }
    partOf.get(start)?.push(start);
  }
  return parts;
}

/** Two switches of a dragonfly's group share the rest of it as neighbours. Others share few. */
function inOneClique(a: Switch, b: Switch): boolean {
  const around = new Set(neighbours(a));
  const shared = new Set(neighbours(b).filter((one) => around.has(one)));
  return shared.size >= Math.max(2, around.size / 3);
}

/** It is cabled only within its tier, as a leaf behind another leaf is, and belongs with that. */
function hangsOn(one: Switch): boolean {
  return neighbours(one).every((other) => other.tier === one.tier);
}

export function chunks<Item>(items: Item[], size: number): Item[][] {
  const length = Math.ceil(items.length / size);
  return Array.from({ length }, (_, index) => items.slice(index * size, (index + 1) * size));
}

export function planOf(switches: Switch[]): Plan {
  const flat = switches.flatMap((one) => neighbours(one).map((other) => other.tier === one.tier));
  const mesh = 2 * flat.filter(Boolean).length > flat.length;
  const inCore = (one: Switch) => !mesh && one.tier >= FIRST_CORE_TIER;
  const parts = components(
    switches.filter((one) => !inCore(one)),
    mesh ? inOneClique : (a, b) => a.tier !== b.tier || hangsOn(a) || hangsOn(b),
  );
  const loose = parts.filter((part) => part.length === 1).flat();
  const whole = parts.filter((part) => part.length > 1);
  const groups = [...whole, ...chunks(loose, LOOSE_GROUP)];
  const title = (index: number) => {
    if (groups.length === 1) return ONLY_POD;
    return `${mesh || index >= whole.length ? "Group" : "Pod"} ${index + 1}`;
  };
  const pods = groups.map((group, index) => ({ title: title(index), switches: group }));
  return { core: switches.filter(inCore), pods, mesh };
}

/** One pod, and the part of the core that it is cabled to. */
export function narrowed(plan: Plan, pod: Pod): Plan {
  const reached = new Set(pod.switches.flatMap(neighbours));
  return { core: plan.core.filter((one) => reached.has(one)), pods: [pod], mesh: plan.mesh };
}
