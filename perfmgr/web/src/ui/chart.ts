import uPlot from "uplot";
import { periodText, tickText } from "../format";
import { clamp } from "../numbers";
import type { Period } from "../period";
import { readingText } from "../reading";
import { font } from "./canvas";
import { drawHighlight, drawMarks, drawUnknown, type Mark } from "./chart_overlay";
import { fill, h, onResize } from "./dom";
import { pressing, redrawUnless } from "./hold";
import { edgesOf, readingAt, type Series } from "./series";
import { themed } from "./theme";
import { Tooltip } from "./tooltip";
import { SHORTEST_DRAG, zoomTo } from "./zoom";

export interface ChartData {
  period: Period;
  series: Series[];
  format: (value: number) => string;
  /** The axis reaches at least this high, so that noise stays flat. */
  floor: number;
  marks?: Mark[];
  highlight?: Period;
  /** Called for a click, or for Enter. */
  pick?: (time: number) => void;
}

// Less than any step, in milliseconds.
const JUST = 0.25;

function line(index: number): uPlot.Series {
  const stroke = themed(`series-${index}`);
  // The second is thinner, so that both show where they are equal.
  return { stroke, fill: `${stroke}18`, width: index > 0 ? 1 : 1.6, points: { show: false } };
}

function axes(format: ChartData["format"]): uPlot.Axis[] {
  const grid = { stroke: themed("grid"), width: 1 };
  const common = { stroke: themed("faint"), font: font(11), grid, ticks: { show: false } };
  const times: uPlot.Axis.Values = (plot, ticks, _axis, space, step) => {
    // The text of a tick at the very end would be cut off.
    const last = (plot.scales.x?.max ?? 0) - (10 * step) / space;
    return ticks.map((time) => (time > last ? "" : tickText(time, step)));
  };
  return [
    { ...common, size: 24, space: 90, values: times },
    { ...common, size: 76, space: 20, values: (_plot, ticks) => ticks.map(format) },
  ];
}

/** Steps against time. Dragging zooms the whole page, and the charts of a view share a cursor. */
export class Chart {
  private readonly tooltip = new Tooltip();
  private readonly key = h("div", { class: "key" });
  private readonly frame: HTMLElement;
  readonly element: HTMLElement;
  private plot?: uPlot;
  private data?: ChartData;
  private edges: number[] = [];
  private cursor = -1;
  private pressedAt = Number.NaN;

  constructor(
    name: string,
    private readonly height: number,
    private readonly group: object,
  ) {
    this.frame = h("div", { tabindex: 0, role: "img", "aria-label": `${name} over time` });
    this.frame.style.height = `${height}px`;
    this.element = h("div", { class: "chart" }, this.frame, this.key, this.tooltip.element);
    this.frame.addEventListener("keydown", (event) => this.press(event));
    this.frame.addEventListener("blur", () => this.tooltip.hide());
    onResize(this.frame, () => this.plot?.setSize({ width: this.frame.clientWidth, height }));
    siblings.set(group, [...(siblings.get(group) ?? []), this]);
  }

  show(data: ChartData): HTMLElement {
    redrawUnless(pressing, this.frame, () => this.draw(data));
    return this.element;
  }

  private draw(data: ChartData): void {
    this.data = data;
    this.edges = edgesOf(data.series, data.period);
    const corners = this.edges.flatMap((time) => [time - JUST, time]).slice(1, -1);
    const columns = data.series.map((one) => corners.map((time) => readingAt(one, time).value));
    this.plot?.destroy();
    this.plot = new uPlot(this.options(data), [corners, ...columns], this.frame);
    this.plot.over.addEventListener("mousemove", (event) => this.point(event));
    this.plot.over.addEventListener("pointerdown", ({ clientX }) => {
      this.pressedAt = clientX;
    });
    this.plot.over.addEventListener("pointerup", (event) => this.release(event));
    this.plot.over.addEventListener("mouseleave", () => this.leave());
    const entries = data.series.map((one, index) => h("span", {}, swatch(index), one.label));
    fill(this.key, entries.length > 1 && entries);
  }

