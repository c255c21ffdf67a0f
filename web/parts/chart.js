/** A plot on a canvas, with a tip under the pointer; and the common kinds, lines and bars. */
import { Surface } from "forerun/parts/canvas.js";
import { keyed, legend } from "forerun/parts/charts.js";
import { largest, make } from "forerun/parts/dom.js";
import { Plot } from "forerun/parts/plot.js";
import { addTip } from "forerun/parts/tooltip.js";

/** @typedef {import("forerun/parts/scale.js").Axis} Axis */
/** @typedef {Omit<Axis, "low" | "high"> & {title: string}} OpenAxis The data gives its ends. */

/**
 * A chart as it was last drawn. Places are pixels; `plot.x` has `nearest` and `valueAt` for them.
 * @typedef {object} Drawn
 * @property {Plot} plot
 * @property {(x: number, y: number) => import("forerun/parts/tooltip.js").Tip | null} tip
 * @property {(x: number, y: number) => void} [click]
 * @property {(from: number, to: number) => void} [drag] Across, with the smaller first.
 */
/** @typedef {(pen: CanvasRenderingContext2D, width: number, height: number) => Drawn} Painter */

/** A hand that clicks moves by up to this much. */
const CLICK_PIXELS = 5;
/** Of a linear axis, the share that is left free beyond the data. */
const MARGIN = 0.08;

/**
 * It is painted again when its size or the theme changes, and by `redraw`.
 * @param {string} name For those who cannot see it.
 * @param {number} height
 * @param {Painter} paint
 */
export function chart(name, height, paint) {
  /** @type {Drawn | undefined} */
  let drawn;
  let from = NaN;
  const surface = new Surface(name, (...where) => (drawn = paint(...where)));
  const { element } = surface;
  surface.setHeight(height);
  addTip(element, (x, y) => (drawn?.plot.holds(x, y) ? drawn.tip(x, y) : null));
  element.addEventListener("click", ({ offsetX: x, offsetY: y }) => {
    if (drawn?.plot.holds(x, y)) drawn.click?.(x, y);
  });
  element.addEventListener("pointerdown", ({ offsetX, pointerId }) => {
    from = offsetX;
    if (drawn?.drag) element.setPointerCapture(pointerId);
  });
  element.addEventListener("pointerup", ({ offsetX: to }) => {
    if (Math.abs(to - from) > CLICK_PIXELS) drawn?.drag?.(Math.min(from, to), Math.max(from, to));
    from = NaN;
  });
  return surface;
}

/**
 * A linear axis that holds the values and `origin`.
 * @param {number[]} values
 * @param {(value: number) => string} show
 * @param {string} title
 * @returns {Axis}
 */
export function axisAround(values, show, title, origin = 0) {
  const below = largest(values.map((value) => origin - value));
  const above = largest(values.map((value) => value - origin));
  const margin = MARGIN * (below + above) || 0.01;
  const [low, high] = [origin - (below && below + margin), origin + above + margin];
  return { low, high, isLog: false, show, title };
}

/**
 * A point may have a range, such as that of its runs, which is drawn as a bar.
 * @typedef {{x: number, y: number, low?: number, high?: number}} Point
 */
/**
 * Its points ascend in x. With `dash` it is a thin line of reference, without dots.
 * @typedef {{name: string, colour: string, dash?: number[], points: Point[]}} Line
 */
/**
 * A linear y holds its `origin`, or else 0.
 * @typedef {{lines: Line[], x: OpenAxis, y: OpenAxis & {origin?: number}}} Lines
 */

/**
 * @param {Lines["y"]} y
 * @param {number[]} values
 * @returns {Axis}
 */
function heightAxis(y, values) {
  if (!y.isLog) return axisAround(values, y.show, y.title, y.origin);
  const most = largest(values) || 1;
  const least = values.reduce((a, b) => (b > 0 && b < a ? b : a), most);
  return { ...y, low: least / 1.5, high: most * 1.5 };
}

