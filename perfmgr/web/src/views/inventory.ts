import type { Params } from "../api";
import { count, localTimes, moment } from "../format";
import { iso } from "../period";
import { changedUrl } from "../route";
import { choices, entry, Field } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import type { Request, View } from "../view";
import { cableSpan, cableTable, deviceTable } from "./equipment";

const KINDS = { cables: "Cables", switch: "Switches", adapter: "Adapters" };
const ROWS = 100;
const MOST_ROWS = 1000;
const EVERY_ROW = { limit: 0 };

function more(shown: number, matched: number): Child {
  if (shown >= matched) return undefined;
  const rows = Math.min(matched, MOST_ROWS);
  const link = h("a", { href: changedUrl({ rows }) }, `Show ${count(rows)}`);
  return h(
    "p",
    { class: "placeholder" },
    shown < rows && [link, ". "],
    `The CSV has all ${count(matched)}.`,
  );
}

/** The server sorts, so that the first rows are the first of the whole fabric. */
export class InventoryView implements View {
  private readonly field = new Field("Only", "leaf07, node[001-064] or rack:R12");
  private readonly entry = entry([this.field], "Show", () =>
    changedUrl({ selector: this.field.text, rows: undefined }),
  );
  private readonly kinds = h("span");
  private readonly panels = {
    cables: new Panel(KINDS.cables),
    switch: new Panel(KINDS.switch),
    adapter: new Panel(KINDS.adapter),
  };
  readonly element = h(
    "div",
    { class: "stack" },
    h("div", { class: "toolbar" }, this.kinds, this.entry),
    Object.values(this.panels).map((panel) => panel.element),
  );

  update({ params, period, signal }: Request): Promise<unknown> {
    const kind = params.of === "switch" || params.of === "adapter" ? params.of : "cables";
    const panel = this.panels[kind];
    for (const one of Object.values(this.panels)) one.element.hidden = one !== panel;
    const choice = ([of, label]: [string, string]) => ({
      label,
      url: changedUrl({ of, by: undefined, rows: undefined }),
      chosen: of === kind,
    });
    fill(this.kinds, choices("List", Object.entries(KINDS).map(choice)));
    this.field.show(params.selector);
    const by = params.by ?? "state";
    const limit = Math.min(Math.max(Math.floor(Number(params.rows)) || ROWS, 1), MOST_ROWS);
    const about: Params = { selector: params.selector, by, limit };
    if (kind === "cables") {
      return panel.load(
        signal,
        "cables",
        { ...about, ...cableSpan(period) },
        ({ summary, cables, matched }) => {
          panel.caption = localTimes(summary);
          return [cableTable(cables, by), more(cables.length, matched)];
        },
        EVERY_ROW,
      );
    }
    return panel.load(
      signal,
      "devices",
      { ...about, type: kind, at: iso(period.until) },
      ({ devices, matched }) => {
        panel.caption = `${count(matched)}, as last read by ${moment(period.until)}`;
        return [deviceTable(devices, by), more(devices.length, matched)];
      },
      EVERY_ROW,
    );
  }
}
