/** Small charts that fit into a table's cell or a line of text. Colours are names in theme.css. */
import { make } from "forerun/parts/dom.js";

/** @param {string} colour */
export const swatch = (colour) =>
  make("i", { class: "swatch", style: `background:var(--${colour})` });

/**
 * @param {string} colour
 * @param {import("forerun/parts/dom.js").Child[]} text
 */
export const keyed = (colour, ...text) => make("span", {}, swatch(colour), text);

/** @param {{colour: string, name: string, value?: string}[]} entries */
export function legend(entries) {
  const keys = entries.map(({ colour, name, value }) =>
    keyed(colour, name, value && make("b", {}, ` ${value}`)),
  );
  return make("div", { class: "legend" }, keys);
}

/**
 * @param {{colour: string, value: number, name?: string}[]} parts
 * @param {number} whole The value of a full bar.
 */
export function stackedBar(parts, whole, isLarge = false) {
  const pieces = parts
    .filter(({ value }) => value > 0)
    .map(({ colour, value, name }) =>
      make("i", {
        title: name,
        style: `width:${(100 * value) / whole}%;background:var(--${colour})`,
      }),
    );
  return make("span", { class: isLarge ? "bar large" : "bar" }, pieces);
}

/**
 * Orange to the right for more, and blue to the left for less.
 * @param {number} change
 * @param {number} most
 */
export function changeBar(change, most) {
  const width = most ? (50 * Math.abs(change)) / most : 0;
  const side =
    change > 0 ? "left:50%;background:var(--orange)" : "right:50%;background:var(--blue)";
  return make("span", { class: "change" }, make("i", { style: `${side};width:${width}%` }));
}

/**
 * Single measurements, as dots on the bar of their mean.
 * @param {{value: number, name: string}[]} points
 * @param {number} whole
 * @param {HTMLElement} bar
 */
export function dotPlot(points, whole, bar) {
  const dots = points.map(({ value, name }) =>
    make("i", { title: name, style: `left:${(100 * value) / whole}%` }),
  );
  return make("span", { class: "dots" }, bar, dots);
}

/** @param {([string, string] | false)[]} list Values with their names. */
export function figures(list) {
  const tiles = list.map(
    (each) => each && make("div", {}, make("b", {}, each[0]), make("span", {}, each[1])),
  );
  return make("div", { class: "figures" }, tiles);
}

const VIRIDIS = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];

/**
 * Viridis, whose lightness alone gives the order. More stands out more from the background.
 * @param {number} fraction
 * @param {boolean} isDark
 */
export function heat(fraction, isDark) {
  const at = (isDark ? 0.2 + 0.8 * fraction : 0.92 * (1 - fraction)) * (VIRIDIS.length - 1);
  const low = Math.min(Math.floor(at), VIRIDIS.length - 2);
  const mixed = VIRIDIS[low].map((value, i) =>
    Math.round(value + (VIRIDIS[low + 1][i] - value) * (at - low)),
  );
  return `rgb(${mixed.join(",")})`;
}
