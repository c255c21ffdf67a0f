/** The page of `forerun predict --html`: its result, with bars and a plot from its JSON. */
import { legend, stackedBar } from "forerun/parts/charts.js";
import { pageData } from "forerun/parts/data.js";
import { largest, make, sum } from "forerun/parts/dom.js";
import { showBytes, showSeconds } from "forerun/parts/format.js";
import { lineChart } from "forerun/parts/chart.js";
import { drawTable, sectionCard, sections, showResult } from "forerun/parts/result.js";

/** @typedef {Record<string, number>} Split */
/** @typedef {{split: Split, critical_path: Split}} Outcome */
/** @typedef {Outcome & {value: string, number: number | null, predicted_s: number}} Point */

/**
 * @type {Outcome & {baseline: Outcome, changes: string[], sweep?: {knob: string, points: Point[]},
 *   parts: {key: string, name: string, colour: string}[]}}
 */
const prediction = pageData();
const { parts, baseline, sweep = { knob: "", points: [] } } = prediction;

/** @param {Split[]} splits */
const partsOf = (splits) => parts.filter(({ key }) => splits.some((split) => split[key] > 0));

/**
 * One bar for each split, all to one scale.
 * @param {Split[]} splits
 */
function barsOf(splits) {
  const longest = largest(splits.map((split) => sum(Object.values(split))));
  return splits.map((split) =>
    stackedBar(
      parts.map(({ key, name, colour }) => ({
        name: `${name}: ${showSeconds(split[key])}`,
        colour,
        value: split[key],
      })),
      longest,
    ),
  );
}

function splitBars() {
  const rows = Object.entries({
    "mean rank or thread, recorded": baseline.split,
    "mean rank or thread, predicted": prediction.split,
    "critical path, recorded": baseline.critical_path,
    "critical path, predicted": prediction.critical_path,
  }).filter((_, i) => prediction.changes.length || i % 2 === 0);
  const splits = rows.map(([, split]) => split);
  const lines = barsOf(splits).map((bar, i) =>
    make("tr", {}, make("td", {}, rows[i][0]), make("td", { class: "wide" }, bar)),
  );
  return [make("table", {}, make("tbody", {}, lines)), legend(partsOf(splits))];
}

/** @param {{knob: string, points: Point[]}} sweep */
function sweepChart({ knob, points }) {
  if (points.length < 2 || points.some(({ number }) => number === null)) return null;
  const sorted = [...points].sort((a, b) => Number(a.number) - Number(b.number));
  const xs = sorted.map(({ number }) => Number(number));
  /** @type {Record<string, (value: number) => string>} */
  const writers = { latency: showSeconds, bandwidth: (value) => `${showBytes(value)}/s` };
  const lines = partsOf(sorted.map(({ split }) => split)).map(({ key, name, colour }) => ({
    name,
    colour,
    points: sorted.map(({ split }, i) => ({ x: xs[i], y: split[key] })),
  }));
  const runtimes = sorted.map((at, i) => ({ x: xs[i], y: at.predicted_s }));
  return lineChart(`The predicted runtime by ${knob}`, () => ({
    lines: [{ name: "runtime", colour: "ink", points: runtimes }, ...lines],
    x: {
      title: points[0].value.startsWith("+") ? "added latency" : knob,
      show: writers[knob] ?? ((value) => String(Number(value.toPrecision(3)))),
      isLog: xs[0] > 0 && xs[xs.length - 1] >= 10 * xs[0],
    },
    y: { title: "time", show: showSeconds, isLog: false },
  })).element;
}

const sweepBars = barsOf(sweep.points.map(({ split }) => split));
showResult(
  sectionCard(sections[0], {
    splits: (block) => [splitBars(), drawTable(block)],
    points: (block) => [
      make("h2", {}, `By ${sweep.knob}`),
      sweepChart(sweep),
      drawTable(block, (row) => sweepBars[row]),
    ],
  }),
);
