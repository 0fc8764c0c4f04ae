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

/** Hatches the chart where nothing is known, and a strip of it where only some lines are. */
export function drawUnknown(plot: uPlot, all: Series[], edges: number[]): void {
  const missing = (time: number) => all.filter((one) => readingAt(one, time).value === null);
  const describe = (time: number) => {
    const lost = missing(time).map((one) => ({ ...one, ...readingAt(one, time) }));
    if (lost.length === all.length && lost.every((one) => one.mark === "unknown")) return "no data";
    return lost.map((one) => `${one.label}: ${one.mark}`).join(", ");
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

export function drawMarks(plot: uPlot, marks: Mark[]): void {
  const pen = begin(plot);
  const { left, top, width, height } = plot.bbox;
  let written = 0;
  for (const mark of marks) {
    const x = Math.round(plot.valToPos(mark.time, "x", true));
    if (x < left || x > left + width) continue;
    pen.fillStyle = themed("text");
    for (let y = top - 12 * devicePixelRatio; y < top + height; y += 6 * devicePixelRatio) {
      pen.fillRect(x, y, devicePixelRatio, 3 * devicePixelRatio);
    }
    const length = pen.measureText(mark.label).width + 4 * devicePixelRatio;
    const start = x + length > left + width ? x - length : x + 4 * devicePixelRatio;
    if (start < written) continue;
    label(plot, mark.label, start, top - 7 * devicePixelRatio, themed("text"));
    written = start + length;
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
