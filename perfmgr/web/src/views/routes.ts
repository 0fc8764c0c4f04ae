import { ask, type Report } from "../api";
import {
  byteRate,
  count,
  countOf,
  moment,
  percent,
  periodText,
  portName,
  sentence,
  words,
} from "../format";
import { MapPanel, type Showing } from "../map/map_panel";
import type { Subject } from "../map/spotlight";
import { iso, lacksTraffic, periodOf, spanOf } from "../period";
import { readingOf, readingText } from "../reading";
import type { Balance, Direction, Hop, Path, RouteFault } from "../reports";
import { changedUrl, portKey, viewUrl } from "../route";
import { numberColumn, portColumn, readingColumn } from "../ui/columns";
import { entry, Field } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel, tableHeading } from "../ui/panel";
import { prose } from "../ui/prose";
import { placeholder } from "../ui/states";
import { type Column, facts, portLink, table } from "../ui/table";
import { badge } from "../ui/tones";
import type { Request, View } from "../view";

const MOST_ROWS = 20;
const LONGEST_LIST = 300;

function pathState({ end }: Path, stale: boolean | null): HTMLElement {
  if (end === "table_unknown") return badge("unknown", "Unknown");
  if (end !== "arrived") return badge("critical", "Broken");
  return stale ? badge("unknown", "May be out of date") : badge("ok", "Arrives");
}

const HOP_COLUMNS: Column<Hop>[] = [
  { heading: "Hop", cell: (hop) => `${hop.hop}` },
  portColumn("Leaves by"),
  { heading: "For", cell: (hop) => portName(hop.far_name, hop.far_port) },
  { heading: "Rate", cell: (hop) => hop.rate ?? "unknown" },
];
const LOAD_COLUMNS: Column<Hop>[] = [
  readingColumn("Sent", "xmit_bytes_per_second", byteRate),
  readingColumn("Utilisation", "xmit_utilisation", percent),
  readingColumn("Peak", "peak_utilisation", percent),
  readingColumn("Stall", "stall", percent),
  readingColumn("Errors", "errors", count),
];

function pathList(report: Report<"route">, shown: Path, traffic: boolean): Child {
  const line = (path: Path) => {
    const other = path !== shown;
    return h(
      "li",
      { "aria-current": report.paths.length > 1 && !other && "true" },
      pathState(path, report.stale),
      " ",
      h(other ? "a" : "b", { href: other && changedUrl({ path: path.path }) }, path.text),
    );
  };
  const hops = report.hops.filter((hop) => hop.path === shown.path);
  const columns = [...HOP_COLUMNS, ...(traffic ? LOAD_COLUMNS : [])];
  return [
    h("ul", { class: "list" }, report.paths.map(line)),
    h("div", { class: "broad" }, table(hops, columns, "It takes no hop.")),
  ];
}

function litPath({ hops, paths }: Report<"route">, shown: Path): Showing["lit"] {
  const own = hops.filter((hop) => hop.path === shown.path);
  const arrives = shown.end === "arrived";
  const tag = ({ hop }: Hop) =>
    hop === 1 ? "from" : arrives && hop === own.length ? "to" : `${hop}`;
  const end: Subject = {
    node_guid: shown.last_node_guid,
    port: shown.last_port,
    ...(shown.end === "table_unknown"
      ? { colour: "warning", tag: "unknown from here" }
      : { colour: "critical", tag: "ends here" }),
  };
  const which = paths.length > 1 ? "the chosen rail’s route" : "the route";
  return {
    subjects: [
      ...own.map((hop): Subject => ({ ...hop, colour: "accent", tag: tag(hop) })),
      ...(arrives ? [] : [end]),
    ],
    legend: h(
      "span",
      {},
      h("i", { class: "swatch accent" }),
      `Lit: ${which}, with its hops’ numbers.`,
    ),
  };
}

/** The CSV has all of a long one. */
function hostList(hosts: string | null): Child {
  if (hosts === null) return h("span", { class: "faint" }, "unknown");
  if (hosts.length <= LONGEST_LIST) return hosts || "none";
  return `${hosts.slice(0, hosts.lastIndexOf(",", LONGEST_LIST) + 1 || LONGEST_LIST)}…`;
}

const FAULT_COLUMNS: Column<RouteFault>[] = [
  portColumn("At"),
  { heading: "Cause", cell: (row) => h("span", { class: "whole" }, sentence(words(row.cause))) },
  { heading: "From", cell: (row) => hostList(row.sources) },
  { heading: "To", cell: (row) => hostList(row.destinations) },
  {
    heading: "Pairs",
    cell: (row) => {
      const from = portKey(row.example_source_node_guid, row.example_source_port);
      const href = viewUrl("route", { from, to: `lid:${row.example_lid}` });
      return h("a", { href, title: "Trace one of them" }, count(row.pairs));
    },
    numeric: true,
  },
];

