// Keeps a redraw from taking away what a person is using.

const RETRY = 100;
// A browser can miss the release of a button, as when a link is dragged out of the window.
const LONGEST_PRESS = 5000;

const waiting = new WeakMap<HTMLElement, number>();
let pressedAt = 0;

addEventListener("pointerdown", () => {
  pressedAt = performance.now();
});

/** A link or a chart that is replaced or moved while it is pressed loses the click or the drag. */
export function pressing(): boolean {
  const pressed = document.querySelector("a:active, .u-over:active");
  return pressed !== null && performance.now() - pressedAt < LONGEST_PRESS;
}

export function selectedIn(element: HTMLElement): boolean {
  const selection = getSelection();
  return Boolean(selection && !selection.isCollapsed && selection.containsNode(element, true));
}

/** Redraws now, or as soon as it is no longer held. Only an element's latest redraw is done. */
export function redrawUnless(held: () => boolean, element: HTMLElement, redraw: () => void): void {
  clearTimeout(waiting.get(element));
  if (held()) waiting.set(element, window.setTimeout(redrawUnless, RETRY, held, element, redraw));
  else redraw();
}
