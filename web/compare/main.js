/** The page of `forerun compare --html`. Its data is that of `--json`, so times are seconds. */
import { changeBar, dotPlot, legend, stackedBar } from "forerun/parts/charts.js";
import { pageData } from "forerun/parts/data.js";
import { largest, make, sum } from "forerun/parts/dom.js";
import { showCount, showMany, showShare, showTime } from "forerun/parts/format.js";
import { choice, empty, noteList, searchBox, showPage, tabs } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";

/** @typedef {{name: string, time_s: number[]}} Row */
/** @typedef {{path: string, command: string, runtime_s: number, complete: boolean}} Run */

/**
 * @typedef {object} Group
 * @property {string} label
 * @property {Run[]} runs
 * @property {number} runtime_s
 * @property {number} change
 * @property {number | null} change_low
 * @property {number | null} change_high
 * @property {boolean | null} within_noise
 * @property {boolean | null} failed
 * @property {string | null} explanation
 */

/**
 * @type {Record<"activities" | "functions" | "waits" | "files", Row[]> &
 *   {groups: Group[], fail_above: number | null, failed: boolean | null, notes: string[], most_rows?: number}}
 */
const comparison = pageData();
const { groups } = comparison;

/** @type {Record<string, string>} */
const COLOURS = {
  compute: "blue",
  waiting: "orange",
  transfer: "green",
  files: "purple",
  "start-up": "slate",
  "not recorded": "grey",
};
const activities = Object.keys(COLOURS).flatMap((name) =>
  comparison.activities.filter((row) => row.name === name),
);

/** @param {number} seconds */
const showSeconds = (seconds) => showTime(seconds * 1e9);
/** @param {number} seconds */
const showDifference = (seconds) => (seconds > 0 ? "+" : "−") + showSeconds(Math.abs(seconds));
/** @param {number} change */
const showChange = (change) =>
  change >= 1
    ? `${(change + 1).toFixed(1)}×`
    : (change < 0 ? "−" : "+") + showShare(Math.abs(change));
/** @param {number} group */
const letterOf = (group) => (group < 26 ? String.fromCharCode(65 + group) : showCount(group + 1));

/** The group whose change is the largest that noise does not explain. */
const notable = groups
  .map((group, i) => ({ i, size: i && group.within_noise !== true ? Math.abs(group.change) : -1 }))
  .reduce((best, each) => (each.size > best.size ? each : best)).i;

const usual = notable || Math.min(1, groups.length - 1);

/** The group that the tables hold against the first. */
function chosenGroup() {
  const wanted = Math.floor(Number(state.get("against"))) - 1;
  return wanted > 0 && wanted < groups.length ? wanted : usual;
}

function headline() {
  if (groups.length === 1) return `${showMany(groups[0].runs.length, "repetition")} of one job`;
  if (!notable) return "No difference beyond the noise";
  const { change } = groups[notable];
  return `${letterOf(notable)} takes ${change >= 1 ? `${showChange(change)} as long as` : `${showShare(Math.abs(change))} ${change < 0 ? "less time" : "longer"} than`} A`;
}

function gate() {
  if (comparison.fail_above === null) return null;
  const limit = `${Number((100 * comparison.fail_above).toPrecision(6))}%`;
  const failing = groups.flatMap(({ failed }, i) => (i && failed ? [letterOf(i)] : []));
  return comparison.failed
    ? make(
        "p",
        { class: "notice" },
        make("b", {}, "Failed: "),
        `${failing.join(", ")} ${failing.length > 1 ? "are" : "is"} more than ${limit} slower than A.`,
      )
    : make(
        "p",
        {},
        make("span", { class: "chip" }, "Passed"),
        ` Nothing is shown to be more than ${limit} slower than A.`,
      );
}

/**
 * What an average rank did, scaled to the runtime, with a dot for each run.
 * @param {Group} group
 * @param {number} index
 * @param {number} longest
 */
function runtimeBar({ runs, runtime_s: runtime }, index, longest) {
  const total = sum(activities.map(({ time_s }) => time_s[index])) || 1;
  const parts = activities.map(({ name, time_s }) => ({
    name: `${name}: ${showShare(time_s[index], total)}`,
    colour: COLOURS[name],
    value: (runtime * time_s[index]) / total,
  }));
  const points = runs.map(({ path, runtime_s }) => ({
    value: runtime_s,
    name: `${path}: ${showSeconds(runtime_s)}`,
  }));
  return dotPlot(points, longest, stackedBar(parts, longest));
}

/** @param {Group} group */
function noiseOf({ within_noise, change_low, change_high }) {
  if (within_noise === null || change_low === null || change_high === null)
    return "too few runs to know the noise";
  return `${within_noise ? "within" : "beyond"} the noise: ${showChange(change_low)} to ${showChange(change_high)}`;
}

function groupTable() {
  const longest = 1.02 * largest(groups.flatMap(({ runs }) => runs.map((run) => run.runtime_s)));
  /** @type {Table<number>} */
  const table = new Table("groups", "group");
  table.show(
    [
      {
        label: "group",
        value: (i) => i,
        show: (i) =>
          make(
            "span",
            { class: "group", title: groups[i].label },
            make("span", { class: "chip" }, letterOf(i)),
            ` ${groups[i].label}`,
          ),
      },
      quantity("runs", (i) => groups[i].runs.length, showCount),
      quantity("runtime", (i) => groups[i].runtime_s, showSeconds, "The mean of the runs"),
      { label: "", style: "wide", show: (i) => runtimeBar(groups[i], i, longest) },
      groups.length > 1 && quantity("change", (i) => (i ? groups[i].change : null), showChange),
      groups.length > 1 && {
        label: "95% interval",
        show: (i) => i > 0 && make("span", { class: "muted" }, noiseOf(groups[i])),
      },
    ],
    groups.map((_, i) => i),
  );
  return table.element;
}

function verdict() {
  const explanations = groups.map(
    ({ explanation, within_noise }) =>
      within_noise !== true && explanation && make("p", { class: "explanation" }, explanation),
  );
  const key = legend(activities.map(({ name }) => ({ name, colour: COLOURS[name] })));
  key.append(make("span", {}, make("i", { class: "swatch run" }), "a run"));
  const cut = comparison.most_rows
    ? [`To keep the file small, each list is cut to ${showCount(comparison.most_rows)} entries.`]
    : [];
  return make(
    "section",
    { class: "card stack" },
    make("div", {}, make("h1", {}, headline()), explanations.slice(0, 12)),
    gate(),
    groupTable(),
    key,
    noteList([...comparison.notes, ...cut]),
  );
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
      make("span", { class: "muted small" }, "The time of an average rank."),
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
showPage(
  groups[0].runs[0].command,
  [showMany(sum(groups.map(({ runs }) => runs.length)), "run"), showMany(groups.length, "group")],
  verdict(),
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
