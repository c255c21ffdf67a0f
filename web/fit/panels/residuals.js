/** How far each measurement lies from the printed formula. */
import { alongChoice, HEIGHT, parameterAxis, scaleChoice } from "forerun/fit/axes.js";
import { along, chosenSeries } from "forerun/fit/view.js";
import { showDigits, showPoint, showValue } from "forerun/fit/words.js";
import { chart } from "forerun/parts/chart.js";
import { fill, largest, make } from "forerun/parts/dom.js";
import { Plot, markLegend } from "forerun/parts/plot.js";

/** @typedef {import("forerun/fit/model.js").Measured} Measured */

/** Rounding errors are not magnified. */
const LEAST_SPAN = 0.01;

/**
 * @param {Measured} point
 * @param {number} value
 */
const missOf = ({ formula, scale }, value) => (value - (formula ?? NaN)) / scale;

/** @param {number} miss */
function showMiss(miss) {
  const percent = Number((100 * miss).toFixed(2));
  return `${percent > 0 ? "+" : percent < 0 ? "−" : ""}${showDigits(Math.abs(percent), 3)}%`;
}

/** @type {import("forerun/parts/chart.js").Painter} */
function paint(pen, width, height) {
  const [series, d] = [chosenSeries(), along()];
  const points = series.measured.filter(({ formula }) => formula !== null);
  const misses = points.flatMap((point) =>
    [point.mean, ...point.kept].map((value) => Math.abs(missOf(point, value))),
  );
  const high = 1.15 * largest([LEAST_SPAN, ...misses]);
  const x = parameterAxis(d, [series.least[d], series.most[d]]);
  const title = "measured less formula, as a share of the measured mean";
  const y = { low: -high, high, isLog: false, show: showMiss, title };
  const plot = new Plot(pen, { width, height, x, y, inset: 24 });
  const noise = series.noise ?? 0;
  plot.within({ colour: "blue", alpha: 0.15 }, () => {
    const top = plot.y.at(noise);
    pen.fillRect(plot.left, top, plot.right - plot.left, plot.y.at(-noise) - top);
  });
  plot.level(0, "muted");
  for (const point of points) {
    /** @type {(value: number) => [number, number]} */
    const place = (value) => [point.at[d], missOf(point, value)];
    for (const value of point.kept)
      plot.mark(place(value), "dot", { colour: "muted", alpha: 0.6 }, 3);
    for (const value of point.dropped) plot.mark(place(value), "cross", { colour: "mark" });
  }
  for (const point of points)
    plot.mark([point.at[d], missOf(point, point.mean)], "dot", { colour: "ink" }, 4.5);
  /** @type {import("forerun/parts/chart.js").Drawn["tip"]} */
  const tip = (across, down) => {
    /** @param {Measured} point */
    const distance = (point) =>
      Math.hypot(plot.x.at(point.at[d]) - across, plot.y.at(missOf(point, point.mean)) - down);
    if (!points.length) return null;
    const point = points.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return {
      title: showPoint(point.at),
      rows: [
        ["measured mean", showValue(series, point.mean)],
        ["formula", showValue(series, point.formula ?? NaN)],
        ["residual", showMiss(missOf(point, point.mean))],
      ],
    };
  };
  return { plot, tip };
}

export function residualsPanel() {
  const surface = chart("The residuals of the formula", HEIGHT, paint);
  const key = make("div");
  const element = make(
    "div",
    { class: "stack" },
    make("div", { class: "row tools" }, alongChoice(), scaleChoice("x")),
    surface.element,
    key,
    make(
      "p",
      { class: "small muted" },
      "All points, wherever the sliders are. A trend, or a bend, is something that the formula misses.",
    ),
  );
  const update = () => {
    const { noise, outliers } = chosenSeries();
    fill(
      key,
      markLegend([
        ["dot", noise === null ? "measured" : "mean"],
        noise !== null && ["dot faint", "repetition"],
        noise !== null && ["band", "the noise of one repetition"],
        outliers > 0 && ["cross", "dropped outlier, at the edge if it lies beyond"],
      ]),
    );
    surface.redraw();
  };
  return { element, update };
}
