/** The communication matrix: who sends how much to whom. */
import { Surface, label, roundStep } from "forerun/parts/canvas.js";
import { heat } from "forerun/parts/charts.js";
import { clamp, largest, make, sum } from "forerun/parts/dom.js";
import { showBytes, showCount, showMany } from "forerun/parts/format.js";
import { button, choice, empty } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";
import { isDark, themed } from "forerun/parts/theme.js";
import { addTip } from "forerun/parts/tooltip.js";
import { nameRanks, report, summary, traffic } from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { eachMessage } from "forerun/report/sums.js";
import { selectedRange } from "forerun/report/view.js";

/** @typedef {{from: number, to: number, count: number, bytes: number}} Pair The first ranks of two blocks. */
/** @typedef {ReturnType<typeof gridOf>} Grid */

const [LEFT, TOP, SIDE, MOST_CELLS] = [56, 38, 384, 64];

/** @type {(first: number, size: number) => string} */
const nameBlock = (first, size) => nameRanks(first, Math.min(first + size, report.ranks) - 1);

/** @param {Pair} pair */
const amountOf = ({ count, bytes }) => (state.get("matrix") === "count" ? count : bytes);

/**
 * @param {Map<number, Pair>} pairs
 * @param {Pair} pair
 */
function join(pairs, pair) {
  const key = pair.from * report.ranks + pair.to;
  const known = pairs.get(key);
  if (!known) return void pairs.set(key, pair);
  known.count += pair.count;
  known.bytes += pair.bytes;
}

function listPairs() {
  /** @type {Map<number, Pair>} */
  const joined = new Map();
  const block = eachMessage(selectedRange(), (from, to, count, bytes) =>
    join(joined, { from, to, count, bytes }),
  );
  return {
    block,
    pairs: [...joined.values()].map((pair) => ({
      ...pair,
      from: pair.from * block,
      to: pair.to * block,
    })),
  };
}

/**
 * The part of the matrix that the URL's `block` names, in cells of `size` ranks.
 * @param {ReturnType<typeof listPairs>} all
 */
function gridOf({ block, pairs }) {
  const wanted = state.getNumbers("block", 3) ?? [0, 0, report.ranks];
  const span = clamp(Math.round(wanted[2]), 1, report.ranks);
  const size = Math.max(2 ** Math.ceil(Math.log2(span / MOST_CELLS)), block);
  const count = Math.ceil(span / size);
  const [top, left] = wanted.map(
    (rank) => Math.floor(clamp(rank, 0, report.ranks - 1) / size) * size,
  );
  /** @type {Map<number, Pair>} */
  const cells = new Map();
  const inside = pairs.filter(
    ({ from, to }) =>
      from >= top && from < top + count * size && to >= left && to < left + count * size,
  );
  for (const pair of inside)
    join(cells, { ...pair, from: pair.from - (pair.from % size), to: pair.to - (pair.to % size) });
  return { top, left, size, count, cells, inside, block, isPart: span < report.ranks };
}

/**
 * @param {import("forerun/parts/canvas.js").Pen} pen
 * @param {Grid} grid
 */
function drawGrid(pen, { top, left, size, count, cells }) {
  const step = SIDE / count;
  const amounts = [...cells.values()].map(amountOf).filter((amount) => amount > 0);
  const most = largest(amounts);
  const least = amounts.reduce((a, b) => Math.min(a, b), most);
  const isLogarithmic = most > 100 * least;
  const show = state.get("matrix") === "count" ? showCount : showBytes;
  pen.fillStyle = themed("well");
  pen.fillRect(LEFT, TOP, SIDE, SIDE);
  for (const cell of cells.values()) {
    const amount = amountOf(cell);
    const fraction = !amount
      ? 0
      : isLogarithmic
        ? Math.log(amount / least) / Math.log(most / least)
        : amount / most;
    const [x, y] = [
      LEFT + ((cell.to - left) / size) * step,
      TOP + ((cell.from - top) / size) * step,
    ];
    pen.fillStyle = heat(fraction, isDark());
    pen.fillRect(x, y, step - Number(step > 8), step - Number(step > 8));
    const colour = fraction > 0.5 === isDark() ? "#16202c" : "#ffffff";
    if (step > 46)
      label(pen, show(amount), x + step / 2, y + step / 2, {
        align: "center",
        colour,
        width: step,
      });
  }
  for (let i = 0; i < count; i += 2 ** Math.ceil(Math.log2(roundStep(22 / step)))) {
    label(pen, String(left + i * size), LEFT + (i + 0.5) * step, TOP - 9, { align: "center" });
    label(pen, String(top + i * size), LEFT - 6, TOP + (i + 0.5) * step, { align: "right" });
  }
  label(pen, "receiver", LEFT + SIDE / 2, 8, { align: "center", colour: themed("ink") });
  for (let x = 0; x < SIDE && most; x += 2) {
    pen.fillStyle = heat(x / SIDE, isDark());
    pen.fillRect(LEFT + x, TOP + SIDE + 12, 2, 8);
  }
  if (most) label(pen, show(isLogarithmic ? least : 0), LEFT, TOP + SIDE + 31);
  if (most) label(pen, show(most), LEFT + SIDE, TOP + SIDE + 31, { align: "right" });
  if (isLogarithmic)
    label(pen, "logarithmic", LEFT + SIDE / 2, TOP + SIDE + 31, { align: "center" });
  pen.rotate(-Math.PI / 2);
  label(pen, "sender", -TOP - SIDE / 2, 7, { align: "center", colour: themed("ink") });
}

