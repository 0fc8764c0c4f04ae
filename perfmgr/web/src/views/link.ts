import { ask, type Report } from "../api";
import { eventName, moment, percent, portName, sentence } from "../format";
import { iso, spanOf } from "../period";
import { type Reading, readingOf } from "../reading";
import type { Point, Port } from "../reports";
import { portKey, viewUrl } from "../route";
import { Chart } from "../ui/chart";
import type { Mark } from "../ui/chart_overlay";
import { Entry } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { ERROR_AXIS, HISTORY, STALL_AXIS, stepText, TRAFFIC_AXIS } from "../ui/plots";
import { seriesOf } from "../ui/series";
import { placeholder } from "../ui/states";
import { facts, portLink, table } from "../ui/table";
import { badge } from "../ui/tones";
import type { Request, View } from "../view";
import { errorTable, eventTable, incidentList } from "./lists";

const MOST_PORTS = 200;
const MOST_EVENTS = 200;
const LONGEST_LABEL = 40;

const keyOf = (port: Port) => portKey(port.node_guid, port.port);
const nameOf = (port: Port) => portName(port.name, port.port);
const rateOf = (port: Port) => (port.width ? `${port.width} ${port.speed}` : "unknown rate");

function stateBadge({ state }: Port): HTMLElement {
  return badge(
    state === "active" ? "ok" : state === "down" ? "critical" : "warning",
    sentence(state),
  );
}

function endCard(port: Port, index: number): HTMLElement {
  const { node_guid, type, lid, description } = port;
  return h(
    "div",
    { class: "end" },
    h("h3", {}, h("i", { class: `swatch series-${index}` }), nameOf(port)),
    facts([
      [sentence(type), `${node_guid}${lid ? `, LID ${lid}` : ""}`],
      ["Description", description],
    ]),
    h(
      "p",
      { class: "actions" },
      h("a", { href: viewUrl("heat", { selector: node_guid }) }, "Heat map"),
      type === "switch" &&
        h("a", { href: viewUrl("map", { switch: node_guid }) }, "Show on the map"),
    ),
  );
}

function cable([near, far]: Port[]): Child {
  if (!near) return undefined;
  const wire = h("div", { class: "wire" }, h("b", {}, rateOf(near)), stateBadge(near));
  return h("div", { class: "cable" }, endCard(near, 0), wire, far && endCard(far, 1));
}

function portTable(ports: Port[]): HTMLElement {
  return table(
    ports,
    [
      { heading: "Port", cell: (port) => portLink(port.node_guid, port.port, port.name) },
      { heading: "Far end", cell: (port) => portName(port.far_name, port.far_port) },
      { heading: "Rate", cell: rateOf },
      { heading: "State", cell: stateBadge },
    ],
    "No ports.",
  );
}

export class LinkView implements View {
  private readonly entry = new Entry("Port", "leaf07:12, node001 or a GUID", "Show", (port) =>
    viewUrl("link", { port }),
  );
  private readonly ends = new Panel("Link", this.entry.element);
  private readonly incidents = new Panel("Incidents");
  private readonly history = new Panel("History");
  private readonly errors = new Panel("Errors by counter");
  private readonly events = new Panel("Events");
  private readonly charts = {
    traffic: new Chart("Traffic", 170, this),
    stall: new Chart("Stall", 130, this),
    errors: new Chart("Errors", 120, this),
  };
  private readonly marks = h("ol", { class: "marks", "aria-label": "Marked events" });
  private readonly plots = h(
    "div",
    { class: "plots" },
    [h("h3", {}, "Traffic ", h("small", {}, "sent by each end")), this.charts.traffic.element],
    [
      h("h3", {}, "Stall ", h("small", {}, "share of time that it waited to send")),
      this.charts.stall.element,
    ],
    [h("h3", {}, "Errors ", h("small", {}, "counted in each step")), this.charts.errors.element],
    this.marks,
  );
  private readonly rest = h(
    "div",
    { class: "stack", hidden: true },
    this.incidents.element,
    this.history.element,
    h("div", { class: "columns" }, this.errors.element, this.events.element),
  );
  readonly element = h("div", { class: "stack" }, this.ends.element, this.rest);

