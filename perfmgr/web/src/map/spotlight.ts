// What stands out on a map, while the rest is dimmed.
import type { Ends } from "../reports";
import { hostIn, type Link, linksOf, type Switch } from "./fabric";

export interface Emphasis {
  /** A variable of the theme. Without one, a link keeps the colour of its reading. */
  colour?: "accent" | "warning" | "critical";
  tag?: string;
}

/** A link by either of its ends, a switch by port 0, or else all the links of a host. */
export type Subject = Partial<Ends> & Emphasis & { host?: string | null };

/** Without a link, it is the switch itself. */
export type Lit = Emphasis & { owner: Switch; link?: Link };

export interface Spotlight {
  /** The last is drawn on top. */
  lit: Lit[];
  links: Set<Link>;
  switches: Set<Switch>;
}

type Place = Pick<Lit, "owner" | "link">;

export function spotlightOf(fabric: Switch[], subjects: Subject[]): Spotlight {
  const byGuid = new Map(fabric.map((one) => [one.guid, one]));
  const at = (guid?: string | null, port?: number | null): Place | undefined => {
    const owner = byGuid.get(guid ?? "");
    return owner && { owner, link: linksOf(owner).find((link) => link.near.port === port) };
  };
  const ofHost = (host?: string | null): Place[] =>
    (host ? fabric : []).flatMap((owner) =>
      owner.hosts.filter(({ far }) => hostIn(far.name) === host).map((link) => ({ owner, link })),
    );
  const lit = subjects.flatMap(({ colour, tag, ...ends }) => {
    // An adapter's port is drawn as the switch port that it is cabled to.
    const place = at(ends.node_guid, ends.port) ?? at(ends.far_node_guid, ends.far_port);
    return (place ? [place] : ofHost(ends.host)).map((one, index) => ({
      ...one,
      colour,
      tag: index === 0 ? tag : undefined,
    }));
  });
  return {
    lit,
    links: new Set(lit.flatMap(({ link }) => link ?? [])),
    switches: new Set(lit.flatMap(({ owner, link }) => [owner, link?.far.owner ?? owner])),
  };
}
