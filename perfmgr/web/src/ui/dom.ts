export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => (Array.isArray(child) ? nodes(child) : child || []));
}

/** An element. Strings only ever become text nodes, so node descriptions cannot become markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** A report's sentences, in which commands stand between backquotes. */
export function prose(text: string): Child {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** Replaces the children. The keyboard's focus stays on the control in the same place. */
export function fill(parent: HTMLElement, ...children: Child[]): void {
  const controls = () => [...parent.querySelectorAll<HTMLElement>("a, button, select, [tabindex]")];
  const focused = controls().indexOf(document.activeElement as HTMLElement);
  parent.replaceChildren(...nodes(children));
  controls()[focused]?.focus({ preventScroll: true });
}

export function onResize(element: HTMLElement, resized: () => void): void {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    if (width > 0) requestAnimationFrame(resized);
  }).observe(element);
}
