// A daemon with a token, on a fabric with a pulled cable and descriptions that look like markup.
import assert from "node:assert/strict";
import { check, panel, settled, shows } from "./browser";
import { type Site, shared } from "./site";

const SWITCH = "<b id=planted>leaf</b>,&amp;";
const HOSTS = ["<img id=planted src=x>", "</script><i id=planted>", "=1+1,'\\ #?&%"];
const SWITCH_GUID = "0x0002c90200000010";
const FIRST_HOST = "0x0002c90300000010";

const TOKEN = "0123456789abcdef:with-a-colon";

function dump(hosts: string[]): string {
  const [leaf, host] = ["S-0002c90200000010", (index: number) => `H-0002c903000000${index + 1}0`];
  return [
    `Switch 36 "${leaf}" # "${SWITCH}"`,
    ...hosts.map((_, index) => `[${index + 1}] "${host(index)}"[1]`),
    ...hosts.map(
      (text, index) => `\nCa 1 "${host(index)}" # "${text}"\n[1] "${leaf}"[${index + 1}]`,
    ),
    "",
  ].join("\n");
}

function startDaemon(site: Site): Promise<void> {
  site.config = site.write(
    "perfmgr.yaml",
    `racks: [{match: "${SWITCH_GUID}", rack: R12, height: U41}]`,
  );
  return site.listen(
    "perfmgrd",
    `--simulate=${site.write("site.topo", dump(HOSTS))}`,
    // Names made from descriptions have no markup left, but a mapped name keeps it.
    `--node-name-map=${site.write("names", `${SWITCH_GUID} "${SWITCH}"\n`)}`,
    "--interval=1s",
    `--token-file=${site.write("token", TOKEN)}`,
  );
}

const live = shared(async (site) => {
  const topology = site.write("site.topo", dump([...HOSTS, "unplugged"]));
  await site.record(1, `--simulate=${topology}`, "--interval=1s", "--backfill=1m");
  await startDaemon(site);
  site.token = TOKEN;
});

check("shows descriptions as text in every view", live, async ({ page, open }) => {
  await open(`map?switch=${SWITCH_GUID}`);
  const planted = () => page.locator("#planted").count();
  await shows(panel(page, "Links"), SWITCH);
  for (const [index, text] of HOSTS.entries()) {
    await open(`link?port=${SWITCH_GUID}:${index + 1}`);
    await shows(panel(page, "Link"), text);
    await settled(page);
    assert.equal(await planted(), 0);
  }
  await page.getByRole("combobox").fill("planted");
  await page.getByRole("option").nth(2).waitFor();
  await shows(page.getByRole("listbox"), SWITCH);
  assert.equal(await planted(), 0);
  for (const route of ["map", `heat?selector=${SWITCH_GUID}`]) {
    await open(route);
    await page.getByRole("application").press("ArrowDown");
    await shows(page.getByRole("status"), SWITCH);
    assert.equal(await planted(), 0);
  }
  for (const route of [
    "overview",
    "inventory",
    "inventory?of=switch",
    "verify",
    "route",
    "inventory?of=adapter",
    `host?host=${FIRST_HOST}`,
    `route?from=${FIRST_HOST}&to=0x0002c90300000020`,
    `job?hosts=${encodeURIComponent(SWITCH)}`,
  ]) {
    await open(route);
    assert.equal(await planted(), 0);
  }
});

check("leads from the count of ports to a link that is down", live, async ({ page, open }) => {
  await open("overview");
  await panel(page, "Ports up").getByRole("link", { name: "2 down" }).click();
  await shows(panel(page, "Links"), "1 link down");
  await panel(page, "Links").getByRole("link", { name: "unplugged" }).click();
  await shows(panel(page, "Link"), /^Down$/);
  await shows(panel(page, "Events"), "Link down");
});

check("says where a cable's end stands", live, async ({ page, open }) => {
  await open(`link?port=${FIRST_HOST}`);
  await shows(panel(page, "Link"), "rack R12, U41");
});

check("keeps the findings current while the period is fixed", live, async ({ page, open }) => {
  await open("verify?since=2020-01-01T01:00:00Z&until=2020-01-01T02:00:00Z");
  const caption = panel(page, "Verdict").locator(".caption");
  await caption.filter({ hasNotText: await caption.innerText() }).waitFor();
});

check("shows nothing without the token", live, async ({ page, site }) => {
  await page.route(/api\/v1/, async (route) => {
    const refusal = await fetch(route.request().url());
    await route.fulfill({ status: refusal.status, body: await refusal.text() });
  });
  await page.goto(site.url);
  await shows(page, "The token is missing or wrong");
});

check("follows the recording, and keeps selected text", live, async ({ page, open }) => {
  await open("overview?last=5m");
  await shows(panel(page, "Recorder"), /^Recording$/);
  await panel(page, "Events").getByRole("cell", { name: "Link down" }).first().selectText();
  for (let refresh = 0; refresh < 2; refresh++) {
    const period = page.locator("summary");
    await period.filter({ hasNotText: await period.innerText() }).waitFor();
  }
  assert.match(await page.evaluate(() => `${getSelection()}`), /Link down/);
});

check(
  "says that the daemon is gone, wherever one has scrolled",
  live,
  async ({ page, site, open }) => {
    await page.setViewportSize({ width: 390, height: 500 });
    await open("overview?last=5m");
    await site.stopServer();
    try {
      await shows(panel(page, "Recorder"), "Recorder unknown");
      await shows(panel(page, "Health now"), /^Unknown$/);
      assert.equal(await page.locator(".badge.ok").count(), 0);
      for (const y of [0, 600, 60_000]) {
        await page.evaluate((y) => scrollTo(0, y), y);
        const alarm = await page.locator(".alarm").getByText("cannot be reached").boundingBox();
        assert.ok(alarm && alarm.y >= 0 && alarm.y + alarm.height <= 501);
      }
    } finally {
      await startDaemon(site);
    }
    await shows(panel(page, "Recorder"), /^Recording$/);
  },
);

check("does not call a host fit once the daemon is gone", live, async ({ page, site, open }) => {
  await open(`host?host=${FIRST_HOST}`);
  await shows(panel(page, "Fitness now"), "Fit for a job now");
  await site.stopServer();
  try {
    await shows(panel(page, "Fitness now"), "Its state now is unknown");
  } finally {
    await startDaemon(site);
  }
  await shows(panel(page, "Fitness now"), "Fit for a job now");
});

check("warns of a frozen daemon, and goes on when it does", live, async ({ page, site, open }) => {
  await page.clock.install();
  await open("overview?last=5m");
  site.server?.kill("SIGSTOP");
  try {
    // A view's questions hang too.
    await page.getByRole("link", { name: "15m", exact: true }).click();
    for (let turn = 0; turn < 10; turn++) await page.clock.fastForward(20_000);
    await shows(page.locator(".alarm"), "does not answer");
    await shows(page.locator(".state"), "Recorder unknown");
    for (const tile of ["Health now", "Ports up"]) await shows(panel(page, tile), /^Unknown$/);
  } finally {
    site.server?.kill("SIGCONT");
  }
  await shows(page.locator(".state"), /^Recording$/);
  await settled(page);
  const period = page.locator("summary");
  await period.filter({ hasNotText: await period.innerText() }).waitFor();
});
