/** A canvas that keeps up with its width, the screen and the theme, and what charts draw on it. */
import { make } from "forerun/parts/dom.js";
import { showInstant } from "forerun/parts/format.js";
import { onThemeChange, themed } from "forerun/parts/theme.js";

/** @typedef {CanvasRenderingContext2D} Pen */

export class Surface {
  /**
   * @param {string} label For those who cannot see it.
   * @param {(pen: Pen, width: number, height: number) => void} paint In CSS pixels.
   */
  constructor(label, paint) {
    this.element = make("canvas", { role: "img", "aria-label": label });
    this.paint = paint;
    this.width = this.height = this.frame = 0;
    new ResizeObserver(() => this.draw()).observe(this.element);
    onThemeChange(() => this.redraw());
  }

  /** @param {number} height */
  setHeight(height) {
    this.element.style.height = `${height}px`;
  }

  /** Draws once before the next frame, however often it is called. */
  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const { element } = this;
    const pen = element.getContext("2d", { alpha: false });
    this.width = element.clientWidth;
    this.height = element.clientHeight;
    if (!pen || !this.width) return;
    const [width, height] = [this.width, this.height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (element.width !== width || element.height !== height)
      Object.assign(element, { width, height });
    pen.fillStyle = themed("card");
    pen.fillRect(0, 0, width, height);
    pen.save();
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${themed("sans")}`;
    pen.textBaseline = "middle";
    this.paint(pen, this.width, this.height);
    pen.restore();
  }
}

/**
 * The least of 1, 2, 5, 10, 20 and so on that is no smaller.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {{align?: CanvasTextAlign, colour?: string, width?: number}} how Past `width` it is cut.
 */
export function label(
  pen,
  text,
  x,
  y,
  { align = "left", colour = themed("muted"), width = Infinity } = {},
) {
  let shown = text;
  for (let length = text.length, needed; (needed = pen.measureText(shown).width) > width;) {
    length = Math.min(length - 1, Math.floor((length * width) / needed));
    if (length < 3) return;
    shown = `${text.slice(0, length)}…`;
  }
  pen.textAlign = align;
  pen.fillStyle = colour;
  pen.fillText(shown, x, y);
}

/**
 * Labels above the line `y`, for the times from `begin` at `left` to `end` at `right`.
 * @param {Pen} pen
 * @param {{begin: number, end: number, left: number, right: number, y: number}} axis
 */
export function timeAxis(pen, { begin, end, left, right, y }) {
  const scale = (right - left) / (end - begin);
  const step = roundStep((pen.measureText(showInstant(end, 80 / scale)).width + 44) / scale);
  for (let i = Math.ceil(begin / step), most = i + 100; i * step <= end && i < most; i++) {
    const x = Math.round(left + (i * step - begin) * scale);
    const text = showInstant(i * step, step, end);
    pen.fillStyle = themed("line");
    pen.fillRect(x, y - 16, 1, 16);
    if (x + 4 + pen.measureText(text).width <= right) label(pen, text, x + 4, y - 9);
  }
}
