import { ask, type Report } from "../api";
import { count } from "../format";
import type { FoundNode } from "../reports";
import { go, viewUrl } from "../route";
import { type Child, fill, h } from "../ui/dom";
import { failure, placeholder } from "../ui/states";

const SHOWN = 10;
const TYPING_PAUSE = 120;

function option(url: string, title: string, detail: string): HTMLElement {
  const attributes = { href: url, role: "option", tabindex: -1 };
  return h("a", attributes, h("b", {}, title), h("small", {}, detail));
}

function nodeOption(node: FoundNode): HTMLElement {
  const url =
    node.type === "switch"
      ? viewUrl("map", { switch: node.node_guid })
      : viewUrl("link", { port: node.node_guid });
  const description = node.description === node.name ? "" : node.description;
  const facts = [node.present ? node.type : `${node.type}, gone`, node.node_guid, description];
  return option(url, node.name, facts.filter(Boolean).join(" · "));
}

/** What the text opens if it is taken as a selector. */
function selectorOptions(text: string, matched: number): HTMLElement[] {
  if (/:[\d/]+$/.test(text)) {
    return [option(viewUrl("link", { port: text }), text, "Open this link")];
  }
  // A name may hold a space, so such text is a list only if it is no part of one.
  if (!/[[*,]/.test(text) && (matched > 0 || !/\s/.test(text))) return [];
  return [
    option(viewUrl("heat", { selector: text }), text, "Heat map of these ports"),
    option(viewUrl("job", { hosts: text }), text, "Examine a job on these hosts"),
  ];
}

/** Automatic names of switches hold host lists, so a list comes first unless it starts a name. */
function results(text: string, { nodes, matched }: Report<"search">): Child {
  const options = [selectorOptions(text, matched), nodes.map(nodeOption)];
  if (nodes[0]?.name.toLowerCase().startsWith(text.toLowerCase())) options.reverse();
  if (options.flat().length === 0) return placeholder("No name, GUID or description holds that.");
  return [options, matched > SHOWN && placeholder(`and ${count(matched - SHOWN)} more`)];
}

export class Search {
  readonly input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search names and GUIDs  /",
    "aria-label": "Search names and GUIDs",
    "aria-controls": "found",
    "aria-expanded": "false",
    autocomplete: "off",
    spellcheck: "false",
  });
  private readonly list = h("div", { id: "found", role: "listbox", hidden: true });
  readonly element = h("div", { class: "search", role: "search" }, this.input, this.list);
  private controller = new AbortController();
  private searching = Promise.resolve();
  private active = 0;

  constructor() {
    this.input.addEventListener("input", () => {
      this.searching = this.search(this.input.value.trim());
    });
    this.input.addEventListener("keydown", (event) => this.press(event));
    this.input.addEventListener("blur", () => this.close());
    // The box must keep the focus until the click has landed.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
    this.list.addEventListener("click", () => this.input.blur());
  }

  private async search(text: string): Promise<void> {
    this.controller.abort();
    this.controller = new AbortController();
    const { signal } = this.controller;
    if (!text) return this.close();
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE));
    const content = await ask("search", { text, limit: SHOWN }, signal).then(
      (report) => results(text, report),
      failure,
    );
    if (signal.aborted) return;
    fill(this.list, content);
    this.list.hidden = false;
    this.input.ariaExpanded = "true";
    this.activate(0);
  }

  private activate(index: number): void {
    const options = [...this.list.querySelectorAll("a")];
    this.active = (index + options.length) % options.length;
    options.forEach((element, place) => {
      element.id = `found-${place}`;
      element.ariaSelected = String(place === this.active);
    });
    this.input.setAttribute("aria-activedescendant", `found-${this.active}`);
  }

  private async press(event: KeyboardEvent): Promise<void> {
    if (event.key === "Escape") this.input.blur();
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      this.activate(this.active + (event.key === "ArrowDown" ? 1 : -1));
    }
    if (event.key !== "Enter") return;
    await this.searching;
    const chosen = this.list.querySelectorAll("a")[this.active];
    if (!chosen) return;
    go(chosen.hash);
    this.input.blur();
  }

  private close(): void {
    this.controller.abort();
    this.list.hidden = true;
    this.list.replaceChildren();
    this.input.ariaExpanded = "false";
  }
}
