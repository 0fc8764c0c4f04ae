// What is listed beside the map.
import { countOf } from "../format";
import { changedUrl, viewUrl } from "../route";
import { type Child, h } from "../ui/dom";
import type { Palette } from "../ui/palette";
import { placeholder } from "../ui/states";
import { figure, table } from "../ui/table";
import { endName, isDown, isFirstEnd, type Link, linksOf, linkUrl, type Switch } from "./fabric";

const MOST_LINKS = 6;

function linkTable(links: Link[], palette: Palette, name: (link: Link) => Child): HTMLElement {
  const { label, format } = palette.metric;
  const shown = (link: Link) =>
    palette.plain
      ? isDown(link)
        ? "down"
        : "up"
      : [figure(link.reading, format), palette.swatch(link.reading)];
  return table(
    links,
    [
      { heading: "Link", cell: (link) => h("a", { href: linkUrl(link) }, name(link)) },
      { heading: palette.plain ? "State" : label, cell: shown, numeric: true },
    ],
    `No link is known to have had any ${label.toLowerCase()} then.`,
  );
}

export function hottestLinks(switches: Switch[], palette: Palette): Child {
  const among = new Set(switches);
  const once = (link: Link) => isFirstEnd(link) || !among.has(link.far.owner ?? link.near.owner);
  const all = switches.flatMap(linksOf).filter(once);
  const value = (link: Link) => link.reading.value ?? 0;
  const hottest = all.filter((link) => value(link) > 0).sort((a, b) => value(b) - value(a));
  const down = all.filter(isDown);
  const name = (link: Link) => {
    const { near, far } = link;
    const [worse, other] = link.reading === far.reading ? [far, near] : [near, far];
    return [endName(worse), h("small", {}, endName(other))];
  };
  return [
    palette.plain
      ? placeholder("Choose a switch to list its links.")
      : linkTable(hottest.slice(0, MOST_LINKS), palette, name),
    down.length > 0 && h("h3", {}, `${countOf(down.length, "link")} down`),
    down.length > 0 && h("div", { class: "long" }, linkTable(down, palette, name)),
  ];
}

export function switchDetails(one: Switch, palette: Palette): Child {
  const links = linksOf(one).sort((a, b) => a.near.port - b.near.port);
  const heat = viewUrl("heat", { selector: one.guid, by: palette.metric.key });
  return [
    h("h3", {}, one.name),
    h(
      "p",
      { class: "faint" },
      `${one.guid} · tier ${one.tier}`,
      one.rail && ` · rail ${one.rail.number}`,
      !one.present && " · unreachable",
    ),
    h(
      "p",
      { class: "actions" },
      !palette.plain && h("a", { href: heat }, "Heat map"),
      h("a", { href: viewUrl("inventory", { selector: one.guid }) }, "Cables"),
      h("a", { href: changedUrl({ switch: undefined }) }, "Close"),
    ),
    linkTable(links, palette, ({ near, far }) => `${near.port} → ${endName(far)}`),
  ];
}
