/** The page of `forerun study --html`: its result, with charts from its JSON. */
import { lineChart } from "forerun/parts/chart.js";
import { pageData } from "forerun/parts/data.js";
import { make } from "forerun/parts/dom.js";
import { showCount, showSeconds, showUnit } from "forerun/parts/format.js";
import { drawTable, sectionCard, sections, showResult } from "forerun/parts/result.js";
import { choice } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";

/** @typedef {{median: number, low: number, high: number}} Spread */
/** @typedef {{program: string, model: string, grain: number, tasks: number, time_s: Spread}} Point */
/** @typedef {Point & {rate_hz: number, duration_s: number, slowdown: Spread, slowdown_alone: number}} Noisy */

/** @type {{noise: Noisy[], teams: (Point & {team: number})[]}} */
const study = pageData();

/** @type {Record<string, string>} */
const MODEL_COLOURS = { bulk: "orange", static: "blue", dynamic: "green" };
const TEAM_COLOURS = ["blue", "orange", "green", "purple", "yellow", "slate"];
const HEIGHT = 260;

/** @param {number} factor */
const showFactor = (factor) => `${factor.toFixed(2)}×`;
/** @param {number[]} values */
const distinct = (values) => [...new Set(values)].sort((a, b) => a - b);

/**
 * @param {number} x
 * @param {Spread} spread
 */
const pointAt = (x, { median, low, high }) => ({ x, y: median, low, high });

/**
 * @param {Noisy[]} points Those with noise, of one program and grain.
 * @param {number} rate
 * @returns {import("forerun/parts/chart.js").Lines}
 */
function slowdowns(points, rate) {
  const shown = points.filter((point) => point.rate_hz === rate);
  shown.sort((a, b) => a.duration_s - b.duration_s);
  const lines = Object.entries(MODEL_COLOURS).map(([model, colour]) => ({
    name: model,
    colour,
    points: shown
      .filter((point) => point.model === model)
      .map((point) => pointAt(point.duration_s, point.slowdown)),
  }));
  const alone = shown
    .filter((point) => point.model === shown[0].model)
    .map(({ duration_s: x, slowdown_alone: y }) => ({ x, y }));
  return {
    lines: [...lines, { name: "a worker alone", colour: "muted", dash: [4, 4], points: alone }],
    x: { title: "length of an interruption", show: showSeconds, isLog: true },
    y: { title: `slowdown at ${showUnit(rate, "Hz")}`, show: showFactor, isLog: false, origin: 1 },
  };
}

/** @param {string} program */
function noiseCharts(program) {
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
    lineChart(
      `Slowdown of ${program} at ${showUnit(rate, "Hz")}`,
      () => slowdowns(chosen(), rate),
      HEIGHT,
    ),
  );
  state.watch([key], () => charts.forEach((chart) => chart.update()));
  return [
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
  ];
}

/** @param {string} program */
function teamChart(program) {
  const own = study.teams.filter((point) => point.program === program);
  own.sort((a, b) => a.tasks - b.tasks);
  const lines = distinct(own.map(({ team }) => team)).map((team, i) => ({
    name: `teams of ${team}`,
    colour: TEAM_COLOURS[i % TEAM_COLOURS.length],
    points: own.filter((at) => at.team === team).map((at) => pointAt(at.tasks, at.time_s)),
  }));
  const x = { title: "tasks", show: showCount, isLog: true };
  const y = { title: `time of forerun-${program}`, show: showSeconds, isLog: false };
  return lineChart(`Time of ${program} by team size`, () => ({ lines, x, y }), HEIGHT).element;
}

/** @param {Point[]} points */
const programsOf = (points) => [...new Set(points.map(({ program }) => program))];

/** @type {Parameters<typeof sectionCard>[1]} A program's table has its name as its key. */
const drawers = {
  teams: (block) => [
    make("div", { class: "charts" }, programsOf(study.teams).map(teamChart)),
    drawTable(block),
  ],
};
for (const program of programsOf(study.noise))
  drawers[program] = (block) => [noiseCharts(program), drawTable(block)];

showResult(...sections.map((section) => sectionCard(section, drawers)));
