// Places the core above the pods, each tier in a row, and each switch's hosts below it.
import { clamp } from "../numbers";
import type { Box } from "../ui/canvas";
import { type Link, neighbours, type Switch } from "./fabric";
import { shortLabels } from "./labels";
import { chunks, type Plan, type Pod } from "./pods";

export interface Card extends Box {
  title: string;
  switches: Switch[];
  /** The core is none. */
  pod?: Pod;
}

export interface Tile extends Box {
  /** Empty where there are too many switches to name. */
  label: string;
  /** The label reads from the bottom up. */
  upright: boolean;
}

/** The leaves of one rail that stand side by side, with their hosts and a line for a caption. */
export interface RailBand extends Box {
  leaves: Switch[];
}

export interface Layout {
  height: number;
  cards: Card[];
  tiles: Map<Switch, Tile>;
  cells: Map<Link, Box>;
  /** Above a row of tiles, what their labels leave out of their names. */
  patterns: (Box & { text: string })[];
  rails: RailBand[];
  /** Whether there are few enough cables to draw the quiet ones too. */
  wired: boolean;
  /** The pods stand side by side, so no cable crosses another pod. */
  oneRow: boolean;
}

/** The width of a label. */
export type Measure = (text: string) => number;

export const TITLE_HEIGHT = 20;
export const CAPTION_HEIGHT = 15;
const PADDING = 5;
const CARD_GAP = 6;
const NARROWEST_CARD = 90;
const MOST_WIRES = 400;
// Up to this many, names matter more than fitting the window.
const MOST_NAMED = 640;
// The room for one switch, the best first.
const PITCHES = [132, 92, 64, 48, 40, 34, 29, 25, 21, 18, 15, 13, 12, 11, 9, 8, 7, 6, 5];
const NAMED_PITCH = 12;
const LABEL_MARGIN = 8;
const LONGEST_LABEL = 280;
const WIDEST_UPRIGHT = 44;
const LEAST_AIR = 44;
const MOST_AIR = 260;

