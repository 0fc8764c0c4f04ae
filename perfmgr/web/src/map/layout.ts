// Places the core above the pods, each tier in a row, and each switch's hosts below it.
import { clamp } from "../numbers";
import type { Box } from "../ui/canvas";
import { type Link, neighbours, type Switch } from "./fabric";
import { chunks, type Plan, type Pod } from "./pods";

export interface Card extends Box {
  title: string;
  switches: Switch[];
  /** The core is none. */
  pod?: Pod;
}

export interface Layout {
  height: number;
  cards: Card[];
  tiles: Map<Switch, Box>;
  cells: Map<Link, Box>;
  /** Whether there are few enough cables to draw the quiet ones too. */
  wired: boolean;
}

export const TITLE_HEIGHT = 20;
const PADDING = 5;
const CARD_GAP = 6;
const NARROWEST_CARD = 90;
const MOST_WIRES = 400;
// The room for one switch, the best first.
const PITCHES = [132, 110, 92, 76, 64, 56, 48, 40, 34, 29, 25, 21, 18, 15, 13, 11, 9, 8, 7, 6, 5];
const SMALLEST_IN_ONE_ROW = 21;
// A pod that has the map to itself should have room for names.
const SMALLEST_NAMED = 40;

function tiersOf(switches: Switch[]): Switch[][] {
  const tiers = [...new Set(switches.map((one) => one.tier))].sort((a, b) => b - a);
  return tiers.map((tier) => switches.filter((one) => one.tier === tier));
}

function widthOf(pod: Pod, pitch: number): number {
  const columns = Math.max(...tiersOf(pod.switches).map((tier) => tier.length));
  return Math.max(columns * pitch + 2 * PADDING, NARROWEST_CARD);
}

function rowsOf(pods: Pod[], pitch: number, width: number): Pod[][] {
  const rows: Pod[][] = [];
  let used = width;
  for (const pod of pods) {
    const needed = widthOf(pod, pitch);
    if (used + needed > width) {
      rows.push([]);
      used = 0;
    }
    rows.at(-1)?.push(pod);
    used += needed + CARD_GAP;
  }
  return rows;
}

function fitsOneRow({ pods }: Plan, pitch: number, width: number): boolean {
  return pods.reduce((sum, pod) => sum + widthOf(pod, pitch) + CARD_GAP, -CARD_GAP) <= width;
}

class Placer {
  readonly cards: Card[] = [];
  readonly tiles = new Map<Switch, Box>();
  /** Between tiers, where the cables run. */
  private readonly air: number;
  readonly height: number;
  /** No cable has to pass a row of switches. */
  readonly oneRow: boolean;

  constructor(
    private readonly plan: Plan,
    private readonly width: number,
    room: number,
    pitch: number,
  ) {
    const rows = rowsOf(plan.pods, pitch, width);
    this.oneRow = fitsOneRow(plan, pitch, width);
    this.air = this.oneRow ? clamp(room / 4, 60, 170) : clamp(pitch - 4, 3, 40);
    let y = plan.core.length > 0 ? this.placeCore(pitch) + Math.max(this.air * 0.8, CARD_GAP) : 0;
    const fullest = Math.max(...rows.map((row) => this.naturalWidth(row, pitch)));
    for (const row of rows) {
      const natural = row === rows.at(-1) ? fullest : this.naturalWidth(row, pitch);
      y = this.placeRow(row, y, pitch, natural) + CARD_GAP;
    }
    this.height = y;
  }

  private naturalWidth(row: Pod[], pitch: number): number {
    return row.reduce((sum, pod) => sum + Math.min(widthOf(pod, pitch), this.width) + CARD_GAP, 0);
  }

  private placeCore(podPitch: number): number {
    const { core: switches } = this.plan;
    const pitch = clamp(
      (this.width - 2 * PADDING) / switches.length - 1,
      12,
      Math.max(podPitch * 2, 12),
    );
    const title = "Core";
    return this.placeCard({ title, switches, x: 0, y: 0, width: this.width, height: 0 }, pitch);
  }

