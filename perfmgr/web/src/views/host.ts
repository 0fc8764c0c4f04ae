import { ask, type Report } from "../api";
import { countOf, localTimes, messageText, moment, ruleName } from "../format";
import { iso } from "../period";
import type { Port } from "../reports";
import { viewUrl } from "../route";
import { entry, Field } from "../ui/controls";
import { type Child, fill, h } from "../ui/dom";
import { Panel } from "../ui/panel";
import { placeholder } from "../ui/states";
import { verdictLine } from "../ui/tones";
import type { Present, Request, View } from "../view";
import { cableSpan, cableTable, deviceTable, portTable } from "./equipment";
import { HostTraffic } from "./host_traffic";
import { loadErrors, loadEvents, loadOwnIncidents } from "./lists";

const MOST_PORTS = 200;

const FITNESS = {
  ok: "Fit for a job now",
  warning: "Doubtful for a job now",
  critical: "Not fit for a job now",
  unknown: "Its state now is unknown",
};

function fitness({
  status,
  reason,
  problems,
}: Pick<Report<"check">, "status" | "reason" | "problems">): Child {
  const lines = problems.length > 0 ? problems.map(({ problem }) => problem) : [reason];
  return [
    verdictLine(status, FITNESS[status]),
    lines.map((line) =>
      h("p", {}, localTimes(line).replace(/(?<=has incident \d+, )\w+$/, ruleName)),
    ),
  ];
}

const unknown = (reason: string) => fitness({ status: "unknown", reason, problems: [] });

function hostChoice(hosts: string[]): Child {
  if (hosts.length === 0) return placeholder("That names no host.");
  const link = (host: string) => h("a", { href: viewUrl("host", { host }) }, host);
  return [
    h("p", {}, "That names several hosts. Choose one:"),
    h("p", { class: "actions" }, hosts.map(link)),
  ];
}

function railsText(ports: Port[]): string {
  const active = ports.filter((port) => port.state === "active").length;
  return `${active} of ${countOf(ports.length, "rail")} active`;
}

export class HostView implements View {
  private readonly field = new Field("Host", "node001");
  private readonly entry = entry([this.field], "Show", () =>
    viewUrl("host", { host: this.field.text }),
  );
  private readonly links = h("span", { class: "actions" });
  private readonly fitness = h("section", {
    class: "tile",
    "aria-label": "Fitness now",
    hidden: true,
  });
  private readonly rails = new Panel("Rails");
  private readonly incidents = new Panel("Incidents");
  private readonly traffic = new HostTraffic();
  private readonly charts = h("div", { class: "columns" }, this.traffic.elements);
  private readonly cables = new Panel("Cables");
  private readonly adapters = new Panel("Adapters");
  private readonly errors = new Panel("Errors by counter");
  private readonly events = new Panel("Events");
  private readonly rest = h(
    "div",
    { class: "stack", hidden: true },
    this.incidents.element,
    this.charts,
    this.cables.element,
    this.adapters.element,
    h("div", { class: "columns" }, this.errors.element, this.events.element),
  );
  readonly element = h(
    "div",
    { class: "stack" },
    h("div", { class: "toolbar" }, this.entry, this.links),
    this.fitness,
    this.rails.element,
    this.rest,
  );
  /** The one host that is shown, as a selector. */
  private host?: string;
  private present?: Present;
  /** The host's fitness is asked for once after each poll. */
  private checked?: Present;

  showPresent(present: Present): void {
    this.present = present;
    if (present.current) void this.check();
    else fill(this.fitness, unknown("The server does not answer."));
  }

  async update(request: Request): Promise<void> {
    const { params, period, status, signal } = request;
    const selector = params.host;
    this.field.show(selector);
    if (!selector || selector !== this.host) this.choose(undefined);
    if (!selector) return this.rails.show(placeholder("Name a host to see all its rails."));
    const now = { selector, type: "adapter", at: iso(period.until) };
    const hostsIn = (ports: Port[]) => [...new Set(ports.flatMap((port) => port.host ?? []))];
    const report = await this.rails.load(
      signal,
      "ports",
      { ...now, limit: MOST_PORTS },
      ({ ports }) => {
        const hosts = hostsIn(ports);
        const single = hosts.length === 1;
        this.rails.caption = single
          ? `${hosts[0]}: ${railsText(ports)} at ${moment(period.until)}`
          : "";
        return single ? portTable(ports) : hostChoice(hosts);
      },
    );
    if (signal.aborted) return;
    const single = hostsIn(report?.ports ?? []).length === 1;
    this.choose(single ? selector : undefined);
    if (!single) return;
    this.fitness.hidden = status.imported;
    this.charts.hidden = status.imported;
    await Promise.all([
      this.check(),
      loadOwnIncidents(this.incidents, request, selector),
      this.charts.hidden || this.traffic.show(request, { selector }),
      this.cables.load(
        signal,
        "cables",
        { selector, by: "name", ...cableSpan(period) },
        ({ summary, cables }) => {
          this.cables.caption = localTimes(summary);
          return cableTable(cables);
        },
      ),
      this.adapters.load(signal, "devices", now, ({ devices }) => deviceTable(devices)),
      loadErrors(this.errors, request, { selector }),
      loadEvents(this.events, request, selector),
    ]);
  }

  private choose(host: string | undefined): void {
    this.host = host;
    this.rest.hidden = !host;
    fill(this.links, host && h("a", { href: viewUrl("route", { from: host }) }, "Route from it"));
    if (host) return;
    this.checked = undefined;
    this.fitness.hidden = true;
    this.rails.caption = "";
    this.rails.withdrawCsv();
    fill(this.fitness);
  }

  private async check(): Promise<void> {
    const { host, present } = this;
    if (!host || !present || present === this.checked || this.fitness.hidden) return;
    this.checked = present;
    const content = await ask("check", { selector: host, format: "json" }).then(
      fitness,
      (error: Error) => unknown(messageText(error.message)),
    );
    if (host !== this.host || !this.present?.current) return;
    const swept = moment(present.status.last_sweep ?? present.status.now);
    fill(this.fitness, content, h("small", {}, `By the sweep of ${swept}, whatever the period`));
  }
}
