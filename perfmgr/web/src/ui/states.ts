import { TransientError } from "../api";
import { messageText } from "../format";
import { type Child, h } from "./dom";

export function placeholder(...text: Child[]): HTMLElement {
  return h("p", { class: "placeholder" }, text);
}

export function failure(error: unknown, more?: string): HTMLElement {
  const message = error instanceof Error ? error.message : String(error);
  const style = error instanceof TransientError ? "failure transient" : "failure";
  return h("p", { class: style, role: "alert" }, messageText(message), more);
}

export function hasTransientFailure(within: HTMLElement): boolean {
  return within.querySelector(".failure.transient") !== null;
}
