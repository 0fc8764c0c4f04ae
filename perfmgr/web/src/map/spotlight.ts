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

/** Names an episode in a URL. Its number would change with the period. */
export function episodeKey(episode: Episode): string {
  return `${portKey(episode.root_node_guid, episode.root_port)}@${episode.since}`;
}

/** The episode with that root which began nearest to that time. */
export function findEpisode(episodes: Episode[], key: string): Episode | undefined {
  const [root, since = ""] = key.split("@");
  const distance = (one: Episode) => Math.abs(Date.parse(one.since) - Date.parse(since));
  return episodes
    .filter((one) => portKey(one.root_node_guid, one.root_port) === root)
    .sort((a, b) => distance(a) - distance(b))[0];
}
