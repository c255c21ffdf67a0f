/** What the charts share: their axes, their controls, and how extrapolation is set apart. */
import { isSame, moved, parameters, study, varying, within } from "forerun/fit/model.js";
import { along, chosenPoint } from "forerun/fit/view.js";
import { showNumber, showPoint, showValue } from "forerun/fit/words.js";
import { largest, make } from "forerun/parts/dom.js";
import { choice } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";

/** @typedef {import("forerun/fit/model.js").Series} Series */
/** @typedef {import("forerun/parts/scale.js").Axis} Axis */
/** @typedef {import("forerun/parts/plot.js").Plot} Plot */

export const HEIGHT = 420;

/** @param {number[]} point */
export const moveSliders = (point) => state.set({ at: point.join() });

/**
 * @param {number} d
 * @param {number[]} stops ascending
 * @returns {Axis}
 */
export function parameterAxis(d, stops) {
  const positive = parameters[d].stops.filter((stop) => stop > 0);
  return {
    low: stops[0],
    high: stops[stops.length - 1],
    isLog: state.get("x") !== "linear",
    zero: (positive[0] ?? 1) / 2,
    isBinary: Number.isInteger(Math.log2(positive.at(-1) ?? 3)),
    isWhole: positive.every(Number.isInteger),
    title: parameters[d].name,
    show: showNumber,
  };
}

/**
 * An axis that holds all of `needed`, and as much of `wanted` as leaves those readable.
 * @param {number[]} needed
 * @param {number[]} wanted
 * @param {boolean} isLog Given up if a value is negative, or none is positive.
 */
export function spanning(needed, wanted, isLog) {
  const known = needed.filter(Number.isFinite);
  const others = wanted.filter((value) => !Number.isNaN(value));
  const [least, most] = [-largest(known.map((value) => -value)), largest(known)];
  if (!isLog || least < 0 || !most) {
    const low = Math.max(-largest([-least, ...others.map((value) => -value)]), 1.5 * least);
    const high = Math.min(largest([most, ...others]), 1.5 * most);
    return { low: 1.05 * low, high: 1.05 * high || (low ? 0 : 1), isLog: false };
  }
  const smallest = known.reduce((a, b) => (b > 0 && b < a ? b : a), most);
  const lowest = others.reduce((a, b) => Math.min(a, b), smallest);
  const low = Math.max(lowest, smallest / 5, most / 1e15);
  const high = Math.min(largest([most, ...others]), 5 * most);
  const margin = Math.max((high / low) ** 0.04, Math.sqrt((2 * low) / high));
  return { low: low / (known.includes(0) ? 3 * margin : margin), high: high * margin, isLog };
}

/**
 * Without the zeros that end a fraction.
 * @param {Series} series
 */
export const tickWriter = (series) => (/** @type {number} */ value) =>
  showValue(series, value).replace(/\.0+(?= )|(\.\d*[1-9])0+(?= )/, "$1");

/**
 * Hatches what lies outside the measurements: all, if another parameter does.
 * @param {Plot} plot
 * @param {Series} series
 * @param {number} d
 * @param {number} [alpha]
 */
export function markExtrapolation(plot, series, d, alpha) {
  const point = chosenPoint();
  const nearest = within(series, point);
  if (!isSame(point, nearest, d)) {
    const inside = point.flatMap((value, i) => (i === d || value === nearest[i] ? [i] : []));
    return plot.hatch(
      plot.left,
      plot.right,
      `extrapolated to ${showPoint(point, ...inside)}`,
      alpha,
    );
  }
  const { low, high } = plot.x.axis;
  if (low < series.least[d]) plot.hatch(plot.left, plot.x.at(series.least[d]), "", alpha);
  if (high > series.most[d])
    plot.hatch(plot.x.at(series.most[d]), plot.right, "extrapolated", alpha);
}

/**
 * For a chart along one parameter: the stop under the pointer, as a point.
 * @param {Plot} plot
 * @param {number} d
 * @param {number[]} stops
 */
export const pointFinder = (plot, d, stops) => (/** @type {number} */ x) =>
  moved(chosenPoint(), d, plot.x.nearest(stops, x));

/**
 * @param {string} name
 * @param {HTMLElement} control
 */
export const named = (name, control) =>
  make("span", { class: "named", role: "group", "aria-label": name }, name, control);

export const alongChoice = () =>
  varying.length > 1 &&
  named(
    "Along",
    choice(
      "along",
      Object.fromEntries(varying.map((d) => [parameters[d].name, parameters[d].name])),
      parameters[study.along].name,
    ),
  );

/** @param {"x" | "y"} key */
export const scaleChoice = (key, name = `${key} axis`) =>
  named(name, choice(key, { log: "Log", linear: "Linear" }));

export const reachChoice = () =>
  named("Range", choice("reach", { measured: "Measured", near: "Beyond", far: "Far" }, "near"));

/** " at n=400": the parameters that a chart holds fixed. */
export function heldFixed(free = [along()]) {
  const text = showPoint(chosenPoint(), ...free);
  return text && ` at ${text}`;
}
