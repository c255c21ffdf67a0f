/** The kernels of a machine at a chosen size and link, on more and more ranks. */
import { stackedBar } from "forerun/parts/charts.js";
import { make } from "forerun/parts/dom.js";
import { showCount, showSeconds } from "forerun/parts/format.js";
import { lineChart } from "forerun/parts/chart.js";
import { choice } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";

/**
 * @typedef {object} Kernel
 * @property {string} name
 * @property {string} formula_us
 * @property {number | null} measured_up_to
 * @property {Record<string, [number, number][][]>} grids For each link, by the powers of two of the
 *   size and of the ranks: the seconds of computing and of communication.
 */
/** @typedef {{kernels: Kernel[], size: number, ranks: number, link: string}} Question */

/**
 * A power of two.
 * @param {string} key
 * @param {number} most
 * @param {number} start
 */
function slider(key, most, start) {
  const power = () =>
    Math.max(0, Math.min(Math.round(state.getNumbers(key, 1)?.[0] ?? Math.log2(start)), most));
  const shown = make("b");
  const input = make("input", {
    type: "range",
    max: most,
    "aria-label": key,
    input: () => state.glide({ [key]: input.value }),
  });
  state.watch([key], () => {
    input.value = String(power());
    shown.textContent = showCount(2 ** power());
  });
  return { power, element: make("label", { class: "row" }, key, input, shown) };
}

/** @param {string[]} names */
const labelled = (names) => Object.fromEntries(names.map((name) => [name, name.replace("_", " ")]));

/** @param {Question} question */
export function kernelPanel({ kernels, size, ranks, link }) {
  const links = Object.keys(kernels[0].grids);
  const grid = kernels[0].grids[link];
  const elements = slider("elements", grid.length - 1, size);
  const count = slider("ranks", grid[grid.length - 1].length - 1, ranks);
  /** @param {Kernel} kernel */
  const byRanks = ({ grids }) =>
    grids[links.find((name) => name === state.get("link")) ?? link][elements.power()];
  /** @param {Kernel} kernel */
  const timeOf = (kernel) => byRanks(kernel)[Math.min(count.power(), elements.power())];
  /** @param {Kernel} kernel */
  const isBeyond = ({ measured_up_to: largest }) =>
    largest !== null && 2 ** (elements.power() - count.power()) > largest;
  const chart = lineChart("A kernel's time by the number of ranks", () => {
    const times = byRanks(kernels.find(({ name }) => name === state.get("kernel")) ?? kernels[0]);
    /** @param {(time: [number, number]) => number} part */
    const pointsOf = (part) => times.map((time, power) => ({ x: 2 ** power, y: part(time) }));
    return {
      lines: [
        { name: "time", colour: "ink", points: pointsOf(([a, b]) => a + b) },
        { name: "computing", colour: "blue", points: pointsOf(([a]) => a) },
        { name: "communication", colour: "green", points: pointsOf(([, b]) => b) },
      ],
      x: { title: "ranks", show: showCount, isLog: true, isBinary: true },
      y: { title: "time", show: showSeconds, isLog: true },
    };
  });
  /** @param {[number, number]} time */
  const bar = ([computing, communication]) =>
    stackedBar(
      [
        { name: "computing", colour: "blue", value: computing },
        { name: "communication", colour: "green", value: communication },
      ],
      computing + communication,
    );
  /** @type {Table<Kernel>} */
  const table = new Table("kernels", "");
  const update = () => {
    chart.update();
    table.show(
      [
        { label: "kernel", value: ({ name }) => name },
        quantity("time", (kernel) => timeOf(kernel)[0] + timeOf(kernel)[1], showSeconds),
        quantity("computing", (kernel) => timeOf(kernel)[0], showSeconds),
        quantity("communication", (kernel) => timeOf(kernel)[1], showSeconds),
        { label: "", style: "wide", show: (kernel) => bar(timeOf(kernel)) },
        { label: "size", show: (kernel) => (isBeyond(kernel) ? "extrapolated" : "") },
      ],
      kernels,
    );
  };
  const formulas = kernels.map(({ name, formula_us }) =>
    make("p", { class: "small" }, make("b", {}, `${name}: `), make("code", {}, formula_us)),
  );
  const element = make(
    "div",
    { class: "stack" },
    make(
      "div",
      { class: "row" },
      elements.element,
      count.element,
      choice("link", labelled(links), link),
    ),
    table.element,
    make("div", { class: "scroller" }, choice("kernel", labelled(kernels.map(({ name }) => name)))),
    chart.element,
    make("div", {}, make("h2", {}, "Microseconds for n elements on one rank"), formulas),
  );
  return { element, update };
}
