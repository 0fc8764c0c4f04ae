import { ask, TransientError } from "../api";
import { clamp } from "../numbers";
import { SECOND } from "../period";
import type { Present } from "../view";

const SHORTEST_PAUSE = 2 * SECOND;
const LONGEST_PAUSE = 10 * SECOND;
const OVERDUE = 10 * SECOND;

/** Keeps asking how the recorder and the fabric are now, whatever period is shown. */
export class Poller {
  /** The last that was heard. */
  present?: Present;
  private wake = () => {};

  constructor(
    private readonly answered: (present: Present) => void,
    private readonly lost: (error: unknown) => void,
  ) {
    document.addEventListener("visibilitychange", () => this.wake());
  }

  async run(): Promise<never> {
    for (;;) {
      if (!document.hidden || !this.present) await this.poll();
      const interval = (this.present?.status.interval_seconds ?? 0) * SECOND;
      await new Promise<void>((wake) => {
        this.wake = wake;
        setTimeout(wake, clamp(interval, SHORTEST_PAUSE, LONGEST_PAUSE));
      });
    }
  }

  private async poll(): Promise<void> {
    // The request is left open, so that a server which was only stopped is heard again at once.
    const silence = new TransientError("The server does not answer.");
    const overdue = setTimeout(() => this.lose(silence), OVERDUE);
    try {
      const [status, health] = await Promise.all([ask("status", {}), ask("health", { limit: 1 })]);
      this.present = { status, health, current: true };
      this.answered(this.present);
    } catch (error) {
      this.lose(error);
    }
    clearTimeout(overdue);
  }

  private lose(error: unknown): void {
    if (this.present) this.present.current = false;
    this.lost(error);
  }
}
