// The simulator's story, a cable that goes bad under a job, as an operator would follow it.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { HOUR, iso } from "../src/period";
import { check, panel, parameter, settled, shows } from "./browser";
import { story } from "./site";

/** How many of the map's pixels have the colour that marks an episode's root. */
function rootPixels(page: Page): Promise<number> {
  return page
    .locator(".layers canvas")
    .first()
    .evaluate((canvas: HTMLCanvasElement) => {
      const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
      return new Uint32Array(pixels?.buffer ?? new ArrayBuffer(0)).filter(
        (one) => one === 0xffc66314,
      ).length;
    });
}

check("leads from an incident to its link", story, async ({ page, open }) => {
  await open("overview");
  await shows(panel(page, "Recorder"), "Not recording");
  const link = panel(page, "Incidents").getByRole("link", { name: "<->" }).first();
  const ends = (await link.innerText()).split(" <-> ");
  await link.click();
  for (const end of ends) await shows(panel(page, "Link"), end);
  await shows(panel(page, "Link"), "1x HDR");
  await shows(panel(page, "Errors by counter"), "symbol_errors");
  await shows(panel(page, "Events"), "from 4xHDR to 1xHDR");
  await panel(page, "History").locator("canvas").nth(2).waitFor();
});

check("lights an episode and replays it", story, async ({ page, open }) => {
  await open("map");
  assert.equal(await rootPixels(page), 0);
  await panel(page, "Congestion").getByRole("link", { name: "Degraded link" }).first().click();
  await shows(panel(page, "Map"), /Lit: the root and its [1-9]\d* victims/);
  await settled(page);
  assert.ok((await rootPixels(page)) > 100);
  // Other jobs come and go, but only the story's job uses the root link.
  const [root, port] = (await parameter(page, "episode")).split(/[:@]/);
  const route = await page.evaluate(() => location.hash.slice(2));
  await open(`${route.replace("by=stall", "by=utilisation")}&switch=${root}`);
  const row = panel(page, "Links").getByRole("row", { name: new RegExp(`^${port} →`) });
  const utilisation = async () => {
    await settled(page);
    return Number(/[\d.]+/.exec(await row.locator("td.numeric").innerText()));
  };
  assert.ok((await utilisation()) > 5, "the root is busy during the episode");
  await page.getByRole("slider").press("Home");
  assert.ok((await utilisation()) < 1, "and idle before it");
  await page.getByRole("button", { name: "Play" }).click();
  await page.waitForFunction(
    () => Number(document.querySelector<HTMLInputElement>("[type=range]")?.value) > 2,
  );
});

check(
  "gives a job's verdict, with evidence that leads to the map",
  story,
  async ({ page, site, open }) => {
    await open(`job?since=${site.job.since}&until=${site.job.until}`);
    await page.getByLabel("Hosts").fill(site.job.hosts);
    await page.keyboard.press("Enter");
    await shows(panel(page, "Verdict"), "The fabric slowed it");
    await panel(page, "Evidence").getByRole("link", { name: "Degraded link" }).first().click();
    await shows(panel(page, "Map"), "Lit: the root");
  },
);

check("zooms the whole page by a drag, and goes back", story, async ({ page, open }) => {
  await open("overview");
  const box = await panel(page, "Traffic").locator(".u-over").boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + box.width / 4, box.y + 20);
  await page.mouse.down();
  await page.mouse.move(box.x + box.width / 2, box.y + 20, { steps: 4 });
  await page.mouse.up();
  await settled(page);
  await page.getByRole("link", { name: "Heat map" }).click();
  const [since, until] = [await parameter(page, "since"), await parameter(page, "until")];
  assert.equal(Math.round((Date.parse(until) - Date.parse(since)) / 60_000), 15);
  await page.evaluate(() => history.go(-2));
  await page.getByRole("button", { name: "Latest", pressed: true }).waitFor();
});

check("shows the same from a copied link", story, async ({ page, open }) => {
  await open("map?by=errors&at=all");
  await page.getByRole("button", { name: "Copy link" }).click();
  await settled(page);
  assert.notEqual(await parameter(page, "until"), "");
  const seen = await panel(page, "Links").innerText();
  assert.match(seen, /spine/);
  await page.reload();
  await settled(page);
  assert.equal(await panel(page, "Links").innerText(), seen);
});

check("can be used by keyboard alone", story, async ({ page, open }) => {
  await open("overview");
  await page.keyboard.press("/");
  await page.keyboard.type("SPINE-02");
  await page.keyboard.press("Enter");
  await panel(page, "Links").getByRole("heading", { name: "spine-02" }).waitFor();
  await page.getByRole("application").press("ArrowRight");
  await page.keyboard.press("Enter");
  await panel(page, "Links").getByRole("heading", { name: "spine-03" }).waitFor();
  await panel(page, "Links").getByRole("link", { name: "Heat map" }).press("Enter");
  await page.getByRole("application", { name: "Heat map" }).press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows(panel(page, "Link"), "spine-03:2");
  await page.keyboard.press("t");
  await page.locator("html[data-theme=dark]").waitFor();
  await page.keyboard.press("1");
  await panel(page, "Busiest links").waitFor();
});

check(
  "shows a stuck counter and unrecorded time as unknown, not as zero",
  story,
  async ({ page, open }) => {
    await open(`link?port=node00001&since=${iso(Date.now() - 2 * HOUR)}`);
    const chart = page.getByRole("img", { name: "Stall over time" });
    await chart.press("ArrowRight");
    await shows(page.getByRole("status"), "node00001 mlx5_0:1: unknown");
    await chart.press("Shift+ArrowRight");
    await shows(page.getByRole("status"), "node00001 mlx5_0:1: stuck");
  },
);

check("starts a preset where the history does", story, async ({ page, open }) => {
  await open("overview?last=30d");
  assert.match((await page.locator("summary").getAttribute("title")) ?? "", /^(59m|1h)/);
});

check("says what is wrong with an address", story, async ({ page, open }) => {
  const mistakes = {
    "link?port=nowhere": /nowhere/,
    "heat?selector=node[1-": /node\[1-/,
    "map?last=soon": /period in this address/,
    elsewhere: /no view called/,
  };
  for (const [route, message] of Object.entries(mistakes)) {
    await open(route);
    await page.getByRole("alert").filter({ hasText: message }).waitFor();
  }
});
