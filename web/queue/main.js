/** The page of `forerun queue --html`: its result, with charts. */
import { legend, stackedBar } from "forerun/parts/charts.js";
import { largest, make, sum } from "forerun/parts/dom.js";
import {
  drawSection,
  drawTable,
  sectionCard,
  sections,
  sectionTab,
  showResult,
} from "forerun/parts/result.js";
import { tabs } from "forerun/parts/shell.js";
import { breakEvenChart } from "forerun/queue/break_even.js";
import { gainTable, groupPanel, numbersOf } from "forerun/queue/groups.js";
import { STATES } from "forerun/queue/model.js";
import { occupancyCard } from "forerun/queue/occupancy.js";

/** @typedef {import("forerun/parts/result.js").Section} Section */

/** @param {import("forerun/parts/result.js").Block} block */
function idleTable(block) {
  const states = STATES.slice(2);
  const hours = states.map(({ name }) => numbersOf(block, name));
  const most = largest(block.rows.map((_, row) => sum(hours.map((column) => column[row]))));
  /** @param {number} row */
  const bar = (row) =>
    stackedBar(
      states.map((state, i) => ({ ...state, value: hours[i][row] })),
      most,
    );
  return [drawTable(block, bar), legend(states)];
}

/** @type {Record<string, (section: Section) => import("forerun/parts/shell.js").Panel>} */
const panels = {
  Sizes: (section) => groupPanel(section, "sizes", "nodes"),
  "Break-even": (section) => ({
    element: make("div", { class: "stack" }, drawSection(section), breakEvenChart()),
  }),
  "Idle nodes": (section) => ({ element: drawSection(section, { idle: idleTable }) }),
  Windows: (section) => groupPanel(section, "windows", "two-week window"),
  Users: (section) => groupPanel(section, "users"),
  Applications: (section) => groupPanel(section, "applications"),
};

const [first, ...others] = sections;
showResult(
  sectionCard(first, { scenarios: gainTable }),
  tabs(
    others.map((section) => ({
      ...sectionTab(section),
      ...(section.title in panels && { create: () => panels[section.title](section) }),
    })),
    ["placement"],
  ),
  occupancyCard(),
);
