/** The columns that every table of figures has. */
import { changeBar } from "forerun/parts/charts.js";
import { largest } from "forerun/parts/dom.js";
import { showCount, showShare } from "forerun/parts/format.js";
import { quantity } from "forerun/parts/table.js";
import { compares, scenarios, showGain, showWait } from "forerun/queue/model.js";

/** @typedef {import("forerun/queue/model.js").Figures} Figures */
/** @typedef {import("forerun/parts/table.js").Column<Figures> | false} Column */

/** @returns {Column[]} */
export const meanColumns = () => [
  quantity("jobs", (row) => row.jobs, showCount),
  quantity("wait", (row) => row.mean_wait_s, showWait, "The mean time from submission to start."),
  quantity(
    "response",
    (row) => row.mean_response_s,
    showWait,
    "The mean time from submission to end.",
  ),
  quantity(
    "bounded slowdown",
    (row) => row.mean_bounded_slowdown,
    (value) => value.toFixed(1),
    "Response over run time, which counts as at least 10 s.",
  ),
];

/** @returns {Column} */
export const utilisationColumn = () => quantity("utilisation", (row) => row.utilisation, showShare);

/** @returns {Column} */
export const realWaitColumn = () =>
  Boolean(scenarios[0].real_waits) &&
  quantity("real wait", (row) => row.real_mean_wait_s, showWait, "The mean in the log.");

/**
 * @param {Figures[]} rows
 * @returns {Column[]}
 */
export function gainColumns(rows) {
  if (!compares) return [];
  const most = largest(rows.map(({ gain }) => Math.abs(gain)));
  const base = `under ${scenarios[0].placement} placement`;
  return [
    quantity(
      "gain",
      (row) => row.gain,
      showGain,
      `The share of the response ${base} that is saved.`,
    ),
    { label: "", show: (row) => changeBar(-row.gain, most) },
    quantity(
      "sooner",
      (row) => row.sooner_jobs / row.jobs,
      showShare,
      `Jobs that end sooner than ${base}.`,
    ),
    quantity(
      "later",
      (row) => row.later_jobs / row.jobs,
      showShare,
      `Jobs that end later than ${base}.`,
    ),
  ];
}
