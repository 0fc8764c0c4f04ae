import { SECOND } from "../period";
import type { Status } from "../reports";
import { type Route, viewUrl } from "../route";
import { VIEWS } from "../views/all";
import { fill, h } from "./dom";
import { Search } from "./search";
import { showShortcuts } from "./shortcuts";
import { toggleTheme } from "./theme";
import { TimeControl } from "./time_control";
import { badge, recorderState } from "./tones";

const COPY = "Copy link";

export class Header {
  readonly time = new TimeControl();
  readonly search = new Search();
  private readonly tabs = h("nav", { "aria-label": "Views" });
  private readonly state = h("span", { class: "state" });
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
    h("div", {}, this.time.element, this.copy, this.state),
  );

  show(route: Route, status: Status): void {
    const tab = ({ name, label }: (typeof VIEWS)[number]) =>
      h("a", { href: viewUrl(name), "aria-current": name === route.view && "page" }, label);
    fill(this.tabs, VIEWS.map(tab));
    const { tone, label } = recorderState(status);
    fill(this.state, status.simulated && badge("plain", "Simulated data"), badge(tone, label));
    this.state.title = status.summary;
  }

  /** A link in a ticket must show the same period next week. */
  private async copyLink(): Promise<void> {
    this.time.pin();
    try {
      await navigator.clipboard.writeText(location.href);
      this.copy.textContent = "Copied";
    } catch {
      // Browsers keep the clipboard from pages on plain HTTP, except on localhost.
      prompt("Copy this link:", location.href);
    }
    setTimeout(() => this.copy.replaceChildren(COPY), 2 * SECOND);
  }
}
