// Runs each test in Chromium and in Firefox, and has what tests ask of a page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, it } from "node:test";
import { type Browser, chromium, firefox, type Locator, type Page } from "playwright-core";
import { type Site, sites } from "./site";

// Only a failing test waits this long, so it can be generous to a loaded machine.
const PATIENCE = Number(process.env.PERFMGR_PATIENCE ?? 180) * 1000;

function program(name: string) {
  const executablePath = execFileSync("sh", ["-c", `command -v ${name}`])
    .toString()
    .trim();
  return { executablePath, timeout: PATIENCE };
}

const LAUNCHERS = {
  Chromium: () => chromium.launch(program("chromium")),
  // This channel is a stock Firefox, driven by WebDriver BiDi.
  Firefox: () =>
    firefox.launch({
      ...program("firefox-esr"),
      channel: "moz-firefox",
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.captive-portal-service.enabled": false,
        "toolkit.telemetry.enabled": false,
      },
    }),
};

const browsers = new Map<string, Promise<Browser>>();

after(async () => {
  for (const site of sites) await site.close();
  for (const browser of browsers.values()) await (await browser).close();
});

/** Text on a canvas: its box, in CSS pixels from the canvas's corner. */
export interface Written {
  text: string;
  x: number;
  y: number;
  width: number;
  height: number;
}
type WatchedCanvas = HTMLCanvasElement & { written?: Written[] };

/** Runs in the page. Has each canvas keep what was written on it since it was last cleared. */
function watchCanvases(): void {
  const pens = CanvasRenderingContext2D.prototype;
  const { fillText, clearRect, scale } = pens;
  pens.fillText = function (text, x, y) {
    const { width } = this.measureText(text);
    const start = this.textAlign === "center" ? x - width / 2 : x;
    const corner = (x: number, y: number) => this.getTransform().transformPoint({ x, y });
    const [a, b] = [corner(start, y - 5), corner(start + width, y + 5)];
    const size = { width: Math.abs(b.x - a.x), height: Math.abs(b.y - a.y) };
    const canvas: WatchedCanvas = this.canvas;
    canvas.written ??= [];
    canvas.written.push({ text, x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), ...size });
    fillText.call(this, text, x, y);
  };
  // A chart starts a drawing with the first, and the other pictures with the second.
  pens.clearRect = function (...area) {
    (this.canvas as WatchedCanvas).written = [];
    clearRect.apply(this, area);
  };
  pens.scale = function (...factors) {
    (this.canvas as WatchedCanvas).written = [];
    scale.apply(this, factors);
  };
}

interface Visit {
  page: Page;
  site: Site;
  /** Goes to that route, and waits until it is shown. */
  open(route: string): Promise<void>;
}

/** It also fails if the page throws, breaks its security policy or asks any other server. */
export function check(
  name: string,
  where: () => Promise<Site>,
  use: (visit: Visit) => Promise<unknown>,
): void {
  for (const [kind, launch] of Object.entries(LAUNCHERS)) {
    it(`${kind} ${name}`, async () => {
      const browser = browsers.get(kind) ?? launch();
      browsers.set(kind, browser);
      const site = await where();
      const page = await (await browser).newPage({
        viewport: { width: 1440, height: 900 },
        // The servers are in UTC.
        timezoneId: "Asia/Tokyo",
        httpCredentials: site.token ? { username: "anyone", password: site.token } : undefined,
      });
      page.setDefaultTimeout(PATIENCE);
      await page.addInitScript(watchCanvases);
      const faults: string[] = [];
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (line) => /Security.Policy/.test(line.text()) && faults.push(line.text()));
      page.on("request", (sent) => sent.url().startsWith(site.url) || faults.push(sent.url()));
      const open = async (route: string) => {
        if (page.url().startsWith(site.url))
          await page.evaluate((to) => location.assign(to), `#/${route}`);
        else await page.goto(`${site.url}#/${route}`);
        await settled(page);
      };
      await use({ page, site, open }).finally(() => page.close());
      assert.deepEqual(faults, []);
    });
  }
}

export function panel(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

/** Waits until the text is shown there. */
export function shows(where: Locator | Page, text: string | RegExp): Promise<void> {
  return where.getByText(text).filter({ visible: true }).first().waitFor();
}

export async function settled(page: Page): Promise<void> {
  // A change of the address is handled in a task of its own, and a resize in the next frame.
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  await page.evaluate(frame);
  await page.locator("main[aria-busy=false]").waitFor();
  await page.evaluate(frame);
}

/** Spares a test the waits between polls: the page polls whenever one comes back to its tab. */
export async function hurry(page: Page): Promise<void> {
  const comeBack = () =>
    setInterval(() => document.dispatchEvent(new Event("visibilitychange")), 500);
  await page.evaluate(comeBack);
}

export function parameter(page: Page, name: string): Promise<string> {
  return page.evaluate(
    (key) => new URLSearchParams(location.hash.split("?")[1]).get(key) ?? "",
    name,
  );
}

export function written(within: Locator): Promise<Written[]> {
  return within
    .locator("canvas")
    .first()
    .evaluate((canvas: WatchedCanvas) => canvas.written ?? []);
}

/** The cells under a heading, from the top. */
export async function column(within: Locator, heading: string): Promise<string[]> {
  const index = (await within.locator("th").allTextContents()).indexOf(heading);
  assert.ok(index >= 0, heading);
  return within.locator(`td:nth-child(${index + 1})`).allTextContents();
}

function overlap(a: Written, b: Written): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** The texts on a canvas that touch another. */
export function overlapping(texts: Written[]): string[] {
  return texts.filter((a) => texts.some((b) => a !== b && overlap(a, b))).map(({ text }) => text);
}
