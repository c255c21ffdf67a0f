/** The page of `forerun study --html`. Its data is that of `--json`. */
import { Surface } from "forerun/parts/canvas.js";
import { keyed, legend } from "forerun/parts/charts.js";
import { pageData } from "forerun/parts/data.js";
import { largest, make } from "forerun/parts/dom.js";
import { showCount, showMany, showTime } from "forerun/parts/format.js";
import { Plot } from "forerun/parts/plot.js";
import { choice, showPage } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";
import { addTip } from "forerun/parts/tooltip.js";

/** @typedef {{median: number, low: number, high: number}} Spread */
/** @typedef {{program: string, model: string, grain: number, tasks: number, time_s: Spread}} Point */
/** @typedef {Point & {rate_hz: number, duration_s: number, slowdown: Spread, slowdown_alone: number}} Noisy */
/** @typedef {{name: string, colour: string, dash?: number[], points: {x: number, y: Spread}[]}} Series */
/** @typedef {{title: string, show: (value: number) => string}} Axis */

/** @type {{ranks: number, workers: number, repeats: number, noise: Noisy[], teams: (Point & {team: number})[]}} */
const study = pageData();

/** @type {Record<string, string>} */
const MODEL_COLOURS = { bulk: "orange", static: "blue", dynamic: "green" };
const TEAM_COLOURS = ["blue", "orange", "green", "purple", "yellow", "slate"];

/** @param {number} seconds */
const showSeconds = (seconds) => showTime(seconds * 1e9);
/** @param {number} factor */
const showFactor = (factor) => `${factor.toFixed(2)}×`;
/** @param {number} hertz */
const showRate = (hertz) => `${Number(hertz.toPrecision(3))} Hz`;
/** @param {number[]} values */
const distinct = (values) => [...new Set(values)].sort((a, b) => a - b);

/**
 * Medians as lines, and the range of the runs as bars.
 * @param {string} name
 * @param {() => {series: Series[], x: Axis, y: Axis, floor: number}} describe
 */
function spreadChart(name, describe) {
  /** @type {Plot | undefined} */
  let plot;
  const surface = new Surface(name, (pen, width, height) => {
    const { series, x, y, floor } = describe();
    const all = series.flatMap(({ points }) => points);
    const xs = distinct(all.map((point) => point.x));
    const low = all.reduce((least, point) => Math.min(least, point.y.low), floor);
    const high = largest(all.map((point) => point.y.high));
    plot = new Plot(pen, {
      width,
      height,
      x: { ...x, isLog: true, low: xs[0] / 1.2, high: xs[xs.length - 1] * 1.2 },
      y: { ...y, isLog: false, low, high: high + 0.08 * (high - low || 1) },
    });
    for (const { colour, dash, points } of series) {
      plot.line(
        points.map((point) => [point.x, point.y.median]),
        { colour, dash, width: dash ? 1 : 2 },
      );
      for (const point of dash ? [] : points) {
        plot.line(
          [point.y.low, point.y.high].map((end) => [point.x, end]),
          { colour, width: 5, alpha: 0.3 },
        );
        plot.mark([point.x, point.y.median], "dot", { colour });
      }
    }
  });
  surface.setHeight(260);
  addTip(surface.element, (across, down) => {
    if (!plot?.holds(across, down)) return null;
    const { series, x, y } = describe();
    /** @param {number} value */
    const distance = (value) => Math.abs((plot?.x.at(value) ?? 0) - across);
    const nearest = series
      .flatMap(({ points }) => points.map((point) => point.x))
      .reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return {
      title: `${x.title}: ${x.show(nearest)}`,
      rows: series
        .flatMap((line) => line.points.map((point) => ({ line, point })))
        .filter(({ point }) => point.x === nearest)
        .map(({ line, point }) => [
          keyed(line.colour, line.name),
          `${y.show(point.y.median)} (${y.show(point.y.low)} to ${y.show(point.y.high)})`,
        ]),
    };
  });
  return surface;
}

/**
 * @param {Noisy[]} points Those with noise, of one program and grain.
 * @param {number} rate
 */
