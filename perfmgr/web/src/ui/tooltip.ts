import { type Child, h } from "./dom";

const GAP = 14;

/** Describes what the pointer or the keyboard is on in a picture. Screen readers read it out. */
export class Tooltip {
  readonly element = h("div", { class: "tooltip", role: "status", hidden: true });

  /** The place is relative to the picture. */
  show(picture: HTMLElement, x: number, y: number, ...lines: Child[]): void {
    this.element.replaceChildren(...lines.flatMap((line) => (line ? h("div", {}, line) : [])));
    this.element.hidden = false;
    const { left, top } = picture.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = this.element;
    const beside = (at: number, size: number, room: number) =>
      `${Math.max(0, at + GAP + size < room ? at + GAP : at - GAP - size)}px`;
    style.left = beside(left + x, offsetWidth, innerWidth);
    style.top = beside(top + y, offsetHeight, innerHeight);
  }

  hide(): void {
    this.element.hidden = true;
  }
}
