// A daemon with a token, on a fabric with a pulled cable and descriptions that look like markup.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { panel, Site, settled, shows } from "./site";

const SWITCH = "<b id=planted>leaf</b>,&amp;";
const HOSTS = ["<img id=planted src=x>", "</script><i id=planted>", "=1+1,'\\ #?&%"];
const SWITCH_GUID = "0x0002c90200000010";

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

describe("a running daemon", () => {
  const site = new Site();

  before(async () => {
    const topology = join(site.folder, "site.topo");
    writeFileSync(topology, dump([...HOSTS, "unplugged"]));
    await site.record(`--simulate=${topology}`, "--interval=1s", "--backfill=1m");
    writeFileSync(topology, dump(HOSTS));
    const token = join(site.folder, "token");
    writeFileSync(token, TOKEN);
    // Names made from descriptions have no markup left, but a mapped name keeps it.
    const names = join(site.folder, "names");
    writeFileSync(names, `${SWITCH_GUID} "${SWITCH}"\n`);
    await site.listen(
      "perfmgrd",
      `--simulate=${topology}`,
      `--node-name-map=${names}`,
      "--interval=1s",
      `--token-file=${token}`,
    );
    site.token = TOKEN;
  });
  after(() => site.close());

  it("shows descriptions as text in every view", () =>
    site.visit(`map?switch=${SWITCH_GUID}`, async (page) => {
      const planted = () => page.locator("#planted").count();
      await shows(panel(page, "Links"), SWITCH);
      for (const [index, text] of HOSTS.entries()) {
        await page.goto(`${site.url}#/link?port=${SWITCH_GUID}:${index + 1}`);
        await shows(panel(page, "Link"), text);
        await settled(page);
        assert.equal(await planted(), 0);
      }
      await page.getByRole("combobox").fill("planted");
      await page.getByRole("option").nth(2).waitFor();
      await shows(page.getByRole("listbox"), SWITCH);
      assert.equal(await planted(), 0);
      for (const route of ["map", `heat?selector=${SWITCH_GUID}`]) {
        await page.goto(`${site.url}#/${route}`);
        await settled(page);
        await page.getByRole("application").press("ArrowDown");
        await shows(page.getByRole("status"), SWITCH);
        assert.equal(await planted(), 0);
      }
      for (const route of ["overview", `job?hosts=${encodeURIComponent(SWITCH)}`]) {
        await page.goto(`${site.url}#/${route}`);
        await settled(page);
        assert.equal(await planted(), 0);
      }
    }));

  it("shows nothing without the token", async () => {
    site.token = "another-token-altogether";
    await site.visit("overview", (page) => shows(page, "The token is missing or wrong"));
    site.token = TOKEN;
  });

  it("leads from the count of ports to a link that is down", () =>
    site.visit("overview", async (page) => {
      await panel(page, "Ports up").getByRole("link", { name: "2 down" }).click();
      await shows(panel(page, "Links"), "1 link down");
      await panel(page, "Links").getByRole("link", { name: "unplugged" }).click();
      await shows(panel(page, "Link"), /^Down$/);
      await shows(panel(page, "Events"), "Link down");
    }));

  it("follows the recording, and says when the server is gone", () =>
    site.visit("overview?last=5m", async (page) => {
      await shows(panel(page, "Recorder"), /^Recording$/);
      const period = page.locator("summary");
      await period.filter({ hasNotText: await period.innerText() }).waitFor();
      await site.stopServer();
      await shows(page.locator(".alarm"), "The server cannot be reached");
    }));
});
