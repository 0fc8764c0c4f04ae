// Cables, devices, hosts, findings and routes, on the simulator's story. Each figure is held to the
// report that the command line gives.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import {
  check,
  column,
  hurry,
  overlapping,
  panel,
  parameter,
  settled,
  shows,
  written,
} from "./browser";
import { type Site, story } from "./site";

async function badCable(site: Site) {
  const [cable] = (await site.ask("cables?limit=1")).cables;
  assert.equal(cable.state, "marginal");
  return { ...cable, key: `${cable.node_guid}:${cable.port}` };
}

const mapTexts = async (page: Page) =>
  (await written(page.getByRole("application"))).map(({ text }) => text);

check("shows a cable's record, and finds it by its serial", story, async ({ page, site, open }) => {
  const { key, serial } = await badCable(site);
  const { ends, drops } = await site.ask(`cable?selector=${key}`);
  await open("overview");
  await page.getByRole("combobox").fill(serial.toLowerCase());
  await page.getByRole("option", { name: "cable at" }).click();
  const record = panel(page, "Cable");
  await shows(record, "Marginal");
  await shows(record.getByRole("row", { name: /^Serial/ }), serial);
  for (const { raw_ber, rx_power } of ends) {
    await shows(record.getByRole("row", { name: /^Raw BER/ }), raw_ber.toExponential(1));
    await shows(record.getByRole("row", { name: /^Light received/ }), rx_power[1].value.toFixed(1));
  }
  await shows(panel(page, "Its past"), drops[0].reason);
  await shows(panel(page, "Routed over it"), (await site.ask(`routes?selector=${key}`)).summary);
  await page.setViewportSize({ width: 1280, height: 800 });
  for (const list of await panel(page, "Its past").locator(".long").all()) {
    assert.equal(await list.evaluate((one) => one.scrollWidth - one.clientWidth), 0);
  }
});

check("sorts all cables and devices, not just those shown", story, async ({ page, site, open }) => {
  await open("inventory?rows=5");
  await page.getByRole("link", { name: "Temperature" }).press("Enter");
  await settled(page);
  const hottest = (rows: { temperature: number | null }[]) =>
    rows
      .map((row) => row.temperature ?? 0)
      .sort((a, b) => b - a)
      .map((degrees) => `${degrees.toFixed(0)} °C`);
  const { cables } = await site.ask("cables?limit=0");
  assert.deepEqual(await column(panel(page, "Cables"), "Temperature"), hottest(cables).slice(0, 5));
  await page.getByRole("link", { name: `Show ${cables.length}` }).click();
  await settled(page);
  const all = await column(panel(page, "Cables"), "Temperature");
  assert.deepEqual([all.length, all.at(-1)], [cables.length, "–"]);
  await open("inventory?of=switch&by=temperature&rows=3");
  const { devices } = await site.ask("devices?type=switch");
  assert.deepEqual(
    await column(panel(page, "Switches"), "Temperature"),
    hottest(devices).slice(0, 3),
  );
});

check(
  "lights the findings, and then the one that is chosen",
  story,
  async ({ page, site, open }) => {
    const { findings } = await site.ask("verify");
    await open("verify");
    assert.equal(await panel(page, "Findings").getByRole("listitem").count(), findings.length);
    await panel(page, "Findings").getByRole("link", { name: "On the map" }).nth(2).click();
    await page.reload();
    await settled(page);
    assert.deepEqual(
      (await mapTexts(page)).filter((text) => /^\d$/.test(text)),
      ["3"],
    );
    await panel(page, "Verdict").getByRole("link", { name: "Slow link" }).click();
    await settled(page);
    await panel(page, "Findings").getByRole("link", { name: "Link", exact: true }).click();
    assert.equal(await parameter(page, "port"), (await badCable(site)).key);
    await open("verify?finding=slow@0x1:1");
    await shows(panel(page, "Findings"), "no longer listed");
  },
);

check("draws the route between two hosts", story, async ({ page, site, open }) => {
  await open("host?host=node00001");
  await page.getByRole("link", { name: "Route from it" }).click();
  await shows(panel(page, "All routes"), "reach each other");
  await page.getByRole("textbox", { name: "To" }).fill("node00064");
  await page.keyboard.press("Enter");
  await shows(panel(page, "Route"), "Arrives");
  await settled(page);
  const { hops } = await site.ask("route?from=node00001&to=node00064");
  const exits = hops.map((hop: { name: string; port: number }) => `${hop.name}:${hop.port}`);
  assert.deepEqual(await column(panel(page, "Route"), "Leaves by"), exits);
  const tags = (await mapTexts(page)).filter((text) => /^(\d|from|to)$/.test(text));
  assert.deepEqual(tags.sort(), ["2", "3", "4", "5", "from", "to"]);
  // Here the cables pass other pods' names.
  await page.setViewportSize({ width: 390, height: 800 });
  await settled(page);
  assert.deepEqual(overlapping(await written(page.getByRole("application"))), []);
  await open("route?from=node00001&to=nosuch");
  await shows(page.getByRole("alert"), "nosuch");
  assert.equal(await panel(page, "Map").count(), 0);
});

check(
  "calls the subnet manager well only while it is watched",
  story,
  async ({ page, site, open }) => {
    const recorded = await site.ask("status");
    const [master] = recorded.managers;
    let status = recorded;
    await page.route(/api\/v1\/status\?/, (route) => route.fulfill({ json: status }));
    await open("overview");
    await hurry(page);
    const tile = panel(page, "Subnet manager");
    await shows(tile, `As last seen: ${master.name}:1 · no standby`);
    assert.equal(await tile.locator(".ok").count(), 0);
    await shows(panel(page, "Ports up"), "As last seen");
    const cases = [
      [[master], ".ok", "1 master"],
      [[master, master], ".critical", "2 masters"],
      [[{ ...master, state: "silent" }], ".critical", "No master"],
      [null, ".unknown", "Unknown"],
    ];
    for (const [managers, tone, text] of cases) {
      status = {
        ...recorded,
        recording: true,
        stale: false,
        ports_up: recorded.ports - 2,
        ports_in_init: 2,
        managers,
      };
      await shows(tile.locator(`${tone}`), `${text}`);
    }
    await shows(panel(page, "Ports up"), /^2 in Init/);
  },
);
