// The page must not show what is false, nor leave out what it counts.
import assert from "node:assert/strict";
import { HOUR, iso, MINUTE } from "../src/period";
import { check, hurry, panel, parameter, settled, shows, written } from "./browser";
import { EQUIPMENT_ROUTES, jobRoute, shared, story } from "./site";

const JOB = /api\/v1\/job\?/;

/** Nine days, in which a bad cable's error counters fill up. */
const worn = shared(async (site) => {
  await site.record(1, "--simulate=fattree:4:4", "--backfill=9d", "--interval=5m");
  await site.listen("perfmgr-query");
});

/** Half an hour recorded once a minute, and then a few sweeps a second apart. */
const quickened = shared(async (site) => {
  await site.record(1, "--simulate=fattree:4:2", "--backfill=30m", "--interval=1m");
  await site.record(2, "--simulate=fattree:4:2", "--interval=1s");
  await site.listen("perfmgr-query");
});

/** Its first sample is stored when the cable goes bad, half an hour in. */
const errorsOnly = shared(async (site) => {
  await site.record(1, "--simulate=fattree:4:2", "--backfill=1h", "--mode=health");
  await site.listen("perfmgr-query");
});

check(
  "starts a preset before the first error in health mode",
  errorsOnly,
  async ({ page, open }) => {
    await open("overview");
    assert.match((await page.locator("summary").getAttribute("title")) ?? "", /^(59m|1h)/);
  },
);

check(
  "does not stripe what was recorded at a longer interval",
  quickened,
  async ({ page, open }) => {
    await open("heat?selector=spine-01");
    await shows(panel(page, "Heat map"), "1m steps");
  },
);

check(
  "keeps the health of now current while the period is fixed",
  story,
  async ({ page, site, open }) => {
    const health = await site.ask("health");
    let now = { ...health, status: "ok", reason: "no incidents", incidents: [] };
    await page.route(/api\/v1\/health\?limit=1&/, (route) => route.fulfill({ json: now }));
    await open(`overview?since=${site.job.since}&until=${site.job.until}`);
    await shows(panel(page, "Health now"), "Healthy");
    const incidents = [{ ...health.incidents[0], rule: "fec_uncorrectable" }];
    now = { ...now, status: "critical", reason: "1 critical; fec_uncorrectable on a", incidents };
    await hurry(page);
    await shows(panel(page, "Health now"), "1 critical; Uncorrectable FEC blocks on a");
  },
);

check("shows stuck error counters as stuck, not as a cure", worn, async ({ page, open }) => {
  await open("overview");
  await panel(page, "Incidents").getByRole("link", { name: "<->" }).first().click();
  await settled(page);
  const texts = await written(page.getByRole("img", { name: "Errors over time" }));
  assert.ok(texts.some(({ text }) => text.endsWith(": stuck")));
  assert.ok(texts.some(({ text }) => text.endsWith(": partly stuck")));
  const [leaf] = (await parameter(page, "port")).split(":");
  await open(`map?by=errors&switch=${leaf}`);
  await shows(panel(page, "Links").getByRole("row", { name: "mlx5_0" }), "stuck");
});

check(
  "opens the port whose name is clicked in a crowded heat map",
  story,
  async ({ page, open }) => {
    for (const which of [0, 7, -1]) {
      await open("heat?selector=leaf*,spine*");
      await shows(panel(page, "Heat map"), "200 rows");
      const map = page.getByRole("application");
      const name = (await written(map)).filter(({ x }) => x === 0).at(which);
      assert.ok(name);
      await map.click({ position: { x: 10, y: name.y + 1 } });
      assert.equal(await page.locator(".end h3").first().innerText(), name.text);
    }
  },
);

check("gives the times in sentences in the browser's zone", story, async ({ page, site, open }) => {
  // Nothing is recorded then, so the verdict and the summary of congestion both name the period.
  const period = "since=2020-01-01T01:00:00Z&until=2020-01-01T02:00:00Z";
  await open(`overview?${period}`);
  await shows(panel(page, "Congestion"), "from 2020-01-01 10:00:00 to 11:00:00.");
  const since = Date.parse(site.job.since);
  await open(`job?hosts=node00001&since=${iso(since)}&until=${iso(since + 5000)}`);
  const inTokyo = iso(since + 9 * HOUR)
    .slice(0, 19)
    .replace("T", " ");
  await shows(panel(page, "Verdict"), `from ${inTokyo} to`);
  assert.doesNotMatch(await page.locator("main").innerText(), /--[a-z]|\dZ/);
});

check(
  "takes the old verdict away at once, and asks again after a refusal",
  story,
  async ({ page, site, open }) => {
    await open(jobRoute(site));
    const old = panel(page, "Verdict").getByText("The fabric slowed it");
    await old.waitFor();
    let refuse = () => {};
    const refused = new Promise<void>((done) => {
      refuse = done;
    });
    // Not a 503, which the page would ask again by itself.
    let status = 500;
    await page.route(JOB, async (route) => {
      await refused;
      await route.fulfill({ status, json: { error: `Refused with ${status}.` } });
    });
    await page.getByRole("textbox", { name: "Hosts" }).fill("node00064");
    await page.keyboard.press("Enter");
    await old.waitFor({ state: "hidden" });
    await panel(page, "Traffic").locator("canvas").waitFor({ state: "hidden" });
    refuse();
    await shows(panel(page, "Verdict"), "Refused with 500");
    status = 503;
    await page.getByRole("button", { name: "Examine" }).click();
    await shows(panel(page, "Verdict"), "Refused with 503");
    await page.unroute(JOB);
    await hurry(page);
    await page.locator(".verdict").waitFor();
  },
);

