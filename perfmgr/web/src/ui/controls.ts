import { METRICS, type Metric } from "../metric";
import { changedUrl, go } from "../route";
import { type Child, h } from "./dom";

export interface Choice {
  label: string;
  url: string;
  chosen: boolean;
}

export function choices(label: string, options: Choice[]): HTMLElement {
  const links = options.map((option) =>
    h("a", { href: option.url, "aria-current": option.chosen && "true" }, option.label),
  );
  return h("span", { class: "choices", role: "group", "aria-label": label }, links);
}

export function metricChoices(chosen: Metric): HTMLElement {
  const choice = (metric: Metric) => ({
    label: metric.label,
    url: changedUrl({ by: metric.key }),
    chosen: metric === chosen,
  });
  return choices("Colour by", METRICS.map(choice));
}

export function form(submit: () => void, ...children: Child[]): HTMLFormElement {
  const element = h("form", {}, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
  return element;
}

/** A text box for one of the URL's parameters. */
export class Field {
  readonly element: HTMLElement;
  private readonly input: HTMLInputElement;
  private shown = "";

  constructor(label: string, example: string) {
    this.input = h("input", { placeholder: example, spellcheck: "false", autocomplete: "off" });
    this.element = h("label", {}, label, this.input);
  }

  get text(): string {
    return this.input.value.trim();
  }

  /** A live refresh leaves half-typed text alone. */
  show(text = ""): void {
    if (text !== this.shown) this.input.value = text;
    this.shown = text;
  }
}

/** Fields, with a button that goes to the address that they make. */
export function entry(fields: Field[], action: string, url: () => string): HTMLElement {
  const boxes = fields.map((field) => field.element);
  const element = form(() => go(url()), boxes, h("button", { class: "primary" }, action));
  element.className = "entry";
  return element;
}