/**
 * @param {Plot} plot
 * @param {Line} line
 */
function drawLine(plot, { colour, dash, points }) {
  /** @param {number} y */
  const isDrawn = (y) => y > 0 || !plot.y.axis.isLog;
  plot.line(
    points.map(({ x, y }) => [x, isDrawn(y) ? y : NaN]),
    { colour, dash, width: dash ? 1 : 2 },
  );
  for (const { x, y, low = y, high = y } of dash ? [] : points.filter(({ y }) => isDrawn(y))) {
    plot.line(
      [low, high].map((end) => [x, end]),
      { colour, width: 5, alpha: 0.3 },
    );
    plot.mark([x, y], "dot", { colour });
  }
}

/**
 * Lines with their legend. The tip has the points at the nearest x.
 * @param {string} name
 * @param {() => Lines} describe Is asked for each drawing.
 */
export function lineChart(name, describe, height = 340) {
  const surface = chart(name, height, (pen, width) => {
    const { lines, x, y } = describe();
    const all = lines.flatMap(({ points }) => points);
    const xs = all.map((point) => point.x).sort((a, b) => a - b);
    const [low, high] = [xs[0], xs[xs.length - 1]];
    const heights = all.flatMap((point) => [point.low ?? point.y, point.high ?? point.y]);
    const plot = new Plot(pen, {
      width,
      height,
      x: { ...x, low, high: high > low ? high : 2 * low || 1 },
      y: heightAxis(y, heights),
    });
    for (const line of lines) drawLine(plot, line);
    /** @param {Point} point */
    const showPoint = ({ y: value, low, high = value }) =>
      y.show(value) + (low === undefined ? "" : ` (${y.show(low)} to ${y.show(high)})`);
    /** @type {Drawn["tip"]} */
    const tip = (across) => {
      const nearest = plot.x.nearest(xs, across);
      const found = lines.flatMap((line) =>
        line.points.filter((point) => point.x === nearest).map((point) => ({ line, point })),
      );
      return {
        title: `${x.title}: ${x.show(nearest)}`,
        rows: found.map(({ line, point }) => [keyed(line.colour, line.name), showPoint(point)]),
      };
    };
    return { plot, tip };
  });
  const element = make("div", { class: "stack" }, surface.element, legend(describe().lines));
  return { element, update: () => surface.draw() };
}

/**
 * Groups of bars, with one of each series in a group.
 * @param {string} title Of the values.
 * @param {{title: string, names: string[]}} groups
 * @param {{name: string, colour: string, values: number[]}[]} series
 * @param {(value: number) => string} show
 */
export function barChart(title, groups, series, show) {
  const { names } = groups;
  /** @type {Axis} */
  const x = {
    low: -0.5,
    high: names.length - 0.5,
    isLog: false,
    isWhole: true,
    show: (at) => names[Math.round(Math.min(at, names.length - 1))] ?? "",
    title: groups.title,
  };
  const heights = series.flatMap(({ values }) => values);
  const y = axisAround(heights, show, title);
  const step = 0.7 / series.length;
  return chart(`${title} by ${groups.title}`, 280, (pen, width, height) => {
    const plot = new Plot(pen, { width, height, x, y, inset: 0 });
    series.forEach(({ colour, values }, s) =>
      values.forEach((value, i) => {
        const [left, right] = [s, s + 0.92].map((at) => plot.x.at(i - 0.35 + at * step));
        plot.rule(left, plot.y.at(0), right - left, plot.y.at(value) - plot.y.at(0), colour);
      }),
    );
    plot.level(0, "ink");
    /** @type {Drawn["tip"]} */
    const tip = (across) => {
      const i = plot.x.nearest([...names.keys()], across);
      return {
        title: names[i],
        detail: groups.title,
        rows: series.map(({ name, values }) => [name, show(values[i])]),
      };
    };
    return { plot, tip };
  }).element;
}
