import { countOf } from "../format";
import { type Reading, readingText } from "../reading";
import { changedUrl, currentRoute, go, viewUrl } from "../route";
import { type Box, holds, prepare } from "../ui/canvas";
import { type Child, h, onResize } from "../ui/dom";
import type { Palette } from "../ui/palette";
import { Tooltip } from "../ui/tooltip";
import { census, endName, isDown, type Link, linksOf, linkUrl, type Switch } from "./fabric";
import { type Card, type Layout, layOut } from "./layout";
import { labelFont, Painter } from "./painter";
import type { Plan } from "./pods";
import type { Spotlight } from "./spotlight";

export interface Scene {
  plan: Plan;
  palette: Palette;
  selected?: Switch;
  spotlight?: Spotlight;
}

/** What the pointer or the keyboard is on. */
interface Target {
  box: Box;
  lines: Child[];
  url?: string;
  owner?: Switch;
}

// What the header, the replay controls and the legend take of the window.
const AROUND = 330;
const SHORTEST = 420;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function nearestTowards(tiles: Layout["tiles"], from: Box, [dx, dy]: [number, number]) {
  let best: { one: Switch; cost: number } | undefined;
  for (const [one, { x, y }] of tiles) {
    const ahead = (x - from.x) * dx + (y - from.y) * dy;
    const cost = ahead + (dx ? 20 * Math.abs(y - from.y) : Math.abs(x - from.x));
    if (ahead > 0 && (!best || cost < best.cost)) best = { one, cost };
  }
  return best?.one;
}

/** The map itself. What is marked has a canvas of its own, so that pointing redraws little. */
export class Picture {
  private readonly base = h("canvas");
  private readonly marks = h("canvas");
  private readonly tooltip = new Tooltip();
  private readonly frame = h(
    "div",
    { class: "layers", tabindex: 0, role: "application", "aria-label": "Map of the fabric" },
    this.base,
    this.marks,
  );
  readonly element = h("div", {}, this.frame, this.tooltip.element);
  private drawn?: Scene & { layout: Layout };
  private scene?: Scene;
  private target?: Target;
  private cursor?: string;

  constructor() {
    const { frame } = this;
    frame.addEventListener("mousemove", ({ offsetX, offsetY }) =>
      this.mark(this.at(offsetX, offsetY)),
    );
    frame.addEventListener("mouseleave", () => this.mark(undefined));
    frame.addEventListener("blur", () => this.mark(undefined));
    frame.addEventListener("click", ({ offsetX, offsetY }) => this.open(this.at(offsetX, offsetY)));
    frame.addEventListener("keydown", (event) => this.press(event));
    onResize(frame, () => this.scene && this.show(this.scene));
  }

  show(scene: Scene): void {
    this.scene = scene;
    const width = this.frame.clientWidth;
    if (width === 0) return;
    const ruler = prepare(this.base, 1, this.drawn?.layout.height ?? 0);
    ruler.font = labelFont();
    const room = Math.max(innerHeight - AROUND, SHORTEST);
    const layout = layOut(scene.plan, width, room, (text) => ruler.measureText(text).width);
    this.drawn = { ...scene, layout };
    const pen = prepare(this.base, width, layout.height);
    new Painter(pen, layout, scene.palette).fabric(scene.spotlight);
    const { target } = this;
    this.target = undefined;
    this.drawMarks();
    if (target) this.mark(this.at(target.box.x + 1, target.box.y + 1));
  }

  private drawMarks(): void {
    if (!this.drawn) return;
    const { layout, palette, selected } = this.drawn;
    const painter = new Painter(
      prepare(this.marks, this.frame.clientWidth, layout.height),
      layout,
      palette,
    );
    if (selected) painter.select(selected);
    if (this.target?.owner) painter.select(this.target.owner);
    else painter.outline(this.target?.box);
  }

  private mark(target: Target | undefined): void {
    if (target && target.box === this.target?.box) return;
    this.target = target;
    this.frame.style.cursor = target?.url ? "pointer" : "";
    this.drawMarks();
    this.tooltip.hide();
    if (!target) return;
    const { x, y, width, height } = target.box;
    this.tooltip.show(this.frame, x + width / 2, y + height, ...target.lines);
  }

  private open(target: Target | undefined): void {
    if (target?.url) go(target.url);
    else go(changedUrl({ switch: undefined }));
  }

  private at(x: number, y: number): Target | undefined {
    if (!this.drawn) return undefined;
    const { tiles, cells, cards } = this.drawn.layout;
    for (const [one, box] of tiles) if (holds(box, x, y)) return this.switchTarget(one, box);
    for (const [link, box] of cells) if (holds(box, x, y)) return this.hostTarget(link, box);
    const card = cards.find((one) => holds(one, x, y));
    return card && this.drawn.plan.pods.length > 1 ? podTarget(card) : undefined;
  }

  private figure(label: string, reading: Reading): Child {
    const palette = this.drawn?.palette;
    if (palette?.plain) return reading.mark === "down" ? `${label}: down` : label;
    const text = palette && readingText(reading, palette.metric.format);
    return [palette?.swatch(reading), `${label}: `, h("b", {}, text)];
  }

  private switchTarget(owner: Switch, box: Box): Target {
    const links = linksOf(owner);
    const worst = links.find((link) => link.near.reading === owner.worst && owner.worst.value);
    const down = links.filter(isDown).length;
    const unread = links.filter((link) => link.near.reading.value === null).length - down;
    const measured = !this.drawn?.palette.plain;
    const lines = [
      h("b", {}, owner.name),
      `Tier ${owner.tier}, ${countOf(links.length, "link")}${owner.present ? "" : ", unreachable"}`,
      owner.rail && `Rail ${owner.rail.number}: its hosts’ ${owner.rail.adapter}`,
      measured &&
        this.figure(
          worst ? `Port ${worst.near.port} to ${worst.far.name}` : "Its ports",
          owner.worst,
        ),
      down > 0 && `${countOf(down, "link")} down`,
      measured && unread > 0 && `${countOf(unread, "port")} unknown or stuck`,
    ];
    return { box, owner, lines, url: switchUrl(owner) };
  }

  private hostTarget(link: Link, box: Box): Target {
    const lines = [link.far, link.near].map((end) => this.figure(endName(end), end.reading));
    return { box, lines, url: linkUrl(link) };
  }

  private press(event: KeyboardEvent): void {
    const [tiles, direction] = [this.drawn?.layout.tiles, ARROWS[event.key]];
    if (event.key === "Enter") this.open(this.target);
    if (event.key === "Escape") go(changedUrl({ switch: undefined, pod: undefined }));
    if (!direction || !tiles) return;
    event.preventDefault();
    const all = [...tiles.keys()];
    const from = all.find((one) => one.guid === (this.cursor ?? this.drawn?.selected?.guid));
    const start = from && tiles.get(from);
    const next = start ? (nearestTowards(tiles, start, direction) ?? from) : all[0];
    const box = next && tiles.get(next);
    this.cursor = next?.guid;
    if (box) this.mark(this.switchTarget(next, box));
  }
}

/** Only the Map view lists a switch's links. */
function switchUrl({ guid }: Switch): string {
  const params = { switch: guid };
  return currentRoute().view === "map" ? changedUrl(params) : viewUrl("map", params);
}

function podTarget(card: Card): Target | undefined {
  if (!card.pod) return undefined;
  const url = changedUrl({ pod: card.switches[0]?.guid, switch: undefined });
  return {
    box: card,
    lines: [h("b", {}, card.title), census(card.switches), "Click to enlarge"],
    url,
  };
}
