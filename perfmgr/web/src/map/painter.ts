import type { Reading } from "../reading";
import { type Box, centre, font, shortened } from "../ui/canvas";
import { hatching, type Palette } from "../ui/palette";
import { themed } from "../ui/theme";
import { isDown, isFirstEnd, type Link, type Switch } from "./fabric";
import { cardDetails } from "./labels";
import {
  CAPTION_HEIGHT,
  type Card,
  type Layout,
  type RailBand,
  TITLE_HEIGHT,
  type Tile,
} from "./layout";
import type { Lit, Spotlight } from "./spotlight";
import { aboveOrBelow, along, archOf, beside, type Spot, TagPlacer } from "./tags";

const MOST_HOT_WIRES = 16;
const FEW_WIRES = 64;
const FEW_LIT = 12;
const QUIET = 0.12;
const HOT = 0.25;
const DIMMED = 0.45;
const RADIUS = 4;

export const labelFont = () => font(10.5);

/** Draws a layout, or marks on top of one. */
export class Painter {
  private readonly stripes: CanvasPattern | string;
  /** Where names have been written. */
  private readonly names: Box[] = [];
  private readonly ink = {
    text: themed("text"),
    faint: themed("faint"),
    panel: themed("panel"),
    card: themed("card"),
    wire: themed("wire"),
    accent: themed("accent"),
  };

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly layout: Layout,
    private readonly palette: Palette,
  ) {
    this.stripes = hatching(pen, 4);
  }

  fabric(spotlight?: Spotlight): void {
    const { layout } = this;
    for (const card of layout.cards) this.rounded(card, this.ink.card);
    for (const band of layout.rails) this.rounded(band, this.ink.panel);
    // Cables come first, so that they pass behind every name.
    if (layout.wired || (layout.oneRow && this.palette.plain)) this.quietWires();
    if (!spotlight) this.hotWires();
    for (const [link, cell] of layout.cells) {
      this.box(cell, link.reading, !spotlight || spotlight.links.has(link));
      if (isDown(link)) this.cross(cell);
    }
    const tiles = (named: boolean) => {
      for (const [one, tile] of layout.tiles) {
        if (Boolean(tile.label) === named)
          this.tile(one, tile, !spotlight || spotlight.switches.has(one));
      }
    };
    tiles(false);
    // Behind other pods' cells a lit cable would look dashed, like one that is down.
    if (spotlight) this.litWires(spotlight);
    tiles(true);
    for (const card of layout.cards) this.title(card);
    for (const pattern of layout.patterns) this.caption([pattern.text], pattern, this.ink.card);
    for (const band of layout.rails) this.rail(band);
    if (spotlight) this.litMarks(spotlight);
  }

  /** A switch with all its cables. */
  select(one: Switch): void {
    for (const link of this.coolestFirst(one.cables)) {
      const hot = this.palette.level(link.reading) >= QUIET;
      this.wire(link, hot ? this.colourOf(link) : this.ink.faint, hot ? 2 : 0.7);
    }
    for (const { x, y, width, height, label } of this.layout.tiles.values()) {
      if (label) this.pen.clearRect(x, y, width, height);
    }
    this.outline(this.layout.tiles.get(one), this.ink.accent, 2);
  }

  outline(box: Box | undefined, colour = this.ink.accent, width = 2): void {
    if (!box) return;
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = width;
    this.pen.strokeRect(
      box.x - width / 2,
      box.y - width / 2,
      box.width + width,
      box.height + width,
    );
  }

  private rounded({ x, y, width, height }: Box, colour: string): void {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    this.pen.roundRect(x, y, width, height, RADIUS);
    this.pen.fill();
  }

  private title(card: Card): void {
    const { pen } = this;
    const [x, y] = [card.x + 6, card.y + TITLE_HEIGHT / 2 + 1];
    pen.textAlign = "left";
    pen.font = font(11, 600);
    this.names.push(this.text(card.title, x, y, this.ink.text, this.ink.card));
    const used = pen.measureText(card.title).width + 6;
    pen.font = font(10);
    const fits = (text: string) => pen.measureText(text).width < card.width - used - 10;
    this.names.push(
      this.text(cardDetails(card).find(fits) ?? "", x + used, y, this.ink.faint, this.ink.card),
    );
  }

  /** On a backing, which keeps cables and stripes out of the letters. Gives the backing's box. */
  private text(text: string, x: number, y: number, colour: string, backing: string): Box {
    const { pen } = this;
    const width = pen.measureText(text).width + 2;
    const left = pen.textAlign === "left" ? x - 1 : x - width / 2;
    const box = { x: left, y: y - 5.5, width, height: 11 };
    this.fill(box, backing);
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
    return box;
  }

  /** The first of the texts that fits, in the last line of the box. */
  private caption(texts: string[], box: Box, backing: string): void {
    const { pen } = this;
    pen.font = font(10.5, 600);
    pen.textAlign = "center";
    const text = texts.find((one) => pen.measureText(one).width < box.width - 2) ?? texts.at(-1);
    const y = box.y + box.height - CAPTION_HEIGHT / 2;
    this.names.push(
      this.text(shortened(pen, text ?? "", box.width), centre(box), y, this.ink.text, backing),
    );
  }

  /** Its frame comes after its cells, which would hide it where they are crowded. */
  private rail(band: RailBand): void {
    const { pen } = this;
    pen.strokeStyle = this.ink.faint;
    pen.lineWidth = 1;
    pen.beginPath();
    pen.roundRect(band.x, band.y, band.width, band.height, RADIUS);
    pen.stroke();
    const number = band.leaves[0]?.rail?.number;
    const adapters = [...new Set(band.leaves.map((one) => one.rail?.adapter))].join(", ");
    const texts = [`Rail ${number}: ${adapters}`, `Rail ${number}`, `R${number}`, `${number}`];
    this.caption(texts, band, this.ink.panel);
  }

  private tile(one: Switch, tile: Tile, lit: boolean): void {
    this.box(tile, one.worst, lit);
    if (tile.width > 14) this.outline(tile, this.ink.wire, 1);
    if (tile.label) this.label(tile, one.worst, lit);
    if (!one.present || [...one.cables, ...one.others].some(isDown)) {
      const corner = { x: tile.x - 2, y: tile.y - 2, width: 6, height: 6 };
      this.cross(one.present ? corner : tile);
    }
  }

  private label(tile: Tile, reading: Reading, lit: boolean): void {
    const { pen, ink } = this;
    pen.save();
    pen.font = labelFont();
    pen.textAlign = "center";
    pen.translate(centre(tile), tile.y + tile.height / 2);
    if (tile.upright) pen.rotate(-Math.PI / 2);
    const text = shortened(pen, tile.label, tile.upright ? tile.height : tile.width);
    const colour = !lit ? ink.faint : this.palette.level(reading) > 0.55 ? ink.panel : ink.text;
    this.text(text, 0, 0.5, colour, this.palette.colour(reading) ? "transparent" : ink.card);
    pen.restore();
    this.names.push(tile);
  }

  private box(box: Box, reading: Reading, lit: boolean): void {
    // With the gap beside it, through which a cable would look dashed, like one that is down.
    this.fill({ ...box, width: box.width + 1, height: box.height + 1 }, this.ink.card);
    this.pen.globalAlpha = lit ? 1 : DIMMED;
    this.fill(box, this.palette.colour(reading) ?? this.stripes);
    this.pen.globalAlpha = 1;
  }

  private cross(box: Box): void {
    const { pen } = this;
    const [x, y] = [centre(box), box.y + box.height / 2];
    const reach = Math.max(3, Math.min(box.width, box.height) / 2 - 1);
    pen.strokeStyle = this.ink.text;
    pen.lineWidth = 1.5;
    pen.beginPath();
    for (const side of [-reach, reach]) {
      pen.moveTo(x - reach, y - side);
      pen.lineTo(x + reach, y + side);
    }
    pen.stroke();
  }

  private coolestFirst(links: Link[]): Link[] {
    const level = (link: Link) => this.palette.level(link.reading);
    return [...links].sort((a, b) => level(a) - level(b));
  }

  private colourOf(link: Link): string {
    return this.palette.colour(link.reading) ?? this.ink.faint;
  }

  private cablesInSight(): Link[] {
    const { tiles } = this.layout;
    const inSight = (link: Link) => isFirstEnd(link) && link.far.owner && tiles.has(link.far.owner);
    return [...tiles.keys()].flatMap((one) => one.cables.filter(inSight));
  }

  private quietWires(): void {
    const pairs = new Map(
      this.cablesInSight().map((link) => [link.near.name + link.far.name, link]),
    );
    const width = !this.layout.wired ? 0.15 : pairs.size > FEW_WIRES ? 0.4 : 1.2;
    for (const link of pairs.values()) this.wire(link, this.ink.wire, width);
  }

  /** Of a large fabric, only the hottest. */
  private hotWires(): void {
    const { wired } = this.layout;
    const level = (link: Link) => this.palette.level(link.reading);
    const hot = this.coolestFirst(
      this.cablesInSight().filter((link) => level(link) >= (wired ? QUIET : HOT)),
    );
    for (const link of wired ? hot : hot.slice(-MOST_HOT_WIRES)) {
      this.wire(link, this.colourOf(link), 0.8 + 1.4 * level(link));
    }
  }

  private litWires({ lit }: Spotlight): void {
    for (const link of this.coolestFirst(lit.flatMap((one) => (!one.colour && one.link) || []))) {
      this.wire(link, this.ink.faint, 2.6);
      this.wire(link, this.colourOf(link), 1.8);
    }
    const width = lit.filter((one) => one.colour).length > FEW_LIT ? 1.6 : 4;
    for (const { link, colour } of lit) if (link && colour) this.wire(link, themed(colour), width);
  }

  private litMarks({ lit }: Spotlight): void {
    const { cells, tiles } = this.layout;
    const tags = new Map<Link | Box, { spots: Spot[]; all: Lit[] }>();
    for (const one of lit) {
      const { link, owner, colour } = one;
      const cell = link && cells.get(link);
      const [near, far] = [tiles.get(owner), link?.far.owner && tiles.get(link.far.owner)];
      // A cable has been drawn, unless it leaves the pod that is enlarged or returns to its switch.
      const wire = near && far && near !== far && along(near, far);
      const box = cell ?? near ?? far;
      if (!box) continue;
      if (cell && colour && this.palette.plain) this.fill(cell, themed(colour));
      if (!colour) this.outline(cell, this.ink.text, 1);
      else if (!wire) this.outline(box, themed(colour), 2);
      const key = (wire && link) || box;
      const spots = wire || (cell ? beside(cell) : aboveOrBelow(box));
      if (one.tag) tags.set(key, { spots, all: [one, ...(tags.get(key)?.all ?? [])] });
    }
    const width = this.pen.canvas.width / devicePixelRatio;
    const placer = new TagPlacer({ width, height: this.layout.height }, this.names);
    for (const { spots, all } of [...tags.values()].reverse()) {
      const text = [...new Set(all.map((one) => one.tag))].join(", ");
      this.tag(text, spots, themed(all[0]?.colour ?? "accent"), placer);
    }
  }

  private tag(text: string, spots: Spot[], colour: string, placer: TagPlacer): void {
    const { pen } = this;
    pen.font = font(11, 700);
    pen.textAlign = "center";
    const box = placer.place(spots, pen.measureText(text).width);
    if (!box) return;
    this.rounded(box, colour);
    pen.fillStyle = this.ink.panel;
    pen.fillText(text, centre(box), box.y + box.height / 2 + 0.5);
  }

  private fill({ x, y, width, height }: Box, colour: string | CanvasPattern): void {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  private wire(link: Link, colour: string, width: number): void {
    const { pen, layout } = this;
    const near = layout.tiles.get(link.near.owner);
    const far = link.far.owner && layout.tiles.get(link.far.owner);
    if (!near || !far) return;
    const [upper, lower] = near.y <= far.y ? [near, far] : [far, near];
    pen.strokeStyle = colour;
    pen.lineWidth = width;
    pen.setLineDash(isDown(link) ? [3, 3] : []);
    pen.beginPath();
    pen.moveTo(centre(lower), lower.y);
    if (upper.y === lower.y) {
      const top = lower.y - archOf(upper, lower);
      pen.bezierCurveTo(centre(lower), top, centre(upper), top, centre(upper), upper.y);
    } else {
      pen.lineTo(centre(upper), upper.y + upper.height);
    }
    pen.stroke();
    pen.setLineDash([]);
  }
}
