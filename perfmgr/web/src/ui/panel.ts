import { ask, csvUrl, type Params, type Report } from "../api";
import { messageText } from "../format";
import type { Reports } from "../reports";
import { currentRoute } from "../route";
import { type Child, fill, h } from "./dom";
import { redrawUnless, selectedIn } from "./hold";
import { failure } from "./states";

/** What is true of every report, such as that it is one shard's. The header says it once. */
export const pageNotes = new Set<string>();

/** Hides what the panels show until each has its new answer, so that none stands under a new question. */
export function outdatePanels(within: HTMLElement): void {
  for (const panel of within.querySelectorAll(".panel")) panel.classList.add("outdated");
  if (selectedIn(within)) getSelection()?.removeAllRanges();
}

/** The file is named after the view and the title, which no two panels share. */
function csvLink(title: string, name: string, params: Params): HTMLElement {
  const words = `perfmgr ${currentRoute().view} ${title}`.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const href = csvUrl(name, params, `${words.join("-")}.csv`);
  return h("a", { class: "csv", href, download: true, "aria-label": `${title} as CSV` }, "CSV");
}

/** Stands above one of several tables in a panel, and offers all its rows. */
export function tableHeading(title: string, name: string, params: Params, remark?: Child): Child {
  return h("h3", { class: "line" }, title, remark, csvLink(title, name, { ...params, limit: 0 }));
}

/** A titled box that shows a report, or that it is loading, or why it failed. */
export class Panel {
  readonly element: HTMLElement;
  /** Shown beside the title, from the next call of `show`. */
  caption = "";
  private readonly shownCaption = h("span", { class: "caption" });
  private readonly csv = h("span");
  private readonly body = h("div", { class: "body" });
  private readonly notes = h("p", { class: "notes" });

  constructor(
    private readonly title: string,
    ...tools: Child[]
  ) {
    const head = h("header", {}, h("h2", {}, title), this.shownCaption, tools, this.csv);
    const attributes = { class: "panel", "aria-label": title };
    this.element = h("section", attributes, head, this.body, this.notes);
  }

  /** While text in the panel is selected, it says that it is paused and keeps what it has. */
  show(content: Child, notes: string[] = []): void {
    const { element, caption } = this;
    const paused = () => {
      const wanted = selectedIn(element) && !element.matches(".outdated, :has(.body:empty)");
      return element.classList.toggle("paused", wanted);
    };
    redrawUnless(paused, element, () => {
      element.classList.remove("outdated");
      fill(this.shownCaption, caption);
      fill(this.body, content);
      fill(
        this.notes,
        notes
          .filter((note) => !pageNotes.has(note))
          .map(messageText)
          .join(" "),
      );
    });
  }

  offerCsv(name: string, params: Params): void {
    fill(this.csv, csvLink(this.title, name, params));
  }

  withdrawCsv(): void {
    fill(this.csv);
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
    this.caption = "";
    this.show(failure(outcome.error));
    return undefined;
  }

  async load<Name extends keyof Reports>(
    signal: AbortSignal,
    name: Name,
    params: Params,
    draw: (report: Report<Name>) => Child,
    csvParams: Params = {},
  ): Promise<Report<Name> | undefined> {
    this.offerCsv(name, { ...params, ...csvParams });
    const report = await this.during(signal, ask(name, params, signal));
    if (report) this.show(draw(report), report.notes);
    return report;
  }
}
