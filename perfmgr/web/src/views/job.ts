import { ask, type Params, type Report } from "../api";
import { byteRate, bytes, count, percent, seconds } from "../format";
import { type Period, spanOf } from "../period";
import { readingOf } from "../reading";
import type { Job, Peer } from "../reports";
import { changedUrl, portKey, viewUrl } from "../route";
import { portColumn, readingColumn } from "../ui/columns";
import { entry, Field } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel, tableHeading } from "../ui/panel";
import { prose } from "../ui/prose";
import { placeholder } from "../ui/states";
import { type Column, figure, Tile, table } from "../ui/table";
import { verdictLine } from "../ui/tones";
import type { Request, View } from "../view";
import { episodeFacts, episodeLink } from "./episodes";
import { HostTraffic, MOST_PORTS } from "./host_traffic";
import { JobList, jobLink, VERDICTS } from "./jobs";
import { errorTable, eventTable } from "./lists";

const MOST_ROWS = 100;

const ROUTINGS: Record<string, string> = {
  static: "Static",
  adaptive: "Adaptive",
  unclear: "Any short path",
  no_tables: "Guessed",
};

const PEER_COLUMNS: Column<Peer>[] = [
  readingColumn("Sent", "xmit_bytes_per_second", byteRate),
  readingColumn("Received", "rcv_bytes_per_second", byteRate),
  readingColumn("Stall in", "inbound_stall", percent),
  { heading: "Remark", cell: (row) => row.remark },
];

function verdict(job: Job): Child {
  const tile = (label: string, value: Child, detail?: Child) => new Tile(label).show(value, detail);
  const bounds = [
    job.lost_share !== null && `${percent(job.lost_share)} of its time`,
    job.most_lost_seconds !== null && `at most ${seconds(job.most_lost_seconds)}`,
  ];
  return [
    verdictLine(...VERDICTS[job.verdict]),
    h("p", {}, h("b", {}, prose(job.summary))),
    job.text?.map((paragraph) => h("p", {}, prose(paragraph))),
    h(
      "div",
      { class: "tiles" },
      tile(
        "Time lost to the fabric",
        figure(readingOf(job, "lost_seconds"), seconds),
        bounds.filter(Boolean).join("; "),
      ),
      tile("Routing assumed", ROUTINGS[job.routing]),
      tile("Hosts", count(job.hosts)),
      tile("Sent", figure(readingOf(job, "xmit_bytes"), bytes)),
      tile("Stall at its adapters", figure(readingOf(job, "adapter_stall"), percent)),
      tile("Stall towards its hosts", figure(readingOf(job, "inbound_stall"), percent)),
      tile("Stall on its uplinks", figure(readingOf(job, "uplink_stall"), percent)),
      tile("Others’ share of uplinks", figure(readingOf(job, "outside_share"), percent)),
    ),
  ];
}

function evidence(job: Report<"job">, about: Params, period: Period): Child {
  const section = (title: string, name: string, rows: unknown[], content: Child) => {
    const cut = rows.length === MOST_ROWS && h("small", {}, `the first ${MOST_ROWS}`);
    return rows.length > 0 && [tableHeading(title, "job", { ...about, table: name }, cut), content];
  };
  const episodes = job.episodes.map((one) =>
    h("li", {}, episodeLink(one, period), episodeFacts(one, { victims: job.victims })),
  );
  const outliers = table(job.outliers, [portColumn("Port"), ...PEER_COLUMNS], "");
  const rails = table(
    job.rails,
    [{ heading: "Rail", cell: (row) => row.rail }, ...PEER_COLUMNS],
    "",
  );
  const sharedRails = job.rails.length > 1 ? job.rails.filter((rail) => rail.ports > 1) : [];
  const culprits = (job.jobs ?? []).map((one) =>
    h("li", {}, jobLink(one), ` on ${one.involved_hosts}`),
  );
  const sections = [
    section(
      "Jobs behind the outside traffic",
      "jobs",
      culprits,
      h("ul", { class: "list" }, culprits),
    ),
    section(
      "Congestion on links that the job can use",
      "episodes",
      episodes,
      h("ul", { class: "list" }, episodes),
    ),
    section("Hosts that stand out from their peers", "outliers", job.outliers, outliers),
    section("Rails, by their median port", "rails", sharedRails, rails),
    section("Errors on links that the job can use", "errors", job.errors, errorTable(job.errors)),
    section("Events on links that the job can use", "events", job.events, eventTable(job.events)),
  ];
  return sections.some(Boolean)
    ? sections
    : placeholder("No congestion, odd host, error or event was seen.");
}

/** A selector of the ports that the evidence names. Either end of a link may be the host's. */
function namedPorts({ episodes, outliers, errors }: Job): string {
  const roots = episodes.map((one) => portKey(one.root_node_guid, one.root_port));
  const others = [...outliers, ...errors].map((one) => portKey(one.node_guid, one.port));
  return [...new Set([...roots, ...others])].slice(0, MOST_PORTS).join(",");
}

export class JobView implements View {
  private readonly field = new Field("Hosts", "node[001-064]");
  private readonly entry = entry([this.field], "Examine", () =>
    changedUrl({ hosts: this.field.text, link: undefined }),
  );
  private readonly hint = h("span");
  private readonly verdict = new Panel("Verdict");
  private readonly jobs = new JobList();
  private readonly evidence = new Panel("Evidence");
  private readonly traffic = new HostTraffic();
  private readonly rest = h(
    "div",
    { class: "columns", hidden: true },
    this.evidence.element,
    h("div", { class: "stack" }, this.traffic.elements),
  );
  readonly element = h(
    "div",
    { class: "stack" },
    h(
      "div",
      { class: "toolbar" },
      this.entry,
      h("small", {}, "Set the period above to the job’s start and end."),
      this.hint,
    ),
    this.verdict.element,
    this.jobs.element,
    this.rest,
  );

  async update(request: Request): Promise<void> {
    const { params, period, signal } = request;
    const { hosts } = params;
    this.field.show(hosts);
    this.rest.hidden = !hosts;
    this.jobs.element.hidden = Boolean(hosts);
    fill(
      this.hint,
      hosts ? h("a", { href: viewUrl("job") }, "Slurm’s jobs of this period") : undefined,
    );
    if (!hosts) {
      this.verdict.show(
        placeholder("Give a job’s hosts to learn whether the fabric slowed it, and where."),
      );
      return this.jobs.show(request);
    }
    const about = { ...spanOf(period), hosts };
    const asked = ask("job", { ...about, limit: MOST_ROWS }, signal);
    const job = await this.verdict.during(signal, asked);
    if (signal.aborted) return;
    this.rest.hidden = !job;
    if (!job) return;
    this.verdict.show(verdict(job), job.notes);
    this.evidence.show(evidence(job, about, period));
    // The verdict leaves out the hosts that the fabric lacks, and so must these.
    await this.traffic.show(request, { selector: hosts, "skip-unknown": "true" }, namedPorts(job));
  }
}
