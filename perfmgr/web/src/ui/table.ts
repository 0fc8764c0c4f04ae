import { portName } from "../format";
import { type Reading, readingText } from "../reading";
import { portKey, viewUrl } from "../route";
import { type Child, fill, h } from "./dom";
import { placeholder } from "./states";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => Child;
  numeric?: boolean;
}

export function table<Row>(rows: Row[], columns: Column<Row>[], whenEmpty: string): HTMLElement {
  if (rows.length === 0) return placeholder(whenEmpty);
  const style = (column: Column<Row>) => ({ class: column.numeric && "numeric" });
  const headings = columns.map((column) => h("th", style(column), column.heading));
  const line = (row: Row) =>
    h(
      "tr",
      {},
      columns.map((column) => h("td", style(column), column.cell(row))),
    );
  return h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows.map(line)));
}

export function facts(pairs: [string, Child][]): HTMLElement {
  const given = pairs.filter(([, value]) => value);
  return h(
    "dl",
    {},
    given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

export function figure(reading: Reading, format: (value: number) => string): HTMLElement {
  return h("span", { class: reading.value === null && "faint" }, readingText(reading, format));
}

export function portLink(guid: string | null, port: number | null, name: string | null): Child {
  return (
    guid && h("a", { href: viewUrl("link", { port: portKey(guid, port) }) }, portName(name, port))
  );
}

/** One figure with its name. Each part is replaced only when it changes. */
export class Tile {
  readonly element: HTMLElement;
  private readonly value = h("strong", {}, "…");
  private readonly detail = h("small");

  constructor(label: string) {
    const parts = [h("h2", {}, label), this.value, this.detail];
    this.element = h("section", { class: "tile", "aria-label": label }, parts);
  }

  show(value: Child, detail?: Child): HTMLElement {
    fill(this.value, value);
    fill(this.detail, detail);
    return this.element;
  }
}
