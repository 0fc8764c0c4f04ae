// The kinds of column that many tables have.
import { type FigureKey, readingOf } from "../reading";
import type { Figure, Flagged, NamedPort } from "../reports";
import { type Column, figure, ifKnown, portLink } from "./table";

type Format = (value: number) => string;

/** Its cell is null where the number is unknown. */
export function numberColumn<Row>(
  heading: string,
  key: FigureKey<Row>,
  format: Format,
): Column<Row> {
  return { heading, cell: (row) => ifKnown(row[key] as Figure, format), numeric: true };
}

/** A number with what the row's flags say about it. */
export function readingColumn<Row extends Flagged>(
  heading: string,
  key: FigureKey<Row> & string,
  format: Format,
): Column<Row> {
  return { heading, cell: (row) => figure(readingOf(row, key), format), numeric: true };
}

export function portColumn(heading: string): Column<NamedPort> {
  return { heading, cell: (row) => portLink(row.node_guid, row.port, row.name) };
}
