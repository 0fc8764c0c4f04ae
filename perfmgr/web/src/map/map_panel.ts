import type { Params } from "../api";
import { moment, periodText } from "../format";
import { type Metric, UTILISATION } from "../metric";
import { type Period, spanOf } from "../period";
import { changedUrl, go } from "../route";
import { type Child, fill, h } from "../ui/dom";
import { Palette, PlainPalette, scaleLegend } from "../ui/palette";
import { Panel } from "../ui/panel";
import { Remembered } from "../ui/remembered";
import { placeholder } from "../ui/states";
import type { Request } from "../view";
import { census, parseFabric, type Switch } from "./fabric";
import { Picture } from "./picture";
import { narrowed, type Plan, type Pod, planOf } from "./pods";
import { type Subject, spotlightOf } from "./spotlight";

export interface Showing {
  frame: Period;
  /** Without one it shows only the cabling, as it was at the end of the frame. */
  metric?: Metric;
  lit?: { subjects: Subject[]; legend: Child };
}

/** What is in sight. */
export interface Shown {
  switches: Switch[];
  selected?: Switch;
  palette: Palette;
}

function podChoice(plan: Plan, chosen: Pod | undefined): Child {
  if (plan.pods.length < 2) return undefined;
  const option = (pod: Pod) =>
    h("option", { value: pod.switches[0]?.guid, selected: pod === chosen }, pod.title);
  const select: HTMLSelectElement = h(
    "select",
    { "aria-label": "Part of the fabric", onchange: () => go(changedUrl({ pod: select.value })) },
    h("option", { value: "" }, "Whole fabric"),
    plan.pods.map(option),
  );
  return [chosen && h("a", { href: changedUrl({ pod: undefined }) }, "‹ Whole fabric"), select];
}

function legend({ metric, lit }: Showing): Child {
  const meaning = metric
    ? "A switch shows its worst port. The cells below it are its hosts’ links."
    : "Grey is no measurement. Point at a switch for its cables; the cells are its hosts’ links.";
  return [
    metric && scaleLegend(metric),
    h("span", {}, h("b", {}, "×"), " down"),
    h("span", {}, meaning),
    lit?.legend,
  ];
}

function question({ frame, metric }: Showing): Params {
  // The cabling alone takes no samples.
  const period = metric ? frame : { since: frame.until - 1, until: frame.until };
  return { ...spanOf(period), by: (metric ?? UTILISATION).key };
}

/** The map, with its legend and its choice of a pod. */
export class MapPanel {
  private readonly parts = h("span", { class: "actions" });
  private readonly picture = new Picture();
  private readonly legend = h("div", { class: "legend" });
  private readonly figure = h("div", {}, this.picture.element, this.legend);
  private readonly frames = new Remembered("switches");
  private readonly panel: Panel;
  readonly element: HTMLElement;

  constructor(...tools: Child[]) {
    this.panel = new Panel("Map", this.parts, tools);
    this.element = this.panel.element;
  }

  /** Lets the server work on a frame before it is wanted. */
  prepare(showing: Showing): void {
    void this.frames.ask(question(showing));
  }

  /** Gives nothing if it failed or was aborted. `upcoming` gives the frame that will follow. */
  async show(
    { params, signal }: Request,
    showing: Showing,
    upcoming?: () => Period | undefined,
  ): Promise<Shown | undefined> {
    const { frame, metric, lit } = showing;
    this.panel.offerCsv("switches", question(showing));
    const report = await this.panel.during(signal, this.frames.ask(question(showing)));
    if (!report) return undefined;
    const next = upcoming?.();
    if (next) this.prepare({ frame: next, metric });
    const palette = metric ? new Palette(metric) : new PlainPalette(UTILISATION);
    const fabric = parseFabric(report.switches, palette.metric);
    const whole = planOf(fabric);
    const pod = whole.pods.find(({ switches }) => switches.some((one) => one.guid === params.pod));
    const selected = fabric.find((one) => one.guid === params.switch);
    const switches = pod?.switches ?? fabric;

    this.panel.caption = `${census(switches)}, ${metric ? periodText(frame) : moment(frame.until)}`;
    fill(this.parts, podChoice(whole, pod));
    fill(this.legend, legend(showing));
    this.panel.show(
      fabric.length > 0 ? this.figure : placeholder("The fabric has no switches."),
      metric ? report.notes : [],
    );
    const spotlight = lit && spotlightOf(fabric, lit.subjects);
    if (fabric.length > 0) {
      this.picture.show({ plan: pod ? narrowed(whole, pod) : whole, palette, selected, spotlight });
    }
    return { switches, selected, palette };
  }
}
