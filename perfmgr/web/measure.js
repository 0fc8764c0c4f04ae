// Prints how long each view takes from a cold start, and what it fetches: the median of three visits.
// Usage: node measure.js URL [PERIOD], for a server with a simulated fat tree. PERIOD is as in the
// page's address, such as last=7d.
import { chromium } from "playwright-core";

// Each view, and what is there once its main picture is.
const VIEWS = {
  "overview?": "[aria-label=Traffic] canvas",
  "map?": ".layers canvas",
  "map?by=errors": ".layers canvas",
  "heat?tier=0&per=far&by=stall": ".layers canvas",
  "heat?tier=1": ".layers canvas",
  "heat?selector=node[00001-01000]": ".layers canvas",
  "link?port=node00001": "[aria-label=History] canvas",
  "job?hosts=node[00001-01000]": ".verdict",
  "host?host=node00001": "[aria-label=Rails] table",
  "route?from=node00001&to=node00100": ".layers canvas",
  "route?": '[aria-label="All routes"] .body p',
  "inventory?": "[aria-label=Cables] table",
  "inventory?of=switch": "[aria-label=Switches] table",
  "inventory?of=adapter&by=firmware": "[aria-label=Adapters] table",
  "verify?": ".layers canvas",
};

/** Runs in the page. @param {string} picture */
async function watch(picture) {
  /** @param {string} selector */
  const when = async (selector) => {
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    return Math.round(performance.now());
  };
  const shown = await when(`${picture}, .failure`);
  const complete = await when("main[aria-busy=false], .alarm .failure");
  // A refusal is quick, and must not pass for a quick view.
  const failure = document.querySelector(".failure");
  if (failure) throw new Error(`${location.hash}: ${failure.textContent}`);
  const files = /** @type {PerformanceResourceTiming[]} */ (
    performance.getEntriesByType("resource")
  );
  /** @param {"decodedBodySize" | "transferSize"} size */
  const kilobytes = (size) => Math.round(files.reduce((sum, file) => sum + file[size], 0) / 1000);
  return { shown, complete, kB: kilobytes("decodedBodySize"), gzipped: kilobytes("transferSize") };
}

/** Runs in the page. The mean time from one frame of a replay to the next. */
async function replay() {
  const FRAMES = 8;
  const changed = () => new Promise((done) => addEventListener("hashchange", done, { once: true }));
  document.querySelector(".replay button")?.dispatchEvent(new Event("click"));
  await changed();
  await changed();
  const started = performance.now();
  for (let frame = 0; frame < FRAMES; frame++) await changed();
  return Math.round((performance.now() - started) / FRAMES);
}

const [url, period = ""] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const rows = [];
let frame = 0;
for (const [view, picture] of Object.entries(VIEWS)) {
  const visits = [];
  while (visits.length < 3) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(`${url}#/${view}&${period}`);
    visits.push(await page.evaluate(watch, picture));
    if (view === "map?" && visits.length === 1) frame = await page.evaluate(replay);
    await page.close();
  }
  rows.push({ view, ...visits.sort((a, b) => a.complete - b.complete)[1] });
}
await browser.close();
console.table(rows);
console.log(`A frame of the map's replay takes ${frame} ms.`);
