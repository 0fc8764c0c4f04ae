// Slurm's jobs on the simulator's story, from a stand-in for sacct.
import assert from "node:assert/strict";
import { seconds } from "../src/format";
import { check, column, panel, parameter, settled, shows } from "./browser";
import { shared, story } from "./site";

const NAME = "<b id=planted>";

const slurm = shared(async (site) => {
  await site.record(1, "--simulate=fattree:8:4", "--backfill=1h");
  const { hosts, ...period } = site.job;
  const [since = 0, until = 0] = [period.since, period.until].map(
    (time) => Date.parse(time) / 1000,
  );
  const line = (id: number, end: number, hosts: string) =>
    `echo '${id}|COMPLETED|${since}|${since}|${end}|00:00:00|${hosts}|alice|${NAME}'`;
  site.write(
    "sacct",
    `#!/bin/sh\n${line(4700, since + 60, "node00064")}\n${line(4711, until, hosts)}\n`,
  );
  for (const program of ["sacctmgr", "sinfo"]) site.write(program, "#!/bin/sh\n");
  await site.listen("perfmgr-query", "--job-owners");
});

check(
  "leads from the worst of Slurm's jobs to its verdict",
  slurm,
  async ({ page, site, open }) => {
    await open("job");
    const list = panel(page, "Slurm’s jobs");
    assert.deepEqual(await column(list, "Job"), [`4711 (alice, ${NAME})`, `4700 (alice, ${NAME})`]);
    await list.getByRole("link", { name: "4711" }).click();
    await shows(panel(page, "Verdict"), "The fabric slowed it");
    assert.equal(await parameter(page, "hosts"), site.job.hosts);
    const job = await site.ask(`job?${new URLSearchParams(site.job)}`);
    assert.ok(job.lost_seconds > 60);
    await shows(panel(page, "Time lost to the fabric"), `≈ ${seconds(job.lost_seconds)}`);
    await shows(panel(page, "Routing assumed"), "Static");
  },
);

check("names the jobs of an episode, and those over its link", slurm, async ({ page, open }) => {
  await open("overview");
  await shows(panel(page, "Congestion"), "Hurt: job 4711");
  await panel(page, "Incidents").getByRole("link", { name: "<->" }).first().click();
  await page.getByRole("link", { name: "Slurm’s jobs over it" }).click();
  await settled(page);
  assert.deepEqual(await column(panel(page, "Slurm’s jobs"), "Job"), [`4711 (alice, ${NAME})`]);
});

check("takes a site without Slurm for no failure", story, async ({ page, open }) => {
  await open("job");
  await shows(panel(page, "Slurm’s jobs"), "Slurm was not found");
  assert.deepEqual(
    [await page.getByRole("alert").count(), await page.locator("a.csv:visible").count()],
    [0, 0],
  );
});
