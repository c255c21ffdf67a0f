/** The page of `forerun machine --html`. Times are seconds. */
import { kernelPanel } from "forerun/machine/kernels.js";
import { pageData } from "forerun/parts/data.js";
import { make, sum } from "forerun/parts/dom.js";
import { showBytes, showCount, showMany, showSeconds, showShare } from "forerun/parts/format.js";
import { lineChart } from "forerun/parts/chart.js";
import { empty, showPage, tabs } from "forerun/parts/shell.js";
import { Table, quantity } from "forerun/parts/table.js";

/**
 * @typedef {{name: string, latency_s: number, bytes_per_s: number | null, send_overhead_s: number,
 *   receive_overhead_s: number, eager_bytes: number | null, one_way_s: number[]}} Link
 */
/** @typedef {{name: string, formula_us: string, bytes: number, alone_s: number, together_s: number}} Operation */
/** @typedef {{rate_hz: number, mean_s: number, shape: string}} Source */
/** @typedef {{name: string, count: number, cores: number, speed: number, site: string}} Hosts */

/**
 * @type {import("forerun/machine/kernels.js").Question & {name: string, processor: string | null,
 *   topology: string | null, hosts: Hosts[], links: Link[], noise: Source[],
 *   file_systems: {directory: string, type: string, ranks: number, operations: Operation[]}[]}}
 */
const machine = pageData();
const COLOURS = ["blue", "orange", "green", "purple", "slate"];

/**
 * @template Row
 * @param {string} id
 * @param {import("forerun/parts/table.js").Column<Row>[]} columns
 * @param {Row[]} rows
 */
function tableOf(id, columns, rows) {
  /** @type {Table<Row>} */
  const table = new Table(id, "");
  table.show(columns, rows);
  return table.element;
}

function linkPanel() {
  const shown = machine.links.slice(0, COLOURS.length);
  const chart = lineChart("A message's time by its size", () => ({
    lines: shown.map(({ name, one_way_s }, i) => ({
      name,
      colour: COLOURS[i],
      points: one_way_s.map((y, power) => ({ x: 2 ** power, y })),
    })),
    x: { title: "size", show: showBytes, isLog: true },
    y: { title: "one way", show: showSeconds, isLog: true },
  }));
  /** @type {import("forerun/parts/table.js").Column<Link>[]} */
  const columns = [
    { label: "link", value: ({ name }) => name },
    quantity("latency", (link) => link.latency_s, showSeconds),
    quantity(
      "bandwidth",
      (link) => link.bytes_per_s,
      (rate) => `${showBytes(rate)}/s`,
    ),
    quantity("sender's CPU", (link) => link.send_overhead_s, showSeconds),
    quantity("receiver's CPU", (link) => link.receive_overhead_s, showSeconds),
    quantity("eager limit", (link) => link.eager_bytes, showBytes),
  ];
  const element = make(
    "div",
    { class: "stack" },
    tableOf("links", columns, machine.links),
    chart.element,
  );
  return { element, update: chart.update };
}

function filePanel() {
  const sections = machine.file_systems.flatMap(({ directory, type, ranks, operations }, i) => {
    /** @type {import("forerun/parts/table.js").Column<Operation>[]} */
    const columns = [
      { label: "operation", value: ({ name }) => name },
      quantity("size", ({ bytes }) => bytes || null, showBytes),
      quantity("alone", (operation) => operation.alone_s, showSeconds),
      quantity(`on ${showMany(ranks, "rank")}`, (operation) => operation.together_s, showSeconds),
      {
        label: "microseconds alone, for m bytes",
        value: ({ formula_us }) => formula_us,
        style: "wide",
      },
    ];
    return [make("h2", {}, `${directory} (${type})`), tableOf(`files-${i}`, columns, operations)];
  });
  return { element: make("div", { class: "stack" }, sections) };
}

function noisePanel() {
  /** @type {import("forerun/parts/table.js").Column<Source>[]} */
  const columns = [
    quantity("mean length", (source) => source.mean_s, showSeconds),
    quantity(
      "rate",
      (source) => source.rate_hz,
      (rate) => `${rate} Hz`,
    ),
    quantity("share of the time", (source) => source.rate_hz * source.mean_s, showShare),
    { label: "lengths", value: ({ shape }) => shape },
  ];
  return { element: tableOf("noise", columns, machine.noise) };
}

function hostPanel() {
  /** @type {import("forerun/parts/table.js").Column<Hosts>[]} */
  const columns = [
    { label: "hosts", value: ({ name }) => name },
    quantity("count", ({ count }) => count, showCount),
    quantity("cores", ({ cores }) => cores, showCount),
    quantity("speed", ({ speed }) => speed, String),
    { label: "site", value: ({ site }) => site },
  ];
  return { element: tableOf("hosts", columns, machine.hosts) };
}

const panels = [
  { id: "kernels", label: "Kernels", rows: machine.kernels, create: () => kernelPanel(machine) },
  { id: "links", label: "Links", rows: machine.links, create: linkPanel },
  { id: "files", label: "File systems", rows: machine.file_systems, create: filePanel },
  { id: "noise", label: "Noise", rows: machine.noise, create: noisePanel },
  { id: "hosts", label: "Hosts", rows: machine.hosts, create: hostPanel },
].filter(({ rows }) => rows.length);

showPage(
  machine.name,
  [
    machine.hosts.length > 0 && showMany(sum(machine.hosts.map(({ count }) => count)), "host"),
    machine.processor ?? false,
    machine.topology ?? false,
  ],
  panels.length
    ? tabs(panels, ["elements", "ranks", "link", "kernel"])
    : empty("The file describes nothing."),
);
