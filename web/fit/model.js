/** What src/fit/results puts into the page, and the estimates that follow from it. */
import { pageData } from "forerun/parts/data.js";
import { clamp } from "forerun/parts/dom.js";

/** @typedef {number[]} Point A value for each parameter. */
/** @typedef {{name: string, least: number, most: number, stops: number[]}} Parameter */
/** @typedef {{value: number, low: number, high: number}} Range */

/**
 * @typedef {object} Measured
 * @property {Point} at
 * @property {number} mean
 * @property {number} scale What an error here is relative to.
 * @property {number | null} formula
 * @property {number[]} kept
 * @property {number[]} dropped
 */

/**
 * @typedef {object} Prediction
 * @property {Point} at
 * @property {number | null} value
 * @property {number | null} low
 * @property {number | null} high
 * @property {number | null} formula_value
 * @property {number | null} share
 * @property {string | null} remarks
 */

/**
 * @typedef {object} Scaling
 * @property {"strong" | "weak"} kind
 * @property {Point} base
 * @property {number} limit
 * @property {number | null} fastest
 * @property {number} efficiency
 * @property {Range} largest_efficient
 * @property {string} advice
 */

/**
 * A model of `--json`, with its grid and its measurements.
 * @typedef {object} Series
 * @property {string} region
 * @property {string} metric
 * @property {string | null} unit
 * @property {string} formula
 * @property {number | null} error
 * @property {number | null} noise
 * @property {number} points
 * @property {number} measurements
 * @property {number} outliers
 * @property {Record<string, Range>} coefficients
 * @property {Prediction[]} predictions
 * @property {Scaling | null} scaling
 * @property {boolean} is_part It does not overlap other regions.
 * @property {Point} least
 * @property {Point} most
 * @property {number[]} breaks
 * @property {number[][]} axes
 * @property {(number | null)[][]} cells The estimate, its interval's ends, and the formula.
 * @property {Measured[]} measured
 */

/** @typedef {Range & {formula: number, isExact: boolean}} Estimate NaN where it is not defined. */

/** @typedef {{kind: string, region: string, metric: string, text: string}} Finding */

/**
 * `ranks` and `along` are positions among the parameters.
 * @type {{ranks: number | null, along: number, parameters: Parameter[], models: Series[],
 *   findings: Finding[]}}
 */
export const study = pageData();

export const { parameters } = study;
export const targets = study.models[0].predictions.map(({ at }) => at);
export const metrics = [...new Set(study.models.map(({ metric }) => metric))];
/** Where the sliders begin. */
export const start = targets.at(-1) ?? parameters.map(({ most }) => most);
/** The parameters that were measured at several values. */
export const varying = parameters.flatMap(({ least, most }, d) => (least < most ? [d] : []));

/**
 * @param {Point} point
 * @param {number} d
 * @param {number} value
 */
export const moved = (point, d, value) => point.map((old, i) => (i === d ? value : old));

/**
 * @param {Point} a
 * @param {Point} b
 * @param {number[]} ignored parameters
 */
export const isSame = (a, b, ...ignored) =>
  a.every((value, d) => value === b[d] || ignored.includes(d));

/**
 * The point within the measured ranges that is nearest.
 * @param {Series} series
 * @param {Point} point
 */
export const within = ({ least, most }, point) =>
  point.map((value, d) => clamp(value, least[d], most[d]));

/**
 * JSON has null for an endless interval, as for a value that is not defined.
 * @param {(number | null)[]} cell
 */
const opened = ([value, low, high, formula]) =>
  value === null
    ? [NaN, NaN, NaN, formula ?? NaN]
    : [value, low ?? -Infinity, high ?? Infinity, formula ?? NaN];

/**
 * The cells around a point, with their weights.
 * @param {Series} series
 * @param {Point} point
 */
function cornersOf({ axes }, point) {
  let corners = [{ index: 0, weight: 1 }];
  let stride = 1;
  axes.forEach((axis, d) => {
    const value = point[d];
    const above = axis.findIndex((stop) => stop >= value);
    const [low, high] = [axis[above - 1], axis[above]];
    const part = low > 0 ? Math.log(value / low) / Math.log(high / low) : value / high;
    const sides =
      high === value
        ? [[above, 1]]
        : above > 0
          ? [
              [above - 1, 1 - part],
              [above, part],
            ]
          : [[0, NaN]];
    corners = corners.flatMap(({ index, weight }) =>
      sides.map(([i, share]) => ({ index: index + i * stride, weight: weight * share })),
    );
    stride *= axis.length;
  });
  return corners;
}

/**
 * At a target, what the command line gives. Between the cells of the grid it is interpolated in
 * logarithms, which is exact for a power law.
 * @param {Series} series
 * @param {Point} point
 * @returns {Estimate}
 */
export function estimateAt(series, point) {
  const asked = series.predictions[targets.findIndex((target) => isSame(target, point))];
  const corners = asked ? [{ index: 0, weight: 1 }] : cornersOf(series, point);
  const cells = asked
    ? [opened([asked.value, asked.low, asked.high, asked.formula_value])]
    : corners.map(({ index }) => opened(series.cells[index]));
  const [value, low, high, formula] = cells[0].map((first, k) => {
    if (corners.length === 1) return first * corners[0].weight;
    return cells.every((cell) => cell[k] > 0)
      ? cells.reduce((all, cell, i) => all * cell[k] ** corners[i].weight, 1)
      : cells.reduce((all, cell, i) => all + cell[k] * corners[i].weight, 0);
  });
  return { value, low, high, formula, isExact: corners.length === 1 };
}

/**
 * The whole job, and then the regions by falling cost at the start.
 * @param {string} metric
 */
export const seriesOf = (metric) => study.models.filter((each) => each.metric === metric);

/**
 * The regions that do not overlap each other.
 * @param {string} metric
 */
export const partsOf = (metric) => seriesOf(metric).filter((each) => each.is_part);

/**
 * Where another region becomes the costliest along a parameter, for the last time up to `end`.
 * @param {Series[]} parts
 * @param {Point} point
 * @param {number} d
 * @param {number} end
 */
export function takeover(parts, point, d, end) {
  const stops = parameters[d].stops.filter((stop) => stop <= end);
  const leaders = stops.map((stop) => {
    const costs = parts.map((part) => estimateAt(part, moved(point, d, stop)).value || 0);
    const most = Math.max(...costs);
    return most > 0 ? parts[costs.indexOf(most)] : undefined;
  });
  for (let i = stops.length - 1; i > 0; i--) {
    const [from, to] = [leaders[i - 1], leaders[i]];
    if (!from || !to || from === to) continue;
    const last = moved(point, d, stops[stops.length - 1]);
    const isSure = estimateAt(to, last).low > estimateAt(from, last).high;
    return { from, to, after: stops[i - 1], by: stops[i], isSure };
  }
  return null;
}
