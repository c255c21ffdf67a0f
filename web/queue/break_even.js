/** The gain of relaxed placement as the slowdown grows. */
import { axisAround, chart } from "forerun/parts/chart.js";
import { showShare } from "forerun/parts/format.js";
import { markLegend, Plot } from "forerun/parts/plot.js";
import { showGain, study } from "forerun/queue/model.js";

export function breakEvenChart() {
  const curve = study.break_even?.curve ?? [];
  const even = study.break_even?.slowdown ?? null;
  const slowdowns = curve.map(({ slowdown }) => slowdown);
  const gains = curve.map(({ gain }) => gain);
  const x = axisAround(slowdowns, showShare, "slowdown of a relaxed job");
  const y = axisAround(gains, showGain, "Gain in response over strict placement");
  /** @type {[number, number][]} */
  const points = curve.map(({ slowdown, gain }) => [slowdown, gain]);
  const { element } = chart("The break-even curve", 340, (pen, width, height) => {
    const plot = new Plot(pen, { width, height, x, y });
    plot.level(0, "ink");
    if (study.slowdown)
      plot.upright(study.slowdown.mean, { colour: "orange", width: 2, dash: [6, 4] });
    plot.line(points, { colour: "blue", width: 2 });
    for (const point of points) plot.mark(point, "dot", { colour: "ink" });
    if (even !== null) plot.mark([even, 0], "ring", { colour: "mark" }, 6);
    /** @type {import("forerun/parts/chart.js").Drawn["tip"]} */
    const tip = (across) => {
      const { slowdown, gain } = curve[slowdowns.indexOf(plot.x.nearest(slowdowns, across))];
      return { title: `${showShare(slowdown)} slower`, rows: [["gain", showGain(gain)]] };
    };
    return { plot, tip };
  });
  const key = markLegend([
    ["dot", "a replay"],
    even !== null && ["ring", "break-even"],
    ["dashed", "the mean of --slowdown"],
  ]);
  return [element, key];
}
