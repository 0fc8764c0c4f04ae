import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/frame.css";
import "./styles/controls.css";
import "./styles/content.css";
import "./styles/pictures.css";
import "./styles/narrow.css";
import { ask, type Report } from "./api";
import { chosenPeriod, isLive, SECOND } from "./period";
import { currentRoute } from "./route";
import { Header } from "./shell/header";
import { listenForShortcuts } from "./shell/shortcuts";
import { h } from "./ui/dom";
import { failure, placeholder } from "./ui/states";
import { watchTheme } from "./ui/theme";
import type { View } from "./view";
import { VIEWS } from "./views/all";

const FASTEST_REFRESH = 2 * SECOND;
const SLOWEST_REFRESH = 30 * SECOND;

const header = new Header();
const alarm = h("div", { class: "alarm" });
const main = h("main", { "aria-busy": "true" }, placeholder("Loading…"));
let status: Report<"status"> | undefined;
let shown: { name: string; view: View } | undefined;
let underWay: AbortController | undefined;

function viewNamed(name: string): View {
  if (shown?.name === name) return shown.view;
  const entry = VIEWS.find((candidate) => candidate.name === name);
  if (!entry) throw new Error(`There is no view called “${name}”. Choose one above.`);
  shown = { name, view: entry.create() };
  document.title = `${entry.label} · perfmgr`;
  main.replaceChildren(shown.view.element);
  scrollTo(0, 0);
  return shown.view;
}

async function render(): Promise<void> {
  if (!status) return;
  underWay?.abort();
  const controller = new AbortController();
  underWay = controller;
  main.ariaBusy = "true";
  const route = currentRoute();
  try {
    header.show(route, status);
    const period = chosenPeriod(route, status);
    header.time.show(route, status, period);
    if (!status.last_sweep) throw new Error(status.summary);
    const request = { params: route.params, period, status, signal: controller.signal };
    await viewNamed(route.view).update(request);
  } catch (error) {
    if (controller.signal.aborted) return;
    shown = undefined;
    main.replaceChildren(failure(error));
  }
  if (underWay !== controller) return;
  underWay = undefined;
  main.ariaBusy = "false";
}

async function refresh(): Promise<void> {
  const before = status;
  try {
    status = await ask("status", {});
  } catch (error) {
    alarm.replaceChildren(failure(error));
    if (!before) main.replaceChildren();
    return;
  }
  const recovered = alarm.hasChildNodes() || !before?.last_sweep;
  alarm.replaceChildren();
  header.show(currentRoute(), status);
  const changed = status.recording || before?.recording || status.last_sweep !== before?.last_sweep;
  // Redrawing under a pressed button would lose the click or the drag.
  const inUse = underWay || main.matches(":active");
  if (recovered || (changed && isLive(currentRoute()) && !inUse)) await render();
}

async function keepFresh(): Promise<void> {
  const started = performance.now();
  if (!document.hidden || !status) await refresh();
  // A page that is left open keeps the server busy for a fifth of the time at most.
  const rest = 4 * (performance.now() - started);
  const interval = Math.min((status?.interval_seconds ?? 0) * SECOND, SLOWEST_REFRESH);
  setTimeout(keepFresh, Math.max(interval, FASTEST_REFRESH, rest));
}

document.body.append(header.element, alarm, main);
addEventListener("hashchange", render);
watchTheme(render);
listenForShortcuts(header);
void keepFresh();
