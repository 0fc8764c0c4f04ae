// The server's sentences, as they should read on a page.
import { localTimes } from "../format";
import { type Child, h } from "./dom";

export function withCommas(items: Child[]): Child {
  return items.map((item, index) => [index > 0 && ", ", item]);
}

/** In a report's sentences, commands stand between backquotes. */
export function prose(text: string): Child {
  const parts = localTimes(text).split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 ? h("code", {}, part) : part));
}
