// A rail-optimised fabric with long names, in which links go down and one changes its rate twice.
import assert from "node:assert/strict";
import { iso, SECOND } from "../src/period";
import { check, column, overlapping, panel, shows, type Written, written } from "./browser";
import { shared } from "./site";

const range = (length: number) => Array.from({ length }, (_, index) => index + 1);
const [RAILS, UNITS, HOSTS, SPINES] = [range(4), range(8), range(6), range(9)];

const guid = (kind: number, index: number) =>
  `0002c90${kind}0000${index.toString(16).padStart(3, "0")}0`;
const leafName = (rail: number, unit: number) =>
  `${unit > 4 ? "B" : "A"}07-HALL2-LEAF-0${unit}-0${rail}`;

/** The hosts of the units that are left out are switched off. */
function dump(units: number[], firstRate: string): string {
  const records = new Map<string, string[]>();
  const node = (kind: string, id: string, name: string) => {
    if (!records.has(id)) records.set(id, [`${kind} "${id}" # "${name}"`]);
    return id;
  };
  const cable = (a: string, aPort: number, b: string, bPort: number, rate = "4xHDR") => {
    records.get(a)?.push(`[${aPort}] "${b}"[${bPort}] # "" lid 0 ${rate}`);
    records.get(b)?.push(`[${bPort}] "${a}"[${aPort}] # "" lid 0 ${rate}`);
  };
  for (const [index, [rail, unit]] of UNITS.flatMap((u) =>
    RAILS.map((r) => [r, u] as const),
  ).entries()) {
    const leaf = node("Switch 40", `S-${guid(2, index + 1)}`, leafName(rail, unit));
    for (const number of SPINES) {
      const spine = node(
        "Switch 40",
        `S-${guid(4, number)}`,
        `${number > 4 ? "B" : "A"}08-HALL2-SPINE-0${number}`,
      );
      cable(leaf, 20 + number, spine, index + 1, index + number === 1 ? firstRate : undefined);
    }
    for (const host of units.includes(unit) ? HOSTS : []) {
      const adapter = node(
        "Ca 1",
        `H-${guid(3, 8 * index + host)}`,
        `gpu${unit}${host} mlx5_${rail - 1}`,
      );
      cable(leaf, host, adapter, 1);
    }
  }
  return [...records.values()].map((lines) => `${lines.join("\n")}\n`).join("\n");
}

const rails = shared(async (site) => {
  const fabric = (units: number[], rate: string) => [
    `--simulate=${site.write("site.topo", dump(units, rate))}`,
    "--interval=1s",
  ];
  await site.record(1, ...fabric(UNITS, "4xHDR"), "--backfill=10s");
  await site.record(2, ...fabric(range(7), "1xHDR"));
  await site.record(3, ...fabric(range(7), "4xHDR"));
  await site.listen("perfmgr-query");
});

/** The last unit's hosts have never been seen. */
const unfinished = shared(async (site) => {
  await site.import(site.write("site.topo", dump(range(7), "4xHDR")));
  await site.listen("perfmgr-query");
});

/** Runs in the page. The names that a cable runs through, as the pixels along their tops show. */
function crossed(canvas: HTMLCanvasElement, names: Written[]): string[] {
  const isCrossed = ({ x, y, width, height }: Written) => {
    const edge: [number, number, number, number] =
      width > height ? [x, y - 2, width, 1] : [x - 2, y, 1, height];
    const pixels = canvas.getContext("2d")?.getImageData(...edge).data;
    return new Set(new Uint32Array(pixels?.buffer ?? new ArrayBuffer(0))).size !== 1;
  };
  return names.filter(isCrossed).map(({ text }) => text);
}

check("draws leaves without hosts among the other leaves", unfinished, async ({ page, open }) => {
  await open("map");
  const texts = await written(page.getByRole("application"));
  const middles = (part: string) =>
    texts
      .filter(({ text }) => text.includes(part))
      .map(({ y, height }) => Math.round(y + height / 2));
  const leaves = middles("LEAF");
  assert.deepEqual([leaves.length, new Set(leaves).size], [RAILS.length * UNITS.length, 1]);
  assert.ok(Math.max(...middles("SPINE")) < Math.min(...leaves));
});