check(
  "shows the first scan's events in a preset longer than the history",
  story,
  async ({ page, open }) => {
    await open("link?port=node00001&last=30d");
    await shows(panel(page, "Events"), "Counter stuck");
  },
);

check(
  "never takes one episode for another with the same root",
  story,
  async ({ page, site, open }) => {
    await open("map");
    await panel(page, "Congestion").getByRole("link", { name: "Degraded link" }).first().click();
    await shows(panel(page, "Map"), "Lit: the root");
    const key = await parameter(page, "episode");
    await open(`map?episode=${key}&last=24h`);
    await shows(panel(page, "Map"), "Lit: the root");
    const earlier = iso(Date.parse(site.job.since) - 10 * MINUTE);
    await open(`map?episode=${key.split("@")[0]}@${earlier}&since=${site.job.since}`);
    await shows(panel(page, "Congestion"), "is outside this period");
    assert.doesNotMatch(await panel(page, "Map").innerText(), /Lit:/);
  },
);

check("lists as many victims of an episode as it counts", story, async ({ page, site, open }) => {
  await open("map");
  await panel(page, "Congestion").getByRole("link", { name: "Degraded link" }).first().click();
  const count = /its (\d+) victims/.exec(await page.getByText("Lit: the root").innerText())?.[1];
  assert.equal(await panel(page, "Congestion").locator("tbody tr").count(), Number(count));
  const csv = await panel(page, "Congestion").locator("a.csv").getAttribute("href");
  const lines = (await (await fetch(site.url + csv)).text()).split("\n");
  assert.equal(lines.filter((line) => line.startsWith("1,")).length, Number(count));
});

check(
  "offers every panel's rows as a CSV with a name of its own",
  story,
  async ({ page, site, open }) => {
    await open("overview");
    const link = await panel(page, "Incidents")
      .getByRole("link", { name: "<->" })
      .first()
      .getAttribute("href");
    const names: string[] = [];
    for (const route of [
      "overview",
      "map",
      "heat",
      ...EQUIPMENT_ROUTES,
      jobRoute(site),
      link?.slice(2) ?? "",
    ]) {
      await open(route);
      const links = await page.locator("a.csv:visible").all();
      assert.ok(links.length > 0, route);
      for (const link of links) {
        const { headers, url } = await fetch(site.url + (await link.getAttribute("href")));
        assert.match(headers.get("content-type") ?? "", /^text\/csv/, url);
        names.push(headers.get("content-disposition") ?? "");
      }
    }
    assert.deepEqual(names, [...new Set(names)]);
    const errors = panel(page, "Errors by counter");
    await shows(errors, "fec_");
    const csv = await fetch(site.url + (await errors.locator("a.csv").getAttribute("href")));
    assert.equal((await csv.text()).trim().split("\n").length, await errors.locator("tr").count());
  },
);

check("charts a job though one of its hosts is unknown", story, async ({ page, site, open }) => {
  await open(jobRoute(site, `${site.job.hosts},nosuch`));
  await shows(panel(page, "Verdict"), "nosuch");
  await panel(page, "Traffic").locator("canvas").waitFor();
  await panel(page, "Its ports").locator("canvas").waitFor();
});

check(
  "keeps the hosts that the evidence names among a job's ports",
  story,
  async ({ page, site, open }) => {
    const ask = async (url: string) => (await fetch(site.url + url)).json();
    const route = jobRoute(site, "node*");
    const job = await ask(`api/v1/${route}`);
    // The job has too few ports to fill the panel, so the panel's question is asked for three rows.
    const threeRows = async () => {
      const url = (await panel(page, "Its ports").locator("a.csv").getAttribute("href")) ?? "";
      const { heat } = await ask(url.replace(/limit=\d+/, "limit=3").replace("=csv&", "=json&"));
      return heat.map((row: { name: string }) => row.name);
    };
    job.outliers = [];
    await page.route(JOB, (asked) => asked.fulfill({ json: job }));
    await open(route);
    const busiest = await threeRows();
    const { ports } = await ask("api/v1/ports?selector=node*");
    const quiet = ports.find((port: { name: string }) => !busiest.includes(port.name));
    job.outliers = [{ ...quiet, flags: [], remark: "It was slow." }];
    await page.getByRole("button", { name: "Examine" }).click();
    await shows(panel(page, "Evidence"), "It was slow.");
    await settled(page);
    assert.ok((await threeRows()).includes(quiet.name));
  },
);

check("points from hosts' stuck stalls to their far ends", story, async ({ page, open }) => {
  await open("heat?tier=0&per=host&by=stall");
  await page.locator(".hint").getByRole("link", { name: "Their far ends" }).click();
  await page.locator(".hint").waitFor({ state: "hidden" });
  assert.equal(await parameter(page, "per"), "far");
});
