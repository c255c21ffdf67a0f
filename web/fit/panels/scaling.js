/** Speed-up and efficiency against the ranks, reckoned as src/fit/model/scaling.c does. */
import {
  HEIGHT,
  heldFixed,
  markExtrapolation,
  moveSliders,
  parameterAxis,
  pointFinder,
  reachChoice,
  scaleChoice,
  spanning,
} from "forerun/fit/axes.js";
import { estimateAt, isSame, moved, parameters, seriesOf, study } from "forerun/fit/model.js";
import { chosenPoint, chosenSeries, stopsInView } from "forerun/fit/view.js";
import { INTERPOLATED, showDigits, showNumber, showPoint } from "forerun/fit/words.js";
import { label } from "forerun/parts/canvas.js";
import { chart } from "forerun/parts/chart.js";
import { fill, make } from "forerun/parts/dom.js";
import { showShare } from "forerun/parts/format.js";
import { Plot, markLegend } from "forerun/parts/plot.js";
import { empty } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { themed } from "forerun/parts/theme.js";

const d = study.ranks ?? 0;

/** A region without advice of its own is judged like the first of its metric that has some. */
function chosenScaling() {
  const series = chosenSeries();
  const usual = seriesOf(series.metric).find(({ scaling }) => scaling)?.scaling;
  return series.least[d] > 0 ? (series.scaling ?? usual) : null;
}

/** @param {number} factor */
const showFactor = (factor) => (Number.isFinite(factor) ? `${showDigits(factor, 4)}×` : "any");
/** @param {number} share */
const showEfficiency = (share) => (Number.isFinite(share) ? showShare(share) : "any");

/**
 * @param {boolean} isSpeedUp
 * @returns {import("forerun/parts/chart.js").Painter}
 */
const painter = (isSpeedUp) => (pen, width, height) => {
  const [series, point, scaling] = [chosenSeries(), chosenPoint(), chosenScaling()];
  const fewest = series.least[d];
  const base = estimateAt(series, moved(point, d, fewest)).value;
  const own = series.scaling && isSame(series.scaling.base, point, d) ? series.scaling : null;
  const marked = isSpeedUp ? own?.fastest : own?.largest_efficient.value;
  const wanted = Math.max(scaling?.fastest ?? 0, scaling?.largest_efficient.value ?? 0);
  const stops = stopsInView(d, 1.5 * wanted).filter((stop) => stop >= fewest);
  /** @type {(ranks: number, time: number) => number} */
  const gain = (ranks, time) =>
    (base / time) * (ranks / fewest) ** (Number(isSpeedUp) - Number(scaling?.kind === "strong"));
  /** @param {number} x */
  const gainAt = (x) => {
    const { value, low, high } = estimateAt(series, moved(point, d, x));
    return { x, value: gain(x, value), low: gain(x, high), high: gain(x, low) };
  };
  const curve = stops.map(gainAt);
  const dots = series.measured.filter(({ at }) => isSame(at, point, d));
  const span = spanning(
    [1, ...curve.map(({ value }) => value), ...dots.map(({ at, mean }) => gain(at[d], mean))],
    curve.flatMap(({ low, high }) => [low, high]),
    isSpeedUp && state.get("y") !== "linear",
  );
  const name = !isSpeedUp
    ? "efficiency"
    : scaling?.kind === "weak"
      ? "scaled speed-up"
      : "speed-up";
  const show = isSpeedUp ? showFactor : showEfficiency;
  const y = { ...span, show, title: name + heldFixed([d]) };
  const plot = new Plot(pen, { width, height, x: parameterAxis(d, stops), y });
  markExtrapolation(plot, series, d);
  plot.band(
    curve.map(({ x, low, high }) => [x, low, high]),
    { colour: "blue", alpha: 0.25 },
  );
  plot.line(
    stops.map((x) => [x, isSpeedUp ? x / fewest : 1]),
    { colour: "muted", dash: [4, 4] },
  );
  plot.line(
    stops.map((x) => [x, (scaling?.efficiency ?? NaN) * (isSpeedUp ? x / fewest : 1)]),
    { colour: "orange", width: 1.5, dash: [6, 5] },
  );
  plot.line(
    curve.map(({ x, value }) => [x, value]),
    { colour: "blue", width: 2.5 },
  );
  if (marked && marked < (own?.limit ?? 0) && marked <= stops[stops.length - 1]) {
    plot.upright(marked, { colour: "ink", alpha: 0.6 });
    const isLeft = plot.x.at(marked) > (plot.left + plot.right) / 2;
    const text = `${isSpeedUp ? "fastest at" : "efficient up to"} ${showNumber(marked)}`;
    label(pen, text, plot.x.at(marked) + (isLeft ? -6 : 6), plot.bottom - 12, {
      align: isLeft ? "right" : "left",
      colour: themed("ink"),
    });
  }
  plot.mark([point[d], gainAt(point[d]).value], "ring", { colour: "mark" }, 6);
  for (const { at, mean } of dots) plot.mark([at[d], gain(at[d], mean)], "dot", { colour: "ink" });
  const pointAt = pointFinder(plot, d, stops);
  /** @type {import("forerun/parts/chart.js").Drawn["tip"]} */
  const tip = (x) => {
    const { value, low, high } = gainAt(pointAt(x)[d]);
    /** @param {number} each */
    const short = (each) => show(isSpeedUp ? Number(each.toPrecision(3)) : each);
    return {
      title: showPoint(pointAt(x)),
      detail: estimateAt(series, pointAt(x)).isExact ? "" : INTERPOLATED,
      rows: [
        [name, short(value)],
        ["by the interval's ends", `${short(low)} to ${short(high)}`],
      ],
    };
  };
  return { plot, click: (x) => moveSliders(pointAt(x)), tip };
};

export function scalingPanel() {
  const charts = [
    chart("Speed-up", HEIGHT, painter(true)),
    chart("Efficiency", HEIGHT, painter(false)),
  ];
  const [key, element] = [make("div", { class: "stack" }), make("div")];
  const body = make(
    "div",
    { class: "stack" },
    make("div", { class: "row tools" }, scaleChoice("x"), scaleChoice("y"), reachChoice()),
    make(
      "div",
      { class: "pair" },
      charts.map((each) => each.element),
    ),
    key,
  );
  const update = () => {
    const [series, scaling] = [chosenSeries(), chosenScaling()];
    if (!scaling) return fill(element, empty("Speed-up is reckoned for running times alone."));
    if (element.firstChild !== body) fill(element, body);
    const against = `${parameters[d].name}=${showNumber(series.least[d])}`;
    fill(
      key,
      markLegend([
        ["dot", "measured mean"],
        ["solid", "best estimate"],
        ["band", "90% interval"],
        ["dashed faint", "ideal"],
        ["dashed", `${showShare(scaling.efficiency)} efficiency`],
        ["ring", "the sliders"],
      ]),
      make(
        "p",
        { class: "small muted" },
        series.scaling?.advice ?? `Reckoned for ${scaling.kind} scaling, against ${against}.`,
      ),
    );
    for (const each of charts) each.redraw();
  };
  return { element, update };
}
