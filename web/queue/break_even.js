/** The gain of relaxed placement as the slowdown grows. */
import { make } from "forerun/parts/dom.js";
import { showShare } from "forerun/parts/format.js";
import { markLegend } from "forerun/parts/plot.js";
import { axisAround, chart } from "forerun/queue/chart.js";
import { showGain, study } from "forerun/queue/model.js";

/** @returns {import("forerun/parts/shell.js").Panel} */
export function breakEvenPanel() {
  const curve = study.break_even?.curve ?? [];
  const even = study.break_even?.slowdown ?? null;
  /** @type {[number, number][]} */
  const points = curve.map(({ slowdown, gain }) => [slowdown, gain]);
  const x = axisAround(
    points.map(([slowdown]) => slowdown),
    showShare,
    "slowdown of a relaxed job",
  );
  const y = axisAround(
    points.map(([, gain]) => gain),
    showGain,
    "Gain in response over strict placement",
  );
  /** @param {import("forerun/parts/plot.js").Plot} plot */
  const draw = (plot) => {
    plot.rule(plot.left, Math.round(plot.y.at(0)), plot.right - plot.left, 1, "ink");
    if (study.slowdown)
      plot.upright(study.slowdown.mean, { colour: "orange", width: 2, dash: [6, 4] });
    plot.line(points, { colour: "blue", width: 2 });
    for (const point of points) plot.mark(point, "dot", { colour: "ink" });
    if (even !== null) plot.mark([even, 0], "ring", { colour: "mark" }, 6);
  };
  const { surface } = chart(
    "The break-even curve",
    340,
    () => ({ x, y }),
    draw,
    (at) => {
      const [slowdown, gain] = points.reduce((a, b) =>
        Math.abs(b[0] - at) < Math.abs(a[0] - at) ? b : a,
      );
      return { title: `${showShare(slowdown)} slower`, rows: [["gain", showGain(gain)]] };
    },
  );
  const key = markLegend([
    ["dot", "a replay"],
    even !== null && ["ring", "break-even"],
    ["dashed", "the mean of --slowdown"],
  ]);
  return {
    element: make(
      "div",
      { class: "stack" },
      make("p", {}, study.break_even_words),
      surface.element,
      key,
    ),
  };
}
