/** The regions of a metric on top of each other, to show which takes over. */
import {
  alongChoice,
  HEIGHT,
  heldFixed,
  markExtrapolation,
  named,
  moveSliders,
  parameterAxis,
  pointFinder,
  reachChoice,
  scaleChoice,
  tickWriter,
} from "forerun/fit/axes.js";
import { estimateAt, moved, parameters, partsOf, start, takeover } from "forerun/fit/model.js";
import { along, chosenPoint, chosenSeries, stopsInView } from "forerun/fit/view.js";
import { INTERPOLATED, metricName, showNumber, showPoint, showValue } from "forerun/fit/words.js";
import { label } from "forerun/parts/canvas.js";
import { keyed, legend } from "forerun/parts/charts.js";
import { chart } from "forerun/parts/chart.js";
import { fill, largest, make, sum } from "forerun/parts/dom.js";
import { showMany, showShare } from "forerun/parts/format.js";
import { Plot } from "forerun/parts/plot.js";
import { choice, empty } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { inkOn } from "forerun/parts/theme.js";

/** @typedef {import("forerun/fit/model.js").Series} Series */
/** @typedef {{name: string, colour: string, members: Series[]}} Layer */

const COLOURS = ["blue", "orange", "green", "purple", "sky", "yellow", "slate"];

/**
 * @param {Series[]} parts
 * @param {number[]} point
 */
export const costOf = (parts, point) =>
  sum(parts.map((part) => Math.max(estimateAt(part, point).value || 0, 0)));

/**
 * The regions with the largest share at the start or at either end of the data, which count half,
 * and the rest as one. The sliders change no colour.
 * @param {string} metric
 * @returns {Layer[]}
 */
export function layersOf(metric) {
  const parts = partsOf(metric);
  const points = [start, parameters.map(({ least }) => least), parameters.map(({ most }) => most)];
  const totals = points.map((point) => costOf(parts, point));
  const ranked = parts
    .map((part) => ({
      part,
      share: largest(points.map((at, i) => ((i ? 1 : 2) * costOf([part], at)) / totals[i])),
    }))
    .sort((a, b) => b.share - a.share)
    .map(({ part }) => part);
  const rest = ranked.slice(COLOURS.length);
  const layers = parts
    .filter((part) => !rest.includes(part))
    .map((part, i) => ({ name: part.region, colour: COLOURS[i], members: [part] }));
  const name = rest.length > 1 ? showMany(rest.length, "other") : rest[0]?.region;
  return rest.length ? [...layers, { name, colour: "grey", members: rest }] : layers;
}

/** @param {NonNullable<ReturnType<typeof takeover>>} change */
const tellTakeover = ({ from, to, after, by, isSure }, d = along()) =>
  `${to.region} takes over from ${from.region} between ${parameters[d].name}=${showNumber(after)} and ${showNumber(by)}${isSure ? "" : ", though their intervals overlap"}`;

/**
 * Writes a layer's name where the layer is thickest.
 * @param {Plot} plot
 * @param {Layer} layer
 * @param {[number, number, number][]} band
 */
function nameLayer(plot, { name, colour }, band) {
  const width = Math.min(plot.pen.measureText(name).width + 1, 260);
  const edges = band.map(([x, low, high]) => [plot.x.at(x), plot.y.at(low), plot.y.at(high)]);
  let best = { room: 15, x: NaN, y: NaN };
  for (let x = plot.left + 10; x + width + 10 < plot.right; x += 12) {
    const under = edges.filter(
      (_, i) => (edges[i + 1] ?? edges[i])[0] >= x && (edges[i - 1] ?? edges[i])[0] <= x + width,
    );
    const bottom = Math.min(...under.map((edge) => edge[1]));
    const top = Math.max(...under.map((edge) => edge[2]));
    if (bottom - top > best.room) best = { room: bottom - top, x, y: (bottom + top) / 2 };
  }
  label(plot.pen, name, best.x, best.y, { colour: inkOn(colour), width });
}

/** @type {import("forerun/parts/chart.js").Painter} */
function paint(pen, width, height) {
  const [series, point, d] = [chosenSeries(), chosenPoint(), along()];
  const [layers, stops] = [layersOf(series.metric), stopsInView(d)];
  const costs = stops.map((x) => layers.map(({ members }) => costOf(members, moved(point, d, x))));
  const isShare = state.get("stack") !== "sum";
  const y = {
    low: 0,
    high: isShare ? 1 : 1.05 * largest(costs.map(sum)) || 1,
    isLog: false,
    show: isShare ? showShare : tickWriter(series),
    title: (isShare ? "share of " : "") + metricName(series.metric) + heldFixed(),
  };
  const plot = new Plot(pen, { width, height, x: parameterAxis(d, stops), y, inset: 0 });
  const bands = layers.map(({ colour }, k) => {
    /** @type {[number, number, number][]} */
    const band = stops.map((x, i) => {
      const whole = isShare ? sum(costs[i]) : 1;
      return [x, sum(costs[i].slice(0, k)) / whole, sum(costs[i].slice(0, k + 1)) / whole];
    });
    plot.band(band, { colour });
    plot.line(
      band.map(([x, low]) => [x, low]),
      { colour: "card" },
    );
    return band;
  });
  markExtrapolation(plot, series, d, 0.45);
  plot.upright(point[d], { colour: "ink", width: 1.5 });
  layers.forEach((layer, k) => nameLayer(plot, layer, bands[k]));
  const pointAt = pointFinder(plot, d, stops);
  /** @param {number} x */
  const tip = (x) => {
    const here = costs[stops.indexOf(pointAt(x)[d])];
    /** @type {[HTMLElement, string][]} */
    const rows = layers.map(({ name, colour }, k) => [
      keyed(colour, name),
      `${showValue(series, here[k])} · ${showShare(here[k], sum(here))}`,
    ]);
    const isExact = partsOf(series.metric).every((part) => estimateAt(part, pointAt(x)).isExact);
    return {
      title: showPoint(pointAt(x)),
      detail: isExact ? "" : INTERPOLATED,
      rows: rows.reverse(),
    };
  };
  return { plot, click: (x) => moveSliders(pointAt(x)), tip };
}

export function regionsPanel() {
  const surface = chart("The regions, stacked", HEIGHT, paint);
  const [key, element] = [make("div", { class: "stack" }), make("div")];
  const tools = [
    alongChoice(),
    scaleChoice("x"),
    named("Stack", choice("stack", { share: "Shares", sum: "Sum" })),
    reachChoice(),
  ];
  const body = make(
    "div",
    { class: "stack" },
    make("div", { class: "row tools" }, tools),
    surface.element,
    key,
  );
  const update = () => {
    const { metric } = chosenSeries();
    if (partsOf(metric).length < 2) return fill(element, empty("This metric has no two regions."));
    if (element.firstChild !== body) fill(element, body);
    const change = takeover(partsOf(metric), chosenPoint(), along(), largest(stopsInView(along())));
    fill(
      key,
      legend(layersOf(metric)),
      make(
        "p",
        { class: "small muted" },
        change && `By the best estimates, ${tellTakeover(change)}. `,
        "Where a region's values include those of what it calls, so does the sum.",
      ),
    );
    surface.redraw();
  };
  state.watch(["stack"], () => surface.redraw());
  return { element, update };
}
