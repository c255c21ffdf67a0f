/** The profile: a row for each function, call and region. */
import { stackedBar, swatch } from "forerun/parts/charts.js";
import { fill, largest, make, sum } from "forerun/parts/dom.js";
import { showCount, showMany, showShare, showTime } from "forerun/parts/format.js";
import { searchBox } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";
import {
  ACTIVITIES,
  DEVICE_WORK,
  NAMED,
  SAMPLED,
  UNRECORDED,
  leaves,
  report,
  stacks,
  summary,
} from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { sourceLines } from "forerun/report/source.js";
import { leafTimes } from "forerun/report/sums.js";
import { selectedRange } from "forerun/report/view.js";

/** @typedef {import("forerun/report/types.js").FunctionRow} Row */

const KINDS = [
  "region",
  "MPI",
  report.isInstrumented ? "function" : "sampled",
  "file",
  "thread",
  "device call",
  "device",
];

/** @param {{kind: number, name: number}} row */
const keyOf = ({ kind, name }) => name * KINDS.length + kind;
const known = new Set(report.functions.map(keyOf));
const activities = new Map(leaves.map((leaf) => [keyOf(leaf), leaf.activity]));

/** @param {Row} row */
const colourOf = (row) => ACTIVITIES[activities.get(keyOf(row)) ?? 0].colour;

/** @param {number} stack */
function namesOn(stack) {
  /** @type {Set<number>} */
  const names = new Set();
  for (; stack; stack = stacks[stack].parent) names.add(stacks[stack].name);
  return names;
}

/**
 * As explain/profile/profile.c sums the whole job: a region includes all that happens in it, a sampled
 * function the computing that it calls, and a recursive one counts once.
 * @param {{time: number, waiting: number}[]} times
 */
function rowsFrom(times) {
  /** @type {Map<number, Row>} */
  const rows = new Map();
  /** @type {(kind: number, name: number, inclusive: number, exclusive: number, waiting: number) => void} */
  const add = (kind, name, inclusive, exclusive, waiting) => {
    const row = rows.get(keyOf({ kind, name })) ?? {
      kind,
      name,
      inclusive: 0,
      exclusive: 0,
      waiting: 0,
    };
    row.inclusive += inclusive;
    row.exclusive += exclusive;
    row.waiting += waiting;
    rows.set(keyOf(row), row);
  };
  leaves.forEach(({ kind, name, activity, regions, callers }, leaf) => {
    const { time, waiting } = times[leaf];
    if (time < 0.5) return;
    add(kind, name, time, time, waiting);
    for (const region of report.isThinned && activity === UNRECORDED ? [] : namesOn(regions)) {
      const isOwn = kind === SAMPLED && region === stacks[regions].name;
      if (!report.isInstrumented) add(NAMED, region, time, isOwn ? time : 0, waiting);
      else if (kind !== SAMPLED || region !== name) add(SAMPLED, region, time, 0, 0);
    }
    for (const { stack, fraction } of kind === SAMPLED ? callers : []) {
      for (const caller of stack === regions ? [] : namesOn(stack)) {
        if (caller !== name && known.has(keyOf({ kind, name: caller })))
          add(kind, caller, time * fraction, 0, 0);
      }
    }
  });
  return [...rows.values()];
}

/** @param {Row} row */
const isChosen = (row) => report.texts[row.name] === state.get("function");

/** @param {Row} row */
function nameCell(row) {
  const name = report.texts[row.name];
  const click = () => state.set({ function: isChosen(row) ? null : name });
  return make("span", {}, swatch(colourOf(row)), make("button", { class: "name", click }, name));
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function profilePanel() {
  /** @type {Table<Row>} */
  const table = new Table("profile", "-self");
  table.isChosen = isChosen;
  const caveat = make("p", { class: "muted small" });
  const aside = make("aside");
  state.watch(["function"], () => {
    const source = report.functions.find((row) => row.source && isChosen(row))?.source;
    aside.hidden = !source;
    fill(aside, source && sourceLines(source));
    table.draw();
  });

  function update() {
    const range = selectedRange();
    const times = leafTimes(range);
    const rows = range ? rowsFrom(times) : report.functions;
    const total = sum(
      times.map(({ time }, leaf) => (leaves[leaf].kind === DEVICE_WORK ? 0 : time)),
    );
    const most = largest(rows.map(({ exclusive }) => exclusive));
    /** @param {Row} row */
    const bar = (row) => {
      const waiting = row.kind === NAMED ? 0 : row.waiting;
      return stackedBar(
        [
          { colour: colourOf(row), value: row.exclusive - waiting },
          { colour: "orange", value: waiting },
        ],
        most,
      );
    };
    /** @type {(import("forerun/parts/table.js").Column<Row> | false)[]} */
    const columns = [
      { label: "function", value: (row) => report.texts[row.name], show: nameCell, style: "wide" },
      {
        label: "kind",
        value: (row) => KINDS[row.kind],
        show: (row) => make("span", { class: "muted" }, KINDS[row.kind]),
      },
      quantity(
        "self",
        (row) => row.exclusive,
        showTime,
        "Without what it calls, summed over all threads",
      ),
      quantity(
        "share",
        (row) => row.exclusive,
        (time) => showShare(time, total),
        "Of all threads' time",
      ),
      { label: "", show: bar },
      quantity(
        "total",
        (row) => row.inclusive,
        showTime,
        "With what it calls; for a sampled function, the computing in that",
      ),
      !report.isProfile && quantity("waiting", (row) => row.waiting, showTime),
      !range && quantity("calls", (row) => row.visits ?? null, showCount),
      !range &&
        !report.isProfile &&
        quantity("critical", (row) => row.critical ?? null, showTime, "On the critical path"),
      !range &&
        report.ranks > 1 &&
        quantity(
          "max/mean",
          (row) => row.spread ?? null,
          (ratio) => ratio.toFixed(2),
          `The ${report.noun} with the most, over the mean`,
        ),
    ];
    table.show(columns, rows);
    const missing = report.functionCount - report.functions.length;
    caveat.textContent =
      rangeCaveat(summary?.code.length) +
      (!range && missing
        ? `The ${showMany(missing, "function")} with the least time are left out.`
        : "");
  }

  const tools = make(
    "div",
    { class: "row" },
    searchBox("profile-find", "Search functions"),
    caveat,
  );
  return {
    element: make(
      "div",
      { class: "stack" },
      tools,
      make("div", { class: "beside" }, table.element, aside),
    ),
    update,
  };
}
