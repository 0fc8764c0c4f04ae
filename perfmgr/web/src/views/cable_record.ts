import { ask, type Params, type Report } from "../api";
import { bitErrorRate, celsius, count, dBm, moment, portName, tenths } from "../format";
import { iso } from "../period";
import { readingOf } from "../reading";
import type { CableEnd, CableStep, Drop, Figure, Stay } from "../reports";
import { portKey } from "../route";
import { numberColumn, portColumn, readingColumn } from "../ui/columns";
import { type Child, h } from "../ui/dom";
import { Panel, tableHeading } from "../ui/panel";
import { prose } from "../ui/prose";
import { placeholder } from "../ui/states";
import { type Column, comparison, ifKnown, portLink, sparseTable } from "../ui/table";
import { badge } from "../ui/tones";
import type { Request } from "../view";
import { dropCount, RATE_COLUMNS, stateBadge } from "./equipment";

const at = (time: string | null) => time && h("time", {}, moment(time));
const joined = (...parts: (string | null)[]) => parts.filter(Boolean).join(" ") || null;

/** Each lane's level, marked if it is outside the module's own limits. */
function levels(values: Figure[], low: Figure, high: Figure, unit: string): Child {
  if (values.every((value) => value === null)) return null;
  const level = (value: Figure) => {
    const text = ifKnown(value, tenths) ?? "?";
    const outside = value !== null && (value < (low ?? value) || value > (high ?? value));
    return [outside ? badge("warning", text) : text, "\u2002"];
  };
  const limits = (low ?? high) !== null && `limits ${low ?? "?"} to ${high ?? "?"}`;
  return [values.map(level), unit, " ", h("small", { class: "whole" }, limits)];
}

function lanes(key: "rx_power" | "tx_power" | "laser_bias", unit: string) {
  return (end: CableEnd) => {
    const given = end[key] ?? [];
    const length = Math.max(0, ...given.map(({ lane }) => lane));
    const values = Array.from(
      { length },
      (_, index) => given.find(({ lane }) => lane === index + 1)?.value ?? null,
    );
    return levels(values, end[`${key}_low`], end[`${key}_high`], unit);
  };
}

const END_FACTS: Column<CableEnd>[] = [
  { heading: "Serial", cell: (end) => end.serial && h("b", {}, end.serial) },
  { heading: "Part", cell: (end) => joined(end.vendor, end.part, end.revision) },
  {
    heading: "Medium",
    cell: (end) =>
      joined(
        ifKnown(end.length_metres, (metres) => `${metres} m`),
        end.medium,
      ),
  },
  { heading: "Module firmware", cell: (end) => end.firmware },
  { heading: "FEC", cell: (end) => end.fec_mode },
  ...RATE_COLUMNS,
  { heading: "Drops since cleared", cell: (end) => dropCount(readingOf(end, "drops_since_clear")) },
  {
    heading: "Temperature",
    cell: (end) => levels([end.temperature], end.temperature_low, end.temperature_high, "°C"),
  },
  { heading: "Light received", cell: lanes("rx_power", "dBm") },
  { heading: "Light sent", cell: lanes("tx_power", "dBm") },
  { heading: "Laser bias", cell: lanes("laser_bias", "mA") },
  {
    heading: "Device",
    cell: (end) =>
      [
        end.device_model,
        end.device_serial,
        end.device_firmware && `firmware ${end.device_firmware}`,
      ]
        .filter(Boolean)
        .join(", ") || null,
  },
];

const DROP_COLUMNS: Column<Drop>[] = [
  { heading: "Time", cell: (drop) => at(drop.time) },
  { heading: "At", cell: (drop) => portName(drop.name, drop.port) },
  { heading: "Reason", cell: (drop) => drop.reason },
  { heading: "Reason at the far end", cell: (drop) => drop.far_reason },
  {
    heading: "Blamed",
    cell: (drop) => portLink(drop.blamed_node_guid, drop.blamed_port, drop.blamed_name),
  },
];

