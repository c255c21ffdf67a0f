/** Files over time, and their sums. */
import { Surface, label, timeAxis } from "forerun/parts/canvas.js";
import { keyed, legend } from "forerun/parts/charts.js";
import { largest, make } from "forerun/parts/dom.js";
import { showBytes, showCount, showMany, showTime } from "forerun/parts/format.js";
import { choice, searchBox } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";
import { themed } from "forerun/parts/theme.js";
import { addTip } from "forerun/parts/tooltip.js";
import { report, summary, whole } from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { eachFileUse, fileSums, spread } from "forerun/report/sums.js";
import { revealTimeline, selectedRange, showRange, toTime, zoomed } from "forerun/report/view.js";

/** @typedef {{file: number, path: string, count: number, sums: number[]}} Row */
/** @typedef {ReturnType<typeof chartOf>} Chart */

const [LEFT, TOP, ROW_HEIGHT, MOST_ROWS, COLUMN_WIDTH] = [210, 20, 38, 8, 4];

/** The values of a file's use, as eachFileUse has them. */
const VALUES = [
  { name: "time", colour: "purple", show: showTime },
  { name: "calls", colour: "purple", show: showCount },
  { name: "read", colour: "blue", show: showBytes },
  { name: "written", colour: "orange", show: showBytes },
];

const shownValues = () =>
  state.get("files") === "bytes" ? [2, 3] : state.get("files") === "calls" ? [1] : [0];

/**
 * @param {Row[]} rows
 * @param {number} width
 */
function chartOf(rows, width) {
  const range = selectedRange() ?? whole;
  const count = Math.max(Math.floor((width - LEFT) / COLUMN_WIDTH), 1);
  const lines = new Map(
    rows.map((row) => [row.file, { ...row, columns: VALUES.map(() => new Float64Array(count)) }]),
  );
  eachFileUse(range, (file, values, begin, end) =>
    lines.get(file)?.columns.forEach((columns, k) => spread(columns, range, values[k], begin, end)),
  );
  return { range, count, lines: [...lines.values()], step: (width - LEFT) / count };
}

/**
 * @param {import("forerun/parts/canvas.js").Pen} pen
 * @param {Chart} chart
 */
function drawChart(pen, { range, count, lines, step }) {
  const shown = shownValues();
  timeAxis(pen, {
    begin: range.begin + report.offset,
    end: range.end + report.offset,
    left: LEFT,
    right: LEFT + count * step,
    y: TOP - 2,
  });
  lines.forEach(({ path, columns }, i) => {
    const bottom = TOP + (i + 1) * ROW_HEIGHT - 2;
    const most = largest(
      columns[0].map((_, x) => shown.reduce((total, k) => total + columns[k][x], 0)),
    );
    const how = /** @type {const} */ ({ align: "right", width: LEFT - 12 });
    label(pen, path.split("/").at(-1) || path, LEFT - 12, bottom - 23, {
      ...how,
      colour: themed("ink"),
    });
    label(
      pen,
      most ? `tallest bar ${VALUES[shown[0]].show(most)}` : "none",
      LEFT - 12,
      bottom - 9,
      how,
    );
    pen.fillStyle = themed("well");
    pen.fillRect(LEFT, bottom - ROW_HEIGHT + 4, count * step, ROW_HEIGHT - 4);
    for (let x = 0; x < count; x++) {
      let y = bottom;
      for (const k of shown) {
        const height = columns[k][x] ? Math.max(((ROW_HEIGHT - 6) * columns[k][x]) / most, 1.5) : 0;
        pen.fillStyle = themed(VALUES[k].colour);
        pen.fillRect(Math.round(LEFT + x * step), (y -= height), COLUMN_WIDTH - 1, height);
      }
    }
  });
}

/**
 * @param {Chart} chart
 * @param {number} x
 */
function columnAt({ range, count, step }, x) {
  const column = Math.floor((x - LEFT) / step);
  const length = (range.end - range.begin) / count;
  const begin = range.begin + column * length;
  return column >= 0 && column < count ? { column, begin, end: begin + length } : null;
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function filesPanel() {
  if (!report.files.length) return { element: make("div") };
  /** @type {Table<Row>} */
  const table = new Table("files", "-time");
  const caveat = make("p", { class: "muted small" });
  const key = legend(VALUES.slice(2).map(({ name, colour }) => ({ name, colour })));
  const topRows = () => table.matchingRows().slice(0, MOST_ROWS);
  let chart = chartOf([], 0);
  const surface = new Surface("Files over time", (pen, width) =>
    drawChart(pen, (chart = chartOf(topRows(), width))),
  );
  addTip(surface.element, (x, y) => {
    const line = chart.lines[Math.floor((y - TOP) / ROW_HEIGHT)];
    const at = columnAt(chart, x);
    if (!line || !at) return null;
    return {
      title: line.path,
      detail: showRange(at),
      rows: VALUES.map(({ name, colour, show }, k) => [
        keyed(colour, name),
        show(line.columns[k][at.column]),
      ]),
    };
  });
  surface.element.addEventListener("click", (event) => {
    const at = columnAt(chart, event.offsetX);
    if (!at) return;
    state.go(toTime(zoomed(at, 5)));
    revealTimeline();
  });

  function redraw() {
    key.hidden = shownValues().length < 2;
    surface.setHeight(TOP + topRows().length * ROW_HEIGHT);
    surface.redraw();
  }

  function update() {
    const rows = fileSums(selectedRange()).map((sums, file) => ({
      ...report.files[file],
      file,
      sums,
    }));
    /** @param {Row} row */
    const name = ({ path, count }) =>
      make(
        "span",
        {},
        path,
        count > 1 && make("span", { class: "muted" }, ` ${showMany(count, "file")}`),
      );
    table.show(
      [
        { label: "file", value: ({ path }) => path, show: name, style: "wide" },
        ...VALUES.map((each, k) =>
          quantity(each.name, (/** @type {Row} */ { sums }) => sums[k], each.show),
        ),
      ],
      rows.filter(({ sums }) => sums.some((value) => value > 0)),
    );
    caveat.textContent = `The chart shows the table's first files; a click on it leads to that moment. ${report.isThinned ? "It has only what the thinned trace kept. " : ""}${rangeCaveat(summary?.files.length)}`;
    redraw();
  }

  state.watch(["files", "files-find", "files-sort"], redraw);
  const tools = make(
    "div",
    { class: "row" },
    searchBox("files-find", "Search files"),
    choice("files", { time: "Time", calls: "Calls", bytes: "Bytes" }),
    key,
  );
  return {
    element: make("div", { class: "stack" }, tools, surface.element, caveat, table.element),
    update,
  };
}