/** The highest first. The leaves of a rail stand together, before those of none. */
function tiersOf(switches: Switch[]): Switch[][] {
  const tiers = [...new Set(switches.map((one) => one.tier))].sort((a, b) => b - a);
  const rail = (one: Switch) => one.rail?.number ?? Number.MAX_SAFE_INTEGER;
  const byRail = [...switches].sort((a, b) => rail(a) - rail(b));
  return tiers.map((tier) => byRail.filter((one) => one.tier === tier));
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

function widthIn(room: number): number {
  return Math.floor(room) - clamp(Math.round(room / 9), 1, 8);
}

/** A tier's tiles lie flat if their names fit that way, and otherwise stand upright. */
function namedTiles(names: string[], room: number, measure: Measure) {
  const length = (labels: string[]) => Math.ceil(Math.max(...labels.map(measure))) + LABEL_MARGIN;
  const widest = widthIn(room);
  const short = shortLabels(names);
  const flat = [{ pattern: "", labels: names }, short].find((one) => length(one.labels) <= widest);
  if (flat) {
    const width = Math.min(widest, Math.max(length(flat.labels), 120));
    return { ...flat, upright: false, width, height: 24 };
  }
  const height = Math.min(length(short.labels), LONGEST_LABEL);
  return { ...short, upright: true, width: Math.min(widest, WIDEST_UPRIGHT), height };
}

function blankTiles(pitch: number) {
  const height = Math.round(clamp(pitch * 0.7, 8, 26));
  return { pattern: "", labels: [], upright: false, width: widthIn(pitch), height };
}

function hostGrid(tileWidth: number) {
  const columns = Math.max(1, Math.floor((tileWidth + 1) / (tileWidth > 45 ? 14 : 10)));
  const width = (tileWidth + 1) / columns;
  return { columns, width, height: Math.round(clamp(width / (columns > 1 ? 1.25 : 2.5), 3, 12)) };
}

interface Spacing {
  pitch: number;
  /** Between tiers, where the cables run. */
  air: number;
  /** None for tiles without names. */
  measure?: Measure;
}

class Placer implements Layout {
  readonly cards: Card[] = [];
  readonly tiles: Layout["tiles"] = new Map();
  readonly cells: Layout["cells"] = new Map();
  readonly patterns: Layout["patterns"] = [];
  readonly rails: RailBand[] = [];
  readonly height: number;
  readonly oneRow: boolean;

  constructor(
    private readonly plan: Plan,
    private readonly width: number,
    private readonly spacing: Spacing,
  ) {
    const rows = rowsOf(plan.pods, spacing.pitch, width);
    this.oneRow = rows.length === 1;
    let y = plan.core.length > 0 ? this.placeCore() + Math.max(spacing.air * 0.8, CARD_GAP) : 0;
    const fullest = Math.max(...rows.map((row) => this.naturalWidth(row)));
    for (const row of rows) {
      y = this.placeRow(row, y, row === rows.at(-1) ? fullest : this.naturalWidth(row)) + CARD_GAP;
    }
    this.height = Math.ceil(y);
  }

  get wired(): boolean {
    const inSight = (one: Switch) => new Set(neighbours(one).filter((far) => this.tiles.has(far)));
    const ends = [...this.tiles.keys()].reduce((sum, one) => sum + inSight(one).size, 0);
    return (this.oneRow || this.plan.mesh) && ends <= 2 * MOST_WIRES;
  }

  private naturalWidth(row: Pod[]): number {
    const own = (pod: Pod) => Math.min(widthOf(pod, this.spacing.pitch), this.width);
    return row.reduce((sum, pod) => sum + own(pod) + CARD_GAP, 0);
  }

  private placeCore(): number {
    const { core: switches } = this.plan;
    const room = (this.width - 2 * PADDING) / switches.length - 1;
    const pitch = clamp(room, 12, Math.max(this.spacing.pitch * 2, 12));
    const card = { title: "Core", switches, x: 0, y: 0, width: this.width, height: 0 };
    return this.placeCard(card, pitch);
  }

  /** Stretches the row to the whole width, and gives its bottom. */
  private placeRow(row: Pod[], y: number, natural: number): number {
    const stretch = (this.width + CARD_GAP) / natural;
    let [x, bottom] = [0, y];
    for (const pod of row) {
      const width = this.naturalWidth([pod]) * stretch - CARD_GAP;
      const card = { ...pod, pod, x, y, width, height: 0 };
      bottom = Math.max(bottom, this.placeCard(card, this.spacing.pitch));
      x += width + CARD_GAP;
    }
    for (const card of this.cards.slice(-row.length)) card.height = bottom - y;
    return bottom;
  }

  private placeCard(card: Card, pitch: number): number {
    const { air } = this.spacing;
    let y = card.y + TITLE_HEIGHT + (this.plan.mesh ? Math.min(air, 60) : 0);
    for (const [index, tier] of tiersOf(card.switches).entries()) {
      y = this.placeTier(card, tier, Math.round(index > 0 ? y + air : y), pitch);
    }
    card.height = y + PADDING - card.y;
    this.cards.push(card);
    return card.y + card.height;
  }

  /** In several lines if need be. Gives its bottom. */
  private placeTier(card: Card, tier: Switch[], top: number, pitch: number): number {
    const { measure } = this.spacing;
    const [left, inner] = [card.x + PADDING, card.width - 2 * PADDING];
    const fitting = Math.max(1, Math.floor(inner / (measure ? NAMED_PITCH : pitch) + 0.01));
    const columns = Math.ceil(tier.length / Math.ceil(tier.length / fitting));
    const room = inner / columns;
    const names = tier.map((one) => one.name);
    const { pattern, labels, ...shape } = measure
      ? namedTiles(names, room, measure)
      : blankTiles(pitch);
    const lineGap = measure ? 6 : 2;
    let y = top;
    if (pattern) {
      this.patterns.push({ text: pattern, x: left, y, width: inner, height: CAPTION_HEIGHT });
      y += CAPTION_HEIGHT + 2;
    }
    for (const [number, line] of chunks(tier, columns).entries()) {
      const bottoms = line.map((one, column) => {
        const x = Math.round(left + (column + 0.5) * room - shape.width / 2);
        return this.placeSwitch(one, {
          ...shape,
          x,
          y,
          label: labels[number * columns + column] ?? "",
        });
      });
      const railed = measure && line.some((one) => one.rail);
      const height = Math.max(...bottoms) - y + (railed ? CAPTION_HEIGHT + 2 : 0);
      if (railed) this.placeRails(line, { x: left, y, width: room, height });
      y += height + lineGap;
    }
    return y - lineGap;
  }

  /** Gives the bottom of its hosts. */
  private placeSwitch(one: Switch, tile: Tile): number {
    this.tiles.set(one, tile);
    const { columns, width, height } = hostGrid(tile.width);
    let bottom = tile.y + tile.height;
    for (const [index, link] of one.hosts.entries()) {
      const x = Math.round(tile.x + (index % columns) * width);
      const y = tile.y + tile.height + 2 + Math.floor(index / columns) * height;
      const size = { width: Math.floor(width) - 1, height: height - (height > 3 ? 1 : 0) };
      this.cells.set(link, { x, y, ...size });
      bottom = y + height;
    }
    return bottom;
  }

  /** `first` is the room of the line's first switch. */
  private placeRails(line: Switch[], first: Box): void {
    for (const number of new Set(line.flatMap((one) => one.rail?.number ?? []))) {
      const on = (one: Switch) => one.rail?.number === number;
      const [x, leaves] = [first.x + line.findIndex(on) * first.width, line.filter(on)];
      const width = leaves.length * first.width;
      this.rails.push({ leaves, x, y: first.y - 3, width, height: first.height + 3 });
    }
  }
}

/** Every switch has its name, even if the map must then be scrolled. */
function withNames(plan: Plan, width: number, height: number, measure: Measure): Layout {
  const rows = (pitch: number) => rowsOf(plan.pods, pitch, width).length;
  const fits = (pitch: number) => plan.pods.every((pod) => widthOf(pod, pitch) <= width);
  const roomy = PITCHES.find((pitch) => fits(pitch) && rows(pitch) <= rows(NAMED_PITCH));
  const pitch = Math.max(roomy ?? 0, NAMED_PITCH);
  const placed = (air: number) => new Placer(plan, width, { pitch, air, measure });
  if (rows(pitch) > 1) return placed(LEAST_AIR / 2);
  const spare = height - placed(0).height;
  const gaps = tiersOf([...plan.core, ...plan.pods.flatMap((pod) => pod.switches)]).length - 1;
  return placed(clamp(spare / Math.max(gaps, 1), LEAST_AIR, MOST_AIR));
}

/** As large as fits in `height`, or else as small as can be. */
function withoutNames(plan: Plan, width: number, height: number): Layout {
  const placed = (pitch: number) =>
    new Placer(plan, width, { pitch, air: clamp(pitch - 4, 3, 40) });
  return placed(PITCHES.find((pitch) => placed(pitch).height <= height) ?? Math.min(...PITCHES));
}

export function layOut(plan: Plan, width: number, height: number, measure: Measure): Layout {
  const switches = plan.pods.reduce((sum, pod) => sum + pod.switches.length, plan.core.length);
  return switches <= MOST_NAMED || plan.pods.length === 1
    ? withNames(plan, width, height, measure)
    : withoutNames(plan, width, height);
}
