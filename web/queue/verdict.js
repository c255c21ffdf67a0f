/** The answer, each scenario's figures, and where the machine's time goes. */
import { legend, stackedBar } from "forerun/parts/charts.js";
import { make } from "forerun/parts/dom.js";
import { showCount, showShare } from "forerun/parts/format.js";
import { noteList } from "forerun/parts/shell.js";
import { quantity, Table } from "forerun/parts/table.js";
import { gainColumns, meanColumns, utilisationColumn } from "forerun/queue/columns.js";
import { nameOf, scenarios, showWait, STATES, study } from "forerun/queue/model.js";

/** @typedef {import("forerun/queue/model.js").Scenario} Scenario */
/** @typedef {import("forerun/parts/table.js").Column<Scenario>} Column */

/**
 * @param {string} id
 * @param {(Column | false)[]} columns
 */
function scenarioTable(id, columns) {
  /** @type {Table<Scenario>} */
  const table = new Table(id, "placement");
  table.show(
    [{ label: "placement", value: (each) => scenarios.indexOf(each), show: nameOf }, ...columns],
    scenarios,
  );
  return table.element;
}

export function verdict() {
  const [headline, ...rest] = study.verdict.split(/(?<=\.) /);
  return make(
    "section",
    { class: "card stack" },
    make(
      "div",
      {},
      make("h1", {}, headline),
      make("p", { class: "muted" }, [...rest, study.break_even_words ?? ""].join(" ")),
    ),
    scenarioTable("scenarios", [...meanColumns(), utilisationColumn(), ...gainColumns(scenarios)]),
    noteList(study.notes),
  );
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function idlePanel() {
  const states = STATES.slice(2);
  /** @param {Scenario} scenario */
  const hours = ({ idle_node_hours: idle }) => [idle.fragmentation, idle.draining, idle.no_demand];
  /** @param {Scenario} scenario */
  const shares = (scenario) =>
    hours(scenario).map((each) => (3600 * each) / study.machine.nodes / scenario.makespan_s);
  /** @param {Scenario} scenario */
  const idle = (scenario) => shares(scenario).reduce((a, b) => a + b);
  const most = Math.max(...scenarios.map(idle));
  const table = scenarioTable("idle", [
    ...states.map(({ name }, i) =>
      quantity(name, (/** @type {Scenario} */ each) => hours(each)[i], showCount),
    ),
    quantity("of the machine", idle, showShare),
    {
      label: "",
      style: "wide",
      show: (each) =>
        stackedBar(
          states.map((kind, i) => ({ ...kind, value: shares(each)[i] })),
          most,
        ),
    },
  ]);
  const help = make(
    "p",
    { class: "muted small" },
    `Idle node-hours. Those lost to ${study.hindrance} would be filled by waiting jobs that have no place. ` +
      "Draining nodes are too few for any job, or kept for one that is ahead. No waiting job needs the rest.",
  );
  return { element: make("div", { class: "stack" }, help, table, legend(states)) };
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function realWaitsPanel() {
  const real = scenarios[0].real_waits ?? {};
  /** @type {(label: string, key: string, show: (value: number) => string) => Column} */
  const column = (label, key, show) =>
    quantity(label, (each) => each.real_waits?.[key] ?? null, show);
  const table = scenarioTable("real", [
    column("mean", "simulated_mean_wait_s", showWait),
    column("median", "simulated_median_wait_s", showWait),
    column("90th percentile", "simulated_p90_wait_s", showWait),
    column("median error", "median_error_s", showWait),
    column("jobs within 2x or 10 min", "close_share", showShare),
    column("correlation", "correlation", (value) => value.toFixed(2)),
  ]);
  const words =
    `In the log, ${showCount(real.jobs)} jobs waited ${showWait(real.real_mean_wait_s)} on average, with a median of ` +
    `${showWait(real.real_median_wait_s)} and a 90th percentile of ${showWait(real.real_p90_wait_s)}. Simulated:`;
  return { element: make("div", { class: "stack" }, make("p", {}, words), table) };
}
