/** The page of `forerun compare --html`: its result, and tables from its JSON for any one group. */
import { changeBar, dotPlot, legend, stackedBar } from "forerun/parts/charts.js";
import { pageData } from "forerun/parts/data.js";
import { largest, make, sum } from "forerun/parts/dom.js";
import { showCount, showSeconds, showShare } from "forerun/parts/format.js";
import { drawTable, sectionCard, sections, showResult } from "forerun/parts/result.js";
import { choice, empty, searchBox, tabs } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";

/** @typedef {{name: string, time_s: number[]}} Row */
/** @typedef {{path: string, command: string, runtime_s: number, complete: boolean}} Run */

/** @typedef {{label: string, runs: Run[], runtime_s: number}} Group */

/**
 * @type {Record<"activities" | "functions" | "waits" | "files", Row[]> &
 *   {groups: Group[], notable_group: number, activity_colours: {name: string, colour: string}[]}}
 */
const comparison = pageData();
const { groups } = comparison;

const activities = comparison.activity_colours.flatMap(({ name, colour }) =>
  comparison.activities.filter((row) => row.name === name).map((row) => ({ ...row, colour })),
);

/** @param {number} seconds */
const showDifference = (seconds) => (seconds > 0 ? "+" : "−") + showSeconds(Math.abs(seconds));
/** @param {number} change */
const showChange = (change) =>
  change >= 1
    ? `${(change + 1).toFixed(1)}×`
    : (change < 0 ? "−" : "+") + showShare(Math.abs(change));
/** @param {number} group */
const letterOf = (group) => (group < 26 ? String.fromCharCode(65 + group) : showCount(group + 1));

const usual = comparison.notable_group || Math.min(1, groups.length - 1);

/** The group that the tables hold against the first. */
function chosenGroup() {
  const wanted = Math.floor(Number(state.get("against"))) - 1;
  return wanted > 0 && wanted < groups.length ? wanted : usual;
}

/**
 * What a mean thread did, scaled to the runtime, with a dot for each run.
 * @param {Group} group
 * @param {number} index
 * @param {number} longest
 */
function runtimeBar({ runs, runtime_s: runtime }, index, longest) {
  const total = sum(activities.map(({ time_s }) => time_s[index])) || 1;
  const parts = activities.map(({ name, colour, time_s }) => ({
    name: `${name}: ${showShare(time_s[index], total)}`,
    colour,
    value: (runtime * time_s[index]) / total,
  }));
  const points = runs.map(({ path, runtime_s }) => ({
    value: runtime_s,
    name: `${path}: ${showSeconds(runtime_s)}`,
  }));
  return dotPlot(points, longest, stackedBar(parts, longest));
}

/** @param {import("forerun/parts/result.js").Block} block */
function groupTable(block) {
  const longest = 1.02 * largest(groups.flatMap(({ runs }) => runs.map((run) => run.runtime_s)));
  const key = legend(activities.map(({ name, colour }) => ({ name, colour })));
  key.append(make("span", {}, make("i", { class: "swatch run" }), "a run"));
  return [drawTable(block, (i) => runtimeBar(groups[i], i, longest)), key];
}

/**
 * @param {"activities" | "functions" | "waits" | "files"} id
 * @param {string} label
 * @param {string} noun
 * @returns {import("forerun/parts/shell.js").Tab}
 */
function breakdown(id, label, noun) {
  const rows = comparison[id];
  const create = () => {
    if (!rows.length) return { element: empty("These runs have none.") };
    /** @type {Table<Row>} */
    const table = new Table(id, groups.length > 1 ? "-size of the change" : "-A");
    const update = () => {
      const other = chosenGroup();
      /** @param {Row} row */
      const changeOf = ({ time_s }) => time_s[other] - time_s[0];
      const most = largest(rows.map((row) => Math.abs(changeOf(row))));
      const shown = groups.length <= 6 ? groups.map((_, i) => i) : [0, other];
      table.show(
        [
          { label: noun, value: ({ name }) => name, style: "wide" },
          ...shown.map((i) =>
            quantity(
              letterOf(i),
              (/** @type {Row} */ { time_s }) => time_s[i],
              showSeconds,
              groups[i].label,
            ),
          ),
          other > 0 && quantity(`${letterOf(other)} − A`, changeOf, showDifference),
          other > 0 &&
            quantity(
              "relative",
              (row) => (row.time_s[0] ? changeOf(row) / row.time_s[0] : null),
              showChange,
            ),
          other > 0 && {
            label: "size of the change",
            value: (row) => Math.abs(changeOf(row)),
            show: (row) => changeBar(changeOf(row), most),
            style: "number",
          },
        ],
        rows,
      );
    };
    const tools = make(
      "div",
      { class: "row" },
      searchBox(`${id}-find`, "Search"),
      make("span", { class: "muted small" }, "The time of a mean rank or thread."),
    );
    return { element: make("div", { class: "stack" }, tools, table.element), update };
  };
  return { id, label, create };
}

function runsPanel() {
  /** @type {Table<Run & {group: number}>} */
  const table = new Table("runs", "group");
  table.show(
    [
      { label: "group", value: ({ group }) => group, show: ({ group }) => letterOf(group) },
      { label: "run", value: ({ path }) => path, style: "wide" },
      { label: "command", value: ({ command }) => command, style: "wide" },
      quantity("runtime", (run) => run.runtime_s, showSeconds),
      { label: "complete", value: ({ complete }) => (complete ? "yes" : "no") },
    ],
    groups.flatMap(({ runs }, group) => runs.map((run) => ({ ...run, group }))),
  );
  return table;
}

const others = Object.fromEntries(groups.slice(1).map((_, i) => [i + 2, letterOf(i + 1)]));
showResult(
  sectionCard(sections[0], { groups: groupTable }),
  tabs(
    [
      breakdown("functions", "Functions", "function"),
      breakdown("activities", "Activities", "activity"),
      breakdown("waits", "Waiting", "wait state"),
      breakdown("files", "Files", "file"),
      { id: "runs", label: "Runs", create: runsPanel },
    ],
    ["against"],
    groups.length > 2 &&
      make(
        "div",
        { class: "row push small scroller" },
        "A against",
        choice("against", others, String(usual + 1)),
      ),
  ),
);
