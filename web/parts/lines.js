/** A chart of a few lines over the same x values, with a tip for the nearest. */
import { Surface } from "forerun/parts/canvas.js";
import { keyed, legend } from "forerun/parts/charts.js";
import { largest, make } from "forerun/parts/dom.js";
import { Plot } from "forerun/parts/plot.js";
import { addTip } from "forerun/parts/tooltip.js";

/**
 * @typedef {object} Lines
 * @property {number[]} xs ascending
 * @property {{name: string, colour: string, ys: number[]}[]} lines
 * @property {{title: string, show: (value: number) => string, isLog: boolean, isBinary?: boolean}} x
 * @property {{title: string, show: (value: number) => string, isLog: boolean}} y
 */

/**
 * @param {number[]} values
 * @param {boolean} isLog
 */
function rangeOf(values, isLog) {
  const most = largest(values) || 1;
  const least = values.reduce((a, b) => (b > 0 && b < a ? b : a), most);
  return isLog ? { low: least / 1.5, high: most * 1.5 } : { low: 0, high: 1.08 * most };
}

/**
 * @param {string} name
 * @param {() => Lines} describe Is asked for each drawing.
 */
export function lineChart(name, describe) {
  /** @type {Plot | undefined} */
  let plot;
  const surface = new Surface(name, (pen, width, height) => {
    const { xs, lines, x, y } = describe();
    const [low, high] = [xs[0], xs[xs.length - 1]];
    const heights = lines.flatMap(({ ys }) => ys);
    const drawn = new Plot(pen, {
      width,
      height,
      x: { ...x, low, high: high > low ? high : 2 * low || 1 },
      y: { ...y, ...rangeOf(heights, y.isLog) },
    });
    for (const { colour, ys } of lines) {
      /** @type {[number, number][]} */
      const points = xs.map((at, i) => [at, y.isLog && !ys[i] ? NaN : ys[i]]);
      drawn.line(points, { colour, width: 2 });
      for (const point of points) if (!Number.isNaN(point[1])) drawn.mark(point, "dot", { colour });
    }
    plot = drawn;
  });
  surface.setHeight(340);
  addTip(surface.element, (across, down) => {
    if (!plot?.holds(across, down)) return null;
    const { xs, lines, x, y } = describe();
    const distances = xs.map((at) => Math.abs((plot?.x.at(at) ?? 0) - across));
    const nearest = distances.indexOf(Math.min(...distances));
    return {
      title: `${x.title}: ${x.show(xs[nearest])}`,
      rows: lines.map((line) => [keyed(line.colour, line.name), y.show(line.ys[nearest])]),
    };
  });
  const element = make("div", { class: "stack" }, surface.element, legend(describe().lines));
  return { element, update: () => surface.draw() };
}
