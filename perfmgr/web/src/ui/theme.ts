const DARK = matchMedia("(prefers-color-scheme: dark)");
const KEY = "perfmgr-theme";
let changed = () => {};

function apply(): void {
  const theme = localStorage.getItem(KEY) ?? (DARK.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  changed();
}

export function watchTheme(onChange: () => void): void {
  apply();
  changed = onChange;
  DARK.addEventListener("change", apply);
}

/** Toggling back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const toDark = document.documentElement.dataset.theme !== "dark";
  if (toDark === DARK.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, toDark ? "dark" : "light");
  apply();
}

/** One of the variables in theme.css, for drawing on a canvas. */
export function themed(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
