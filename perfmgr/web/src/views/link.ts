import { ask, type Report } from "../api";
import { eventName, moment, percent, portName, sentence } from "../format";
import { iso, spanOf } from "../period";
import { higher, type Reading, readingOf, readingText, UNKNOWN } from "../reading";
import type { Point, Port } from "../reports";
import { portKey, viewUrl } from "../route";
import { Chart } from "../ui/chart";
import type { Mark } from "../ui/chart_overlay";
import { entry, Field } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { ERROR_AXIS, HISTORY, STALL_AXIS, stepText, TRAFFIC_AXIS } from "../ui/plots";
import { seriesOf } from "../ui/series";
import { placeholder } from "../ui/states";
import { facts } from "../ui/table";
import type { Request, View } from "../view";
import { CableRecord } from "./cable_record";
import { nodeUrl, portState, portTable, rateOf } from "./equipment";
import { loadErrors, loadEvents, loadOwnIncidents } from "./lists";
import { loadLinkUsers } from "./routes";

const MOST_PORTS = 200;
const LONGEST_LABEL = 40;

const keyOf = (port: Port) => portKey(port.node_guid, port.port);
const nameOf = (port: Port) => portName(port.name, port.port);

function endCard(port: Port, index: number, traffic: boolean): HTMLElement {
  const { node_guid, type, lid, description, label, rack, height, host } = port;
  const place = [label && `label ${label}`, rack && `rack ${rack}`, height];
  return h(
    "div",
    { class: "end" },
    h("h3", {}, traffic && h("i", { class: `swatch series-${index}` }), nameOf(port)),
    facts([
      ["Place", place.filter(Boolean).join(", ")],
      [sentence(type), `${node_guid}${lid ? `, LID ${lid}` : ""}`],
      ["Description", description],
    ]),
    h(
      "p",
      { class: "actions" },
      traffic && h("a", { href: viewUrl("heat", { selector: node_guid }) }, "Heat map"),
      type === "switch" && h("a", { href: nodeUrl(port) }, "Show on the map"),
      host && h("a", { href: nodeUrl(port) }, "Its host"),
    ),
  );
}

function cable([near, far]: Port[], traffic: boolean): Child {
  if (!near) return undefined;
  const wire = h("div", { class: "wire" }, h("b", {}, rateOf(near)), portState(near));
  return h(
    "div",
    { class: "cable" },
    endCard(near, 0, traffic),
    wire,
    far && endCard(far, 1, traffic),
  );
}

export class LinkView implements View {
  private readonly field = new Field("Port", "leaf07:12, node001 or a GUID");
  private readonly entry = entry([this.field], "Show", () =>
    viewUrl("link", { port: this.field.text }),
  );
  private readonly ends = new Panel("Link", this.entry);
  private readonly incidents = new Panel("Incidents");
  private readonly history = new Panel("History");
  private readonly record = new CableRecord();
  private readonly users = new Panel("Routed over it");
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
    this.record.element,
    h("div", { class: "columns" }, this.errors.element, this.events.element),
    this.users.element,
  );
  readonly element = h("div", { class: "stack" }, this.ends.element, this.rest);

  async update(request: Request): Promise<void> {
    const { params, status, signal } = request;
    this.field.show(params.port);
    const ends = await this.ends.during(signal, this.findEnds(request));
    if (signal.aborted) return;
    this.rest.hidden = !ends?.length;
    if (!ends?.[0]) return;
    const traffic = !status.imported;
    this.ends.show(cable(ends, traffic));
    this.history.element.hidden = !traffic;
    const selector = keyOf(ends[0]);
    const events = loadEvents(this.events, request, ends.map(keyOf).join(","));
    await Promise.all([
      loadOwnIncidents(this.incidents, request, selector),
      loadErrors(this.errors, request, { selector }),
      traffic ? this.showHistory(request, ends, events) : events,
      this.record.show(request, selector),
      loadLinkUsers(this.users, request, selector),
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

  private async showHistory(
    { period, signal }: Request,
    ends: Port[],
    events: Promise<Report<"events"> | undefined>,
  ): Promise<void> {
    const about = { ...spanOf(period), selector: ends.map(keyOf).join(","), ...HISTORY };
    this.history.offerCsv("history", about);
    const [report, happened] = await Promise.all([
      this.history.during(signal, ask("history", about, signal)),
      events,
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
  const peak = history.map((point) => readingOf(point, "xmit_utilisation")).reduce(higher, UNKNOWN);
  return peak.value === null ? "" : `; the busiest used ${readingText(peak, percent)} of the link`;
}
