// Episodes of congestion, which several views show.
import { count, periodText, portName, seconds, sentence, words } from "../format";
import { iso, type Period, periodOf, pinned, widened } from "../period";
import { readingOf, readingText } from "../reading";
import type { Episode, NamedJob, Victim } from "../reports";
import { portKey, viewUrl } from "../route";
import { type Child, h } from "../ui/dom";
import { prose, withCommas } from "../ui/prose";
import { placeholder } from "../ui/states";
import { facts, figure, portLink, table } from "../ui/table";
import { jobLink } from "./jobs";

/** Names an episode in a URL, by its root and its middle. Its number and its edges vary with the period. */
export function episodeKey(episode: Episode): string {
  const { since, until } = periodOf(episode);
  const middle = iso(Math.round((since + until) / 2));
  return `${portKey(episode.root_node_guid, episode.root_port)}@${middle}`;
}

export function timeInKey(key: string): number {
  return Date.parse(key.split("@")[1] ?? "");
}

/** The episode with that root which was under way at that time. */
export function findEpisode(episodes: Episode[], key: string): Episode | undefined {
  const time = timeInKey(key);
  return episodes.find((one) => {
    const { since, until } = periodOf(one);
    const root = portKey(one.root_node_guid, one.root_port);
    return key.startsWith(`${root}@`) && since <= time && time <= until;
  });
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

function jobsOf(episode: Episode, role: NamedJob["role"], jobs: NamedJob[] = []): Child {
  const own = jobs.filter((job) => job.episode === episode.episode && job.role === role);
  return own.length > 0 && withCommas(own.map(jobLink));
}

export function episodeFacts(
  episode: Episode,
  report: { victims: Victim[]; jobs?: NamedJob[] },
): HTMLElement {
  return facts([
    ["Root", portLink(episode.root_node_guid, episode.root_port, episode.root_name)],
    ["Towards", portLink(episode.far_node_guid, episode.far_port, episode.far_name)],
    ["Effect", episode.effect && prose(`${sentence(words(episode.effect))}: ${episode.reason}`)],
    ["Cause", `${sentence(episode.cause)} (${episode.confidence} confidence)`],
    ["Senders", episode.senders],
    ["Held up", episode.held_up],
    ["Jobs behind it", jobsOf(episode, "behind", report.jobs)],
    ["Jobs hurt", jobsOf(episode, "hurt", report.jobs)],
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
    // The report's notes refer to it by this number.
    h("b", {}, `${episode.episode}. ${sentence(words(episode.kind))}`),
    ` at ${portName(episode.root_name, episode.root_port)}`,
    h("small", {}, `${periodText(periodOf(episode))} · ${lost} of port time lost`),
  );
}

export function episodeList(
  report: { summary: string; episodes: Episode[]; jobs?: NamedJob[] },
  period: Period,
): Child {
  if (report.episodes.length === 0) return placeholder(prose(report.summary));
  const items = report.episodes.map((episode) => {
    const [behind, hurt] = [
      jobsOf(episode, "behind", report.jobs),
      jobsOf(episode, "hurt", report.jobs),
    ];
    const jobs = [
      behind && h("div", {}, "Behind it: job ", behind),
      hurt && h("div", {}, "Hurt: job ", hurt),
    ];
    return h("li", {}, episodeLink(episode, period), h("small", {}, jobs));
  });
  return h("ul", { class: "list" }, items);
}