  /** Stretches the row to the whole width, and gives its bottom. */
  private placeRow(row: Pod[], y: number, pitch: number, natural: number): number {
    const stretch = (this.width + CARD_GAP) / natural;
    let [x, bottom] = [0, y];
    for (const pod of row) {
      const width = this.naturalWidth([pod], pitch) * stretch - CARD_GAP;
      bottom = Math.max(bottom, this.placeCard({ ...pod, pod, x, y, width, height: 0 }, pitch));
      x += width + CARD_GAP;
    }
    for (const card of this.cards.slice(-row.length)) card.height = bottom - y;
    return bottom;
  }

  private placeCard(card: Card, pitch: number): number {
    const inner = card.width - 2 * PADDING;
    const width = pitch - clamp(Math.round(pitch / 9), 1, 8);
    const height = Math.round(clamp(pitch * 0.7, 8, 26));
    const lineGap = pitch < SMALLEST_NAMED ? 2 : 6;
    let y = card.y + TITLE_HEIGHT + (this.plan.mesh ? Math.min(this.air, 60) : 0);
    for (const [index, tier] of tiersOf(card.switches).entries()) {
      if (index > 0) y += this.air;
      const lines = Math.ceil(tier.length / Math.max(1, Math.floor(inner / pitch + 0.01)));
      const columns = Math.ceil(tier.length / lines);
      for (const line of chunks(tier, columns)) {
        for (const [column, one] of line.entries()) {
          const x = Math.round(card.x + PADDING + ((column + 0.5) * inner) / columns - width / 2);
          this.tiles.set(one, { x, y, width, height });
        }
        const hosts = Math.max(...line.map((one) => one.hosts.length));
        const grid = hostGrid(width);
        y += height + lineGap + (hosts > 0 ? Math.ceil(hosts / grid.columns) * grid.height + 2 : 0);
      }
    }
    card.height = y + PADDING - lineGap - card.y;
    this.cards.push(card);
    return card.y + card.height;
  }
}

function hostGrid(tileWidth: number) {
  const columns = Math.max(1, Math.floor((tileWidth + 1) / (tileWidth > 45 ? 16 : 11)));
  const width = (tileWidth + 1) / columns;
  return { columns, width, height: Math.round(columns > 1 ? width : Math.max(3, width / 2)) };
}

function hostCells(tiles: Layout["tiles"]): Layout["cells"] {
  const cells: Layout["cells"] = new Map();
  for (const [one, tile] of tiles) {
    const { columns, width, height } = hostGrid(tile.width);
    for (const [index, link] of one.hosts.entries()) {
      const x = Math.round(tile.x + (index % columns) * width);
      const y = tile.y + tile.height + 3 + Math.floor(index / columns) * height;
      cells.set(link, {
        x,
        y,
        width: Math.floor(width) - 1,
        height: height - (height > 3 ? 1 : 0),
      });
    }
  }
  return cells;
}

/** As large as fits in `height`, or else as small as can be. */
export function layOut(plan: Plan, width: number, height: number): Layout {
  const smallest = plan.pods.length > 1 ? SMALLEST_IN_ONE_ROW : SMALLEST_NAMED;
  const oneRow = PITCHES.filter((pitch) => pitch >= smallest && fitsOneRow(plan, pitch, width));
  let placed = new Placer(plan, width, height, PITCHES.at(-1) ?? 0);
  for (const pitch of [...oneRow, ...PITCHES]) {
    const attempt = new Placer(plan, width, height, pitch);
    if (attempt.height > Math.max(height, placed.height)) continue;
    placed = attempt;
    break;
  }
  const { cards, tiles } = placed;
  let ends = 0;
  for (const one of tiles.keys()) ends += new Set(neighbours(one).filter((n) => tiles.has(n))).size;
  return {
    height: placed.height,
    cards,
    tiles,
    cells: hostCells(tiles),
    wired: (placed.oneRow || plan.mesh) && ends <= 2 * MOST_WIRES,
  };
}
