import { clamp } from "../numbers";
import type { Reading } from "../reading";
import { type Box, font } from "../ui/canvas";
import { hatching, type Palette } from "../ui/palette";
import { themed } from "../ui/theme";
import { isDown, isFirstEnd, type Link, linkReading, type Switch } from "./fabric";
import { cardDetails, labelChoices } from "./labels";
import { type Card, type Layout, TITLE_HEIGHT } from "./layout";
import type { Spotlight } from "./spotlight";

const MOST_HOT_WIRES = 16;
const FEW_WIRES = 64;
const QUIET = 0.12;
const HOT = 0.25;
const DIMMED = 0.45;

const centre = (box: Box) => box.x + box.width / 2;

/** Draws a layout, or marks on top of one. */
export class Painter {
  private readonly stripes: CanvasPattern | string;
  private readonly ink = {
    text: themed("text"),
    faint: themed("faint"),
    panel: themed("panel"),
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
    const { pen, layout } = this;
    for (const card of layout.cards) this.card(card);
    if (layout.wired) this.quietWires();
    for (const [link, cell] of layout.cells) {
      pen.globalAlpha = !spotlight || spotlight.victims.has(link) ? 1 : DIMMED;
      this.box(cell, linkReading(link));
      if (isDown(link)) this.cross(cell);
    }
    for (const card of layout.cards) this.tiles(card, spotlight);
    pen.globalAlpha = 1;
    // Behind the tiles they would look dashed, like cables that are down.
    if (spotlight) this.episodeWires(spotlight);
    else this.hotWires();
    for (const card of layout.cards) this.title(card);
    if (spotlight) this.episodeMarks(spotlight);
  }

  /** A switch with all its cables. */
  select(one: Switch): void {
    for (const link of this.coolestFirst(one.cables)) {
      const hot = this.palette.level(linkReading(link)) >= QUIET;
      this.wire(link, hot ? this.colourOf(link) : this.ink.faint, hot ? 2 : 0.7);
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

  private card({ x, y, width, height }: Card): void {
    this.pen.fillStyle = themed("card");
    this.pen.beginPath();
    this.pen.roundRect(x, y, width, height, 5);
    this.pen.fill();
  }

  private title(card: Card): void {
    const { pen } = this;
    const [x, y] = [card.x + 6, card.y + TITLE_HEIGHT / 2 + 1];
    pen.textAlign = "left";
    pen.font = font(11, 600);
    pen.fillStyle = this.ink.text;
    pen.fillText(card.title, x, y);
    const used = pen.measureText(card.title).width + 6;
    pen.font = font(10);
    pen.fillStyle = this.ink.faint;
    const fits = (text: string) => pen.measureText(text).width < card.width - used - 10;
    pen.fillText(cardDetails(card).find(fits) ?? "", x + used, y);
  }

  private tiles(card: Card, spotlight?: Spotlight): void {
    const { pen } = this;
    pen.font = font(10.5);
    pen.textAlign = "center";
    for (const tier of new Set(card.switches.map((one) => one.tier))) {
      const peers = card.switches.filter((one) => one.tier === tier);
      const label = this.labeller(peers);
      for (const one of peers) {
        const tile = this.layout.tiles.get(one);
        if (!tile) continue;
        pen.globalAlpha = !spotlight || spotlight.switches.has(one) ? 1 : DIMMED;
        this.box(tile, one.worst);
        if (tile.width > 12) this.outline(tile, this.ink.wire, 1);
        pen.fillStyle = this.palette.level(one.worst) > 0.55 ? this.ink.panel : this.ink.text;
        if (label) pen.fillText(label(one.name), centre(tile), tile.y + tile.height / 2 + 0.5);
        if (!one.present) this.cross(tile);
        else if (one.cables.some(isDown))
          this.cross({ x: tile.x - 2, y: tile.y - 2, width: 6, height: 6 });
      }
    }
  }

  private labeller(peers: Switch[]): ((name: string) => string) | undefined {
    const tile = peers[0] && this.layout.tiles.get(peers[0]);
    if (!tile || tile.height < 12) return undefined;
    const names = peers.map((one) => one.name);
    const fits = (text: string) => this.pen.measureText(text).width <= tile.width - 2;
    return labelChoices(names).find((label) => names.map(label).every(fits));
  }

  private box({ x, y, width, height }: Box, reading: Reading): void {
    this.pen.fillStyle = this.palette.colour(reading) ?? this.stripes;
    this.pen.fillRect(x, y, width, height);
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
    const level = (link: Link) => this.palette.level(linkReading(link));
    return [...links].sort((a, b) => level(a) - level(b));
  }

  private colourOf(link: Link): string {
    return this.palette.colour(linkReading(link)) ?? this.ink.faint;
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
    const width = pairs.size > FEW_WIRES ? 0.4 : 1.2;
    for (const link of pairs.values()) this.wire(link, this.ink.wire, width);
  }

  /** Of a large fabric, only the hottest. */
  private hotWires(): void {
    const { wired } = this.layout;
    const level = (link: Link) => this.palette.level(linkReading(link));
    const hot = this.coolestFirst(
      this.cablesInSight().filter((link) => level(link) >= (wired ? QUIET : HOT)),
    );
    for (const link of wired ? hot : hot.slice(-MOST_HOT_WIRES)) {
      this.wire(link, this.colourOf(link), 0.8 + 1.4 * level(link));
    }
  }

  private episodeWires({ root, victims }: Spotlight): void {
    for (const link of this.coolestFirst([...victims])) {
      this.wire(link, this.ink.faint, 2.6);
      this.wire(link, this.colourOf(link), 1.8);
    }
    if (root) this.wire(root, this.ink.accent, 4.5);
  }

  private episodeMarks({ root, victims }: Spotlight): void {
    const { pen, layout } = this;
    for (const link of victims) this.outline(layout.cells.get(link), this.ink.text, 1);
    const box = root && (layout.cells.get(root) ?? layout.tiles.get(root.near.owner));
    if (!box) return;
    this.outline(box, this.ink.accent, 3);
    const x = clamp(centre(box), 20, pen.canvas.width / devicePixelRatio - 20);
    pen.fillStyle = this.ink.accent;
    pen.beginPath();
    pen.roundRect(x - 20, box.y - 20, 40, 16, 4);
    pen.fill();
    pen.font = font(11, 700);
    pen.textAlign = "center";
    pen.fillStyle = this.ink.panel;
    pen.fillText("root", x, box.y - 11.5);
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
      const top = lower.y - Math.min(14 + Math.abs(upper.x - lower.x) / 5, 80);
      pen.bezierCurveTo(centre(lower), top, centre(upper), top, centre(upper), upper.y);
    } else {
      pen.lineTo(centre(upper), upper.y + upper.height);
    }
    pen.stroke();
    pen.setLineDash([]);
  }
}
