import { ask, csvUrl, type Params, type Report } from "../api";
import type { Reports } from "../reports";
import { type Child, fill, h } from "./dom";
import { failure } from "./states";

/** What is true of every report, such as that it is one shard's. The header says it once. */
export const pageNotes = new Set<string>();

/** A titled box that shows a report, or that it is loading, or why it failed. */
export class Panel {
  readonly element: HTMLElement;
  readonly caption = h("span", { class: "caption" });
  private readonly csv = h("a", { class: "csv", hidden: true }, "CSV");
  private readonly body = h("div", { class: "body" });
  private readonly notes = h("p", { class: "notes" });

  constructor(
    private readonly title: string,
    ...tools: Child[]
  ) {
    this.csv.ariaLabel = `${title} as CSV`;
    const head = h("header", {}, h("h2", {}, title), this.caption, tools, this.csv);
    const attributes = { class: "panel", "aria-label": title };
    this.element = h("section", attributes, head, this.body, this.notes);
  }

  show(content: Child, notes: string[] = []): void {
    // Putting a picture back would take the focus and the pointer from it.
    if (content !== this.body.firstChild) fill(this.body, content);
    this.notes.textContent = notes
      .filter((note) => !pageNotes.has(note))
      .join(" ")
      .replaceAll("; see --limit", "");
  }

  offerCsv(name: string, params: Params): void {
    this.csv.href = csvUrl(name, params);
    this.csv.download = `${this.title.toLowerCase().replaceAll(" ", "-")}.csv`;
    this.csv.hidden = false;
  }

  /** What was shown stays until the work is done. Gives nothing if it failed or was aborted. */
  async during<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result | undefined> {
    this.element.ariaBusy = "true";
    const outcome = await work.then(
      (result) => ({ result }),
      (error: unknown) => ({ error }),
    );
    if (signal.aborted) return undefined;
    this.element.ariaBusy = "false";
    if ("result" in outcome) return outcome.result;
    this.caption.textContent = "";
    this.show(failure(outcome.error));
    return undefined;
  }

  async load<Name extends keyof Reports>(
    signal: AbortSignal,
    name: Name,
    params: Params,
    draw: (report: Report<Name>) => Child,
  ): Promise<Report<Name> | undefined> {
    this.offerCsv(name, params);
    const report = await this.during(signal, ask(name, params, signal));
    if (report) this.show(draw(report), report.notes);
    return report;
  }
}
