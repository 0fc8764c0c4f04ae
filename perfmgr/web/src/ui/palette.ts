import type { Metric } from "../metric";
import type { Reading } from "../reading";
import { h } from "./dom";
import { themed } from "./theme";

const SHADES = 64;

/** Stripes, which mean "not known" everywhere on the page. */
export function hatching(context: CanvasRenderingContext2D, size = 6): CanvasPattern | string {
  const tile = h("canvas", { width: size, height: size });
  const pen = tile.getContext("2d");
  if (pen) {
    pen.strokeStyle = themed("hatch");
    pen.moveTo(0, size);
    pen.lineTo(size, 0);
    pen.stroke();
  }
  return context.createPattern(tile, "repeat") ?? themed("hatch");
}

function shades(): string[] {
  const stops = themed("ramp")
    .split(",")
    .map((hex) => Number.parseInt(hex.trim().slice(1), 16));
  return Array.from({ length: SHADES + 1 }, (_, shade) => {
    const place = (shade / SHADES) * (stops.length - 1);
    const [from = 0, to = from] = stops.slice(Math.floor(place));
    const mixed = [16, 8, 0].map((shift) => {
      const [a, b] = [(from >> shift) & 255, (to >> shift) & 255];
      return Math.round(a + (b - a) * (place % 1));
    });
    return `rgb(${mixed})`;
  });
}

/** A metric's colours. They run from faint to strong in lightness, so hue carries no meaning. */
export class Palette {
  /** It shows no readings. */
  readonly plain: boolean = false;
  private readonly shades = shades();

  constructor(readonly metric: Metric) {}

  level({ value }: Reading): number {
    return value === null ? 0 : this.metric.level(value);
  }

  /** None if the reading has no value. */
  colour(reading: Reading): string | undefined {
    return reading.value === null
      ? undefined
      : this.shades[Math.round(this.level(reading) * SHADES)];
  }

  swatch(reading: Reading): HTMLElement {
    const colour = this.colour(reading);
    const swatch = h("i", { class: colour ? "swatch" : "swatch unknown" });
    if (colour) swatch.style.background = colour;
    return swatch;
  }
}

/** For a map of the cabling alone. */
export class PlainPalette extends Palette {
  override readonly plain = true;
  private readonly grey = themed("wire");

  override level(): number {
    return 0;
  }

  override colour(): string {
    return this.grey;
  }
}

export function scaleLegend(metric: Metric): HTMLElement {
  const ticks = metric.ticks.map((tick) => h("span", {}, metric.format(tick)));
  return h(
    "span",
    { class: "legend" },
    h("span", { class: "ramp" }, ticks),
    h("span", {}, h("i", { class: "swatch unknown" }), "unknown or stuck"),
  );
}
