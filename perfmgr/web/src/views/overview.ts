import {
  byteRate,
  count,
  countOf,
  duration,
  localTimes,
  moment,
  percent,
  portName,
  ruleName,
  seconds,
  sentence,
} from "../format";
import { ERRORS, type Metric, STALL, UTILISATION } from "../metric";
import { DEFAULT_LAST, SECOND, spanOf } from "../period";
import { higher, type Reading, readingOf, readingText, UNKNOWN } from "../reading";
import type { Point, Ranked } from "../reports";
import { portKey, viewUrl } from "../route";
import { Chart } from "../ui/chart";
import { type Child, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { fabricHistory, MEAN_STALL_AXIS, stepText, TRAFFIC_AXIS } from "../ui/plots";
import { seriesOf } from "../ui/series";
import { placeholder } from "../ui/states";
import { figure, Tile } from "../ui/table";
import { badge, recorderState } from "../ui/tones";
import type { Present, Request, View } from "../view";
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

/** A tile's value and its detail. */
type Content = [Child, Child];

function recorderContent(present: Present): Content {
  const { status } = present;
  const { tone, label } = recorderState(present);
  const read = `${count(status.ports_read ?? 0)} of ${countOf(status.ports_planned ?? 0, "port")} read`;
  const known = present.current ? "" : " that is known";
  const detail =
    tone === "ok"
      ? `${read} in ${seconds(status.sweep_seconds ?? 0)}, every ${duration(status.interval_seconds * SECOND)}`
      : `The last sweep${known} was at ${moment(Date.parse(status.last_sweep ?? status.now))}`;
  return [badge(tone, label), detail];
}

function portsContent({ status }: Present): Content {
  const { ports, ports_up, switches, adapters } = status;
  const nodes = `${countOf(switches, "switch", "switches")}, ${countOf(adapters, "adapter")}`;
  const down = h(
    "a",
    { href: viewUrl("map", { last: DEFAULT_LAST }) },
    `${count(ports - ports_up)} down`,
  );
  return [`${count(ports_up)} of ${count(ports)}`, [ports_up < ports && [down, " · "], nodes]];
}

function healthContent({ health: { status, reason, incidents } }: Present): Content {
  const [worst] = incidents;
  const text = worst ? reason.replace(worst.rule, ruleName(worst.rule)) : reason;
  return [
    badge(status, status === "ok" ? "Healthy" : sentence(status)),
    sentence(localTimes(text)),
  ];
}

function trafficContent(last: Point | undefined): Content {
  if (!last) return [figure(UNKNOWN, byteRate), undefined];
  const share = readingText(readingOf(last, "xmit_utilisation"), percent);
  return [
    figure(readingOf(last, "xmit_bytes_per_second"), byteRate),
    [
      `At ${moment(Date.parse(last.until))}`,
      last.xmit_utilisation !== null && `, ${share} of the hosts’ link capacity`,
    ],
  ];
}

export class Overview implements View {
  private readonly tiles = {
    health: new Tile("Health now"),
    recorder: new Tile("Recorder"),
    ports: new Tile("Ports up"),
    traffic: new Tile("Traffic at the end"),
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
    h(
      "div",
      { class: "tiles" },
      Object.values(this.tiles).map((tile) => tile.element),
    ),
    h("div", { class: "columns" }, this.traffic.element, this.stall.element),
    this.incidents.element,
    h(
      "div",
      { class: "columns" },
      this.rankings.map(({ panel }) => panel.element),
    ),
    h("div", { class: "columns" }, this.congestion.element, this.events.element),
  );

  showPresent(present: Present): void {
    const unknown = (): Content => [badge("unknown", "Unknown"), "The server does not answer"];
    this.tiles.recorder.show(...recorderContent(present));
    this.tiles.health.show(...(present.current ? healthContent(present) : unknown()));
    this.tiles.ports.show(...(present.current ? portsContent(present) : unknown()));
  }

  async update(request: Request): Promise<void> {
    const { period, signal } = request;
    const span = spanOf(period);
    await Promise.all([
      this.incidents.load(signal, "health", { ...span, limit: 50 }, ({ incidents }) =>
        incidentList(incidents, period),
      ),
      this.events.load(signal, "events", { ...span, table: "digest", limit: 10 }, ({ digest }) =>
        eventTable(digest),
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

  private async showTraffic({ period, status, signal }: Request): Promise<void> {
    const params = fabricHistory(period, status, "adapter", "xmit_bytes");
    const report = await this.traffic.load(signal, "history", params, (report) => {
      this.traffic.caption = `sent by all hosts, ${stepText(report)}`;
      const sent = seriesOf("Sent", report.history, (point) =>
        readingOf(point, "xmit_bytes_per_second"),
      );
      return this.trafficChart.show({ period, series: [sent], ...TRAFFIC_AXIS });
    });
    if (!signal.aborted) this.tiles.traffic.show(...trafficContent(report?.history.at(-1)));
  }

  private async showStall({ period, status, signal }: Request): Promise<void> {
    const params = fabricHistory(period, status, "switch", "xmit_wait");
    await this.stall.load(signal, "history", params, (report) => {
      this.stall.caption = `share of time that the mean switch port waited, ${stepText(report)}`;
      const stall = seriesOf("Stall", report.history, (point) => readingOf(point, "stall"));
      return this.stallChart.show({ period, series: [stall], ...MEAN_STALL_AXIS });
    });
  }
}
