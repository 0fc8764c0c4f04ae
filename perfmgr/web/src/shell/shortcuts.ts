import { go, returnUrl } from "../route";
import { h } from "../ui/dom";
import { toggleTheme } from "../ui/theme";
import { VIEWS } from "../views/all";
import type { Header } from "./header";

const HELP = [
  [`1 – ${VIEWS.length}`, VIEWS.map((view) => view.label).join(", ")],
  ["/", "Search"],
  ["[  ]", "Earlier, later"],
  ["-", "Zoom out; drag across a chart to zoom in"],
  ["l", "Live, or hold this period"],
  ["t", "Light or dark"],
  ["Arrows", "Move within a chart, the map or the heat map"],
  ["Enter", "Open what is marked there"],
];

export function showShortcuts(): void {
  const dialog: HTMLDialogElement = h(
    "dialog",
    { "aria-label": "Keys", onclose: () => dialog.remove() },
    h("h2", {}, "Keys"),
    h(
      "dl",
      {},
      HELP.map(([key, what]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, what)]),
    ),
    h("button", { onclick: () => dialog.close() }, "Close"),
  );
  document.body.append(dialog);
  dialog.showModal();
}

export function listenForShortcuts(header: Header): void {
  const actions = new Map<string, () => void>([
    ["/", () => header.search.input.select()],
    ["[", () => header.time.shift(-1)],
    ["]", () => header.time.shift(1)],
    ["-", () => header.time.zoomOut()],
    ["l", () => header.time.toggleLive()],
    ["t", toggleTheme],
    ["?", showShortcuts],
  ]);
  for (const [index, { name }] of VIEWS.entries()) {
    actions.set(String(index + 1), () => go(returnUrl(name)));
  }
  addEventListener("keydown", (event) => {
    const typing = (event.target as Element).matches("input:not([type=range]), select");
    const action = actions.get(event.key);
    if (!action || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action();
  });
}
