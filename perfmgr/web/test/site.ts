// A real perfmgrd on its simulator.
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const PROGRAMS = resolve(process.env.PERFMGR_BUILD ?? "../../build", "bin");
const STORY = /Simulated job on (.+): a good run .*, a slow run from (\S+) to (\S+)/;

export const sites = new Set<Site>();

export class Site {
  private readonly folder = mkdtempSync(join(tmpdir(), "perfmgr-page-"));
  server?: ChildProcess;
  url = "";
  /** The settings of a daemon that listens. */
  config = "/dev/null";
  /** What the browser answers when it is asked for a password. */
  token?: string;
  /** The simulator's job that a bad cable slowed. */
  job = { hosts: "", since: "", until: "" };

  constructor() {
    sites.add(this);
  }

  /** Gives its path. A script here stands in for the program of that name. */
  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text, { mode: 0o750 });
    return join(this.folder, name);
  }

  /** Runs the daemon to its end. */
  async record(sweeps: number, ...options: string[]): Promise<void> {
    const { child, log } = this.start(
      "perfmgrd",
      "--config=/dev/null",
      `--sweeps=${sweeps}`,
      ...options,
    );
    const [code] = await once(child, "close");
    assert.equal(code, 0, log());
    const [, hosts, since = "", until = ""] = STORY.exec(log()) ?? [];
    if (hosts) this.job = { hosts, since, until };
  }

  async import(...paths: string[]): Promise<void> {
    const { child, log } = this.start("perfmgr-ctl", "--config=/dev/null", "import", ...paths);
    assert.equal((await once(child, "close"))[0], 0, log());
  }

  /** The API's answer to "NAME?PARAMETERS". */
  async ask(question: string) {
    return (await fetch(`${this.url}api/v1/${question}`)).json();
  }

  /** After a stop, on the same port again. */
  async listen(program: "perfmgrd" | "perfmgr-query", ...options: string[]): Promise<void> {
    const first = program === "perfmgrd" ? `--config=${this.config}` : "serve";
    const port = this.url ? new URL(this.url).port : 0;
    const { child, log } = this.start(program, first, `--listen=127.0.0.1:${port}`, ...options);
    this.server = child;
    this.url = await new Promise((found, failed) => {
      child.stderr.on("data", () => {
        const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(log()) ?? [];
        if (url) found(url);
      });
      child.on("close", () => failed(new Error(log())));
    });
  }

  async stopServer(): Promise<void> {
    if (this.server?.kill("SIGKILL")) await once(this.server, "close");
  }

  async close(): Promise<void> {
    await this.stopServer();
    rmSync(this.folder, { recursive: true });
  }

  private start(program: string, ...options: string[]) {
    const database = ["--db", join(this.folder, "perfmgr.db")];
    const env = {
      ...process.env,
      TZ: "UTC",
      SLURM_CONF: "/dev/null",
      PATH: `${this.folder}:${process.env.PATH}`,
    };
    const child = spawn(join(PROGRAMS, program), [...database, ...options], { env });
    let log = "";
    child.stderr.on("data", (text) => {
      log += text;
    });
    return { child, log: () => log };
  }
}

/** A site that is set up when a test first needs it, and then shared. */
export function shared(setUp: (site: Site) => Promise<void>): () => Promise<Site> {
  let made: Promise<Site> | undefined;
  const make = async () => {
    const site = new Site();
    await setUp(site);
    return site;
  };
  return () => {
    made ??= make();
    return made;
  };
}

/** A recording of the simulator's story, a cable that goes bad under a job, with no daemon. */
export const story = shared(async (site) => {
  await site.record(1, "--simulate=fattree:8:4", "--backfill=1h");
  await site.listen("perfmgr-query");
});

export function jobRoute({ job }: Site, hosts = job.hosts): string {
  return `job?${new URLSearchParams({ ...job, hosts })}`;
}

export const EQUIPMENT_ROUTES = [
  "host?host=node00001",
  "inventory",
  "inventory?of=switch",
  "verify",
  "route?from=node00001&to=node00064",
];
