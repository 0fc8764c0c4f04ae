import { periodText } from "../format";
import { iso, type Period } from "../period";
import { changedUrl, go, slide } from "../route";
import { fill, h } from "../ui/dom";
import { atOf, frameIndex, LAST_FRAME, WHOLE_PERIOD } from "./frames";

const FRAME_TIME = 450;

/** The time slider. It asks for a frame only when the one before has been drawn. */
export class Replay {
  private readonly play = h("button", { class: "primary", onclick: () => this.toggle() }, "Play");
  private readonly slider = h("input", { type: "range", min: 0, "aria-label": "Time" });
  private readonly clock = h("output");
  private readonly whole = h("button", { onclick: () => this.toggleWhole() }, "Whole period");
  readonly element = h("div", { class: "replay" }, this.play, this.slider, this.clock, this.whole);
  private frames: Period[] = [];
  private index = 0;
  private playing = false;
  private loading = false;
  private wanted?: number;
  private shownAt = 0;
  private timer?: number;

  constructor() {
    this.slider.addEventListener("input", () => {
      this.setPlaying(false);
      this.seek(this.slider.valueAsNumber);
    });
  }

  /** Gives the period that the map should show. Call `drawn` when it does. */
  show(span: Period, frames: Period[], at: string | undefined): Period {
    const whole = at === WHOLE_PERIOD;
    this.frames = frames;
    this.index = frameIndex(frames, at);
    this.loading = true;
    this.shownAt = performance.now();
    this.slider.max = String(frames.length - 1);
    this.whole.ariaPressed = String(whole);
    const period = whole ? span : (frames[this.index] ?? span);
    if (this.wanted === undefined) {
      this.slider.valueAsNumber = this.index;
      this.showTime(period);
    }
    return period;
  }

  /** The frame that will be asked for next, if that is known. */
  upcoming(): Period | undefined {
    return this.playing ? this.frames[this.index + 1] : undefined;
  }

  drawn(): void {
    const { wanted } = this;
    this.loading = false;
    this.wanted = undefined;
    if (wanted !== undefined && wanted !== this.index) {
      this.seek(wanted);
      return;
    }
    if (this.index === this.frames.length - 1) this.setPlaying(false);
    if (!this.playing) return;
    clearTimeout(this.timer);
    const rest = this.shownAt + FRAME_TIME - performance.now();
    this.timer = window.setTimeout(
      () => this.element.isConnected && this.seek(this.index + 1),
      rest,
    );
  }

  /** Stops at the frame that holds this time. */
  seekTime(time: number): void {
    this.setPlaying(false);
    this.seek(frameIndex(this.frames, iso(Math.round(time))));
  }

  private seek(index: number): void {
    const frame = this.frames[index];
    if (frame) this.showTime(frame);
    if (this.loading) this.wanted = index;
    else slide(changedUrl({ at: atOf(this.frames, index) }));
  }

  private showTime(period: Period): void {
    fill(this.clock, periodText(period));
    this.slider.ariaValueText = periodText(period);
  }

  private toggle(): void {
    this.setPlaying(!this.playing && this.frames.length > 1);
    if (this.playing) this.seek((this.index + 1) % this.frames.length);
  }

  private toggleWhole(): void {
    this.setPlaying(false);
    go(changedUrl({ at: this.whole.ariaPressed === "true" ? LAST_FRAME : WHOLE_PERIOD }));
  }

  private setPlaying(playing: boolean): void {
    clearTimeout(this.timer);
    this.playing = playing;
    fill(this.play, playing ? "Pause" : "Play");
  }
}