const BALANCE_COLUMNS: Column<Balance>[] = [
  portColumn("Busiest"),
  { heading: "Among", cell: (row) => `${row.links} ${row.among}` },
  numberColumn("Paths", "paths", count),
  numberColumn("Of the mean", "share_of_mean", percent),
  {
    heading: "Idlest",
    cell: (row) => portLink(row.idlest_node_guid, row.idlest_port, row.idlest_name),
  },
  numberColumn("Its paths", "idlest_paths", count),
];

function survey(
  { summary, faults = [], balance = [], inactive_ports }: Report<"routes">,
  at: string,
): Child {
  const uneven = balance.filter((row) => row.uneven);
  const heading = (title: string, name: string) =>
    tableHeading(title, "routes", { at, table: name });
  return [
    h("p", {}, h("b", {}, prose(`${summary}.`))),
    Boolean(inactive_ports) &&
      h(
        "p",
        {},
        `Not counted, being down or without a LID: ${countOf(inactive_ports ?? 0, "port")}.`,
      ),
    faults.length > 0 && [heading("Where routes fail", "faults"), table(faults, FAULT_COLUMNS, "")],
    uneven.length > 0 && [
      heading("The most uneven links", "balance"),
      table(uneven, BALANCE_COLUMNS, ""),
    ],
  ];
}

function direction(row: Direction): Child {
  const pairs = readingText(readingOf(row, "pairs"), count);
  return [
    h(
      "h3",
      {},
      `Out of ${portName(row.name, row.port)} `,
      h("small", {}, `pairs of ports: ${pairs}`),
    ),
    facts([
      ["From", hostList(row.sources)],
      ["To", hostList(row.destinations)],
    ]),
  ];
}

/** Who is routed over a link, and so whom pulling it would disturb. */
export function loadLinkUsers(panel: Panel, { period, status, signal }: Request, selector: string) {
  return panel.load(signal, "routes", { selector, at: iso(period.until) }, (report) => {
    const { summary, directions = [] } = report;
    const jobs = h("a", { href: viewUrl("job", { link: selector }) }, "Slurm’s jobs over it");
    panel.caption = `at ${moment(period.until)}`;
    return [
      h("p", {}, prose(`${summary}. `), !status.imported && jobs),
      directions.some(({ pairs }) => pairs) && directions.map(direction),
    ];
  });
}

/** The way from one host to another; or, until both are named, how well the whole fabric is routed. */
export class RouteView implements View {
  private readonly from = new Field("From", "node001");
  private readonly to = new Field("To", "node064");
  private readonly links = h("span", { class: "actions" });
  private readonly route = new Panel("Route");
  private readonly map = new MapPanel();
  private readonly survey = new Panel("All routes");
  readonly element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "toolbar" },
      entry([this.from, this.to], "Trace", () =>
        viewUrl("route", { from: this.from.text, to: this.to.text }),
      ),
      this.links,
    ),
    this.route.element,
    this.map.element,
    this.survey.element,
  );

  async update(request: Request): Promise<unknown> {
    const { params, period, status, signal } = request;
    const { from, to } = params;
    const [at, both] = [iso(period.until), Boolean(from && to)];
    this.from.show(from);
    this.to.show(to);
    fill(
      this.links,
      both && h("a", { href: viewUrl("route", { from: to, to: from }) }, "The way back"),
    );
    this.survey.element.hidden = both;
    this.map.element.hidden = !both;
    if (!both) {
      this.route.caption = "";
      this.route.withdrawCsv();
      this.route.show(placeholder("Name two hosts to see the way that packets take between them."));
      this.survey.caption = `at ${moment(period.until)}`;
      const asked = ask("routes", { at, limit: MOST_ROWS }, signal);
      const report = await this.survey.during(signal, asked);
      return report && this.survey.show(survey(report, at), report.notes);
    }
    const traffic = !lacksTraffic(status);
    const chosen = ({ paths }: Report<"route">) =>
      paths.find(({ path }) => `${path}` === params.path) ?? paths[0];
    this.map.prepare({ frame: period });
    const report = await this.route.load(
      signal,
      "route",
      { from, to, ...spanOf(period) },
      (report) => {
        const path = chosen(report);
        const load = traffic ? `; load and errors of ${periodText(periodOf(report))}` : "";
        this.route.caption = `at ${moment(period.until)}${load}`;
        return path && pathList(report, path, traffic);
      },
    );
    if (signal.aborted) return undefined;
    const path = report && chosen(report);
    this.map.element.hidden = !path;
    return path && this.map.show(request, { frame: period, lit: litPath(report, path) });
  }
}
