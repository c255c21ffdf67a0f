/** One series over two parameters. */
import {
  alongChoice,
  HEIGHT,
  heldFixed,
  moveSliders,
  named,
  parameterAxis,
  reachChoice,
  scaleChoice,
} from "forerun/fit/axes.js";
import { estimateAt, isSame, moved, parameters, varying } from "forerun/fit/model.js";
import { describe } from "forerun/fit/panels/curve.js";
import { along, chosenPoint, chosenSeries, stopsInView } from "forerun/fit/view.js";
import { metricName, showDigits, showValue } from "forerun/fit/words.js";
import { label } from "forerun/parts/canvas.js";
import { heat } from "forerun/parts/charts.js";
import { chart } from "forerun/parts/chart.js";
import { make } from "forerun/parts/dom.js";
import { Plot, markLegend } from "forerun/parts/plot.js";
import { Scale } from "forerun/parts/scale.js";
import { choice } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { isDark, themed } from "forerun/parts/theme.js";

const KEY_WIDTH = 96;

/** The parameter on the vertical axis. */
function upwards() {
  const others = varying.filter((d) => d !== along());
  return others.find((d) => parameters[d].name === state.get("up")) ?? others[0];
}

/**
 * The pixels between the cells of an axis, from one edge to the other.
 * @param {Scale} scale
 * @param {number[]} stops
 * @param {number} from
 * @param {number} to
 */
const bordersOf = (scale, stops, from, to) =>
  [from, ...stops.slice(1).map((stop, i) => (scale.at(stop) + scale.at(stops[i])) / 2), to].map(
    Math.round,
  );

/**
 * @param {Plot} plot
 * @param {Scale} colours
 */
function drawKey({ pen, right, top, bottom }, colours) {
  for (let y = top; y < bottom; y++) {
    pen.fillStyle = heat((bottom - y) / (bottom - top), isDark());
    pen.fillRect(right + 16, y, 12, 1.5);
  }
  const scale = new Scale(colours.axis, bottom, top);
  for (const value of scale.ticks(44))
    label(pen, colours.axis.show(value), right + 34, scale.at(value));
}

/** @type {import("forerun/parts/chart.js").Painter} */
function paint(pen, width, height) {
  const [series, point, d, e] = [chosenSeries(), chosenPoint(), along(), upwards()];
  const [columns, rows] = [stopsInView(d), stopsInView(e)];
  const isDoubt = state.get("heat") === "doubt";
  const cells = rows.map((y) =>
    columns.map((x) => {
      const { value, low, high } = estimateAt(series, moved(moved(point, d, x), e, y));
      return !isDoubt ? value : low > 0 ? high / low : NaN;
    }),
  );
  const known = cells.flat().filter(Number.isFinite);
  const [low, high] = known.length ? [Math.min(...known), Math.max(...known)] : [0, 1];
  /** @param {number} value */
  const show = (value) => (isDoubt ? `${showDigits(value, 3)}×` : showValue(series, value));
  const colours = new Scale({ low, high: Math.max(high, 1.1 * low), isLog: low > 0, show }, 0, 1);
  const plot = new Plot(pen, {
    width: width - KEY_WIDTH,
    height,
    x: parameterAxis(d, columns),
    y: parameterAxis(e, rows),
    inset: 0,
  });
  const what = isDoubt ? "the interval's high end over its low end" : metricName(series.metric);
  label(pen, what + heldFixed([d, e]), width, 8, { align: "right", width: width / 2 });
  const xs = bordersOf(plot.x, columns, plot.left, plot.right);
  const ys = bordersOf(plot.y, rows, plot.bottom, plot.top);
  cells.forEach((row, j) =>
    row.forEach((value, i) => {
      pen.fillStyle = Number.isFinite(value) ? heat(colours.at(value), isDark()) : themed("grey");
      pen.fillRect(xs[i], ys[j + 1], xs[i + 1] - xs[i], ys[j] - ys[j + 1]);
    }),
  );
  drawKey(plot, colours);
  const { least, most } = series;
  /** @type {import("forerun/parts/plot.js").Pair[]} */
  const frame = [
    [least[d], least[e]],
    [most[d], least[e]],
    [most[d], most[e]],
    [least[d], most[e]],
    [least[d], least[e]],
  ];
  plot.line(frame, { colour: "card", width: 1.5 });
  plot.line(frame, { colour: "ink", width: 1.5, dash: [5, 4] });
  if (point[e] >= rows[0] && point[e] <= rows[rows.length - 1])
    plot.mark([point[d], point[e]], "ring", { colour: "mark" }, 6);
  for (const { at } of series.measured)
    if (isSame(at, point, d, e)) plot.mark([at[d], at[e]], "dot", { colour: "ink" });
  /** @type {(x: number, y: number) => number[]} */
  const pointAt = (x, y) =>
    moved(moved(point, d, plot.x.nearest(columns, x)), e, plot.y.nearest(rows, y));
  return {
    plot,
    click: (x, y) => moveSliders(pointAt(x, y)),
    tip: (x, y) => describe(series, pointAt(x, y)),
  };
}

export function heatPanel() {
  const surface = chart("A heat map over two parameters", HEIGHT, paint);
  const ups = varying.map((d) =>
    make(
      "button",
      { class: "button", click: () => state.set({ up: parameters[d].name }) },
      parameters[d].name,
    ),
  );
  const tools = [
    alongChoice(),
    varying.length > 2 && named("Upwards", make("span", { class: "joined" }, ups)),
    scaleChoice("x", "Axes"),
    named("Colour", choice("heat", { value: "Estimate", doubt: "Uncertainty" })),
    reachChoice(),
  ];
  const update = () => {
    ups.forEach((each, i) => {
      each.disabled = varying[i] === along();
      each.setAttribute("aria-pressed", String(varying[i] === upwards()));
    });
    surface.redraw();
  };
  state.watch(["heat", "up"], update);
  const element = make(
    "div",
    { class: "stack" },
    make("div", { class: "row tools" }, tools),
    surface.element,
    markLegend([
      ["dot", "measured"],
      ["frame", "the measured ranges; all outside is extrapolated"],
      ["ring", "the sliders"],
    ]),
  );
  return { element, update };
}
