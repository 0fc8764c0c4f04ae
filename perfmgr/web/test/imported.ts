// Snapshots, which have no traffic: a dump with forwarding tables, and ibdiagnet's files.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { check, column, panel, shows, written } from "./browser";
import { shared } from "./site";

const SEEDS = "../../tests/fuzz/seeds";
const SERIAL = "<b id=planted>";

const guid = (lid: number) => `0002c9000000${lid.toString(16).padStart(3, "0")}0`;
// By LID, from 1. The last leaf hangs on another leaf.
const NAMES = ["spine", "leaf1", "leaf2", "leaf3", "n1 mlx5_0", "n2 mlx5_0", "n3 mlx5_0"];
const SWITCHES = 4;
const CABLES = [
  [1, 2],
  [1, 3],
  [3, 4],
  [2, 5],
  [3, 6],
  [4, 7],
];

/** A switch's port has the number of the LID behind it. */
function dump(): string {
  const id = (lid: number) => `"${lid > SWITCHES ? "H" : "S"}-${guid(lid)}"`;
  const port = (lid: number, far: number) => `[${lid > SWITCHES ? 1 : far}]`;
  const record = (name: string, index: number) => {
    const lid = index + 1;
    const host = lid > SWITCHES;
    const line = (far: number) =>
      `${port(lid, far)} ${id(far)}${port(far, lid)} # ${host ? `lid ${lid} lmc 0 ` : ""}"" lid ${far} 4xHDR`;
    const fars = CABLES.flatMap((ends) =>
      ends.includes(lid) ? ends.filter((end) => end !== lid) : [],
    );
    const head = host
      ? `Ca 1 ${id(lid)} # "${name}"`
      : `Switch 8 ${id(lid)} # "${name}" base port 0 lid ${lid} lmc 0`;
    return [head, ...fars.map(line), ""].join("\n");
  };
  return NAMES.map(record).join("\n");
}

/** The spine has no entry for n1, and the last leaf's table is missing. */
function tables(): string {
  const exits = [
    { 6: 3, 7: 3 },
    { 5: 5, 6: 1, 7: 1 },
    { 5: 1, 6: 6, 7: 4 },
  ];
  const entry = ([lid, port]: [string, number]) => `0x000${lid} 00${port} : (Channel Adapter)`;
  const table = (own: object, index: number) => [
    `Unicast lids [0x0-0x7] of switch Lid ${index + 1} guid 0x${guid(index + 1)} (${NAMES[index]}):`,
    ...Object.entries(own).map(entry),
    `${Object.keys(own).length} valid lids dumped\n`,
  ];
  return exits.flatMap(table).join("\n");
}

const dumped = shared(async (site) => {
  await site.import(site.write("site.topo", dump()), site.write("routes", tables()));
  await site.listen("perfmgr-query");
});

const twice = shared(async (site) => {
  const path = site.write("site.topo", dump());
  await site.import(path, "--at=2026-01-05T00:00Z");
  site.write(
    "site.topo",
    dump()
      .replace(/^Ca 1 .*"n3.*\n.*\n/m, "")
      .replace(/^\[7\].*\n/m, ""),
  );
  await site.import(path, "--at=2026-02-05T00:00Z");
  await site.listen("perfmgr-query");
});

const diagnosed = shared(async (site) => {
  const copy = (kind: string) =>
    site.write(
      `ibdiagnet2.${kind}`,
      readFileSync(`${SEEDS}/${kind}/ndr`, "utf8").replaceAll("EX0000001", SERIAL),
    );
  await site.import(copy("db_csv"), copy("cables"));
  await site.listen("perfmgr-query");
});

check("claims no traffic and no health of a snapshot", dumped, async ({ page, open }) => {
  const routes = [
    "overview",
    "map",
    "heat",
    "link?port=n1",
    "job",
    "host?host=n1",
    "inventory",
    "route?from=n1&to=n2",
  ];
  for (const route of routes) {
    await open(route);
    await shows(page.locator(".state"), "Imported");
    assert.equal(
      await page.locator(".uplot, .failure, .ramp").locator("visible=true").count(),
      0,
      route,
    );
    assert.doesNotMatch(
      await page.locator("main").innerText(),
      /Healthy|\bOK\b|Fit for|No incidents|No error count|0%/,
      route,
    );
  }
});

check("shows all snapshots at first, and no present", twice, async ({ page, open }) => {
  await open("overview");
  await shows(page.locator("summary"), /^2026-01-05 09:00:00 – 2026-02-05 09:00:00$/);
  await shows(panel(page, "Events"), "n3");
  await panel(page, "Health at the last snapshot").waitFor();
});

check("tells a broken route from one that is unknown", dumped, async ({ page, open }) => {
  const tags = async () => (await written(page.getByRole("application"))).map(({ text }) => text);
  await open("route");
  await panel(page, "All routes").getByTitle("Trace one of them").click();
  await shows(panel(page, "Route"), "Broken");
  await open("route?from=n2&to=n1");
  assert.ok((await tags()).includes("ends here"));
  await open("route?from=n1&to=n3");
  await shows(panel(page, "Route"), /^Unknown$/);
  assert.ok((await tags()).includes("unknown from here"));
});

check("shows what ibdiagnet read of a cable, as text", diagnosed, async ({ page, open }) => {
  await open("overview");
  await shows(panel(page, "Errors by counter"), "since an unknown time");
  await page.getByRole("combobox").fill("planted");
  await page.getByRole("option", { name: SERIAL }).click();
  await shows(panel(page, "Link"), "label 1/10/2");
  await shows(panel(page, "Cable"), SERIAL);
  await shows(panel(page, "Cable"), /Unknown: .*Raw BER/);
  await shows(panel(page, "Its past"), "Whether the link went down is unknown");
  await open("inventory");
  await shows(panel(page, "Cables"), SERIAL);
  assert.deepEqual([...new Set(await column(panel(page, "Cables"), "State"))], ["Unknown"]);
  assert.equal(await page.locator("#planted").count(), 0);
});