  private options(data: ChartData): uPlot.Options {
    const decorate = (plot: uPlot) => {
      drawUnknown(plot, data.series, this.edges);
      drawMarks(plot, data.marks ?? []);
      if (data.highlight) drawHighlight(plot, data.highlight);
    };
    return {
      width: this.frame.clientWidth || 600,
      height: this.height,
      ms: 1,
      padding: [data.marks?.length ? 16 : 8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { setScale: false } },
      scales: {
        x: { range: [data.period.since, data.period.until] },
        y: { range: (_plot, _low, high) => [0, Math.max((high ?? 0) * 1.1, data.floor)] },
      },
      axes: axes(data.format),
      series: [{}, ...data.series.map((_, index) => line(index))],
      hooks: { draw: [decorate], setSelect: [dragged] },
    };
  }

  private point({ clientX, clientY }: MouseEvent): void {
    if (!this.plot) return;
    const { left, top } = this.plot.over.getBoundingClientRect();
    this.describe(this.plot.posToVal(clientX - left, "x"), clientY - top);
  }

  private release({ button, clientX }: PointerEvent): void {
    if (!this.plot || button !== 0 || !(Math.abs(clientX - this.pressedAt) < SHORTEST_DRAG)) return;
    const { left } = this.plot.over.getBoundingClientRect();
    this.data?.pick?.(this.plot.posToVal(clientX - left, "x"));
  }

  private leave(): void {
    this.tooltip.hide();
    this.moveSiblings(undefined);
  }

  private moveSiblings(time: number | undefined): void {
    for (const { plot } of siblings.get(this.group) ?? []) {
      const left = time === undefined ? -10 : plot?.valToPos(time, "x");
      if (plot !== this.plot) plot?.setCursor({ left: left ?? -10, top: 0 });
    }
  }

  private describe(time: number, y: number): void {
    const { plot, data } = this;
    if (!plot || !data) return;
    const next = this.edges.findIndex((edge) => edge > time);
    this.cursor = (next < 0 ? this.edges.length - 1 : Math.max(next, 1)) - 1;
    const [since = time, until = time] = this.edges.slice(this.cursor);
    const values = data.series.map((one, index) => [
      swatch(index),
      `${one.label}: `,
      h("b", {}, readingText(readingAt(one, since), data.format)),
    ]);
    const x = plot.valToPos(time, "x");
    const near = (data.marks ?? []).filter(
      (mark) => Math.abs(plot.valToPos(mark.time, "x") - x) < 6,
    );
    const events = near.slice(0, 5).map((mark) => mark.label);
    this.tooltip.show(plot.over, x, y, periodText({ since, until }), ...values, ...events);
    this.moveSiblings(time);
  }

  private press(event: KeyboardEvent): void {
    const marked = this.edges[this.cursor];
    if (event.key === "Enter" && marked) this.data?.pick?.(marked);
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || !this.plot) return;
    event.preventDefault();
    const index = this.cursor + by * (event.shiftKey ? 10 : 1);
    const time = this.edges[clamp(index, 0, this.edges.length - 2)] ?? 0;
    this.plot.setCursor({ left: this.plot.valToPos(time, "x"), top: 0 });
    this.describe(time, 0);
  }
}

// uPlot's own cursor groups are global, and would keep the charts of closed views alive.
const siblings = new WeakMap<object, Chart[]>();

function swatch(index: number): HTMLElement {
  return h("i", { class: `swatch series-${index}` });
}

function dragged(plot: uPlot): void {
  const { left, width } = plot.select;
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  if (width < SHORTEST_DRAG) return;
  zoomTo({ since: plot.posToVal(left, "x"), until: plot.posToVal(left + width, "x") });
}
