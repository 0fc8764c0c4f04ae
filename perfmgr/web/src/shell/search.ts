import { ask, type Report } from "../api";
import { moment, portName } from "../format";
import type { FoundCable, FoundNode } from "../reports";
import { go, portKey, viewUrl } from "../route";
import { type Child, fill, h } from "../ui/dom";
import { failure, placeholder } from "../ui/states";
import { nodeUrl } from "../views/equipment";

const SHOWN = 10;
// A host's adapters share one option.
const ASKED = 10 * SHOWN;
const TYPING_PAUSE = 120;

function option(url: string, title: string, detail: string): HTMLElement {
  const attributes = { href: url, role: "option", tabindex: -1 };
  return h("a", attributes, h("b", {}, title), h("small", {}, detail));
}

function nodeOption(node: FoundNode): HTMLElement {
  const description = node.description === node.name ? "" : node.description;
  const facts = [node.present ? node.type : `${node.type}, gone`, node.node_guid, description];
  return option(nodeUrl({ ...node, host: null }), node.name, facts.filter(Boolean).join(" · "));
}

/** If the text is in a host's name, the host stands for all its adapters. */
function nodeOptions(text: string, nodes: FoundNode[]): HTMLElement[] {
  return nodes.flatMap((node, index) => {
    const { host } = node;
    if (!host?.toLowerCase().includes(text.toLowerCase())) return nodeOption(node);
    const first = nodes.findIndex((other) => other.host === host) === index;
    return first ? option(nodeUrl(node), host, "host, with all its rails") : [];
  });
}

function cableOption({ serial, node_guid, port, name, removed }: FoundCable): HTMLElement {
  const place = portName(name, port);
  const detail = removed ? `cable, at ${place} until ${moment(removed)}` : `cable at ${place}`;
  return option(viewUrl("link", { port: portKey(node_guid, port) }), serial, detail);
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
function results(text: string, report: Report<"search">): Child {
  const { nodes, cables, matched, matched_cables } = report;
  const found = [...nodeOptions(text, nodes), ...cables.map(cableOption)];
  const options = [selectorOptions(text, matched + matched_cables), found.slice(0, SHOWN)];
  if (nodes[0]?.name.toLowerCase().startsWith(text.toLowerCase())) options.reverse();
  if (options.flat().length === 0) {
    return placeholder("No name, GUID, serial number or description holds that.");
  }
  const more = found.length > SHOWN || matched > nodes.length || matched_cables > cables.length;
  return [options, more && placeholder("There are more. Type more of it.")];
}

export class Search {
  readonly input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search names, GUIDs, serials  /",
    "aria-label": "Search names, GUIDs and serial numbers",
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
    const content = await ask("search", { text, limit: ASKED }, signal).then(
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
