/** The calls that waited in the selected range. Only the whole run knows for whom. */
import { stackedBar } from "forerun/parts/charts.js";
import { largest, make } from "forerun/parts/dom.js";
import { showTime } from "forerun/parts/format.js";
import { searchBox } from "forerun/parts/shell.js";
import { Table, quantity } from "forerun/parts/table.js";
import { leaves, report, summary } from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { leafTimes } from "forerun/report/sums.js";
import { selectedRange } from "forerun/report/view.js";

/** @param {import("forerun/report/types.js").Stretch} range */
function rowsIn(range) {
  /** @type {Map<string, number>} */
  const times = new Map();
  leafTimes(range).forEach(({ waiting }, leaf) => {
    const { name, where } = leaves[leaf];
    const call = report.texts[name] + (where && ` in ${where}`);
    if (waiting >= 0.5) times.set(call, (times.get(call) ?? 0) + waiting);
  });
  return [...times].map(([call, time]) => ({ call, time }));
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function waitsPanel() {
  /** @type {Table<{call: string, time: number}>} */
  const table = new Table("waits", "-time");
  const caveat = make("p", { class: "muted small" });
  const tools = make("div", { class: "row" }, searchBox("waits-find", "Search calls"), caveat);
  const element = make("div", { class: "stack" }, tools, table.element);

  function update() {
    const range = selectedRange();
    element.hidden = !range;
    const rows = range ? rowsIn(range) : [];
    const most = largest(rows.map(({ time }) => time));
    table.show(
      [
        { label: "waits in", value: ({ call }) => call, style: "wide" },
        quantity("time", ({ time }) => time, showTime),
        { label: "", show: ({ time }) => stackedBar([{ colour: "orange", value: time }], most) },
      ],
      rows,
    );
    caveat.textContent = `Kinds and causes are known for the whole run. ${rangeCaveat(summary?.code.length)}`;
  }

  return { element, update };
}