function slowdowns(points, rate) {
  const shown = points.filter((point) => point.rate_hz === rate);
  shown.sort((a, b) => a.duration_s - b.duration_s);
  /** @type {Series[]} */
  const series = Object.entries(MODEL_COLOURS).map(([model, colour]) => ({
    name: model,
    colour,
    points: shown
      .filter((point) => point.model === model)
      .map((point) => ({ x: point.duration_s, y: point.slowdown })),
  }));
  const alone = shown
    .filter((point) => point.model === shown[0].model)
    .map(({ duration_s: x, slowdown_alone: y }) => ({ x, y: { median: y, low: y, high: y } }));
  return {
    series: [...series, { name: "a worker alone", colour: "muted", dash: [4, 4], points: alone }],
    x: { title: "length of an interruption", show: showSeconds },
    y: { title: `slowdown at ${showRate(rate)}`, show: showFactor },
    floor: 1,
  };
}

/** @param {string} program */
function noiseTable(program) {
  /** @type {Table<Noisy>} */
  const table = new Table(program, "model");
  table.show(
    [
      { label: "model", value: ({ model }) => model },
      quantity("grain", ({ grain }) => grain, showCount),
      quantity("tasks", ({ tasks }) => tasks, showCount),
      quantity("rate", (point) => point.rate_hz, showRate),
      quantity("length", (point) => point.duration_s, showSeconds),
      quantity("time", (point) => point.time_s.median, showSeconds),
      quantity("slowdown", (point) => point.slowdown.median, showFactor),
      quantity("least", (point) => point.slowdown.low, showFactor),
      quantity("most", (point) => point.slowdown.high, showFactor),
      quantity("alone", (point) => point.slowdown_alone, showFactor),
    ],
    study.noise.filter((point) => point.program === program),
  );
  return table.element;
}

/** @param {string} program */
function programCard(program) {
  const noisy = study.noise.filter((point) => point.program === program && point.rate_hz);
  const grains = distinct(noisy.map(({ grain }) => grain));
  const key = `${program}-grain`;
  /** A model that has no grain was run with one alone. */
  const chosen = () => {
    const grain = grains.find((each) => String(each) === state.get(key)) ?? grains[0];
    const models = new Set(noisy.filter((at) => at.grain === grain).map(({ model }) => model));
    return noisy.filter((point) => point.grain === grain || !models.has(point.model));
  };
  const charts = distinct(noisy.map((point) => point.rate_hz)).map((rate) =>
    spreadChart(`Slowdown of ${program} at ${showRate(rate)}`, () => slowdowns(chosen(), rate)),
  );
  state.watch([key], () => charts.forEach((chart) => chart.draw()));
  const lines = Object.entries(MODEL_COLOURS).map(([name, colour]) => ({ name, colour }));
  return make(
    "section",
    { class: "card stack" },
    make("h2", {}, `forerun-${program}`),
    grains.length > 1 &&
      make(
        "div",
        { class: "row small" },
        "grain",
        choice(key, Object.fromEntries(grains.map((grain) => [grain, showCount(grain)]))),
      ),
    make(
      "div",
      { class: "charts" },
      charts.map((chart) => chart.element),
    ),
    legend([...lines, { name: "a worker alone", colour: "muted" }]),
    noiseTable(program),
  );
}

/** @param {string} program */
function teamChart(program) {
  const own = study.teams.filter((point) => point.program === program);
  own.sort((a, b) => a.tasks - b.tasks);
  const series = distinct(own.map(({ team }) => team)).map((team, i) => ({
    name: `teams of ${team}`,
    colour: TEAM_COLOURS[i % TEAM_COLOURS.length],
    points: own.filter((at) => at.team === team).map((at) => ({ x: at.tasks, y: at.time_s })),
  }));
  const chart = spreadChart(`Time of ${program} by team size`, () => ({
    series,
    x: { title: "tasks", show: showCount },
    y: { title: `time of forerun-${program}`, show: showSeconds },
    floor: 0,
  }));
  return make("div", { class: "stack" }, chart.element, legend(series));
}

/** @param {Point[]} points */
const programsOf = (points) => [...new Set(points.map(({ program }) => program))];

showPage(
  "Tasks under noise",
  [
    `${showMany(study.ranks, "rank")} of ${showMany(study.workers, "worker")}`,
    `${showMany(study.repeats, "run")} of each`,
  ],
  ...programsOf(study.noise).map(programCard),
  study.teams.length > 0 &&
    make(
      "section",
      { class: "card stack" },
      make("h2", {}, "Team size against task count"),
      make("div", { class: "charts" }, programsOf(study.teams).map(teamChart)),
    ),
);
