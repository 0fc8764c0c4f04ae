import type { Params } from "../api";
import { metricNamed } from "../metric";
import { spanOf } from "../period";
import { readingOf } from "../reading";
import { Chart } from "../ui/chart";
import { metricChoices } from "../ui/controls";
import { fill, h } from "../ui/dom";
import { HeatGrid } from "../ui/heat_grid";
import { Panel } from "../ui/panel";
import { HISTORY, stepText, TRAFFIC_AXIS } from "../ui/plots";
import { seriesOf } from "../ui/series";
import type { Request } from "../view";
import { loadHeat } from "./heat";

export const MOST_PORTS = 64;

/** What some hosts sent and received together, and a heat map of their ports. */
export class HostTraffic {
  private readonly traffic = new Panel("Traffic");
  private readonly metrics = h("span");
  private readonly heat = new Panel("Its ports", this.metrics);
  private readonly chart = new Chart("Traffic", 170, this);
  private readonly grid = new HeatGrid();
  readonly elements = [this.traffic.element, this.heat.element];

  /** `keep` is a selector of the ports to show even if they are not among the busiest. */
  show(request: Request, ports: Params, keep?: string): Promise<unknown> {
    const { by } = request.params;
    fill(this.metrics, metricChoices(metricNamed(by)));
    // Most adapters' own count is stuck, and what waits for a host is at the switch.
    const ends: Params = by === "stall" ? { "far-ends": "true" } : {};
    return Promise.all([
      this.showTraffic(request, ports),
      loadHeat(this.heat, this.grid, request, { ...ports, ...ends, limit: MOST_PORTS, keep }),
    ]);
  }

  private showTraffic({ period, signal }: Request, ports: Params): Promise<unknown> {
    const counters = "xmit_bytes,rcv_bytes";
    const params = { ...spanOf(period), ...HISTORY, counters, ...ports, per: "all" };
    return this.traffic.load(signal, "history", params, (report) => {
      this.traffic.caption = `all its ports, ${stepText(report)}`;
      const series = [
        seriesOf("Sent", report.history, (point) => readingOf(point, "xmit_bytes_per_second")),
        seriesOf("Received", report.history, (point) => readingOf(point, "rcv_bytes_per_second")),
      ];
      return this.chart.show({ period, series, ...TRAFFIC_AXIS });
    });
  }
}
