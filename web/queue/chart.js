/** A plot with a tooltip, which the page's charts share. */
import { Surface } from "forerun/parts/canvas.js";
import { Plot } from "forerun/parts/plot.js";
import { addTip } from "forerun/parts/tooltip.js";

/** @typedef {import("forerun/parts/scale.js").Axis} Axis */

/**
 * @param {string} label
 * @param {number} height
 * @param {() => {x: Axis, y: Axis, inset?: number}} axes
 * @param {(plot: Plot) => void} draw
 * @param {(x: number) => import("forerun/parts/tooltip.js").Tip | null} describe In the axis's units.
 */
export function chart(label, height, axes, draw, describe) {
  /** @type {Plot | undefined} */
  let plot;
  const surface = new Surface(label, (pen, width) => {
    plot = new Plot(pen, { width, height, ...axes() });
    draw(plot);
  });
  /** @param {number} pixel */
  const valueAt = (pixel) =>
    plot ? plot.x.start + (plot.x.span * (pixel - plot.x.from)) / (plot.x.to - plot.x.from) : 0;
  surface.setHeight(height);
  addTip(surface.element, (x, y) => (plot?.holds(x, y) ? describe(valueAt(x)) : null));
  return { surface, valueAt };
}

/**
 * A linear axis that holds the values and 0.
 * @param {number[]} values
 * @param {(value: number) => string} show
 * @param {string} title
 * @returns {Axis}
 */
export function axisAround(values, show, title) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const margin = 0.08 * (high - low) || 0.01;
  return { low: low && low - margin, high: high + margin, isLog: false, show, title };
}

/**
 * Groups of bars.
 * @param {string} title Of the values.
 * @param {{title: string, names: string[]}} groups
 * @param {{name: string, colour: string, values: number[]}[]} series
 * @param {(value: number) => string} show
 */
export function barChart(title, groups, series, show) {
  const { names } = groups;
  /** @param {number} at */
  const nameAt = (at) => names[Math.round(Math.min(at, names.length - 1))] ?? "";
  const width = 0.7 / series.length;
  const axes = () => ({
    x: {
      low: -0.5,
      high: names.length - 0.5,
      isLog: false,
      isWhole: true,
      show: nameAt,
      title: groups.title,
    },
    y: axisAround(
      series.flatMap(({ values }) => values),
      show,
      title,
    ),
    inset: 0,
  });
  /** @param {Plot} plot */
  const draw = (plot) => {
    series.forEach(({ colour, values }, s) =>
      values.forEach((value, i) => {
        const [left, right] = [s, s + 0.92].map((at) => plot.x.at(i - 0.35 + at * width));
        plot.rule(left, plot.y.at(0), right - left, plot.y.at(value) - plot.y.at(0), colour);
      }),
    );
    plot.rule(plot.left, Math.round(plot.y.at(0)), plot.right - plot.left, 1, "ink");
  };
  return chart(`${title} by ${groups.title}`, 280, axes, draw, (x) => {
    const i = Math.round(x);
    if (!(i in names)) return null;
    return {
      title: names[i],
      detail: groups.title,
      rows: series.map(({ name, values }) => [name, show(values[i])]),
    };
  }).surface.element;
}
