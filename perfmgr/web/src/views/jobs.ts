// Slurm's jobs, which the Job view and episodes of congestion list.
import { ask, RequestError } from "../api";
import { count, messageText, percent, periodText, seconds } from "../format";
import { latest, MINUTE, periodOf, pinned, spanOf } from "../period";
import { readingOf } from "../reading";
import type { Job, JobEffect, SlurmJob } from "../reports";
import { viewUrl } from "../route";
import { type Child, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { prose } from "../ui/prose";
import { placeholder } from "../ui/states";
import { type Column, figure, table } from "../ui/table";
import { badge, type Tone } from "../ui/tones";
import type { Request } from "../view";

const MOST_JOBS = 100;

export const VERDICTS: Record<Job["verdict"] | "possible", [Tone, string]> = {
  fabric: ["critical", "The fabric slowed it"],
  possible: ["warning", "Perhaps slowed"],
  self_congestion: ["warning", "It congested itself"],
  slow_host: ["warning", "One of its hosts was slow"],
  not_fabric: ["ok", "Not the fabric"],
  cannot_tell: ["unknown", "The data cannot tell"],
};

/** To its verdict. The owner and the name are there only if the site serves them. */
export function jobLink(job: SlurmJob): Child {
  const href = job.hosts && viewUrl("job", { hosts: job.hosts, ...pinned(periodOf(job)) });
  const owner = [job.user, job.job_name].filter(Boolean).join(", ");
  return [h(href ? "a" : "span", { href, class: "whole" }, job.job), owner && ` (${owner})`];
}

function lost(job: JobEffect): Child {
  const share = job.lost !== null && h("small", {}, ` ${percent(job.lost)}`);
  return [figure(readingOf(job, "lost_seconds"), seconds), share];
}

const COLUMNS: Column<JobEffect>[] = [
  { heading: "Job", cell: jobLink },
  { heading: "Effect", cell: (job) => badge(...VERDICTS[job.effect]) },
  { heading: "Time lost", cell: lost, numeric: true },
  {
    heading: "Hosts",
    cell: (job) =>
      h("span", { title: job.hosts }, job.host_count ? count(job.host_count) : "unknown"),
    numeric: true,
  },
  {
    heading: "Ran",
    cell: (job) =>
      h("time", {}, periodText(periodOf(job)), job.running && h("small", {}, " running")),
  },
  { heading: "Why", cell: (job) => prose(job.reason) },
];

/** The jobs of the period, or those that ran over the link that the URL names, worst first. */
export class JobList {
  private readonly panel = new Panel("Slurm’s jobs");
  readonly element = this.panel.element;
  private shown = "";

  async show({ params, period, status, signal }: Request): Promise<void> {
    // Each question runs sacct, so a live page repeats it only once a minute.
    const key = `${location.hash} ${Math.floor(latest(status) / MINUTE)}`;
    if (key === this.shown && !this.element.matches(".outdated")) return;
    const about = { ...spanOf(period), link: params.link };
    const asked = ask("jobs", { ...about, limit: MOST_JOBS }, signal).catch((error: unknown) => {
      // It is no failure if the site has no Slurm, or keeps its jobs private.
      if (error instanceof RequestError && !params.link) return messageText(error.message);
      throw error;
    });
    const report = await this.panel.during(signal, asked);
    if (signal.aborted) return;
    this.shown = report ? key : "";
    if (typeof report !== "object") {
      this.panel.withdrawCsv();
      if (report) this.panel.show(placeholder(report));
      return;
    }
    const all = params.link && h("a", { href: viewUrl("job") }, "All jobs");
    const summary = h("p", {}, h("b", {}, prose(report.summary)), " ", all);
    this.panel.offerCsv("jobs", { ...about, limit: 0 });
    this.panel.show(
      [summary, report.jobs.length > 0 && table(report.jobs, COLUMNS, "")],
      report.notes,
    );
  }
}
