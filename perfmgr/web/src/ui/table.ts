import { portName } from "../format";
import { type Reading, readingText } from "../reading";
import { changedUrl, portKey, viewUrl } from "../route";
import { type Child, fill, h } from "./dom";
import { placeholder } from "./states";

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => Child;
  numeric?: boolean;
  /** The value of the URL's `by` that sorts by this column. */
  by?: string;
}

/** With `sortedBy`, the headings are links that sort it. */
export function table<Row>(
  rows: Row[],
  columns: Column<Row>[],
  whenEmpty: string,
  sortedBy?: string,
): HTMLElement {
  if (rows.length === 0) return placeholder(whenEmpty);
  const style = (column: Column<Row>) => ({ class: column.numeric && "numeric" });
  const headings = columns.map((column) => {
    const { heading, by } = column;
    if (!by || !sortedBy) return h("th", style(column), heading);
    const sort = { "aria-sort": by === sortedBy && "other" };
    return h("th", { ...style(column), ...sort }, h("a", { href: changedUrl({ by }) }, heading));
  });
  const line = (row: Row) =>
    h(
      "tr",
      {},
      columns.map((column) => h("td", style(column), column.cell(row))),
    );
  return h("table", {}, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, rows.map(line)));
}

export function ifKnown(value: number | null, format: (value: number) => string): string | null {
  return value === null ? null : format(value);
}

/** A cell that is null is unknown. The columns in which all are get one line instead. */
function knownColumns<Row>(rows: Row[], columns: Column<Row>[]) {
  const isKnown = (column: Column<Row>) => rows.some((row) => column.cell(row) !== null);
  const dash = () => h("span", { class: "faint", title: "Unknown" }, "–");
  const known = columns
    .filter(isKnown)
    .map((column) => ({ ...column, cell: (row: Row) => column.cell(row) ?? dash() }));
  const others = columns.filter((column) => !isKnown(column)).map((column) => column.heading);
  const note = others.length > 0 && h("p", { class: "notes" }, `Unknown: ${others.join(", ")}.`);
  return { known, note };
}

/** For many columns, of which hardware may give few. */
export function sparseTable<Row>(
  rows: Row[],
  columns: Column<Row>[],
  whenEmpty: string,
  sortedBy?: string,
): Child {
  if (rows.length === 0) return placeholder(whenEmpty);
  const { known, note } = knownColumns(rows, columns);
  return [h("div", { class: "broad" }, table(rows, known, "", sortedBy)), note];
}

/** As sparseTable, turned: a few things side by side, with a line for each of their facts. */
export function comparison<Row>(
  rows: Row[],
  name: (row: Row) => string,
  lines: Column<Row>[],
): Child {
  const { known, note } = knownColumns(rows, lines);
  const columns: Column<Column<Row>>[] = [
    { heading: "", cell: (line) => h("span", { class: "faint whole" }, line.heading) },
    ...rows.map((row) => ({ heading: name(row), cell: (line: Column<Row>) => line.cell(row) })),
  ];
  return [known.length > 0 && h("div", { class: "comparison" }, table(known, columns, "")), note];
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
  private readonly label = h("h2");
  private readonly value = h("strong", {}, "…");
  private readonly detail = h("small");
  readonly element = h("section", { class: "tile" }, this.label, this.value, this.detail);

  constructor(label: string) {
    this.rename(label);
  }

  rename(label: string): void {
    fill(this.label, label);
    this.element.setAttribute("aria-label", label);
  }

  show(value: Child, detail?: Child): HTMLElement {
    fill(this.value, value);
    fill(this.detail, detail);
    return this.element;
  }
}
