import type { Present } from "../view";
import { h } from "./dom";

/** Each has a shape of its own as well as a colour. */
export type Tone = "ok" | "warning" | "critical" | "unknown" | "plain";

export function badge(tone: Tone, text: string): HTMLElement {
  return h("span", { class: `badge ${tone}` }, text);
}

export function verdictLine(tone: Tone, text: string): HTMLElement {
  return h("p", { class: "verdict" }, badge(tone, text));
}

export function recorderState({ status, current }: Present): { tone: Tone; label: string } {
  if (!current) return { tone: "unknown", label: "Recorder unknown" };
  if (status.imported) return { tone: "plain", label: "Imported" };
  if (!status.recording) return { tone: "unknown", label: "Not recording" };
  if (status.local_port_down) return { tone: "critical", label: "Local port down" };
  if (!status.last_sweep) return { tone: "unknown", label: "Starting" };
  if (status.stale) return { tone: "critical", label: "Recorder stalled" };
  return { tone: "ok", label: "Recording" };
}
