// A real perfmgrd on its simulator, and a browser to look at it with.
import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";

// Only a failing test waits this long, so it can be generous to a loaded machine.
const PATIENCE = 180_000;
const PROGRAMS = resolve(process.env.PERFMGR_BUILD ?? "../../build", "bin");

export class Site {
  readonly folder = mkdtempSync(join(tmpdir(), "perfmgr-page-"));
  private readonly database = ["--db", join(this.folder, "perfmgr.db")];
  private server?: ChildProcess;
  private browser?: Browser;
  url = "";
  /** What the browser answers when it is asked for a password. */
  token?: string;

  /** Runs the daemon to its end, and gives its log. */
  async record(...options: string[]): Promise<string> {
    const { child, log } = this.start("perfmgrd", "--config=/dev/null", "--sweeps=1", ...options);
    const [code] = await once(child, "close");
    assert.equal(code, 0, log());
    return log();
  }

  async listen(program: "perfmgrd" | "perfmgr-query", ...options: string[]): Promise<void> {
    const first = program === "perfmgrd" ? "--config=/dev/null" : "serve";
    const { child, log } = this.start(program, first, "--listen=127.0.0.1:0", ...options);
    this.server = child;
    this.url = await new Promise((found, failed) => {
      child.stderr.on("data", () => {
        const [url] = /http:\/\/127\.0\.0\.1:\d+\//.exec(log()) ?? [];
        if (url) found(url);
      });
      child.on("close", () => failed(new Error(log())));
    });
  }

  /** Fails if the page throws, breaks its security policy or asks any other server. */
  async visit(route: string, use: (page: Page) => Promise<void>): Promise<void> {
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
    this.browser ??= await chromium.launch({ executablePath, timeout: PATIENCE });
    const page = await this.browser.newPage({
      viewport: { width: 1440, height: 900 },
      httpCredentials: this.token ? { username: "anyone", password: this.token } : undefined,
    });
    page.setDefaultTimeout(PATIENCE);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (sent) => sent.url().startsWith(this.url) || faults.push(sent.url()));
    await page.goto(`${this.url}#/${route}`);
    await use(page);
    await page.close();
    assert.deepEqual(faults, []);
  }

  async stopServer(): Promise<void> {
    if (this.server?.kill()) await once(this.server, "close");
  }

  async close(): Promise<void> {
    await this.browser?.close();
    await this.stopServer();
    rmSync(this.folder, { recursive: true });
  }

  private start(program: string, ...options: string[]) {
    const child = spawn(join(PROGRAMS, program), [...this.database, ...options]);
    let log = "";
    child.stderr.on("data", (text) => {
      log += text;
    });
    return { child, log: () => log };
  }
}

export function panel(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

/** Waits until the text is shown there. */
export function shows(where: Locator | Page, text: string | RegExp): Promise<void> {
  return where.getByText(text).filter({ visible: true }).first().waitFor();
}

export async function settled(page: Page): Promise<void> {
  // A change of the address is handled in a task of its own.
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await page.locator("main[aria-busy=false]").waitFor();
}

export function parameter(page: Page, name: string): Promise<string> {
  return page.evaluate(
    (key) => new URLSearchParams(location.hash.split("?")[1]).get(key) ?? "",
    name,
  );
}
