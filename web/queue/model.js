/** What the charts need of a queue's JSON, and how their axes read. */
import { pageData } from "forerun/parts/data.js";
import { showShare } from "forerun/parts/format.js";

/**
 * @typedef {object} Scenario
 * @property {string} placement
 * @property {number} makespan_s
 * @property {number} step_s
 * @property {number[][]} steps The mean nodes in each of STATES, and then the waiting jobs.
 */
/**
 * @typedef {object} Study
 * @property {{first_submit_s: number}} log
 * @property {{kind: string, nodes: number}} machine
 * @property {string} hindrance
 * @property {number} best_scenario
 * @property {{mean: number} | null} slowdown
 * @property {{slowdown: number | null, curve: {slowdown: number, gain: number}[]} | null} break_even
 * @property {Scenario[]} scenarios
 */

/** @type {Study} */
export const study = pageData();
export const { scenarios } = study;

export const STATES = [
  { name: study.machine.kind === "flat" ? "running" : "running, strict", colour: "blue" },
  { name: "running, relaxed", colour: "sky" },
  { name: study.hindrance, colour: "orange" },
  { name: "draining", colour: "purple" },
  { name: "no demand", colour: "grey" },
];

/** @param {Scenario} scenario */
export const nameOf = ({ placement }) => (study.machine.kind === "flat" ? "anywhere" : placement);

/** @param {Scenario} scenario */
export const colourOf = (scenario) =>
  ["slate", "blue", "green", "orange"][scenarios.indexOf(scenario)];

/** @param {number} seconds */
export function showWait(seconds) {
  if (seconds < 99.5) return `${seconds.toFixed(0)} s`;
  const [size, unit] = seconds < 5970 ? [60, "min"] : seconds < 358200 ? [3600, "h"] : [86400, "d"];
  return `${(seconds / size).toFixed(seconds / size < 99.95 ? 1 : 0)} ${unit}`;
}

/** @param {number} gain */
export const showGain = (gain) =>
  Math.abs(gain) < 0.0005 ? "0%" : (gain > 0 ? "+" : "") + showShare(gain);

/** A log whose clock begins before 1979 counts from its own start, and has no dates. */
const EARLIEST_DATE_S = 3e8;

/** @param {number} seconds Since the first job. */
export function showMoment(seconds) {
  const first = study.log.first_submit_s;
  if (first < EARLIEST_DATE_S) return `after ${showWait(seconds)}`;
  return new Date(1000 * (first + seconds)).toISOString().slice(0, 16).replace("T", " ");
}
