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
import { DEFAULT_LAST, isOneSnapshot, lacksTraffic, SECOND, spanOf } from "../period";
import { higher, type Reading, readingOf, readingText, UNKNOWN } from "../reading";
import type { Manager, Point, Ranked } from "../reports";
import { portKey, viewUrl } from "../route";
import { Chart } from "../ui/chart";
import { type Child, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { fabricHistory, MEAN_STALL_AXIS, stepText, TRAFFIC_AXIS } from "../ui/plots";
import { withCommas } from "../ui/prose";
import { seriesOf } from "../ui/series";
import { placeholder } from "../ui/states";
import { figure, portLink, Tile } from "../ui/table";
import { badge, recorderState } from "../ui/tones";
import type { Present, Request, View } from "../view";
import { episodeList } from "./episodes";
import { eventTable, incidentList, loadErrors } from "./lists";
import { verifyVerdict } from "./verify";

const MOST_STANDBYS = 2;
const MOST_ERRORS = 20;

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
  const last = moment(status.last_sweep ?? status.now);
  if (status.imported && present.current) {
    return [badge(tone, label), `${countOf(status.sweeps, "snapshot")}, the last from ${last}`];
  }
  const read = `${count(status.ports_read ?? 0)} of ${countOf(status.ports_planned ?? 0, "port")} read`;
  const known = present.current ? "" : " that is known";
  const detail =
    tone === "ok"
      ? `${read} in ${seconds(status.sweep_seconds ?? 0)}, every ${duration(status.interval_seconds * SECOND)}`
      : `The last sweep${known} was at ${last}`;
  return [badge(tone, label), detail];
}

/** Without a recorder at work, nobody knows whether what it saw still holds. */
const isWatched = (present: Present) => recorderState(present).tone === "ok";
const lastSeen = (present: Present) => !isWatched(present) && "As last seen: ";

function portsContent(present: Present): Content {
  const { ports, ports_up, ports_in_init, switches, adapters } = present.status;
  const lost = ports - ports_up - ports_in_init;
  const nodes = `${countOf(switches, "switch", "switches")}, ${countOf(adapters, "adapter")}`;
  const down = h("a", { href: viewUrl("map", { last: DEFAULT_LAST }) }, `${count(lost)} down`);
  return [
    `${count(ports_up)} of ${count(ports)}`,
    [
      lastSeen(present),
      lost > 0 && [down, " · "],
      ports_in_init > 0 && `${count(ports_in_init)} in Init · `,
      nodes,
    ],
  ];
}

function healthContent({ health: { status, reason, incidents } }: Present): Content {
  const [worst] = incidents;
  const text = worst ? reason.replace(worst.rule, ruleName(worst.rule)) : reason;
  return [
    badge(status, status === "ok" ? "Healthy" : sentence(status)),
    sentence(localTimes(text)),
  ];
}

function managerContent(present: Present): Content {
  const { managers } = present.status;
  if (!managers || managers.some(({ state }) => state === "unknown")) {
    return [badge("unknown", "Unknown"), "It has not been seen, or cannot be asked"];
  }
  const having = (state: string) => managers.filter((one) => one.state === state);
  const [masters, standbys, silent] = [having("master"), having("standby"), having("silent")];
  const links = (some: Manager[]) =>
    withCommas(some.map((one) => portLink(one.node_guid, one.port, one.name)));
  const detail = [
    masters.length > 0 && [links(masters), " · "],
    silent.length > 0 && ["No answer from ", links(silent), " · "],
    standbys.length > 0 ? ["standby ", links(standbys.slice(0, MOST_STANDBYS))] : "no standby",
    standbys.length > MOST_STANDBYS && ` and ${standbys.length - MOST_STANDBYS} more`,
  ];
  const label = masters.length > 0 ? countOf(masters.length, "master") : "No master";
  const tone = masters.length === 1 ? "ok" : "critical";
  return [badge(isWatched(present) ? tone : "plain", label), [lastSeen(present), detail]];
}

