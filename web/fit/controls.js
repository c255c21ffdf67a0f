/** Beside the charts: the choice of a series, a slider for each parameter, and the estimate there. */
import {
  estimateAt,
  isSame,
  metrics,
  moved,
  parameters,
  seriesOf,
  targets,
  within,
} from "forerun/fit/model.js";
import { chosenPoint, chosenSeries, choosing } from "forerun/fit/view.js";
import {
  INTERPOLATED,
  metricName,
  regionName,
  showDigits,
  showEstimate,
  showInterval,
  showNumber,
} from "forerun/fit/words.js";
import { figures } from "forerun/parts/charts.js";
import { fill, make } from "forerun/parts/dom.js";
import { showCount, showShare } from "forerun/parts/format.js";
import * as state from "forerun/parts/state.js";
import { pairs } from "forerun/parts/tooltip.js";

function seriesChoice() {
  const metric = make(
    "select",
    {
      "aria-label": "Metric",
      change: () => {
        const all = seriesOf(metrics[metric.selectedIndex]);
        state.set(choosing(all.find(({ region }) => region === chosenSeries().region) ?? all[0]));
      },
    },
    metrics.map((name) => make("option", {}, metricName(name))),
  );
  const region = make("select", {
    "aria-label": "Region",
    change: () => state.set(choosing(seriesOf(chosenSeries().metric)[region.selectedIndex])),
  });
  state.watch(["metric", "region"], () => {
    const series = chosenSeries();
    const all = seriesOf(series.metric);
    fill(
      region,
      all.map((each) => make("option", {}, regionName(each))),
    );
    metric.selectedIndex = metrics.indexOf(series.metric);
    region.selectedIndex = all.indexOf(series);
  });
  return make(
    "div",
    { class: "choices" },
    metrics.length > 1 && [make("span", { class: "muted" }, "Metric"), metric],
    make("span", { class: "muted" }, "Region"),
    region,
  );
}

/**
 * Its track is darker over the measured range.
 * @param {import("forerun/fit/model.js").Parameter} parameter
 * @param {number} d
 */
function slider({ name, stops, least, most }, d) {
  /** @param {number} value */
  const indexOf = (value) => stops.findIndex((stop) => stop >= value);
  const [from, to] = [least, most].map((value) => (100 * indexOf(value)) / (stops.length - 1));
  const input = make("input", {
    type: "range",
    min: 0,
    max: stops.length - 1,
    "aria-label": name,
    style: `--from:${from}%;--to:${to}%`,
    input: () => state.glide({ at: moved(chosenPoint(), d, stops[input.valueAsNumber]).join() }),
  });
  const shown = make("b");
  state.watch(["at"], () => {
    const value = chosenPoint()[d];
    input.valueAsNumber = indexOf(value);
    input.setAttribute("aria-valuetext", (shown.textContent = showNumber(value)));
  });
  const range = least < most ? `${showNumber(least)} to` : "only at";
  return make(
    "div",
    { class: "slider" },
    make("span", {}, `${name} = `, shown),
    make("span", { class: "muted small" }, `measured ${range} ${showNumber(most)}`),
    stops.length > 1 && input,
  );
}

function readout() {
  const [series, point] = [chosenSeries(), chosenPoint()];
  const estimate = estimateAt(series, point);
  const asked = series.predictions[targets.findIndex((target) => isSame(target, point))];
  const remarks = [
    ...(isSame(point, within(series, point)) ? [] : ["extrapolated"]),
    ...(asked?.remarks?.split("; ") ?? []),
    ...(estimate.isExact ? [] : [INTERPOLATED]),
  ];
  return [
    figures([
      [showEstimate(series, estimate), "best estimate"],
      [showInterval(series, estimate), "90% interval"],
    ]),
    make(
      "div",
      { class: "row remarks" },
      remarks.map((remark) => make("span", { class: "chip" }, remark)),
    ),
  ];
}

function quality() {
  const { formula, unit, coefficients, error, noise, points, measurements, outliers } =
    chosenSeries();
  /** @type {[string, string][]} */
  const rows = Object.entries(coefficients).map(([name, range]) => {
    const [value, low, high] = [range.value, range.low, range.high].map((each) =>
      each === null ? "any" : showDigits(each, 4),
    );
    return [`${name} = ${value}`, `${low} to ${high}`];
  });
  if (error !== null) rows.push(["error at the measured points", showShare(error)]);
  if (noise !== null) rows.push(["noise of one repetition", showShare(noise)]);
  rows.push(["points", showCount(points)], ["measurements", showCount(measurements)]);
  if (outliers) rows.push(["slow outliers dropped", showCount(outliers)]);
  return [
    make("h3", {}, unit ? `Formula, in ${unit}` : "Formula"),
    make("pre", { class: "formula" }, formula.replaceAll("; ", "\n")),
    pairs(rows),
  ];
}

export function controls() {
  const estimate = make("div", { id: "estimate", class: "stack" });
  const formula = make("div", { id: "formula", class: "stack" });
  state.watch(["metric", "region", "at"], () => fill(estimate, readout()));
  state.watch(["metric", "region"], () => fill(formula, quality()));
  return make(
    "aside",
    { class: "card stack" },
    seriesChoice(),
    parameters.map(slider),
    estimate,
    formula,
  );
}
