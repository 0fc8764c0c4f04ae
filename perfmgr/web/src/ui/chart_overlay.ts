// What a chart shows besides its lines. uPlot's canvas is in device pixels.

import type uPlot from "uplot";
import { clamp } from "../numbers";
import type { Period } from "../period";
import { font } from "./canvas";
import { hatching } from "./palette";
import { readingAt, type Series, stretches } from "./series";
import { themed } from "./theme";

export interface Mark {
  time: number;
  label: string;
}

const STRIP = 15;

function extent(plot: uPlot, period: Period): [number, number] {
  const { left, width } = plot.bbox;
  const at = (time: number) => clamp(plot.valToPos(time, "x", true), left, left + width);
  return [at(period.since), at(period.until)];
}

function label(plot: uPlot, text: string, x: number, y: number, colour: string): void {
  const pen = plot.ctx;
  pen.lineWidth = 4 * devicePixelRatio;
  pen.strokeStyle = themed("panel");
  pen.strokeText(text, x, y);
  pen.fillStyle = colour;
  pen.fillText(text, x, y);
}

function begin(plot: uPlot): CanvasRenderingContext2D {
  plot.ctx.save();
  plot.ctx.font = font(11 * devicePixelRatio);
  plot.ctx.textAlign = "left";
  plot.ctx.textBaseline = "middle";
  plot.ctx.lineJoin = "round";
  return plot.ctx;
}

/** Hatches the chart where nothing is known, and a strip of it where only a part is. */
export function drawUnknown(plot: uPlot, all: Series[], edges: number[]): void {
  const missing = (time: number) => all.filter((one) => readingAt(one, time).value === null);
  const describe = (time: number) => {
    const readings = all.map((one) => ({ label: one.label, ...readingAt(one, time) }));
    if (readings.every((one) => one.mark === "unknown")) return "no data";
    return readings
      .filter((one) => one.value === null || one.partlyStuck)
      .map((one) => `${one.label}: ${one.partlyStuck ? "partly stuck" : one.mark}`)
      .join(", ");
  };
  const pen = begin(plot);
  const stripes = hatching(pen, Math.round(7 * devicePixelRatio));
  const { top, height } = plot.bbox;
  // A period seldom starts on a reading, and nothing was missed before the first.
  const [start = 0, first = 0, second = 0] = edges;
  const onTime = first - start <= second - first && describe(start) === "no data";
  for (const stretch of stretches(onTime && edges.length > 3 ? edges.slice(1) : edges, describe)) {
    const [from, to] = extent(plot, stretch);
    const depth = missing(stretch.since).length === all.length ? height : STRIP * devicePixelRatio;
    pen.fillStyle = stripes;
    pen.fillRect(from, top, to - from, depth);
    const spare = to - from - pen.measureText(stretch.text).width;
    if (spare > 0) label(plot, stretch.text, from + spare / 2, top + depth / 2, themed("text"));
  }
  pen.restore();
}

/** Marks that are too close for a number each share a label. */
function groupsOf(plot: uPlot, marks: Mark[]) {
  const groups: { x: number; first: number; last: number }[] = [];
  for (const [index, { time }] of marks.entries()) {
    const [x, group] = [Math.round(plot.valToPos(time, "x", true)), groups.at(-1)];
    const taken = group ? plot.ctx.measureText(` ${numbers(group)} `).width : 0;
    if (group && x < group.x + taken) Object.assign(group, { x, last: index });
    else groups.push({ x, first: index, last: index });
  }
  return groups;
}

function numbers({ first, last }: { first: number; last: number }): string {
  return first === last ? `${first + 1}` : `${first + 1}–${last + 1}`;
}

/**
 * Numbers the marks, which are in the order of time. A label starts at its own line and ends before
 * the next, so where its words do not fit, it is the number alone.
 */
export function drawMarks(plot: uPlot, marks: Mark[]): void {
  const pen = begin(plot);
  const { top, height } = plot.bbox;
  const [colour, gap] = [themed("text"), 3 * devicePixelRatio];
  pen.fillStyle = colour;
  for (const { time } of marks) {
    const x = Math.round(plot.valToPos(time, "x", true));
    for (let y = top - 4 * gap; y < top + height; y += 2 * gap) {
      pen.fillRect(x, y, devicePixelRatio, gap);
    }
  }
  for (const group of groupsOf(plot, marks)) {
    const next = marks[group.last + 1];
    const end = next ? plot.valToPos(next.time, "x", true) : pen.canvas.width;
    const whole = `${numbers(group)} ${marks[group.first]?.label}`;
    const fits =
      group.first === group.last && group.x + pen.measureText(whole).width + 2 * gap < end;
    label(plot, fits ? whole : numbers(group), group.x + gap, top - 7 * devicePixelRatio, colour);
  }
  pen.restore();
}

export function drawHighlight(plot: uPlot, period: Period): void {
  const pen = begin(plot);
  const [from, to] = extent(plot, period);
  pen.fillStyle = `${themed("text")}40`;
  pen.fillRect(from, plot.bbox.top, Math.max(to - from, 2 * devicePixelRatio), plot.bbox.height);
  pen.restore();
}
