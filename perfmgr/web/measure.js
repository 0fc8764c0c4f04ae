// Prints how long each view takes from a cold start, and what it fetches: the median of three visits.
// Usage: node measure.js URL, for a server with a simulated fat tree.
import { chromium } from "playwright-core";

// Each view, and what is there once its main picture is.
const VIEWS = {
  overview: "[aria-label=Traffic] canvas",
  map: ".layers canvas",
  "heat?tier=1": ".layers canvas",
  "heat?selector=node[00001-01000]": ".layers canvas",
  "link?port=node00001": "[aria-label=History] canvas",
  "job?hosts=node[00001-01000]": ".verdict",
};

/** Runs in the page. @param {string} picture */
async function watch(picture) {
  /** @param {string} selector */
  const when = async (selector) => {
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    return Math.round(performance.now());
  };
  const [shown, complete] = [await when(picture), await when("main[aria-busy=false]")];
  const files = /** @type {PerformanceResourceTiming[]} */ (
    performance.getEntriesByType("resource")
  );
  /** @param {"decodedBodySize" | "transferSize"} size */
  const kilobytes = (size) => Math.round(files.reduce((sum, file) => sum + file[size], 0) / 1000);
  return { shown, complete, kB: kilobytes("decodedBodySize"), gzipped: kilobytes("transferSize") };
}

const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const rows = [];
for (const [view, picture] of Object.entries(VIEWS)) {
  const visits = [];
  while (visits.length < 3) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(`${process.argv[2]}#/${view}`);
    visits.push(await page.evaluate(watch, picture));
    await page.close();
  }
  rows.push({ view, ...visits.sort((a, b) => a.shown - b.shown)[1] });
}
await browser.close();
console.table(rows);
