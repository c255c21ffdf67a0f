/** Wait states, with the code that caused them. */
import { stackedBar } from "forerun/parts/charts.js";
import { largest, make } from "forerun/parts/dom.js";
import { showCount, showMany, showTime } from "forerun/parts/format.js";
import { empty, searchBox } from "forerun/parts/shell.js";
import { Table, quantity } from "forerun/parts/table.js";
import { leaves, report, summary } from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { leafTimes } from "forerun/report/sums.js";
import { selectedRange } from "forerun/report/view.js";

/** @typedef {import("forerun/report/types.js").WaitRow} Row */

/**
 * A range knows which calls waited, but not for whom.
 * @param {import("forerun/report/types.js").Stretch} range
 * @returns {Row[]}
 */
function rowsIn(range) {
  /** @type {Map<string, number>} */
  const times = new Map();
  leafTimes(range).forEach(({ waiting }, leaf) => {
    const { name, where } = leaves[leaf];
    const call = report.texts[name] + (where && ` in ${where}`);
    if (waiting >= 0.5) times.set(call, (times.get(call) ?? 0) + waiting);
  });
  return [...times].map(([call, time]) => ({ call, time, kind: 0, count: 0, rank: 0, cause: "" }));
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function waitsPanel() {
  if (!report.waitCount)
    return { element: empty("No call waited for another rank, thread or device.") };
  /** @type {Table<Row>} */
  const table = new Table("waits", "-time");
  const caveat = make("p", { class: "muted small" });

  function update() {
    const range = selectedRange();
    const rows = range ? rowsIn(range) : report.waits;
    const most = largest(rows.map(({ time }) => time));
    const missing = report.waitCount - report.waits.length;
    table.show(
      [
        { label: "waits in", value: ({ call }) => call, style: "wide" },
        !range && { label: "kind", value: ({ kind }) => report.waitNames[kind] },
        quantity("time", ({ time }) => time, showTime),
        { label: "", show: ({ time }) => stackedBar([{ colour: "orange", value: time }], most) },
        !range && quantity("times", ({ count }) => count, showCount),
        !range && { label: `late ${report.noun}`, value: ({ rank }) => rank, style: "number" },
        !range && { label: "which was in", value: ({ cause }) => cause, style: "wide" },
      ],
      rows,
    );
    caveat.textContent = range
      ? `Kinds and causes are known for the whole run. ${rangeCaveat(summary?.code.length)}`
      : missing
        ? `The ${showMany(missing, "row")} with the least time are left out.`
        : "";
  }

  const tools = make(
    "div",
    { class: "row" },
    searchBox("waits-find", "Search calls and causes"),
    caveat,
  );
  return { element: make("div", { class: "stack" }, tools, table.element), update };
}
