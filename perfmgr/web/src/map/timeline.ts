import type { Metric } from "../metric";
import type { Period } from "../period";
import { readingOf } from "../reading";
import { Chart } from "../ui/chart";
import { fill, h } from "../ui/dom";
import { ERROR_AXIS, fabricHistory, MEAN_STALL_AXIS, STALL_AXIS } from "../ui/plots";
import { Remembered } from "../ui/remembered";
import { seriesOf } from "../ui/series";
import { failure } from "../ui/states";
import type { Request } from "../view";

const KINDS = {
  utilisation: {
    label: "Mean utilisation",
    counters: "xmit_bytes",
    key: "xmit_utilisation",
    axis: STALL_AXIS,
  },
  stall: {
    label: "Mean stall",
    counters: "xmit_wait",
    key: "stall",
    axis: MEAN_STALL_AXIS,
  },
  errors: { label: "Errors at switches", counters: "errors", key: "errors", axis: ERROR_AXIS },
} as const;

/** The switch ports added up, under the slider, to show where in time to look. */
export class Timeline {
  private readonly chart = new Chart("The whole fabric", 86, this);
  private readonly history = new Remembered("history");
  readonly caption = h("small");
  readonly element = h("div", { class: "timeline" }, this.chart.element);

  constructor(private readonly seek: (time: number) => void) {}

  async show(
    metric: Metric,
    period: Period,
    frame: Period,
    { status, signal }: Request,
  ): Promise<void> {
    const { label, counters, key, axis } = KINDS[metric.key];
    try {
      const { history } = await this.history.ask(fabricHistory(period, status, "switch", counters));
      if (signal.aborted) return;
      if (!this.chart.element.isConnected) fill(this.element, this.chart.element);
      fill(this.caption, label);
      const series = [seriesOf(label, history, (point) => readingOf(point, key))];
      const highlight = frame === period ? undefined : frame;
      this.chart.show({ period, series, highlight, pick: this.seek, ...axis });
    } catch (error) {
      if (!signal.aborted) fill(this.element, failure(error));
    }
  }
}
