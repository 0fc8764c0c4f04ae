// What must not get in an operator's way.
import assert from "node:assert/strict";
import { check, panel, parameter, settled, shows } from "./browser";
import { EQUIPMENT_ROUTES, jobRoute, story } from "./site";

const FRAME = () => document.querySelector<HTMLInputElement>("[type=range]")?.valueAsNumber ?? 0;

check(
  "loses neither a click nor selected text during a replay",
  story,
  async ({ page, site, open }) => {
    const advances = async () => {
      const before = await page.evaluate(() => location.hash);
      await page.waitForFunction((hash) => location.hash !== hash, before);
      await settled(page);
    };
    await open(`map?at=${site.job.since}`);
    await page.getByRole("button", { name: "Play" }).click();
    await advances();
    const selected = await panel(page, "Links").evaluate((links) => {
      getSelection()?.selectAllChildren(links.querySelector("tbody") ?? links);
      return getSelection()?.toString();
    });
    await advances();
    await advances();
    assert.match(selected ?? "", /%/);
    assert.equal(await page.evaluate(() => getSelection()?.toString()), selected);
    await panel(page, "Links").locator("tbody a").first().hover();
    await page.evaluate(() => getSelection()?.removeAllRanges());
    await page.locator(".paused").waitFor({ state: "detached" });
    await page.mouse.down();
    await advances();
    await page.mouse.up();
    await panel(page, "History").waitFor();
  },
);

check("closes the period picker", story, async ({ page, open }) => {
  await open("overview");
  const ways = [
    () => page.keyboard.press("Escape"),
    () => panel(page, "Health now").click(),
    () => page.getByRole("link", { name: "15m", exact: true }).click(),
    () => page.getByRole("button", { name: "Show", exact: true }).click(),
  ];
  for (const close of ways) {
    await page.locator("summary").click();
    await page.getByLabel("From").waitFor();
    await close();
    await page.getByLabel("From").waitFor({ state: "hidden" });
  }
});

check("remembers the hosts and the port across views", story, async ({ page, open }) => {
  await open("job?hosts=node00001");
  await open("link?port=node00002");
  await page.getByRole("navigation").getByRole("link", { name: "Job" }).click();
  await settled(page);
  assert.equal(await page.getByRole("textbox", { name: "Hosts" }).inputValue(), "node00001");
  await page.keyboard.press("4");
  await shows(panel(page, "Link"), "node00002 mlx5_0:1");
});

check(
  "finds the host that was typed, and takes a host list as hosts",
  story,
  async ({ page, open }) => {
    await open("overview");
    await page.getByRole("combobox").fill("00004");
    assert.match(await page.getByRole("option").first().innerText(), /^node00004/);
    await page.getByRole("combobox").fill("node[00001-00004]");
    await page.getByRole("option", { name: "Examine a job" }).waitFor();
    await page.keyboard.press("Enter");
    await shows(panel(page, "Heat map"), "4 rows");
  },
);

check("names no option of the command line", story, async ({ page, open }) => {
  for (const route of ["heat?selector=leaf*&per=host", "heat?tier=top", "heat?per=rack"]) {
    await open(route);
    assert.doesNotMatch(await page.getByRole("alert").innerText(), /--/);
  }
});

check("seeks by a click on the timeline", story, async ({ page, open }) => {
  await open("map");
  const last = await page.evaluate(FRAME);
  await page.locator(".timeline .u-over").click();
  await settled(page);
  assert.ok(Math.abs((await page.evaluate(FRAME)) - last / 2) <= 2);
  assert.equal(await parameter(page, "since"), "");
});

check("takes no shortcut behind the help", story, async ({ page, open }) => {
  await open("overview");
  await page.keyboard.press("?");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("2");
  assert.equal(await page.evaluate(() => location.hash), "#/overview");
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  await page.keyboard.press("2");
  await panel(page, "Map").waitFor();
});

check("keeps the focus from under the header", story, async ({ page, open }) => {
  await page.setViewportSize({ width: 1280, height: 400 });
  await open("overview");
  const links = panel(page, "Busiest links").getByRole("link");
  // The first link is then in the window, but under the header.
  await links.nth(1).evaluate((second) => {
    second.focus();
    scrollBy(0, second.getBoundingClientRect().top - 60);
  });
  await page.keyboard.press("Shift+Tab");
  const [link, header] = [
    await links.first().boundingBox(),
    await page.locator(".top").boundingBox(),
  ];
  assert.ok(link && header && link.y >= header.height);
});

check("fits every view on a phone", story, async ({ page, site, open }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  const fits = async (what: string) => {
    const outside = await page.evaluate(() => {
      const { scrollWidth, clientWidth } = document.documentElement;
      const boxes = [...document.querySelectorAll(".top *")].map((one) =>
        one.getBoundingClientRect(),
      );
      return (
        scrollWidth > clientWidth || boxes.some((box) => box.left < 0 || box.right > clientWidth)
      );
    });
    assert.ok(!outside, what);
  };
  const old = "since=2020-01-01T01:00:00Z&until=2020-01-03T02:00:00Z";
  for (const route of [
    "map",
    "heat?selector=node*",
    ...EQUIPMENT_ROUTES,
    jobRoute(site),
    "link?port=node00001",
  ]) {
    await open(route);
    await fits(route);
  }
  assert.ok(((await page.locator(".end").first().boundingBox())?.width ?? 0) > 300);
  for (const route of ["overview", `overview?${old}`]) {
    await open(route);
    await page.locator("summary").click();
    await fits(`${route} with the picker`);
    await page.getByRole("combobox").fill("node");
    await page.getByRole("option").first().waitFor();
    await fits(`${route} with a search`);
    await page.keyboard.press("Escape");
  }
});
