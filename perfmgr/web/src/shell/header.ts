import { messageText } from "../format";
import { SECOND } from "../period";
import { type Route, returnUrl } from "../route";
import { fill, h } from "../ui/dom";
import { pageNotes } from "../ui/panel";
import { toggleTheme } from "../ui/theme";
import { badge, recorderState } from "../ui/tones";
import type { Present } from "../view";
import { VIEWS } from "../views/all";
import { Search } from "./search";
import { showShortcuts } from "./shortcuts";
import { TimeControl } from "./time_control";

const COPY = "Copy link";
// This note has a badge instead.
const SIMULATED = "The data is simulated.";

export class Header {
  readonly time = new TimeControl();
  readonly search = new Search();
  private readonly tabs = h("nav", { "aria-label": "Views" });
  private readonly state = h("span", { class: "state" });
  private readonly notes = h("small");
  private readonly copy = h("button", { onclick: () => this.copyLink() }, COPY);

  readonly element = h(
    "header",
    { class: "top" },
    h(
      "div",
      {},
      h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "" }), "perfmgr"),
      this.tabs,
      this.search.element,
      h(
        "button",
        { title: "Light or dark", "aria-label": "Light or dark", onclick: toggleTheme },
        "◐",
      ),
      h("button", { title: "Keys", "aria-label": "Keys", onclick: showShortcuts }, "?"),
    ),
    h("div", {}, this.time.element, this.copy, this.notes, this.state),
  );

  constructor() {
    // The style sheet keeps what has the focus from scrolling under the header.
    const { style } = document.documentElement;
    const measure = () => style.setProperty("--header-height", `${this.element.offsetHeight}px`);
    new ResizeObserver(measure).observe(this.element);
  }

  show(route: Route, present: Present): void {
    const { status } = present;
    const tab = ({ name, label }: (typeof VIEWS)[number]) =>
      h("a", { href: returnUrl(name), "aria-current": name === route.view && "page" }, label);
    fill(this.tabs, VIEWS.map(tab));
    const { tone, label } = recorderState(present);
    fill(this.state, status.simulated && badge("plain", "Simulated data"), badge(tone, label));
    this.state.title = present.current ? messageText(status.summary) : "";
    pageNotes.clear();
    for (const note of status.notes) pageNotes.add(note);
    fill(
      this.notes,
      status.notes
        .filter((note) => note !== SIMULATED)
        .map(messageText)
        .join(" "),
    );
  }

  /** A link in a ticket must show the same period next week. */
  private async copyLink(): Promise<void> {
    this.time.pin();
    // Not `href`, which may hold the token.
    const link = location.origin + location.pathname + location.hash;
    try {
      await navigator.clipboard.writeText(link);
      this.copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP, except on localhost.
      prompt("Copy this link:", link);
    }
    setTimeout(() => this.copy.replaceChildren(COPY), 2 * SECOND);
  }
}
