/** The page of `forerun predict --html`. Its data is that of `--json`, so times are seconds. */
import { figures, legend, stackedBar } from "forerun/parts/charts.js";
import { pageData } from "forerun/parts/data.js";
import { largest, make, sum } from "forerun/parts/dom.js";
import { showBytes, showMany, showShare, showTime } from "forerun/parts/format.js";
import { lineChart } from "forerun/parts/lines.js";
import { noteList, showPage } from "forerun/parts/shell.js";
import { Table, quantity } from "forerun/parts/table.js";

/** @typedef {Record<string, number>} Split */
/** @typedef {{split: Split, critical_path: Split}} Outcome */
/** @typedef {Outcome & {value: string, number: number | null, predicted_s: number}} Point */
/** @typedef {{where: string, baseline_s: number, predicted_s: number}} Call */

/**
 * @type {Outcome & {command: string | null, ranks: number, baseline_s: number, predicted_s: number,
 *   baseline: Outcome, changes: string[], assumptions: string[], critical_calls: Call[],
 *   sweep?: {knob: string, points: Point[]},
 *   latency_tolerance?: {slowdown: number, added_latency_s: number | null}[]}}
 */
const prediction = pageData();

const PARTS = [
  { key: "compute_s", name: "compute", colour: "blue" },
  { key: "waiting_s", name: "waiting", colour: "orange" },
  { key: "transfer_s", name: "transfer", colour: "green" },
  { key: "files_s", name: "files", colour: "purple" },
  { key: "other_calls_s", name: "threads and devices", colour: "grey" },
  { key: "noise_s", name: "noise", colour: "yellow" },
  { key: "startup_s", name: "start-up", colour: "slate" },
];

/** @param {number} seconds */
const showSeconds = (seconds) => showTime(seconds * 1e9);
/** @param {number} ratio */
const showChange = (ratio) =>
  ratio >= 2 ? `${ratio.toFixed(1)}×` : (ratio < 1 ? "−" : "+") + showShare(Math.abs(ratio - 1));
/** @param {Split[]} splits */
const partsOf = (splits) => PARTS.filter(({ key }) => splits.some((split) => split[key] > 0));

/**
 * @param {string} id
 * @param {string} heading
 * @param {{name: string, seconds: number, split: Split}[]} rows
 * @param {number} reference The time that changes are measured from, or 0.
 */
function splitTable(id, heading, rows, reference) {
  const longest = largest(rows.map(({ split }) => sum(Object.values(split))));
  /** @param {Split} split */
  const bar = (split) =>
    stackedBar(
      PARTS.map(({ key, name, colour }) => ({
        name: `${name}: ${showSeconds(split[key])}`,
        colour,
        value: split[key],
      })),
      longest,
    );
  /** @type {Table<number>} */
  const table = new Table(id, heading);
  table.show(
    [
      { label: heading, value: (i) => i, show: (i) => rows[i].name },
      quantity("runtime", (i) => rows[i].seconds, showSeconds),
      reference > 0 && quantity("change", (i) => rows[i].seconds / reference, showChange),
      { label: "", style: "wide", show: (i) => bar(rows[i].split) },
    ],
    rows.map((_, i) => i),
  );
  return [table.element, legend(partsOf(rows.map(({ split }) => split)))];
}

function callTable() {
  /** @type {Table<Call>} */
  const table = new Table("calls", "-predicted");
  table.show(
    [
      { label: "call on the critical path", value: ({ where }) => where, style: "wide" },
      quantity("recorded", (call) => call.baseline_s, showSeconds),
      quantity("predicted", (call) => call.predicted_s, showSeconds),
    ],
    prediction.critical_calls,
  );
  return table.element;
}

function verdict() {
  const { baseline, baseline_s: before, predicted_s: after, changes } = prediction;
  const rows = [
    { name: "mean rank, recorded", seconds: before, split: baseline.split },
    { name: "mean rank, predicted", seconds: after, split: prediction.split },
    { name: "critical path, recorded", seconds: before, split: baseline.critical_path },
    { name: "critical path, predicted", seconds: after, split: prediction.critical_path },
  ];
  const headline = changes.length
    ? `${showSeconds(after)} instead of ${showSeconds(before)}`
    : `${showSeconds(before)} as recorded`;
  return make(
    "section",
    { class: "card stack" },
    make(
      "div",
      {},
      make("h1", {}, headline),
      changes.map((change) => make("p", { class: "muted" }, `with ${change}`)),
    ),
    splitTable("split", "time", changes.length ? rows : [rows[0], rows[2]], 0),
    prediction.critical_calls.length > 0 && callTable(),
  );
}

/**
 * @param {string} knob
 * @param {Point[]} points
 */
function sweepChart(knob, points) {
  const sorted = [...points].sort((a, b) => Number(a.number) - Number(b.number));
  const xs = sorted.map(({ number }) => Number(number));
  /** @type {Record<string, (value: number) => string>} */
  const writers = { latency: showSeconds, bandwidth: (value) => `${showBytes(value)}/s` };
  const parts = partsOf(sorted.map(({ split }) => split)).map(({ key, name, colour }) => ({
    name,
    colour,
    ys: sorted.map(({ split }) => split[key]),
  }));
  return lineChart(`The predicted runtime by ${knob}`, () => ({
    xs,
    lines: [{ name: "runtime", colour: "ink", ys: sorted.map((at) => at.predicted_s) }, ...parts],
    x: {
      title: points[0].value.startsWith("+") ? "added latency" : knob,
      show: writers[knob] ?? ((value) => String(Number(value.toPrecision(3)))),
      isLog: xs[0] > 0 && xs[xs.length - 1] >= 10 * xs[0],
    },
    y: { title: "time", show: showSeconds, isLog: false },
  })).element;
}

/** @param {{knob: string, points: Point[]}} sweep */
function sweepCard({ knob, points }) {
  const rows = points.map(({ value, predicted_s, split }) => ({
    name: value,
    seconds: predicted_s,
    split,
  }));
  const isNumeric = points.length > 1 && points.every(({ number }) => number !== null);
  const tolerances = prediction.latency_tolerance ?? [];
  return make(
    "section",
    { class: "card stack" },
    make("h2", {}, `By ${knob}`),
    isNumeric && sweepChart(knob, points),
    splitTable("sweep", knob, rows, prediction.predicted_s),
    tolerances.length > 0 &&
      figures(
        tolerances.map(({ slowdown, added_latency_s: added }) => [
          added === null ? "never" : `+${showSeconds(added)}`,
          `of latency slows it by ${Math.round(100 * slowdown)}%`,
        ]),
      ),
  );
}

showPage(
  prediction.command ?? "",
  [showMany(prediction.ranks, "rank")],
  verdict(),
  prediction.sweep && sweepCard(prediction.sweep),
  make(
    "section",
    { class: "card stack" },
    make("h2", {}, "Assumptions"),
    noteList(prediction.assumptions),
  ),
);
