// Where the tags of what is lit stand, so that they cover no switch's name.
import { clamp } from "../numbers";
import { type Box, centre } from "../ui/canvas";

const HEIGHT = 16;
const GAP = 3;
const PADDING = 6;

/** A tag's middle. With `clear`, the tag stands that far to one side of it instead. */
export interface Spot {
  x: number;
  y: number;
  clear?: number;
}

/** How far a cable within a row arches above it. */
export const archOf = (a: Box, b: Box) => Math.min(14 + Math.abs(a.x - b.x) / 5, 80);

/** On the cable between two tiles. */
export function middleOf(a: Box, b: Box): Spot {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  const y = a.y === b.y ? a.y - 0.75 * archOf(a, b) : (upper.y + upper.height + lower.y) / 2;
  return { x: (centre(a) + centre(b)) / 2, y };
}

export function above(tile: Box): Spot {
  return { x: centre(tile), y: tile.y - GAP - HEIGHT / 2 };
}

export function beside(cell: Box): Spot {
  return { x: centre(cell), y: cell.y + HEIGHT / 2 - 1, clear: cell.width / 2 + GAP };
}

export function tagBox(
  { x, y, clear }: Spot,
  text: number,
  room: { width: number; height: number },
): Box {
  const width = text + 2 * PADDING;
  const fitsRight = x + (clear ?? 0) + width <= room.width;
  const left = !clear ? x - width / 2 : fitsRight ? x + clear : x - clear - width;
  return {
    x: clamp(left, 0, room.width - width),
    y: clamp(y - HEIGHT / 2, 0, room.height - HEIGHT),
    width,
    height: HEIGHT,
  };
}
