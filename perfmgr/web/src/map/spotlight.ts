import { iso, periodOf } from "../period";
import type { Episode, Victim } from "../reports";
import { portKey } from "../route";
import { type Link, linksOf, type Switch } from "./fabric";

/** The links of one congestion episode. */
export interface Spotlight {
  root?: Link;
  victims: Set<Link>;
  switches: Set<Switch>;
}

export function spotlightOf(fabric: Switch[], episode: Episode, victims: Victim[]): Spotlight {
  const byGuid = new Map(fabric.map((one) => [one.guid, one]));
  const at = (guid: string | null, port: number | null) => {
    const one = byGuid.get(guid ?? "");
    return one && linksOf(one).find((link) => link.near.port === port);
  };
  // An adapter's port is drawn as the switch port that it is cabled to.
  const root =
    at(episode.root_node_guid, episode.root_port) ?? at(episode.far_node_guid, episode.far_port);
  const lit = victims.flatMap(
    (one) => at(one.node_guid, one.port) ?? at(one.far_node_guid, one.far_port) ?? [],
  );
  const ends = (root ? [root, ...lit] : lit).flatMap(({ near, far }) => [
    near.owner,
    far.owner ?? near.owner,
  ]);
  return { root, victims: new Set(lit), switches: new Set(ends) };
}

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
