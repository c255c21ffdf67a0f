/** What the nodes do over time, in each scenario. A drag zooms all charts. */
import { axisAround, chart } from "forerun/parts/chart.js";
import { keyed, legend } from "forerun/parts/charts.js";
import { largest, make } from "forerun/parts/dom.js";
import { showCount, showShare } from "forerun/parts/format.js";
import { Plot } from "forerun/parts/plot.js";
import { button } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { colourOf, nameOf, scenarios, showMoment, STATES, study } from "forerun/queue/model.js";

/** @typedef {import("forerun/queue/model.js").Scenario} Scenario */

const length = largest(scenarios.map((scenario) => scenario.makespan_s));
const [unit, unitName] =
  length > 3e5 ? [86400, "days"] : length > 2e4 ? [3600, "hours"] : [60, "minutes"];

/** @returns {import("forerun/parts/scale.js").Axis} */
function timeAxis() {
  const zoom = state.getNumbers("time", 2);
  const [low, high] = zoom && zoom[0] < zoom[1] ? zoom : [0, length];
  /** @param {number} value */
  const show = (value) => String(Number(value.toPrecision(6)));
  return {
    low: low / unit,
    high: high / unit,
    isLog: false,
    show,
    title: `${unitName} since the first job`,
  };
}

/**
 * @param {Scenario} scenario
 * @param {number} at In the axis's unit.
 */
const stepAt = ({ steps, step_s }, at) => steps[Math.floor((at * unit) / step_s)];

/**
 * The corners of a line that is level within each step.
 * @param {Scenario} scenario
 * @param {(step: number[]) => number} height
 * @returns {[number, number][]}
 */
function stairs({ steps, step_s, makespan_s }, height) {
  return steps.flatMap((step, i) => [
    [(i * step_s) / unit, height(step)],
    [Math.min((i + 1) * step_s, makespan_s) / unit, height(step)],
  ]);
}

/**
 * @param {import("forerun/parts/scale.js").Axis} y
 * @param {(plot: Plot) => void} draw
 * @param {(at: number) => import("forerun/parts/tooltip.js").Tip | null} describe In the axis's unit.
 */
function timeChart(y, draw, describe) {
  const surface = chart(y.title ?? "", 210, (pen, width, height) => {
    const plot = new Plot(pen, { width, height, x: timeAxis(), y, inset: 0 });
    draw(plot);
    return {
      plot,
      tip: (x) => describe(plot.x.valueAt(x)),
      drag: (...ends) =>
        state.go({ time: ends.map((x) => Math.round(plot.x.valueAt(x) * unit)).join() }),
    };
  });
  state.watch(["time"], () => surface.redraw());
  return surface.element;
}

/** @param {Scenario} scenario */
function nodesChart(scenario) {
  const { nodes } = study.machine;
  const y = {
    low: 0,
    high: 1,
    isLog: false,
    show: showShare,
    title: `Nodes, placed ${nameOf(scenario)}`,
  };
  /** @param {Plot} plot */
  const draw = (plot) => {
    for (let top = STATES.length; top > 0; top--) {
      const line = stairs(scenario, (step) => step.slice(0, top).reduce((a, b) => a + b) / nodes);
      plot.band(
        line.map(([x, high]) => [x, 0, high]),
        { colour: STATES[top - 1].colour },
      );
    }
  };
  return timeChart(y, draw, (at) => {
    const step = stepAt(scenario, at);
    if (!step) return null;
    return {
      title: showMoment(at * unit),
      detail: "mean nodes",
      rows: STATES.map(({ name, colour }, i) => [keyed(colour, name), showCount(step[i])]),
    };
  });
}

function queueChart() {
  /** @param {number[]} step */
  const waiting = (step) => step[STATES.length];
  const most = largest(scenarios.flatMap(({ steps }) => steps.map(waiting)));
  const y = { ...axisAround([most, 1], showCount, "Waiting jobs"), isWhole: true };
  return timeChart(
    y,
    (plot) =>
      scenarios.forEach((each) => plot.line(stairs(each, waiting), { colour: colourOf(each) })),
    (at) => ({
      title: showMoment(Math.max(at, 0) * unit),
      detail: "mean waiting jobs",
      rows: scenarios.map((each) => [
        keyed(colourOf(each), nameOf(each)),
        (stepAt(each, at)?.[STATES.length] ?? 0).toFixed(1),
      ]),
    }),
  );
}

export function occupancyCard() {
  const occurring = STATES.filter((_, i) =>
    scenarios.some(({ steps }) => steps.some((step) => step[i])),
  );
  const tools = make(
    "div",
    { class: "row" },
    legend(occurring),
    make("span", { class: "muted small push" }, "Drag across a chart to zoom."),
    button("Show all", () => state.go({ time: null })),
  );
  const key = legend(scenarios.map((each) => ({ name: nameOf(each), colour: colourOf(each) })));
  return make(
    "section",
    { class: "card stack", id: "occupancy" },
    make("h2", {}, "Occupancy"),
    tools,
    scenarios.map(nodesChart),
    queueChart(),
    key,
  );
}