const STEP_COLUMNS: Column<CableStep>[] = [
  { heading: "From", cell: (step) => at(step.time) },
  { heading: "At", cell: (step) => portName(step.name, step.port) },
  ...RATE_COLUMNS,
  numberColumn("Hottest", "temperature", celsius),
  numberColumn("Least light", "rx_power", dBm),
];

const STAY_COLUMNS: Column<Stay>[] = [
  portColumn("Port"),
  { heading: "Serial", cell: (stay) => stay.serial },
  { heading: "From", cell: (stay) => at(stay.since) ?? "the start" },
  { heading: "To", cell: (stay) => at(stay.until) ?? "now" },
  {
    heading: "Raw BER",
    cell: ({ raw_ber, marginal }) => {
      const text = ifKnown(raw_ber, bitErrorRate);
      return marginal ? badge("warning", text ?? "Marginal") : text;
    },
    numeric: true,
  },
  readingColumn("Drops", "drops", count),
];

/** The end that `first` names stands on the left, as in the picture of the link. */
function ends({ state, text, ends }: Report<"cable">, first: string): Child {
  const ordered =
    ends[1] && portKey(ends[1].node_guid, ends[1].port) === first ? [...ends].reverse() : ends;
  const name = (end: CableEnd) => portName(end.name, end.port);
  return [
    h(
      "p",
      {},
      stateBadge(state),
      text?.map((sentence) => [" ", prose(sentence)]),
    ),
    comparison(ordered, name, END_FACTS),
  ];
}

function noDrops(dropped: boolean | null): string {
  if (dropped === null) return "Whether the link went down is unknown.";
  return dropped ? "The link went down, at times that are unknown." : "The link did not go down.";
}

function life(report: Report<"cable">, about: Params): Child {
  const { drops, history, moves, earlier_cables } = report;
  const section = (title: string, name: string, content: Child) => [
    tableHeading(title, "cable", { ...about, table: name }),
    h("div", { class: "long" }, content),
  ];
  const stays = (title: string, name: string, rows: Stay[]) =>
    rows.length > 0 && section(title, name, sparseTable(rows, STAY_COLUMNS, ""));
  // The latest of each end first, and the worse end before the other.
  const worst = (step: CableStep) =>
    report.ends.find((end) => end.node_guid === step.node_guid && end.port === step.port)
      ?.raw_ber ?? 0;
  const steps = [...history].reverse().sort((a, b) => worst(b) - worst(a));
  return [
    section(
      "Drops",
      "drops",
      sparseTable([...drops].reverse(), DROP_COLUMNS, noDrops(report.dropped)),
    ),
    section(
      "Error rates and light",
      "history",
      sparseTable(steps, STEP_COLUMNS, "Neither end has given its error rates or light."),
    ),
    stays("Where it has been", "moves", moves),
    stays("Earlier cables in these ports", "earlier_cables", earlier_cables),
  ];
}

/** All that is known of one cable, up to the end of the period. */
export class CableRecord {
  private readonly ends = new Panel("Cable");
  private readonly life = new Panel("Its past");
  readonly element = h("div", { class: "columns wide" }, this.ends.element, this.life.element);

  /** `selector` is a GUID and a port. */
  async show({ period, signal }: Request, selector: string): Promise<void> {
    const about = { selector, until: iso(period.until) };
    this.ends.offerCsv("cable", about);
    const report = await this.ends.during(signal, ask("cable", about, signal));
    if (signal.aborted) return;
    if (!report) return this.life.show(placeholder("Unknown."));
    this.ends.caption = `as last read by ${moment(period.until)}; error rates are those of a day`;
    this.life.caption = `since ${moment(report.since)}, whatever the period`;
    this.ends.show(ends(report, selector), report.notes);
    this.life.show(life(report, about));
  }
}
