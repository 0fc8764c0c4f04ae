import type { Report } from "../api";
import { periodText, portName, tickText } from "../format";
import { clamp } from "../numbers";
import { HOUR, MINUTE, type Period, periodOf, SECOND } from "../period";
import { parseReading, readingText } from "../reading";
import type { HeatRow } from "../reports";
import { go } from "../route";
import { font, prepare, shortened } from "./canvas";
import { fill, h, onResize } from "./dom";
import { hatching, type Palette, scaleLegend } from "./palette";
import { themed } from "./theme";
import { Tooltip } from "./tooltip";
import { SHORTEST_DRAG, zoomTo } from "./zoom";

export interface HeatData {
  report: Report<"heat">;
  palette: Palette;
  /** The rows were chosen by their far ends, which then matter more than their own names. */
  farEnds: boolean;
  urlOf: (row: HeatRow) => string;
}

const AXIS = 20;
const LOWEST_LABELLED = 12;
const TICK_STEPS = [
  ...[1, 5, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12, 24, 48, 24 * 7, 24 * 30].map((count) => count * HOUR),
];

const nameOf = (row: HeatRow) => portName(row.name, row.port ?? null);
const farName = (row: HeatRow) =>
  row.far_name ? `→ ${portName(row.far_name, row.far_port ?? null)}` : "";
const indexIn = (items: unknown[], place: number) => clamp(Math.floor(place), 0, items.length - 1);

/** Rows against time. Click a row to open it; drag to zoom. */
export class HeatGrid {
  private readonly canvas = h("canvas");
  private readonly band = h("div", { class: "band", hidden: true });
  private readonly tooltip = new Tooltip();
  private readonly legend = h("div", { class: "legend" });
  private readonly frame = h(
    "div",
    { class: "layers heat", tabindex: 0, role: "application", "aria-label": "Heat map" },
    this.canvas,
    this.band,
  );
  readonly element = h("div", {}, this.legend, this.frame, this.tooltip.element);
  private data?: HeatData;
  private period: Period = { since: 0, until: 1 };
  private left = 0;
  private rowHeight = 1;
  private cursor = { row: -1, column: 0 };
  private dragFrom?: number;

