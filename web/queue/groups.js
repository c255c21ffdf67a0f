/** The sections that have a table for each scenario, of which the reader chooses one. */
import { barChart } from "forerun/parts/chart.js";
import { changeBar, legend } from "forerun/parts/charts.js";
import { fill, largest, make } from "forerun/parts/dom.js";
import { drawSection, drawTable, textOf } from "forerun/parts/result.js";
import { choice } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { colourOf, nameOf, scenarios, showGain, showWait, study } from "forerun/queue/model.js";

/** @typedef {import("forerun/parts/result.js").Block} Block */

const compares = scenarios.length > 1;
const placements = scenarios.map(({ placement }) => placement);

/**
 * A column's numbers, with 0 for a blank cell.
 * @param {Block} block
 * @param {string} label
 */
export function numbersOf({ columns, rows }, label) {
  const at = columns.findIndex((column) => column.label === label);
  return rows.map((cells) => (Array.isArray(cells[at]) ? cells[at][1] : 0));
}

/**
 * With a bar for each gain. A loss has no bound, so bars end at 100%, or one would hide the others.
 * @param {Block} block
 */
export function gainTable(block) {
  const gains = numbersOf(block, "gain").map((gain) => Math.max(gain, -1));
  const most = largest(gains.map(Math.abs));
  return drawTable(block, most ? (row) => changeBar(-gains[row], most) : undefined);
}

/**
 * The gains, or the waits if there is one scenario.
 * @param {string} title
 * @param {Block[]} tables
 */
function bars(title, tables) {
  const groups = { title, names: tables[0].rows.map(([name]) => textOf(name)) };
  const series = scenarios.map((each, i) => ({
    name: nameOf(each),
    colour: colourOf(each),
    values: i ? numbersOf(tables[i], "gain") : numbersOf(tables[i], "wait").map((s) => s / 3600),
  }));
  return compares
    ? [barChart("Gain in response", groups, series.slice(1), showGain), legend(series.slice(1))]
    : barChart("Mean wait", groups, series, (hours) => showWait(3600 * hours));
}

/**
 * @param {import("forerun/parts/result.js").Section} section
 * @param {string} key Of its tables.
 * @param {string} [axis] What the rows are, if they are also to be a chart.
 * @returns {import("forerun/parts/shell.js").Panel}
 */
export function groupPanel(section, key, axis) {
  const tables = section.blocks.filter(({ lead }) => lead === key);
  const others = section.blocks.filter(({ lead }) => lead !== key);
  const drawn = tables.map(gainTable);
  const shown = make("div", {});
  const labels = Object.fromEntries(placements.map((name) => [name, name]));
  const element = make(
    "div",
    { class: "stack" },
    others.length > 0 && drawSection({ ...section, blocks: others }),
    axis && bars(axis, tables),
    compares &&
      make(
        "div",
        { class: "row small scroller" },
        choice("placement", labels, placements[study.best_scenario]),
      ),
    shown,
  );
  const update = () =>
    fill(
      shown,
      drawn[placements.indexOf(state.get("placement") ?? "")] ?? drawn[study.best_scenario],
    );
  return { element, update };
}
