import type { Params, Report } from "../api";
import { countOf } from "../format";
import { type Metric, metricNamed, STALL } from "../metric";
import { spanOf } from "../period";
import { parseReading } from "../reading";
import type { HeatRow } from "../reports";
import { changedUrl, portKey, viewUrl } from "../route";
import { choices, entry, Field, metricChoices } from "../ui/controls";
import { fill, h } from "../ui/dom";
import { HeatGrid } from "../ui/heat_grid";
import { Palette } from "../ui/palette";
import { Panel } from "../ui/panel";
import { stepText } from "../ui/plots";
import { placeholder } from "../ui/states";
import type { Request, View } from "../view";

const TIERS = ["Hosts", "Tier 1", "Tier 2", "Tier 3"];
const FAR_ENDS = "far";
const MOST_ROWS = 640;
// Keeps the answer under a megabyte.
const MOST_CELLS = 80_000;
const MOST_COLUMNS = 360;

/** A port opens its link, and a host or a switch its ports. */
function rowUrl(row: HeatRow, metric: Metric): string {
  if (row.node_guid && row.port) return viewUrl("link", { port: portKey(row.node_guid, row.port) });
  return viewUrl("heat", { selector: row.node_guid ?? row.name, by: metric.key });
}

function hasStuckRow({ heat }: Report<"heat">): boolean {
  const blind = (word: string) => parseReading(word).value === null;
  return heat.some(({ readings }) => readings.includes("stuck") && readings.every(blind));
}

function farEndsHint(): HTMLElement {
  return h(
    "p",
    {},
    "Many adapters’ count of stalls is stuck. ",
    h("a", { href: changedUrl({ per: FAR_ENDS }) }, "Their far ends"),
    " show how long the switches waited to send to them.",
  );
}

/** Loads a heat map into a panel. `about` says which rows. */
export function loadHeat(
  panel: Panel,
  grid: HeatGrid,
  request: Request,
  about: Params & { limit: number },
) {
  const metric = metricNamed(request.params.by);
  const points = Math.min(MOST_COLUMNS, Math.floor(MOST_CELLS / about.limit));
  const params = { ...spanOf(request.period), ...about, by: metric.key, points };
  return panel.load(request.signal, "heat", params, (report) => {
    panel.caption = `${countOf(report.heat.length, "row")}, ${stepText(report)}`;
    if (report.heat.length === 0) return placeholder("The fabric has no such ports.");
    return grid.show({
      report,
      palette: new Palette(metric),
      farEnds: "far-ends" in about,
      urlOf: (row) => rowUrl(row, metric),
    });
  });
}

export class HeatView implements View {
  private readonly field = new Field("Ports", "leaf07, node[001-064] or spine*");
  private readonly entry = entry([this.field], "Show", () =>
    changedUrl({ selector: this.field.text, tier: undefined, per: undefined }),
  );
  private readonly options = h("span", { class: "actions" });
  private readonly metrics = h("span");
  private readonly panel = new Panel("Heat map", this.metrics);
  private readonly hint = h("div", { class: "hint" });
  private readonly grid = new HeatGrid();
  readonly element = h(
    "div",
    { class: "stack" },
    h("div", { class: "toolbar" }, this.entry, this.options),
    this.hint,
    this.panel.element,
  );

  async update(request: Request): Promise<void> {
    const { selector, by } = request.params;
    const tier = selector ? undefined : (request.params.tier ?? "1");
    const per = request.params.per ?? (selector || tier === "0" ? "port" : "switch");
    const tierChoice = (label: string, index: number) => ({
      label,
      url: changedUrl({ tier: index, selector: undefined, per: undefined }),
      chosen: tier === String(index),
    });
    const perChoice = (name: string) => ({
      label: name === FAR_ENDS ? "Their far ends" : `By ${name}`,
      url: changedUrl({ per: name }),
      chosen: per === name,
    });
    const groupings = selector ? ["host", "switch"] : [tier === "0" ? "host" : "switch"];
    this.field.show(selector);
    fill(this.metrics, metricChoices(metricNamed(by)));
    fill(
      this.options,
      choices("Tier", TIERS.map(tierChoice)),
      choices("Rows", ["port", FAR_ENDS, ...groupings].map(perChoice)),
    );
    const limit = per === "switch" ? MOST_ROWS : 200;
    const rows = per === FAR_ENDS ? { "far-ends": "true" } : { per };
    const ofHosts = per !== FAR_ENDS && per !== "switch" && (selector || tier === "0");
    const mayBeStuck = ofHosts && metricNamed(by) === STALL;
    if (!mayBeStuck) fill(this.hint);
    const report = await loadHeat(this.panel, this.grid, request, {
      selector,
      tier,
      limit,
      ...rows,
    });
    if (report && mayBeStuck) fill(this.hint, hasStuckRow(report) && farEndsHint());
  }
}
