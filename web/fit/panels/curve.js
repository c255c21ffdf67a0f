/** One series along one parameter: its measurements, its formula, its estimate and the interval. */
import {
  alongChoice,
  HEIGHT,
  heldFixed,
  markExtrapolation,
  moveSliders,
  parameterAxis,
  pointFinder,
  reachChoice,
  scaleChoice,
  spanning,
  tickWriter,
} from "forerun/fit/axes.js";
import { estimateAt, isSame, moved } from "forerun/fit/model.js";
import { along, chosenPoint, chosenSeries, stopsInView } from "forerun/fit/view.js";
import { metricName, showEstimate, showInterval, showPoint, showValue } from "forerun/fit/words.js";
import { label } from "forerun/parts/canvas.js";
import { chart } from "forerun/parts/chart.js";
import { fill, make, sum } from "forerun/parts/dom.js";
import { Plot, markLegend } from "forerun/parts/plot.js";
import * as state from "forerun/parts/state.js";

/** @typedef {import("forerun/fit/model.js").Series} Series */
/** @typedef {import("forerun/fit/model.js").Measured} Measured */
/** @typedef {import("forerun/parts/plot.js").Pair} Pair */

const MOST_OTHER_ROWS = 6;

/**
 * The measurements at the sliders' other values, and the nearest rows of those elsewhere.
 * @param {Series} series
 * @param {number} d
 */
function rowsOf(series, d) {
  const point = chosenPoint();
  /** @type {Map<string, Measured[]>} */
  const rows = new Map();
  for (const each of series.measured) {
    const key = moved(each.at, d, 0).join();
    rows.get(key)?.push(each) ?? rows.set(key, [each]);
  }
  /** @param {Measured[]} row */
  const distance = ([{ at }]) =>
    sum(
      at.map((value, i) => (i === d ? 0 : Math.abs(Math.log((value || 0.5) / (point[i] || 0.5))))),
    );
  const sorted = [...rows.values()].sort((a, b) => distance(a) - distance(b));
  const own = isSame(sorted[0][0].at, point, d) ? (sorted.shift() ?? []) : [];
  return { own, others: sorted.slice(0, MOST_OTHER_ROWS) };
}

/**
 * @param {Plot} plot
 * @param {Measured[][]} rows
 * @param {number} d
 */
function drawOtherRows(plot, rows, d) {
  /** @type {number[]} */
  const taken = [];
  for (const row of rows) {
    const faint = { colour: "muted", alpha: 0.55 };
    plot.line(
      row.map(({ at, formula }) => [at[d], formula ?? NaN]),
      { ...faint, dash: [3, 3] },
    );
    for (const { at, mean } of row) plot.mark([at[d], mean], "dot", { ...faint, alpha: 0.8 }, 3);
    const { at, mean } = row[row.length - 1];
    const [x, y] = [plot.x.at(at[d]) + 8, plot.y.at(mean)];
    if (taken.some((other) => Math.abs(other - y) < 12)) continue;
    taken.push(y);
    label(plot.pen, showPoint(at, d), x, y, { width: plot.right - x });
  }
}

/**
 * With a gap between its pieces.
 * @param {Series} series
 * @param {Pair[]} values
 * @returns {Pair[]}
 */
const inPieces = ({ breaks }, values) =>
  values.flatMap((pair, i) =>
    breaks.some((end) => i && values[i - 1][0] <= end && end < pair[0])
      ? [[pair[0], NaN], pair]
      : [pair],
  );

/**
 * @param {Series} series
 * @param {number[]} point
 * @returns {import("forerun/parts/tooltip.js").Tip}
 */
export function describe(series, point) {
  const estimate = estimateAt(series, point);
  const measured = series.measured.find(({ at }) => isSame(at, point));
  /** @type {[string, string][]} */
  const rows = [
    ["best estimate", showEstimate(series, estimate)],
    ["90% interval", showInterval(series, estimate)],
    ["formula", showEstimate(series, { ...estimate, value: estimate.formula })],
  ];
  if (measured) rows.push(["measured mean", showValue(series, measured.mean)]);
  for (const value of measured?.dropped.slice(0, 3) ?? [])
    rows.push(["dropped outlier", showValue(series, value)]);
  return { title: showPoint(point), rows };
}

/** @type {import("forerun/parts/chart.js").Painter} */
function paint(pen, width, height) {
  const [series, point, d] = [chosenSeries(), chosenPoint(), along()];
  const stops = stopsInView(d);
  const curve = stops.map((x) => ({ x, ...estimateAt(series, moved(point, d, x)) }));
  const { own, others } = rowsOf(series, d);
  const span = spanning(
    [
      ...curve.map(({ value }) => value),
      ...own.flatMap(({ kept }) => kept),
      ...others.flat().map(({ mean }) => mean),
    ],
    [
      ...curve.flatMap(({ low, high, formula }) => [low, high, formula]),
      ...own.flatMap(({ dropped }) => dropped),
    ],
    state.get("y") !== "linear",
  );
  const y = { ...span, show: tickWriter(series), title: metricName(series.metric) + heldFixed() };
  const plot = new Plot(pen, { width, height, x: parameterAxis(d, stops), y });
  markExtrapolation(plot, series, d);
  plot.band(
    curve.map(({ x, low, high }) => [x, low, high]),
    { colour: "blue", alpha: 0.25 },
  );
  plot.line(
    curve.map(({ x, value }) => [x, value]),
    { colour: "blue", width: 2.5 },
  );
  const formula = inPieces(
    series,
    curve.map(({ x, formula }) => [x, formula]),
  );
  plot.line(formula, { colour: "orange", width: 2, dash: [6, 5] });
  drawOtherRows(plot, others, d);
  plot.upright(point[d], { colour: "mark", alpha: 0.6 });
  plot.mark([point[d], estimateAt(series, point).value], "ring", { colour: "mark" }, 6);
  for (const { at, kept, dropped } of own) {
    for (const value of kept) plot.mark([at[d], value], "dot", { colour: "ink", alpha: 0.85 });
    for (const value of dropped) plot.mark([at[d], value], "cross", { colour: "mark" });
  }
  const pointAt = pointFinder(plot, d, stops);
  return { plot, click: (x) => moveSliders(pointAt(x)), tip: (x) => describe(series, pointAt(x)) };
}

export function curvePanel() {
  const surface = chart(
    "The measurements, the formula, and the estimate with its interval",
    HEIGHT,
    paint,
  );
  const key = make("div");
  const tools = [alongChoice(), scaleChoice("x"), scaleChoice("y"), reachChoice()];
  const update = () => {
    const { own, others } = rowsOf(chosenSeries(), along());
    fill(
      key,
      markLegend([
        own.length > 0 && ["dot", "measured"],
        own.some(({ dropped }) => dropped.length) && ["cross", "dropped outlier"],
        others.length > 0 && ["dot faint", "means at other values"],
        ["dashed", "formula"],
        ["solid", "best estimate"],
        ["band", "90% interval"],
        ["ring", "the sliders"],
      ]),
    );
    surface.redraw();
  };
  const element = make(
    "div",
    { class: "stack" },
    make("div", { class: "row tools" }, tools),
    surface.element,
    key,
  );
  return { element, update };
}