check("names every switch and every rail on the map", rails, async ({ page, open }) => {
  for (const [width, height] of [
    [1280, 800],
    [1440, 900],
    [1920, 1080],
    [390, 800],
  ] as const) {
    await page.setViewportSize({ width, height });
    await open("map");
    const texts = await written(page.getByRole("application"));
    for (const rail of RAILS) {
      const caption = texts.find(({ text }) => text === `Rail ${rail}: mlx5_${rail - 1}`);
      assert.ok(caption, `rail ${rail} at ${width}`);
      const leaves = UNITS.flatMap((unit) =>
        texts.filter(({ text }) => text === leafName(rail, unit)),
      );
      assert.equal(leaves.length, UNITS.length);
      const middle = leaves.reduce((sum, one) => sum + one.x + one.width / 2, 0) / leaves.length;
      assert.ok(Math.abs(middle - caption.x - caption.width / 2) < 2, "it is below its leaves");
    }
    assert.equal(texts.filter(({ text }) => /^[AB]08-HALL2-SPINE-0\d$/.test(text)).length, 9);
    assert.deepEqual(overlapping(texts), []);
    const names = texts.filter(({ text }) => text.includes("HALL2"));
    assert.deepEqual(await page.locator(".layers canvas").first().evaluate(crossed, names), []);
  }
});

check(
  "lists every link that is down, and shows its host as down",
  rails,
  async ({ page, open }) => {
    await open("map");
    await shows(panel(page, "Links"), "24 links down");
    assert.equal(await panel(page, "Links").getByRole("link", { name: "gpu8" }).count(), 24);
    await open("heat?selector=gpu81&per=host");
    for (let step = 0; step < 4; step++)
      await page.getByRole("application").press("Shift+ArrowRight");
    await shows(page.getByRole("status"), /^down$/);
  },
);

check(
  "keeps each event's label at its own marker on a phone",
  rails,
  async ({ page, site, open }) => {
    await page.setViewportSize({ width: 390, height: 800 });
    const { events } = await site.ask("events?kind=rate_changed");
    const [first = 0, second = 0] = events.map(({ time }: { time: string }) => Date.parse(time));
    const [since, until] = [first - 3 * (second - first), second + SECOND / 2];
    await open(`link?port=${leafName(1, 1)}:21&since=${iso(since)}&until=${iso(until)}`);
    const chart = page.getByRole("img", { name: "Traffic over time" });
    const [frame, plot] = [await chart.boundingBox(), await chart.locator(".u-over").boundingBox()];
    assert.ok(frame && plot);
    const x = (time: number) => plot.x - frame.x + (plot.width * (time - since)) / (until - since);
    const [one, two] = (await written(chart)).filter(
      ({ text, y }) => y < 10 && /^[12]( R|$)/.test(text),
    );
    assert.ok(one && one.x > x(first) && one.x + one.width < x(second));
    assert.ok(two && two.x > x(second));
    await shows(page.getByRole("list", { name: "Marked events" }), /^1 .*from 4xHDR to 1xHDR/);
    await shows(page.getByRole("list", { name: "Marked events" }), /^2 .*from 1xHDR to 4xHDR/);
  },
);

check("folds a burst of events, in the page's own words", rails, async ({ page, site, open }) => {
  await open("overview");
  const events = panel(page, "Events");
  await shows(events, /24 × “Link down”.*; the CSV lists them/);
  assert.doesNotMatch(await events.innerText(), /--|link_down|node_gone/);
  const csv = await fetch(site.url + (await events.locator("a.csv").getAttribute("href")));
  assert.equal((await csv.text()).match(/,link_down,/g)?.length, 24);
});

check("finds a host once, and shows all its rails", rails, async ({ page, open }) => {
  await open("overview");
  await page.getByRole("combobox").fill("GPU11");
  await page.getByRole("option", { name: "host" }).click();
  await shows(panel(page, "Rails"), "4 of 4 rails active");
  assert.deepEqual(
    await column(panel(page, "Rails"), "Far end"),
    RAILS.map((rail) => `${leafName(rail, 1)}:1`),
  );
  await shows(panel(page, "Its ports"), "4 rows");
  await open("host?host=gpu81");
  assert.deepEqual(
    await column(panel(page, "Rails"), "State"),
    RAILS.map(() => "Down"),
  );
  await shows(panel(page, "Fitness now"), "Not fit for a job now");
  await open("host?host=gpu1*");
  assert.equal(
    await panel(page, "Rails").getByRole("link", { name: "gpu1" }).count(),
    HOSTS.length,
  );
  assert.equal(await panel(page, "Fitness now").count(), 0);
});
