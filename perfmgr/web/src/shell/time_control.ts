import { dateTime, duration, periodText } from "../format";
import { chosenLast, isLive, isOneSnapshot, latest, type Period, pinned, widened } from "../period";
import type { Status } from "../reports";
import { changedUrl, go, type Route } from "../route";
import { choices, form } from "../ui/controls";
import { fill, h } from "../ui/dom";
import { WITHIN_PERIOD, zoomTo } from "../ui/zoom";

const PRESETS = ["5m", "15m", "1h", "6h", "24h", "7d", "30d"];

function lastUrl(last: string | undefined): string {
  return changedUrl({ last, since: undefined, until: undefined, ...WITHIN_PERIOD });
}

/** The one period that every view shows. */
export class TimeControl {
  private readonly live = h("button", { class: "live", onclick: () => this.toggleLive() }, "Live");
  private readonly presets = h("span");
  private readonly summary = h("summary", { title: "Choose a period" }, "Period");
  private readonly since = h("input", { type: "datetime-local", step: 1, required: true });
  private readonly until = h("input", { type: "datetime-local", step: 1, required: true });
  private readonly picker = h("details", { class: "picker" }, this.summary, this.periodForm());
  private now?: { period: Period; live: boolean; latest: number };

  readonly element = h(
    "div",
    { class: "time", role: "group", "aria-label": "Period" },
    this.live,
    this.presets,
    h(
      "span",
      { class: "choices" },
      h(
        "button",
        { "aria-label": "Earlier", title: "Earlier", onclick: () => this.shift(-1) },
        "‹",
      ),
      this.picker,
      h("button", { "aria-label": "Later", title: "Later", onclick: () => this.shift(1) }, "›"),
      h(
        "button",
        { "aria-label": "Zoom out", title: "Zoom out", onclick: () => this.zoomOut() },
        "−",
      ),
    ),
  );

  constructor() {
    this.showPresets(undefined);
    const closeIfOutside = ({ target }: Event) => {
      if (target instanceof Node && !this.picker.contains(target)) this.picker.open = false;
    };
    addEventListener("pointerdown", closeIfOutside);
    addEventListener("focusin", closeIfOutside);
    addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || !this.picker.open) return;
      this.picker.open = false;
      this.summary.focus();
    });
  }

  show(route: Route, status: Status, period: Period): void {
    const live = isLive(route);
    this.element.hidden = live && isOneSnapshot(status);
    if (!live && period.since !== this.now?.period.since) this.picker.open = false;
    this.now = { period, live, latest: latest(status) };
    this.live.ariaPressed = String(live);
    fill(this.live, status.recording ? "Live" : "Latest");
    this.showPresets(live ? chosenLast(route, status) : undefined);
    fill(this.summary, periodText(period));
    this.summary.title = `${duration(period.until - period.since)}. Choose another period`;
    if (this.picker.open) return;
    this.since.value = dateTime(period.since).replace(" ", "T");
    this.until.value = dateTime(period.until).replace(" ", "T");
  }

  toggleLive(): void {
    if (this.now?.live) this.pin();
    else go(lastUrl(undefined));
  }

  pin(): void {
    if (this.now) go(changedUrl(pinned(this.now.period)));
  }

  shift(direction: 1 | -1): void {
    if (!this.now) return;
    const { since, until } = this.now.period;
    const by = Math.min((direction * (until - since)) / 2, this.now.latest - until);
    zoomTo({ since: since + by, until: until + by });
  }

  zoomOut(): void {
    if (!this.now) return;
    const { period, latest } = this.now;
    const wider = widened(period, (period.until - period.since) / 2);
    const excess = Math.max(0, wider.until - latest);
    zoomTo({ since: Math.max(0, wider.since - excess), until: wider.until - excess });
  }

  private showPresets(chosen: string | undefined): void {
    const choice = (last: string) => ({ label: last, url: lastUrl(last), chosen: last === chosen });
    fill(this.presets, choices("The last", PRESETS.map(choice)));
  }

  private periodForm(): HTMLElement {
    const submit = () => {
      const period = { since: Date.parse(this.since.value), until: Date.parse(this.until.value) };
      this.until.setCustomValidity(
        period.since < period.until ? "" : "Give an end after the start.",
      );
      if (!this.until.reportValidity()) return;
      this.picker.open = false;
      zoomTo(period);
    };
    const element = form(
      submit,
      h("label", {}, "From", this.since),
      h("label", {}, "To", this.until),
      h("small", {}, `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`),
      h("button", { class: "primary" }, "Show"),
    );
    element.addEventListener("input", () => this.until.setCustomValidity(""));
    return element;
  }
}
