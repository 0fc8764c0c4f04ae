import type { Report } from "../api";
import { count, moment, sentence, words } from "../format";
import { MapPanel, type Showing } from "../map/map_panel";
import type { Subject } from "../map/spotlight";
import { latest } from "../period";
import type { Finding, Tier } from "../reports";
import { changedUrl, portKey, viewUrl } from "../route";
import { numberColumn } from "../ui/columns";
import { choices } from "../ui/controls";
import { type Child, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { prose } from "../ui/prose";
import { Remembered } from "../ui/remembered";
import { placeholder } from "../ui/states";
import { type Column, table } from "../ui/table";
import { badge, verdictLine } from "../ui/tones";
import type { Request, View } from "../view";

const MOST_OF_A_KIND = 100;
// More numbers than these would hide the map.
const MOST_TAGS = 24;

const KIND_NAMES: Record<string, string> = {
  routes: "Routes fail",
  adapters: "Adapters missing",
  duplicate: "Duplicate GUID",
  rail: "Wrong rail",
  slow: "Slow link",
  uplinks: "Few uplinks",
  tier: "Wrong tier",
  marginal: "Marginal cable",
  loop: "Looped cable",
  errors: "Old errors",
  manager: "Subnet manager",
  plan: "Fault in the plan",
};
const kindName = (kind: string) => KIND_NAMES[kind] ?? sentence(words(kind));

const VERDICTS = {
  ok: "No findings",
  warning: "There are findings",
  critical: "Not built as it should be",
  unknown: "Cannot tell",
};

export function verifyVerdict({ status, reason, text }: Report<"verify">): Child {
  const counts = reason.replace(
    /(?<=^|, |then: )(\d+) ([a-z]+)(?=[,;]|$)/g,
    (_, number, kind) => `${kindName(kind)}: ${count(Number(number))}`,
  );
  return [
    verdictLine(status, VERDICTS[status]),
    h("p", {}, h("b", {}, prose(`${sentence(counts)}.`)), " ", text?.map(prose)),
  ];
}

/** Names a finding in a URL. Its place in the list changes as others are mended. */
function findingKey({ kind, node_guid, port, host }: Finding): string {
  return `${kind}@${node_guid ? portKey(node_guid, port) : host}`;
}

function placeLink({ node_guid, port, host, kind }: Finding): Child {
  // A cable that is missing may never have had a port to show.
  const cabled = node_guid && port !== null && kind !== "missing";
  return [
    cabled && h("a", { href: viewUrl("link", { port: portKey(node_guid, port) }) }, "Link"),
    host && h("a", { href: viewUrl("host", { host }) }, "Host"),
  ];
}

function findingList(findings: Finding[], chosen: Finding | undefined): Child {
  if (findings.length === 0) return placeholder("Nothing was found in what could be checked.");
  const item = (finding: Finding, index: number) => {
    const href = changedUrl({ finding: finding === chosen ? undefined : findingKey(finding) });
    return h(
      "li",
      { "aria-current": finding === chosen && "true" },
      h(
        "div",
        { class: "line" },
        h("b", {}, `${index + 1}`),
        badge(finding.severity, kindName(finding.kind)),
        h(
          "span",
          { class: "actions" },
          (finding.node_guid || finding.host) &&
            h("a", { href }, finding === chosen ? "Show all" : "On the map"),
          placeLink(finding),
        ),
      ),
      h("p", {}, prose(finding.problem)),
      h("p", { class: "faint" }, prose(sentence(finding.advice))),
    );
  };
  return h("ol", { class: "list long tall" }, findings.map(item));
}

function kindChoices(findings: Finding[], chosen: string | undefined): Child {
  const kinds = [...new Set(findings.map((one) => one.kind))];
  const choice = (kind: string | undefined) => ({
    label: kind ? kindName(kind) : "All",
    url: changedUrl({ kind, finding: undefined }),
    chosen: kind === chosen,
  });
  return (kinds.length > 1 || chosen) && choices("Kind", [undefined, ...kinds].map(choice));
}

function lit(findings: Finding[], chosen: Finding | undefined): Showing["lit"] {
  if (findings.length === 0) return undefined;
  const subject = (finding: Finding, index: number): Subject[] => {
    const tag = chosen || findings.length <= MOST_TAGS ? `${index + 1}` : undefined;
    return chosen && finding !== chosen ? [] : [{ ...finding, colour: finding.severity, tag }];
  };
  const text = chosen ? "the chosen finding" : "the findings in the list";
  const swatch = (tone: string) => h("span", {}, h("i", { class: `swatch ${tone}` }), tone);
  return {
    // The list has the gravest first.
    subjects: findings.flatMap(subject).reverse(),
    legend: [h("span", {}, `Lit: ${text}.`), swatch("critical"), swatch("warning")],
  };
}

function ratio(value: number): string {
  const short = (number: number) => Number(number.toPrecision(3));
  return value >= 0.995 || value === 0 ? `${short(value)}:1` : `1:${short(1 / value)}`;
}

const TIER_COLUMNS: Column<Tier>[] = [
  { heading: "Tier", cell: (row) => `${row.tier}` },
  numberColumn("Switches", "switches", count),
  numberColumn("Downlinks", "downlinks", count),
  numberColumn("Uplinks", "uplinks", count),
  numberColumn("Oversubscribed", "oversubscription", ratio),
  numberColumn("Worst switch", "worst_oversubscription", ratio),
];

/** Whether the fabric is built as it should be. */
export class VerifyView implements View {
  readonly ofLastSweep = true;
  private readonly verdict = new Panel("Verdict");
  private readonly map = new MapPanel();
  private readonly findings = new Panel("Findings");
  private readonly tiers = new Panel("Tiers");
  private readonly report = new Remembered("verify");
  private readonly rest = h(
    "div",
    { class: "with-side findings" },
    this.map.element,
    h("div", { class: "following" }, this.findings.element),
    this.tiers.element,
  );
  readonly element = h("div", { class: "stack" }, this.verdict.element, this.rest);

  async update(request: Request): Promise<void> {
    const { params, status, signal } = request;
    const frame = { since: latest(status), until: latest(status) };
    this.findings.offerCsv("verify", { limit: 0 });
    this.tiers.offerCsv("verify", { table: "tiers" });
    const asked = this.report.ask({ limit: MOST_OF_A_KIND }, `${frame.until}`);
    this.map.prepare({ frame });
    const report = await this.verdict.during(signal, asked);
    if (signal.aborted) return;
    this.rest.hidden = !report;
    if (!report) return;
    const listed = report.findings.filter((one) => !params.kind || one.kind === params.kind);
    const chosen = listed.find((one) => findingKey(one) === params.finding);
    const gone =
      params.finding && !chosen && placeholder("The finding in this address is no longer listed.");
    this.verdict.caption = `as of ${moment(report.last_sweep)}, whatever the period`;
    this.verdict.show(
      [verifyVerdict(report), kindChoices(report.findings, params.kind)],
      report.notes,
    );
    this.findings.show([gone, findingList(listed, chosen)]);
    this.tiers.show(table(report.tiers, TIER_COLUMNS, "The fabric is not a tree."));
    await this.map.show(request, { frame, lit: lit(listed, chosen) });
  }
}
