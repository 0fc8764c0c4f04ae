import { themed } from "./theme";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const centre = (box: Box) => box.x + box.width / 2;

export function holds(box: Box, x: number, y: number): boolean {
  return x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;
}

export function overlap(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function font(size: number, weight = 400): string {
  return `${weight} ${size}px ${themed("font")}`;
}

/** Clears the canvas, and gives a pen that draws in CSS pixels at the screen's resolution. */
export function prepare(canvas: HTMLCanvasElement, width: number, height: number) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("This browser cannot draw on a canvas.");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  return pen;
}

/** The text, with its middle left out if it is too wide. */
export function shortened(pen: CanvasRenderingContext2D, text: string, width: number): string {
  let shown = text;
  for (let kept = text.length - 1; kept > 1 && pen.measureText(shown).width > width; kept--) {
    shown = `${text.slice(0, Math.floor(kept / 2))}…${text.slice(-Math.ceil(kept / 2))}`;
  }
  return shown;
}
