import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/frame.css";
import "./styles/controls.css";
import "./styles/content.css";
import "./styles/pictures.css";
import "./styles/narrow.css";
import { moment } from "./format";
import { chosenPeriod, latest, SECOND } from "./period";
import type { Status } from "./reports";
import { currentRoute, rememberRoute, subjectOf } from "./route";
import { Header } from "./shell/header";
import { Poller } from "./shell/poller";
import { listenForShortcuts } from "./shell/shortcuts";
import { fill, h } from "./ui/dom";
import { outdatePanels } from "./ui/panel";
import { failure, hasTransientFailure, placeholder } from "./ui/states";
import { watchTheme } from "./ui/theme";
import type { Present, View } from "./view";
import { VIEWS } from "./views/all";

const LONGEST_REST = 60 * SECOND;

const header = new Header();
const alarm = h("div", { class: "alarm" });
const main = h("main", { "aria-busy": "true" }, placeholder("Loading…"));
const poller = new Poller(answered, lost);
let shown: { name: string; view: View } | undefined;
/** What the view was last asked to show, and how things stood then. */
let rendered: { subject: string; until: number; present: Present } | undefined;
let underWay: AbortController | undefined;
let restUntil = 0;
let lostAt = 0;

function noSweeps(): View {
  const text = "This view follows traffic over time, which imported snapshots do not show.";
  return { element: h("section", { class: "panel" }, placeholder(text)), update: async () => {} };
}

function viewNamed(name: string, status: Status): View {
  if (shown?.name === name) return shown.view;
  const entry = VIEWS.find((candidate) => candidate.name === name);
  if (!entry) throw new Error(`There is no view called “${name}”. Choose one above.`);
  const idle = entry.needsSweeps && status.imported;
  shown = { name, view: idle ? noSweeps() : entry.create() };
  document.title = `${entry.label} · perfmgr`;
  main.replaceChildren(shown.view.element);
  scrollTo(0, 0);
  return shown.view;
}

function showPresent(present: Present): void {
  header.show(currentRoute(), present);
  shown?.view.showPresent?.(present);
}

async function render(): Promise<void> {
  const { present } = poller;
  if (!present) return;
  const { status } = present;
  underWay?.abort();
  const controller = new AbortController();
  underWay = controller;
  main.ariaBusy = "true";
  const [route, started] = [currentRoute(), performance.now()];
  if (subjectOf(route) !== rendered?.subject) outdatePanels(main);
  rendered = { subject: subjectOf(route), until: Number.POSITIVE_INFINITY, present };
  rememberRoute(route);
  try {
    header.show(route, present);
    const period = chosenPeriod(route, status);
    rendered.until = period.until;
    header.time.show(route, status, period);
    if (!status.last_sweep) throw new Error(status.summary);
    const view = viewNamed(route.view, status);
    if (view.ofLastSweep) rendered.until = Number.POSITIVE_INFINITY;
    view.showPresent?.(present);
    await view.update({ params: route.params, period, status, signal: controller.signal });
  } catch (error) {
    if (controller.signal.aborted) return;
    shown = undefined;
    main.replaceChildren(failure(error));
  }
  if (underWay !== controller) return;
  underWay = undefined;
  main.ariaBusy = "false";
  // A page that is left open keeps the server busy for a fifth of the time at most. An answer that
  // was held up by a stopped server says nothing of its cost.
  const rest = lostAt < started ? 4 * (performance.now() - started) : 0;
  restUntil = performance.now() + Math.min(rest, LONGEST_REST);
}

/** Whether the view would show something else if it were asked again. */
function isBehind({ status, health }: Present): boolean {
  if (!rendered || hasTransientFailure(main)) return true;
  const then = rendered.present;
  const moved = latest(status) !== latest(then.status);
  const growing = !then.status.last_sweep || rendered.until >= latest(then.status);
  // A period that has ended still lists its incidents as open or closed.
  const tally = (of: typeof health) =>
    `${[of.critical, of.warning, of.silenced, of.incidents[0]?.id]}`;
  return (growing && moved) || tally(health) !== tally(then.health);
}

function answered(present: Present): void {
  fill(alarm);
  showPresent(present);
  const rested = !underWay && performance.now() >= restUntil;
  if (rested && isBehind(present)) void render();
}

function lost(error: unknown): void {
  const { present } = poller;
  [lostAt, restUntil] = [performance.now(), 0];
  const age = present && ` What is shown is as of ${moment(present.status.now)}.`;
  fill(alarm, failure(error, age));
  if (present) showPresent(present);
  else main.replaceChildren();
}

document.body.append(header.element, main, alarm);
addEventListener("hashchange", render);
watchTheme(render);
listenForShortcuts(header);
void poller.run();
