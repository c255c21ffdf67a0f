/** Points and values as the command line writes them. */
import { parameters } from "forerun/fit/model.js";
import { showBytes, showCount, showTime } from "forerun/parts/format.js";

/** @typedef {import("forerun/fit/model.js").Series} Series */

export const INTERPOLATED = "≈ interpolated";

const NANOSECONDS = new Map([
  ["s", 1e9],
  ["ms", 1e6],
  ["us", 1e3],
  ["ns", 1],
]);

/**
 * @param {number} value
 * @param {number} digits
 */
export function showDigits(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size && (size < 1e-4 || size >= 10 ** digits) ? rounded.toExponential() : String(rounded);
}

/** @param {number} value A parameter's. */
export const showNumber = (value) =>
  Number.isInteger(value) && value < 1e15 ? showCount(value) : showDigits(value, 10);

/**
 * @param {Series} series
 * @param {number} value
 */
export function showValue({ unit }, value) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "not defined" : "any";
  const ns = value * (NANOSECONDS.get(unit ?? "") ?? NaN);
  if (ns >= 0 && ns < 1e18) return showTime(ns);
  if (unit === "B" && value >= 0 && value < 1e18) return showBytes(value);
  const size = Math.abs(value);
  return `${size >= 999.5 && size < 1e7 ? value.toFixed(0) : showDigits(value, 3)} ${unit ?? ""}`.trim();
}

/**
 * @param {Series} series
 * @param {import("forerun/fit/model.js").Range} range
 */
export const showInterval = (series, { low, high }) =>
  Number.isNaN(low) ? "not defined" : `${showValue(series, low)} to ${showValue(series, high)}`;

/**
 * One that is interpolated is marked.
 * @param {Series} series
 * @param {import("forerun/fit/model.js").Estimate} estimate
 */
export const showEstimate = (series, { value, isExact }) =>
  (isExact || Number.isNaN(value) ? "" : "≈ ") + showValue(series, value);

/**
 * @param {number[]} point
 * @param {number[]} without parameters
 */
export const showPoint = (point, ...without) =>
  point
    .flatMap((value, d) =>
      without.includes(d) ? [] : [`${parameters[d].name}=${showDigits(value, 10)}`],
    )
    .join(", ");

/** @param {string} metric */
export const metricName = (metric) => (metric && metric !== "<default>" ? metric : "value");

/** @param {Series} series */
export const regionName = ({ region, metric }) =>
  region === "(job)" ? "the whole job" : region || metricName(metric);
