import {
  byteRate,
  count,
  countOf,
  duration,
  moment,
  percent,
  portName,
  seconds,
  sentence,
} from "../format";
import { ERRORS, type Metric, STALL, UTILISATION } from "../metric";
import { SECOND, spanOf } from "../period";
import { higher, type Reading, readingOf, readingText, UNKNOWN } from "../reading";
import type { Point, Ranked, Reports, Status } from "../reports";
import { portKey, viewUrl } from "../route";
import { Chart } from "../ui/chart";
import { type Child, fill, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { fabricHistory, MEAN_STALL_AXIS, stepText, TRAFFIC_AXIS } from "../ui/plots";
import { seriesOf } from "../ui/series";
import { placeholder } from "../ui/states";
import { figure, tile } from "../ui/table";
import { badge, recorderState } from "../ui/tones";
import type { Request, View } from "../view";
import { episodeList, eventTable, incidentList } from "./lists";

const RANKINGS: { title: string; metric: Metric; read: (row: Ranked) => Reading }[] = [
  {
    title: "Busiest links",
    metric: UTILISATION,
    read: (row) => higher(readingOf(row, "xmit_utilisation"), readingOf(row, "rcv_utilisation")),
  },
  { title: "Most stalled links", metric: STALL, read: (row) => readingOf(row, "worst_stall") },
  { title: "Most errors", metric: ERRORS, read: (row) => readingOf(row, "errors") },
];

function ranking(rows: Ranked[], { metric, read }: (typeof RANKINGS)[number]): Child {
  if (rows.length === 0) return placeholder(`No link is known to have had any ${metric.key}.`);
  const most = Math.max(...rows.map((row) => read(row).value ?? 0));
  const level = metric === ERRORS ? (value: number) => value / most : metric.level;
  const item = (row: Ranked) =>
    h(
      "li",
      {},
      h(
        "a",
        { href: viewUrl("link", { port: portKey(row.node_guid, row.port) }) },
        portName(row.name, row.port),
        h("small", {}, portName(row.far_name, row.far_port)),
      ),
      h("meter", { value: level(read(row).value ?? 0), "aria-hidden": "true" }),
      figure(read(row), metric.format),
    );
  return h("ol", { class: "ranking" }, rows.map(item));
}

function recorderTile(status: Status): HTMLElement {
  const { tone, label } = recorderState(status);
  const read = `${count(status.ports_read ?? 0)} of ${countOf(status.ports_planned ?? 0, "port")} read`;
  const detail =
    tone === "ok"
      ? `${read} in ${seconds(status.sweep_seconds ?? 0)}, every ${duration(status.interval_seconds * SECOND)}`
      : `The last sweep was at ${moment(Date.parse(status.last_sweep ?? status.now))}`;
  return tile("Recorder", badge(tone, label), detail);
}

function fabricTile({ ports, ports_up, switches, adapters }: Status): HTMLElement {
  const nodes = `${countOf(switches, "switch", "switches")}, ${countOf(adapters, "adapter")}`;
  const down = h("a", { href: viewUrl("map") }, `${count(ports - ports_up)} down`);
  const detail = [ports_up < ports && [down, " · "], nodes];
  return tile("Ports up", `${count(ports_up)} of ${count(ports)}`, detail);
}

function healthTile(health: Reports["health"] | undefined): HTMLElement {
  const status = health?.status ?? "unknown";
  const label = status === "ok" ? "Healthy" : sentence(status);
  return tile("Health now", badge(status, label), sentence(health?.reason ?? ""));
}

function trafficTile(last: Point | undefined): HTMLElement {
  const read = (key: "xmit_bytes_per_second" | "xmit_utilisation") =>
    last ? readingOf(last, key) : UNKNOWN;
  const share = `${readingText(read("xmit_utilisation"), percent)} of the hosts’ link capacity`;
  const label = last ? `Traffic at ${moment(Date.parse(last.until))}` : "Traffic";
  return tile(
    label,
    figure(read("xmit_bytes_per_second"), byteRate),
    last?.xmit_utilisation != null && share,
  );
}

export class Overview implements View {
  private readonly tiles = {
    health: h("div", {}, tile("Health now", "…")),
    recorder: h("div"),
    fabric: h("div"),
    traffic: h("div", {}, tile("Traffic", "…")),
  };
  private readonly incidents = new Panel("Incidents");
  private readonly traffic = new Panel("Traffic");
  private readonly stall = new Panel("Stall");
  private readonly trafficChart = new Chart("Traffic", 180, this);
  private readonly stallChart = new Chart("Stall", 180, this);
  private readonly rankings = RANKINGS.map((kind) => ({ kind, panel: new Panel(kind.title) }));
  private readonly congestion = new Panel("Congestion");
  private readonly events = new Panel("Events");

  readonly element = h(
    "div",
    { class: "stack" },
    h("div", { class: "tiles" }, Object.values(this.tiles)),
    h("div", { class: "columns" }, this.traffic.element, this.stall.element),
    this.incidents.element,
    h(
      "div",
      { class: "columns" },
      this.rankings.map(({ panel }) => panel.element),
    ),
    h("div", { class: "columns" }, this.congestion.element, this.events.element),
  );

  async update(request: Request): Promise<void> {
    const { period, status, signal } = request;
    const span = spanOf(period);
    fill(this.tiles.recorder, recorderTile(status));
    fill(this.tiles.fabric, fabricTile(status));
    await Promise.all([
      this.showHealth(request),
      this.events.load(signal, "events", { ...span, limit: 10 }, ({ events }) =>
        eventTable(events),
      ),
      this.showTraffic(request),
      this.showStall(request),
      ...this.rankings.map(({ kind, panel }) => {
        const params = { ...span, by: kind.metric.key, per: "link", limit: 6 };
        return panel.load(signal, "top", params, ({ top }) => ranking(top, kind));
      }),
    ]);
    // This takes longest, so it must not hold up one of the server's threads before the rest.
    await this.congestion.load(signal, "congestion", span, (report) => episodeList(report, period));
  }

  private async showHealth({ period, signal }: Request): Promise<void> {
    const params = { ...spanOf(period), limit: 50 };
    const health = await this.incidents.load(signal, "health", params, ({ incidents }) =>
      incidentList(incidents, period),
    );
    if (!signal.aborted) fill(this.tiles.health, healthTile(health));
  }

  private async showTraffic({ period, status, signal }: Request): Promise<void> {
    const params = fabricHistory(period, status, "adapter", "xmit_bytes");
    const report = await this.traffic.load(signal, "history", params, (report) => {
      this.traffic.caption.textContent = `sent by all hosts, ${stepText(report)}`;
      const sent = seriesOf("Sent", report.history, (point) =>
        readingOf(point, "xmit_bytes_per_second"),
      );
      return this.trafficChart.show({ period, series: [sent], ...TRAFFIC_AXIS });
    });
    if (!signal.aborted) fill(this.tiles.traffic, trafficTile(report?.history.at(-1)));
  }

  private async showStall({ period, status, signal }: Request): Promise<void> {
    const params = fabricHistory(period, status, "switch", "xmit_wait");
    await this.stall.load(signal, "history", params, (report) => {
      this.stall.caption.textContent = `share of time that the mean switch port waited, ${stepText(report)}`;
      const stall = seriesOf("Stall", report.history, (point) => readingOf(point, "stall"));
      return this.stallChart.show({ period, series: [stall], ...MEAN_STALL_AXIS });
    });
  }
}
