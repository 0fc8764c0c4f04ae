// The simulator's story, a cable that goes bad under a job, as an operator would follow it.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import type { Page } from "playwright-core";
import { HOUR, iso } from "../src/period";
import { panel, parameter, Site, settled, shows } from "./site";

const STORY = /Simulated job on (.+): a good run .*, a slow run from (\S+) to (\S+)/;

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

describe("a recording with no daemon", () => {
  const site = new Site();
  let story = { hosts: "", since: "", until: "" };

  before(async () => {
    const log = await site.record("--simulate=fattree:8:4", "--backfill=1h");
    const [, hosts = "", since = "", until = ""] = STORY.exec(log) ?? [];
    story = { hosts, since, until };
    await site.listen("perfmgr-query");
  });
  after(() => site.close());

  it("leads from an incident to its link", () =>
    site.visit("overview", async (page) => {
      await shows(panel(page, "Recorder"), "Not recording");
      const link = panel(page, "Incidents").getByRole("link", { name: "<->" }).first();
      const ends = (await link.innerText()).split(" <-> ");
      await link.click();
      for (const end of ends) await shows(panel(page, "Link"), end);
      await shows(panel(page, "Link"), "1x HDR");
      await shows(panel(page, "Errors by counter"), "symbol_errors");
      await shows(panel(page, "Events"), "from 4xHDR to 1xHDR");
      await panel(page, "History").locator("canvas").nth(2).waitFor();
    }));

  it("lights an episode and replays it", () =>
    site.visit("map", async (page) => {
      await settled(page);
      assert.equal(await rootPixels(page), 0);
      await panel(page, "Congestion").getByRole("link", { name: "Degraded link" }).first().click();
      await shows(panel(page, "Map"), /Lit: the root and its [1-9]\d* victims/);
      await settled(page);
      assert.ok((await rootPixels(page)) > 100);
      // Other jobs come and go, but only the story's job uses the root link.
      const [root, port] = (await parameter(page, "episode")).split(/[:@]/);
      await page.goto(`${page.url().replace("by=stall", "by=utilisation")}&switch=${root}`);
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
    }));

  it("gives a job's verdict, with evidence that leads to the map", () =>
    site.visit(`job?since=${story.since}&until=${story.until}`, async (page) => {
      await page.getByLabel("Hosts").fill(story.hosts);
      await page.keyboard.press("Enter");
      await shows(panel(page, "Verdict"), "The fabric slowed it");
      await panel(page, "Evidence").getByRole("link", { name: "Degraded link" }).first().click();
      await shows(panel(page, "Map"), "Lit: the root");
    }));

  it("zooms the whole page by a drag, and goes back", () =>
    site.visit("overview", async (page) => {
      await settled(page);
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
      await page.goBack();
      await page.goBack();
      await page.getByRole("button", { name: "Latest", pressed: true }).waitFor();
    }));

  it("shows the same from a copied link", () =>
    site.visit("map?by=errors&at=all", async (page) => {
      await settled(page);
      await page.getByRole("button", { name: "Copy link" }).click();
      await settled(page);
      assert.notEqual(await parameter(page, "until"), "");
      const seen = await panel(page, "Links").innerText();
      assert.match(seen, /spine/);
      await site.visit(page.url().split("#/")[1] ?? "", async (other) => {
        await settled(other);
        assert.equal(await panel(other, "Links").innerText(), seen);
      });
    }));

  it("offers every view's data as CSV", async () => {
    const job = `job?hosts=${encodeURIComponent(story.hosts)}`;
    for (const route of ["overview", "map", "heat", "link?port=node00001", job]) {
      await site.visit(route, async (page) => {
        await settled(page);
        const links = await page.locator("a.csv:visible").all();
        assert.ok(links.length > 0, route);
        for (const link of links) {
          const answer = await page.request.get(site.url + (await link.getAttribute("href")));
          assert.match(answer.headers()["content-type"] ?? "", /^text\/csv/, answer.url());
        }
      });
    }
  });

  it("can be used by keyboard alone", () =>
    site.visit("overview", async (page) => {
      await settled(page);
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
    }));

  it("shows a stuck counter and unrecorded time as unknown, not as zero", () =>
    site.visit(`link?port=node00001&since=${iso(Date.now() - 2 * HOUR)}`, async (page) => {
      await settled(page);
      const chart = page.getByRole("img", { name: "Stall over time" });
      await chart.press("ArrowRight");
      await shows(page.getByRole("status"), "node00001 mlx5_0:1: unknown");
      await chart.press("Shift+ArrowRight");
      await shows(page.getByRole("status"), "node00001 mlx5_0:1: stuck");
    }));

  it("starts a preset where the history does", () =>
    site.visit("overview?last=30d", async (page) => {
      await settled(page);
      assert.match((await page.locator("summary").getAttribute("title")) ?? "", /^(59m|1h)/);
    }));

  it("fits every view into a narrow window", () =>
    site.visit("overview", async (page) => {
      await page.setViewportSize({ width: 420, height: 900 });
      for (const route of [
        "overview",
        "map",
        "heat",
        "job?hosts=node00001",
        "link?port=node00001",
      ]) {
        await page.goto(`${site.url}#/${route}`);
        await settled(page);
        await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
      }
      assert.ok(((await page.locator(".end").first().boundingBox())?.width ?? 0) > 300);
    }));

  it("says what is wrong with an address", async () => {
    const mistakes = {
      "link?port=nowhere": /nowhere/,
      "heat?selector=node[1-": /node\[1-/,
      "map?last=soon": /period in this address/,
      elsewhere: /no view called/,
    };
    for (const [route, message] of Object.entries(mistakes)) {
      await site.visit(route, (page) =>
        page.getByRole("alert").filter({ hasText: message }).waitFor(),
      );
    }
  });
});
