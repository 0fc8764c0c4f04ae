import { pressing, redrawUnless } from "./hold";

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | (() => void)>;

function nodes(children: Child[]): Node[] {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodes(child);
    if (!child) return [];
    return typeof child === "string" ? new Text(child) : child;
  });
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

/**
 * Replaces the children, unless they are the same, so that a refresh which changes nothing disturbs
 * nothing. The keyboard's focus stays on the control in the same place, and long lists stay scrolled.
 */
export function fill(parent: HTMLElement, ...children: Child[]): void {
  const fresh = nodes(children);
  const controls = () => [...parent.querySelectorAll<HTMLElement>("a, button, select, [tabindex]")];
  const lists = () => [...parent.querySelectorAll(".long, .broad")];
  redrawUnless(pressing, parent, () => {
    const old = [...parent.childNodes];
    const same = (node: Node, index: number) => node.isEqualNode(old[index] ?? null);
    if (fresh.length === old.length && fresh.every(same)) return;
    const focused = controls().indexOf(document.activeElement as HTMLElement);
    const scrolled = lists().map(({ scrollTop: top, scrollLeft: left }) => ({ top, left }));
    parent.replaceChildren(...fresh);
    for (const [index, list] of lists().entries()) list.scrollTo(scrolled[index]);
    controls()[focused]?.focus({ preventScroll: true });
  });
}

export function onResize(element: HTMLElement, resized: () => void): void {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    if (width > 0) requestAnimationFrame(resized);
  }).observe(element);
}
