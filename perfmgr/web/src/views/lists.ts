// Lists that several views show.

import type { Params, Report } from "../api";
import { count, eventDetail, eventName, localTimes, moment, ruleName, sentence } from "../format";
import { HOUR, isOneSnapshot, lacksTraffic, type Period, pinned, spanOf } from "../period";
import type { ErrorCount, FabricEvent, Incident } from "../reports";
import { portKey, viewUrl } from "../route";
import { portColumn, readingColumn } from "../ui/columns";
import { type Child, h } from "../ui/dom";
import type { Panel } from "../ui/panel";
import { prose } from "../ui/prose";
import { placeholder } from "../ui/states";
import { portLink, table } from "../ui/table";
import { badge } from "../ui/tones";
import type { Request } from "../view";

const MOST_EVENTS = 200;

/** Shows the link from a little before the incident began. */
function incidentUrl({ node_guid, port, since }: Incident, period: Period): string | undefined {
  if (!node_guid) return undefined;
  const began = Date.parse(since);
  const margin = Math.max((period.until - began) / 4, HOUR / 12);
  const earlier = pinned({ since: Math.round(began - margin), until: period.until });
  const reach = began < period.since ? earlier : {};
  if (!port) return viewUrl("map", { switch: node_guid, ...reach });
  return viewUrl("link", { port: portKey(node_guid, port), ...reach });
}

export function incidentList(incidents: Incident[], period: Period): Child {
  if (incidents.length === 0) return placeholder("No incidents in this period.");
  const item = (incident: Incident) => {
    const open = incident.state === "open";
    const ended = incident.closed ? ` to ${moment(incident.closed)}` : "";
    const href = incidentUrl(incident, period);
    return h(
      "li",
      {},
      h(
        "div",
        { class: "line" },
        badge(
          open ? incident.severity : "plain",
          sentence(open ? incident.severity : incident.state),
        ),
        h("b", {}, ruleName(incident.rule)),
        h(href ? "a" : "span", { href }, incident.where),
        h("small", {}, `${ended ? "" : "since "}${moment(incident.since)}${ended}`),
      ),
      h("p", { class: "faint" }, prose(incident.evidence)),
      !incident.closed && h("p", {}, prose(incident.advice)),
    );
  };
  return h("ul", { class: "list" }, incidents.map(item));
}

export function eventTable(events: FabricEvent[]): HTMLElement {
  return table(
    [...events].reverse(),
    [
      { heading: "Time", cell: (event) => h("time", {}, moment(event.time)) },
      {
        heading: "Event",
        cell: (event) => h("span", { class: "whole" }, eventName(event.kind)),
      },
      {
        heading: "Where",
        cell: (event) =>
          h("span", { class: "whole" }, portLink(event.node_guid, event.port, event.name)),
      },
      { heading: "Detail", cell: (event) => eventDetail(event.detail) },
    ],
    "No events in this period.",
  );
}

/** Each port's counters stand together, and ports keep the order in which they first came. */
export function errorTable(errors: ErrorCount[]): HTMLElement {
  const first = ({ node_guid, port }: ErrorCount) =>
    errors.findIndex((row) => row.node_guid === node_guid && row.port === port);
  const byPort = (a: ErrorCount, b: ErrorCount) => first(a) - first(b);
  return table(
    [...errors].sort(byPort),
    [
      portColumn("Counted at"),
      { heading: "Counter", cell: (row) => h("code", {}, row.counter) },
      readingColumn("Count", "count", count),
    ],
    "No error count is known to have grown.",
  );
}

/** The panel is hidden while those ports have none. The whole fabric's are left out. */
export function loadOwnIncidents(panel: Panel, { period, signal }: Request, selector: string) {
  const { element } = panel;
  element.hidden ||= !element.ariaBusy;
  const loaded = panel.load(signal, "health", { ...spanOf(period), selector }, ({ incidents }) => {
    const own = incidents.filter((incident) => incident.node_guid);
    element.hidden = own.length === 0;
    return incidentList(own, period);
  });
  // A failure must not pass for an absence of incidents.
  return loaded.then((report) => {
    if (!report && !signal.aborted) element.hidden = false;
  });
}

export function loadErrors(panel: Panel, { period, status, signal }: Request, about: Params) {
  // A dump of the cabling has no counters at all.
  panel.element.hidden = lacksTraffic(status) && !status.ports_read;
  const draw = ({ summary, errors, details }: Report<"errors">) => {
    // A snapshot's counts are not those of the period.
    panel.caption = status.imported ? localTimes(summary) : "";
    return errorTable([...errors, ...details]);
  };
  const all = { table: "errors,details", limit: 0 };
  return panel.load(signal, "errors", { ...spanOf(period), ...about }, draw, all);
}

export function loadEvents(panel: Panel, { period, status, signal }: Request, selector: string) {
  panel.element.hidden = isOneSnapshot(status);
  const params = { ...spanOf(period), selector, limit: MOST_EVENTS };
  return panel.load(signal, "events", params, ({ events }) => eventTable(events));
}