  async update(request: Request): Promise<void> {
    const { params, period, signal } = request;
    this.entry.show(params.port);
    const ends = await this.ends.during(signal, this.findEnds(request));
    if (signal.aborted) return;
    this.rest.hidden = !ends?.length;
    if (!ends?.[0]) return;
    this.ends.show(cable(ends));
    const about = { ...spanOf(period), selector: keyOf(ends[0]) };
    this.incidents.element.hidden ||= !this.incidents.element.ariaBusy;
    await Promise.all([
      this.incidents.load(signal, "health", about, ({ incidents }) => {
        const own = incidents.filter((incident) => incident.node_guid);
        this.incidents.element.hidden = own.length === 0;
        return incidentList(own, period);
      }),
      this.errors.load(
        signal,
        "errors",
        about,
        ({ errors, details }) => errorTable([...errors, ...details]),
        { table: "errors,details" },
      ),
      this.showHistory(request, ends),
    ]);
  }

  /** None if the URL names no single port, and then the panel offers a choice. */
  private async findEnds({ params, period, signal }: Request): Promise<Port[]> {
    if (!params.port) {
      this.ends.show(
        placeholder("Name a port, or choose a link on the overview, the map or a heat map."),
      );
      return [];
    }
    const at = iso(period.until);
    const find = (selector: string) => ask("ports", { selector, at, limit: MOST_PORTS }, signal);
    const { ports, notes } = await find(params.port);
    const [near] = ports;
    if (!near || ports.length > 1) {
      this.ends.show(portTable(ports), notes);
      return [];
    }
    if (!near.far_node_guid) return [near];
    return [near, ...(await find(portKey(near.far_node_guid, near.far_port))).ports];
  }

  private async showHistory({ period, signal }: Request, ends: Port[]): Promise<void> {
    const about = { ...spanOf(period), selector: ends.map(keyOf).join(",") };
    this.history.offerCsv("history", { ...about, ...HISTORY });
    const [report, happened] = await Promise.all([
      this.history.during(signal, ask("history", { ...about, ...HISTORY }, signal)),
      this.events.load(signal, "events", { ...about, limit: MOST_EVENTS }, ({ events }) =>
        eventTable(events),
      ),
    ]);
    if (!report || signal.aborted) return;
    const marks = (happened?.events ?? []).map(({ time, kind, detail }) => ({
      time: Date.parse(time),
      label: eventName(kind) + (detail && detail.length <= LONGEST_LABEL ? `: ${detail}` : ""),
    }));
    const both = (read: (point: Point) => Reading) => ({
      period,
      marks,
      series: ends.map((end) => seriesOf(nameOf(end), pointsOf(report, end), read)),
    });
    this.history.caption = `${stepText(report)}${peakText(report)}`;
    fill(this.marks, marks.map(markItem));
    this.history.show(this.plots, report.notes);
    this.charts.traffic.show({
      ...both((point) => readingOf(point, "xmit_bytes_per_second")),
      ...TRAFFIC_AXIS,
    });
    this.charts.stall.show({ ...both((point) => readingOf(point, "stall")), ...STALL_AXIS });
    this.charts.errors.show({ ...both((point) => readingOf(point, "errors")), ...ERROR_AXIS });
  }
}

function markItem({ time, label }: Mark, index: number): HTMLElement {
  return h("li", {}, h("b", {}, `${index + 1}`), ` ${moment(time)} ${label}`);
}

function pointsOf({ history }: Report<"history">, end: Port): Point[] {
  return history.filter((point) => point.node_guid === end.node_guid && point.port === end.port);
}

function peakText({ history }: Report<"history">): string {
  const known = history.flatMap((point) => point.xmit_utilisation ?? []);
  return known.length > 0 ? `; the busiest used ${percent(Math.max(...known))} of the link` : "";
}
