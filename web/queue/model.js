/** What src/queue/results/page.c gives the page, and how its quantities read. */
import { pageData } from "forerun/parts/data.js";
import { showCount, showShare } from "forerun/parts/format.js";
import * as state from "forerun/parts/state.js";

/**
 * @typedef {object} Figures
 * @property {number} jobs
 * @property {number} mean_wait_s
 * @property {number} mean_response_s
 * @property {number} mean_bounded_slowdown
 * @property {number} utilisation
 * @property {number} gain
 * @property {number} sooner_jobs
 * @property {number} later_jobs
 * @property {number | null} real_mean_wait_s
 */
/** @typedef {Figures & {min_nodes: number, max_nodes: number}} Size */
/** @typedef {Figures & {name: string}} Named */
/** @typedef {Figures & {begin_s: number, whole: boolean, gain_alone: number}} Window */
/**
 * @typedef {object} Details
 * @property {string} placement
 * @property {number} makespan_s
 * @property {{fragmentation: number, draining: number, no_demand: number}} idle_node_hours
 * @property {Size[]} sizes
 * @property {Named[]} users
 * @property {Named[]} applications
 * @property {Window[]} windows
 * @property {Record<string, number> | null} real_waits
 * @property {number} step_s
 * @property {number[][]} steps The mean nodes in each of STATES, and then the waiting jobs.
 */
/** @typedef {Figures & Details} Scenario */
/**
 * @typedef {object} Study
 * @property {number} jobs
 * @property {{path: string, first_submit_s: number, users: number, applications: number}} log
 * @property {{name: string, kind: string, nodes: number}} machine
 * @property {string} policy_words
 * @property {string} hindrance
 * @property {string} verdict
 * @property {string | null} break_even_words
 * @property {{mean: number} | null} slowdown
 * @property {{slowdown: number | null, curve: {slowdown: number, gain: number}[]} | null} break_even
 * @property {Scenario[]} scenarios
 * @property {string[]} notes
 */

/** @type {Study} */
export const study = pageData();
export const { scenarios } = study;
export const compares = scenarios.length > 1;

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

/** The scenario that a reader holds against the first. */
export const chosen = () =>
  scenarios.slice(1).find(({ placement }) => placement === state.get("placement")) ??
  scenarios[compares ? 1 : 0];

/** @param {number} seconds */
export function showWait(seconds) {
  if (seconds < 99.5) return `${seconds.toFixed(0)} s`;
  const [size, unit] = seconds < 5970 ? [60, "min"] : seconds < 358200 ? [3600, "h"] : [86400, "d"];
  return `${(seconds / size).toFixed(seconds / size < 99.95 ? 1 : 0)} ${unit}`;
}

/** @param {number} gain */
export const showGain = (gain) =>
  Math.abs(gain) < 0.0005 ? "0%" : (gain > 0 ? "+" : "") + showShare(gain);

/** @param {Size} size */
export const showSize = ({ min_nodes: low, max_nodes: high }) =>
  low < high ? `${showCount(low)}-${showCount(high)}` : showCount(high);

/**
 * A date, if the log's clock has dates, or else the time since its first job.
 * @param {number} seconds since the first job
 */
export function showMoment(seconds, withTime = false) {
  const first = study.log.first_submit_s;
  if (first < 3e8) return `after ${showWait(seconds)}`;
  const date = new Date(1000 * (first + seconds)).toISOString();
  return date.slice(0, withTime ? 16 : 10).replace("T", " ");
}
