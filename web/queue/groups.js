/** The figures by size, by window, by user and by application. */
import { legend } from "forerun/parts/charts.js";
import { make } from "forerun/parts/dom.js";
import { showCount } from "forerun/parts/format.js";
import { choice, searchBox } from "forerun/parts/shell.js";
import { quantity, Table } from "forerun/parts/table.js";
import { barChart } from "forerun/queue/chart.js";
import {
  gainColumns,
  meanColumns,
  realWaitColumn,
  utilisationColumn,
} from "forerun/queue/columns.js";
import {
  chosen,
  colourOf,
  compares,
  nameOf,
  scenarios,
  showGain,
  showMoment,
  showSize,
  showWait,
  study,
} from "forerun/queue/model.js";

/** @typedef {import("forerun/queue/model.js").Scenario} Scenario */
/** @typedef {import("forerun/parts/shell.js").Panel} Panel */

/** Which scenario a table shows. */
function chooser() {
  const others = Object.fromEntries(
    scenarios.slice(1).map(({ placement }) => [placement, placement]),
  );
  return (
    compares &&
    make(
      "div",
      { class: "row small scroller" },
      choice("placement", others),
      `against ${scenarios[0].placement}`,
    )
  );
}

/**
 * The gains, or the waits if there is one scenario.
 * @param {{title: string, names: string[]}} groups
 * @param {(scenario: Scenario) => import("forerun/queue/model.js").Figures[]} rowsOf
 */
function bars(groups, rowsOf) {
  const series = scenarios.slice(compares ? 1 : 0).map((each) => ({
    name: nameOf(each),
    colour: colourOf(each),
    values: rowsOf(each).map((row) => (compares ? row.gain : row.mean_wait_s / 3600)),
  }));
  const drawn = compares
    ? barChart("Gain in response", groups, series, showGain)
    : barChart("Mean wait", groups, series, (hours) => showWait(3600 * hours));
  return [drawn, compares && legend(series)];
}

/** @returns {Panel} */
export function sizesPanel() {
  /** @type {Table<import("forerun/queue/model.js").Size>} */
  const table = new Table("sizes", "nodes");
  const drawn = bars(
    { title: "nodes", names: scenarios[0].sizes.map(showSize) },
    ({ sizes }) => sizes,
  );
  const update = () =>
    table.show(
      [
        { label: "nodes", value: (size) => size.max_nodes, show: showSize },
        ...meanColumns(),
        utilisationColumn(),
        realWaitColumn(),
        ...gainColumns(chosen().sizes),
      ],
      chosen().sizes,
    );
  return { element: make("div", { class: "stack" }, drawn, chooser(), table.element), update };
}

/** @returns {Panel} */
export function windowsPanel() {
  /** @type {Table<import("forerun/queue/model.js").Window>} */
  const table = new Table("windows", "from");
  /** @param {import("forerun/queue/model.js").Window} window */
  const name = ({ begin_s, whole }) =>
    showMoment(begin_s - study.log.first_submit_s) + (whole ? "" : " (part)");
  const drawn = bars(
    { title: "two-week window", names: scenarios[0].windows.map(name) },
    ({ windows }) => windows,
  );
  const update = () =>
    table.show(
      [
        { label: "from", value: (window) => window.begin_s, show: name },
        ...meanColumns(),
        realWaitColumn(),
        ...gainColumns(chosen().windows),
        compares &&
          quantity(
            "gain alone",
            (window) => window.gain_alone,
            showGain,
            "With only this window's jobs, from an empty machine.",
          ),
      ],
      chosen().windows,
    );
  return { element: make("div", { class: "stack" }, drawn, chooser(), table.element), update };
}

/**
 * @param {"users" | "applications"} key
 * @returns {Panel}
 */
export function namesPanel(key) {
  /** @type {Table<import("forerun/queue/model.js").Named>} */
  const table = new Table(key, "-jobs");
  const shown = scenarios[0][key].length;
  const tools = make(
    "div",
    { class: "row" },
    searchBox(`${key}-find`, "Search"),
    chooser(),
    shown < study.log[key] &&
      make(
        "span",
        { class: "muted small" },
        `The ${showCount(shown)} with the most jobs; --json has all.`,
      ),
  );
  const update = () =>
    table.show(
      [
        { label: "name", value: (row) => row.name, style: "wide" },
        ...meanColumns(),
        realWaitColumn(),
        ...gainColumns(chosen()[key]),
      ],
      chosen()[key],
    );
  return { element: make("div", { class: "stack" }, tools, table.element), update };
}