/**
 * The first sender and receiver of the cell at a point.
 * @param {Grid} grid
 * @param {number} x
 * @param {number} y
 */
function ranksAt({ top, left, size, count }, x, y) {
  const [row, column] = [y - TOP, x - LEFT].map((at) => Math.floor((at / SIDE) * count));
  return Math.min(row, column) >= 0 && Math.max(row, column) < count
    ? [top + row * size, left + column * size]
    : null;
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function matrixPanel() {
  if (!traffic.slices.count) return { element: empty("No point-to-point message was recorded.") };
  let all = listPairs();
  let grid = gridOf(all);
  /** @type {Table<Pair>} */
  const table = new Table("pairs", "-bytes");
  const caveat = make("p", { class: "muted small" });
  const back = button("Whole matrix", () => state.set({ block: null }));
  const chart = new Surface("Communication matrix", (pen) => drawGrid(pen, grid));
  chart.setHeight(TOP + SIDE + 40);
  chart.element.style.width = `${LEFT + SIDE + 8}px`;
  addTip(chart.element, (x, y) => {
    const [from, to] = ranksAt(grid, x, y) ?? [];
    const cell = grid.cells.get(from * report.ranks + to);
    if (!cell) return null;
    const title = `${nameBlock(from, grid.size)} → ${nameBlock(to, grid.size)}`;
    return {
      title,
      rows: [
        ["messages", showCount(cell.count)],
        ["bytes", showBytes(cell.bytes)],
      ],
    };
  });
  chart.element.addEventListener("click", (event) => {
    const ranks = ranksAt(grid, event.offsetX, event.offsetY);
    const span = Math.max((grid.count * grid.size) / 8, 16 * grid.block);
    if (!ranks || span >= grid.count * grid.size) return;
    state.set({
      block: [
        ...ranks.map((rank) => Math.round(clamp(rank - span / 2, 0, report.ranks - span))),
        Math.round(span),
      ].join(),
    });
  });

  function show() {
    grid = gridOf(all);
    const { inside, block, size } = grid;
    back.hidden = !grid.isPart;
    chart.redraw();
    table.show(
      [
        { label: "sender", value: ({ from }) => from, show: ({ from }) => nameBlock(from, block) },
        { label: "receiver", value: ({ to }) => to, show: ({ to }) => nameBlock(to, block) },
        quantity("messages", ({ count }) => count, showCount),
        quantity("bytes", ({ bytes }) => bytes, showBytes),
        quantity("mean size", ({ count, bytes }) => (count ? bytes / count : null), showBytes),
      ],
      inside,
    );
    caveat.textContent = [
      `${showMany(sum(inside.map(({ count }) => count)), "point-to-point message")} with ${showBytes(sum(inside.map(({ bytes }) => bytes)))}. `,
      size > 1 ? `A cell sums ${size} by ${size} ranks. ` : "",
      grid.count * size > 16 * block ? "Click to look closer. " : "",
      rangeCaveat(summary?.traffic.slices.length),
    ].join("");
  }

  function update() {
    all = listPairs();
    show();
  }

  state.watch(["block", "matrix"], show);
  const tools = make(
    "div",
    { class: "row" },
    choice("matrix", { bytes: "Bytes", count: "Messages" }),
    back,
    caveat,
  );
  return {
    element: make(
      "div",
      { class: "stack" },
      tools,
      make("div", { class: "matrix" }, chart.element, table.element),
    ),
    update,
  };
}