  constructor() {
    const { frame } = this;
    frame.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.dragFrom = event.offsetX;
    });
    frame.addEventListener("pointermove", (event) => this.move(event));
    frame.addEventListener("pointerup", (event) => this.release(event));
    frame.addEventListener("pointerleave", () => this.leave());
    frame.addEventListener("blur", () => this.leave());
    frame.addEventListener("keydown", (event) => this.press(event));
    onResize(frame, () => this.draw());
  }

  show(data: HeatData): HTMLElement {
    this.data = data;
    this.period = periodOf(data.report);
    const down = h("span", {}, h("i", { class: "swatch down" }), "down");
    fill(
      this.legend,
      scaleLegend(data.palette.metric),
      down,
      "Click a row to open it. Drag to zoom.",
    );
    this.draw();
    return this.element;
  }

  private x(time: number): number {
    const { since, until } = this.period;
    const share = clamp((time - since) / (until - since), 0, 1);
    return Math.round(this.left + share * (this.frame.clientWidth - this.left));
  }

  private time(x: number): number {
    const { since, until } = this.period;
    return (
      since + (Math.max(x - this.left, 0) / (this.frame.clientWidth - this.left)) * (until - since)
    );
  }

  private step(column: number): Period {
    const length = (this.data?.report.step_seconds ?? 1) * SECOND;
    const since = Date.parse(this.data?.report.first_step ?? "") + column * length;
    return { since, until: since + length };
  }

  private draw(): void {
    const width = this.frame.clientWidth;
    if (!this.data || width === 0) return;
    const { report, palette } = this.data;
    const rows = report.heat;
    const fitting = Math.floor((innerHeight - 270) / rows.length);
    this.rowHeight = clamp(fitting, rows.length > 128 ? 2 : LOWEST_LABELLED + 1, 26);
    const pen = prepare(this.canvas, width, AXIS + rows.length * this.rowHeight + 6);
    pen.font = font(11);
    this.drawNames(pen, rows, width);
    this.drawAxis(pen, width);
    const [stripes, down] = [hatching(pen), themed("faint")];
    const edges = rows[0]?.readings.map((_, column) => this.x(this.step(column).since)) ?? [];
    const height = this.rowHeight - (this.rowHeight >= LOWEST_LABELLED ? 1 : 0);
    for (const [index, row] of rows.entries()) {
      for (const [column, word] of row.readings.entries()) {
        const [from = 0, to = width] = [edges[column], edges[column + 1]];
        const reading = parseReading(word);
        pen.fillStyle = palette.colour(reading) ?? (reading.mark === "down" ? down : stripes);
        pen.fillRect(from, AXIS + index * this.rowHeight, to - from, height);
      }
    }
  }

  /** Where rows are lower than their names, one name stands beside the middle one of so many. */
  private get rowsPerName(): number {
    return Math.ceil((LOWEST_LABELLED + 1) / this.rowHeight);
  }

  /** The row that the name at this row's height belongs to. */
  private namedRow(row: number): number {
    const every = this.rowsPerName;
    return Math.floor(row / every) * every + Math.floor(every / 2);
  }

  private drawNames(pen: CanvasRenderingContext2D, rows: HeatRow[], width: number): void {
    const every = this.rowsPerName;
    const columns =
      every > 1 || width < 800 ? [this.data?.farEnds ? farName : nameOf] : [nameOf, farName];
    this.left = 0;
    for (const text of columns) {
      const widest = Math.min(
        Math.max(...rows.map((row) => pen.measureText(text(row)).width)),
        width / (2.5 * columns.length),
      );
      pen.fillStyle = themed(text === columns[0] ? "text" : "faint");
      for (const [index, row] of rows.entries()) {
        if (index !== this.namedRow(index)) continue;
        const y = AXIS + (index + 0.5) * this.rowHeight;
        pen.fillText(shortened(pen, text(row), widest), this.left, y);
        if (every > 1) pen.fillRect(this.left + widest + 3, y - 0.5, 5, 1);
      }
      this.left += Math.ceil(widest) + 8;
    }
  }

  private drawAxis(pen: CanvasRenderingContext2D, width: number): void {
    const { since, until } = this.period;
    const least = ((until - since) * 80) / (width - this.left);
    const step = TICK_STEPS.find((length) => length >= least) ?? least;
    const zone = new Date(since).getTimezoneOffset() * MINUTE;
    pen.fillStyle = themed("faint");
    for (let time = Math.ceil((since - zone) / step) * step + zone; time < until; time += step) {
      pen.fillRect(this.x(time), 4, 1, AXIS - 5);
      if (this.x(time) < width - 56) pen.fillText(tickText(time, step), this.x(time) + 4, AXIS / 2);
    }
  }

  private outline(x: number, y: number, width: number, height: number): void {
    const [left, top] = [`${x}px`, `${y}px`];
    Object.assign(this.band.style, { left, top, width: `${width}px`, height: `${height}px` });
    this.band.hidden = false;
  }

  private point(row: number, column: number): void {
    if (!this.data) return;
    const { report, palette } = this.data;
    this.cursor.row = indexIn(report.heat, row);
    const entry = report.heat[this.cursor.row];
    if (!entry) return;
    this.cursor.column = indexIn(entry.readings, column);
    const [step, y] = [this.step(this.cursor.column), AXIS + this.cursor.row * this.rowHeight];
    const reading = parseReading(entry.readings[this.cursor.column]);
    const figure = h("b", {}, readingText(reading, palette.metric.format));
    this.outline(0, y, this.frame.clientWidth, this.rowHeight);
    const lines = [h("b", {}, nameOf(entry)), farName(entry), [`${periodText(step)}: `, figure]];
    this.tooltip.show(this.frame, this.x(step.until), y + this.rowHeight, ...lines);
  }

  private move({ offsetX, offsetY }: PointerEvent): void {
    const first = this.step(0);
    const column = (this.time(offsetX) - first.since) / (first.until - first.since);
    const row = (offsetY - AXIS) / this.rowHeight;
    this.point(offsetX < this.left ? this.namedRow(row) : row, column);
    const dragged = Math.abs(offsetX - (this.dragFrom ?? offsetX));
    if (dragged < SHORTEST_DRAG) return;
    this.outline(
      Math.min(offsetX, this.dragFrom ?? 0),
      AXIS,
      dragged,
      this.frame.clientHeight - AXIS,
    );
  }

  private release(event: PointerEvent): void {
    const { dragFrom } = this;
    if (dragFrom === undefined) return;
    this.move(event);
    this.leave();
    const [since, until] = [Math.min, Math.max].map((pick) =>
      this.time(pick(dragFrom, event.offsetX)),
    );
    if (Math.abs(event.offsetX - dragFrom) < SHORTEST_DRAG) this.open();
    else if (since && until && since < until) zoomTo({ since, until });
  }

  private leave(): void {
    this.dragFrom = undefined;
    this.band.hidden = true;
    this.tooltip.hide();
  }

  private open(): void {
    const row = this.data?.report.heat[this.cursor.row];
    if (row && this.data) go(this.data.urlOf(row));
  }

  private press(event: KeyboardEvent): void {
    if (event.key === "Enter") this.open();
    const down = { ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0;
    const right = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0;
    if (!down && !right) return;
    event.preventDefault();
    const stride = event.shiftKey ? 10 : 1;
    this.point(this.cursor.row + down * stride, this.cursor.column + right * stride);
  }
}
