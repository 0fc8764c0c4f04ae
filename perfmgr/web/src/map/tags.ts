// Where the tags of what is lit stand, so that they cover no switch's name.
import { clamp } from "../numbers";
import { type Box, centre, overlap } from "../ui/canvas";

const HEIGHT = 16;
const GAP = 3;
const PADDING = 6;
// Places on a cable, from its middle outwards.
const SHARES = Array.from(
  { length: 39 },
  (_, index) => 0.5 + ((-1) ** index * Math.ceil(index / 2)) / 40,
);

/** A tag's middle. With `clear`, the tag stands that far to its right, or its left if negative. */
export interface Spot {
  x: number;
  y: number;
  clear?: number;
}

/** How far a cable within a row arches above it. */
export const archOf = (a: Box, b: Box) => Math.min(14 + Math.abs(a.x - b.x) / 5, 80);

/** On the cable between two tiles. */
export function along(a: Box, b: Box): Spot[] {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  if (a.y === b.y) return [{ x: (centre(a) + centre(b)) / 2, y: a.y - 0.75 * archOf(a, b) }];
  const between = (from: number, to: number, share: number) => from + share * (to - from);
  return SHARES.map((share) => ({
    x: between(centre(upper), centre(lower), share),
    y: between(upper.y + upper.height, lower.y, share),
  }));
}

export function aboveOrBelow(tile: Box): Spot[] {
  const reach = GAP + HEIGHT / 2;
  return [tile.y - reach, tile.y + tile.height + reach].map((y) => ({ x: centre(tile), y }));
}

export function beside(cell: Box): Spot[] {
  const clear = cell.width / 2 + GAP;
  const heights = [cell.y + HEIGHT / 2 - 1, cell.y + cell.height - HEIGHT / 2];
  return heights.flatMap((y) => [clear, -clear].map((clear) => ({ x: centre(cell), y, clear })));
}

/** Gives each tag a place of its own, off the names if it can. */
export class TagPlacer {
  private readonly tags: Box[] = [];

  constructor(
    private readonly room: { width: number; height: number },
    private readonly names: Box[],
  ) {}

  /** The best spot comes first. There is no place if other tags have them all. */
  place(spots: Spot[], textWidth: number): Box | undefined {
    const avoids = (others: Box[]) => (box: Box) => !others.some((other) => overlap(box, other));
    const free = spots.flatMap((spot) => this.boxAt(spot, textWidth)).filter(avoids(this.tags));
    const box = free.find(avoids(this.names)) ?? free[0];
    if (box) this.tags.push(box);
    return box;
  }

  /** None where it would be pushed onto the cell that it stands beside. */
  private boxAt({ x, y, clear }: Spot, textWidth: number): Box | [] {
    const width = textWidth + 2 * PADDING;
    const wanted = !clear ? x - width / 2 : x + clear - (clear < 0 ? width : 0);
    const left = clamp(wanted, 0, this.room.width - width);
    if (clear && left !== wanted) return [];
    const top = clamp(y - HEIGHT / 2, 0, this.room.height - HEIGHT);
    return { x: left, y: top, width, height: HEIGHT };
  }
}
