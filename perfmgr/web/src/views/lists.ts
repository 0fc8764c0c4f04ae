// Lists that several views show.
import {
  count,
  eventName,
  moment,
  periodText,
  portName,
  ruleName,
  seconds,
  sentence,
  words,
} from "../format";
import { episodeKey } from "../map/spotlight";
import { HOUR, iso, type Period, periodOf, pinned, widened } from "../period";
import { readingOf, readingText } from "../reading";
import type { Episode, ErrorCount, FabricEvent, Incident, Victim } from "../reports";
import { portKey, viewUrl } from "../route";
import { type Child, h } from "../ui/dom";
import { prose } from "../ui/prose";
import { placeholder } from "../ui/states";
import { facts, figure, portLink, table } from "../ui/table";
import { badge } from "../ui/tones";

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
    const ended = incident.closed ? ` to ${moment(Date.parse(incident.closed))}` : "";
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
        h("small", {}, `${ended ? "" : "since "}${moment(Date.parse(incident.since))}${ended}`),
      ),
      h("p", { class: "faint" }, prose(incident.evidence)),
      !incident.closed && h("p", {}, prose(incident.advice)),
    );
  };
  return h("ul", { class: "list" }, incidents.map(item));
}

function episodeUrl(episode: Episode, period: Period): string {
  return viewUrl("map", { by: "stall", episode: episodeKey(episode), ...pinned(period) });
}

/** When the episode's middle sample was read, which is at that sample's end. */
export function middleOfEpisode(episode: Episode, interval: number): string {
  const { since, until } = periodOf(episode);
  return iso(Math.round((since + until + interval) / 2));
}

/** The episode with the calm on either side of it. */
export function aroundEpisode(episode: Episode, interval: number): Period {
  const period = periodOf(episode);
  return widened(period, Math.max((period.until - period.since) / 5, 6 * interval));
}

export function victimsOf(episode: Episode, report: { victims: Victim[] }): Victim[] {
  return report.victims.filter((victim) => victim.episode === episode.episode);
}

function victimTable(victims: Victim[], all: number): Child {
  const link = (one: Victim) => [
    portLink(one.node_guid, one.port, one.name),
    h("small", {}, ` → ${portName(one.far_name, one.far_port)}`),
  ];
  // A faulty root loses time without waiting.
  const lost = (one: Victim) =>
    readingOf(
      one,
      one.lost_capacity_seconds === null ? "stalled_seconds" : "lost_capacity_seconds",
    );
  const heading =
    victims.length < all ? `The worst ${victims.length} of ${count(all)} ports` : "Port";
  const columns = [
    { heading, cell: link },
    { heading: "Time lost", cell: (one: Victim) => figure(lost(one), seconds), numeric: true },
  ];
  return h("div", { class: "long" }, table(victims, columns, "None."));
}

export function episodeFacts(episode: Episode, report: { victims: Victim[] }): HTMLElement {
  return facts([
    ["Root", portLink(episode.root_node_guid, episode.root_port, episode.root_name)],
    ["Towards", portLink(episode.far_node_guid, episode.far_port, episode.far_name)],
    ["Effect", episode.effect && prose(`${sentence(words(episode.effect))}: ${episode.reason}`)],
    ["Cause", `${sentence(episode.cause)} (${episode.confidence} confidence)`],
    ["Senders", episode.senders],
    ["Held up", episode.held_up],
    ["Evidence", episode.evidence && prose(episode.evidence)],
    ["Advice", episode.advice && prose(episode.advice)],
    ["Victims", victimTable(victimsOf(episode, report), episode.victim_count)],
  ]);
}

export function episodeLink(episode: Episode, period: Period): HTMLElement {
  const lost = readingText(readingOf(episode, "stalled_seconds"), seconds);
  return h(
    "a",
    { class: "episode", href: episodeUrl(episode, period) },
    h("b", {}, sentence(words(episode.kind))),
    ` at ${portName(episode.root_name, episode.root_port)}`,
    h("small", {}, `${periodText(periodOf(episode))} · ${lost} of port time lost`),
  );
}

export function episodeList(
  report: { summary: string; episodes: Episode[] },
  period: Period,
): Child {
  if (report.episodes.length === 0) return placeholder(prose(report.summary));
  const items = report.episodes.map((episode) => h("li", {}, episodeLink(episode, period)));
  return h("ul", { class: "list" }, items);
}

export function eventTable(events: FabricEvent[]): HTMLElement {
  return table(
    [...events].reverse(),
    [
      { heading: "Time", cell: (event) => h("time", {}, moment(Date.parse(event.time))) },
      {
        heading: "Event",
        cell: (event) => h("span", { class: "whole" }, eventName(event.kind)),
      },
      { heading: "Where", cell: (event) => portLink(event.node_guid, event.port, event.name) },
      { heading: "Detail", cell: (event) => event.detail },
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
      { heading: "Counted at", cell: (row) => portLink(row.node_guid, row.port, row.name) },
      { heading: "Counter", cell: (row) => h("code", {}, row.counter) },
      { heading: "Count", cell: (row) => figure(readingOf(row, "count"), count), numeric: true },
    ],
    "No error count is known to have grown.",
  );
}
