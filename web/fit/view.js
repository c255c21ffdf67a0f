/** What the reader has chosen, as the URL has it. */
import {
  metrics,
  parameters,
  seriesOf,
  start,
  study,
  targets,
  varying,
} from "forerun/fit/model.js";
import { clamp } from "forerun/parts/dom.js";
import * as state from "forerun/parts/state.js";

/** The URL's parameters that every chart depends on. */
export const KEYS = ["metric", "region", "at", "along", "x", "y", "reach"];

export function chosenSeries() {
  const all = seriesOf(metrics.find((metric) => metric === state.get("metric")) ?? metrics[0]);
  return all.find(({ region }) => region === state.get("region")) ?? all[0];
}

/**
 * The changes to the URL that choose it.
 * @param {{metric: string, region: string}} series
 */
export const choosing = ({ metric, region }) => ({
  metric: metric === metrics[0] ? null : metric,
  region,
});

/** Where the sliders are. */
export const chosenPoint = () =>
  (state.getNumbers("at", parameters.length) ?? start).map((value, d) =>
    clamp(value, parameters[d].stops[0], Math.max(...parameters[d].stops)),
  );

/** The parameter on the horizontal axis. */
export const along = () =>
  varying.find((d) => parameters[d].name === state.get("along")) ?? study.along;

/**
 * The values of a parameter that a chart spans. Unless the reader says otherwise, they end a little
 * beyond the data, the targets and the slider.
 * @param {number} d
 * @param {number} wanted A further value to span.
 */
export function stopsInView(d, wanted = 0) {
  const { stops, least, most } = parameters[d];
  const reach = state.get("reach");
  if (reach === "far") return stops;
  if (reach === "measured") return stops.filter((stop) => stop >= least && stop <= most);
  const end = Math.max(4 * most, wanted, chosenPoint()[d], ...targets.map((at) => 1.5 * at[d]));
  return stops.filter((_, i) => !i || stops[i - 1] < end);
}

/** Brings the charts into sight, once something elsewhere has changed them. */
export function revealCharts() {
  const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
  document.getElementById("explorer")?.scrollIntoView({ block: "nearest", behavior });
}
