import { sentence } from "../format";
import { type Child, h } from "./dom";

export function placeholder(...text: Child[]): HTMLElement {
  return h("p", { class: "placeholder" }, text);
}

export function failure(error: unknown): HTMLElement {
  const message = error instanceof Error ? error.message : String(error);
  return h("p", { class: "failure", role: "alert" }, sentence(message));
}