function trafficContent(last: Point | undefined): Content {
  if (!last) return [figure(UNKNOWN, byteRate), undefined];
  const share = readingText(readingOf(last, "xmit_utilisation"), percent);
  return [
    figure(readingOf(last, "xmit_bytes_per_second"), byteRate),
    [
      `At ${moment(last.until)}`,
      last.xmit_utilisation !== null && `, ${share} of the hosts’ link capacity`,
    ],
  ];
}

export class Overview implements View {
  private readonly tiles = {
    health: new Tile("Health now"),
    recorder: new Tile("Recorder"),
    ports: new Tile("Ports up"),
    manager: new Tile("Subnet manager"),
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
  private readonly verify = new Panel("How it is built");
  private readonly errors = new Panel("Errors by counter");
  private readonly charts = h(
    "div",
    { class: "columns" },
    this.traffic.element,
    this.stall.element,
  );
  private readonly tops = h(
    "div",
    { class: "columns" },
    this.rankings.map(({ panel }) => panel.element),
  );
  // What an import can tell, with or without traffic.
  private readonly snapshot = h(
    "div",
    { class: "columns" },
    this.verify.element,
    this.errors.element,
  );

  readonly element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "tiles" },
      Object.values(this.tiles).map((tile) => tile.element),
    ),
    this.snapshot,
    this.charts,
    this.incidents.element,
    this.tops,
    h("div", { class: "columns" }, this.congestion.element, this.events.element),
  );

  showPresent(present: Present): void {
    const unknown = (): Content => [badge("unknown", "Unknown"), "The server does not answer"];
    if (present.status.imported) this.tiles.health.rename("Health at the last snapshot");
    this.tiles.recorder.show(...recorderContent(present));
    this.tiles.health.show(...(present.current ? healthContent(present) : unknown()));
    this.tiles.ports.show(...(present.current ? portsContent(present) : unknown()));
    this.tiles.manager.show(...(present.current ? managerContent(present) : unknown()));
  }

  async update(request: Request): Promise<void> {
    const { period, status, signal } = request;
    const span = spanOf(period);
    const { imported } = status;
    for (const part of [this.tiles.traffic.element, this.charts, this.congestion.element]) {
      part.hidden = imported;
    }
    this.tops.hidden = lacksTraffic(status);
    this.events.element.hidden = isOneSnapshot(status);
    this.snapshot.hidden = !imported;
    await Promise.all([
      this.incidents.load(signal, "health", { ...span, limit: 50 }, ({ incidents }) => {
        // One snapshot is too little for most rules, so it cannot say that there are none.
        this.incidents.element.hidden = isOneSnapshot(status) && incidents.length === 0;
        return incidentList(incidents, period);
      }),
      this.events.load(
        signal,
        "events",
        { ...span, table: "digest", limit: 10 },
        ({ digest }) => eventTable(digest),
        { table: "events", limit: 0 },
      ),
      imported ? this.showSnapshot(request) : this.showRecording(request),
      this.tops.hidden || this.showRankings(request),
    ]);
  }

  /** Congestion takes longest, so it gets one of the server's two threads before the rankings. */
  private showRecording(request: Request): Promise<unknown> {
    const { period, signal } = request;
    return Promise.all([
      this.showTraffic(request),
      this.showStall(request),
      this.congestion.load(signal, "congestion", spanOf(period), (report) =>
        episodeList(report, period),
      ),
    ]);
  }

  private showSnapshot(request: Request): Promise<unknown> {
    const { signal } = request;
    const all = h("a", { href: viewUrl("verify") }, "Show the findings on the map");
    return Promise.all([
      this.verify.load(
        signal,
        "verify",
        { table: "tiers" },
        (report) => [verifyVerdict(report), all],
        { table: "findings" },
      ),
      loadErrors(this.errors, request, { limit: MOST_ERRORS }),
    ]);
  }

  private showRankings({ period, signal }: Request): Promise<unknown> {
    return Promise.all(
      this.rankings.map(({ kind, panel }) => {
        const params = { ...spanOf(period), by: kind.metric.key, per: "link", limit: 6 };
        return panel.load(signal, "top", params, ({ top }) => ranking(top, kind));
      }),
    );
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
