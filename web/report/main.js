/** The page of `forerun report --html`. */
import { make } from "forerun/parts/dom.js";
import { drawSection, section, sectionTab, sections, showResult } from "forerun/parts/result.js";
import { tabs } from "forerun/parts/shell.js";
import { report } from "forerun/report/model.js";
import { filesPanel } from "forerun/report/panels/files.js";
import { flamePanel } from "forerun/report/panels/flame.js";
import { loadPanel } from "forerun/report/panels/load.js";
import { matrixPanel } from "forerun/report/panels/matrix.js";
import { profilePanel } from "forerun/report/panels/profile.js";
import { scope } from "forerun/report/panels/scope.js";
import { waitsPanel } from "forerun/report/panels/waits.js";
import { timeline } from "forerun/report/timeline/timeline.js";
import { verdict } from "forerun/report/verdict.js";
import { selectedRange } from "forerun/report/view.js";

/** @typedef {import("forerun/parts/shell.js").Panel} Panel */

/**
 * A tab that shows a panel, which follows the selected range. For the whole run, the result's
 * section of that title comes below it.
 * @param {string} id
 * @param {string} title
 * @param {() => Panel} createPanel
 */
function panelTab(id, title, createPanel) {
  const create = () => {
    const panel = createPanel();
    const tables = drawSection(section(title));
    const update = () => {
      tables.hidden = Boolean(selectedRange());
      panel.update?.();
    };
    return { element: make("div", { class: "stack" }, panel.element, tables), update };
  };
  return { id, label: title, create };
}

const list = [
  { id: "profile", label: "Profile", create: profilePanel },
  { id: "flame", label: "Flame graph", create: flamePanel },
  {
    id: "load",
    label: `Load by ${report.ranks === 1 && report.hasThreads ? "thread" : report.noun}`,
    create: loadPanel,
  },
  ...[
    panelTab("waits", "Waiting", waitsPanel),
    panelTab("messages", "Messages", matrixPanel),
    panelTab("files", "Files", filesPanel),
  ].filter(({ label }) => section(label)),
  ...sections.filter(({ title }) => title === "Tasks").map(sectionTab),
];

const others = sections.filter(({ title }) => title && !list.some(({ label }) => label === title));
const drawOthers = () =>
  make(
    "div",
    { class: "stack" },
    make("p", { class: "muted small" }, "These cover the whole run, whatever range is selected."),
    others.map((part) => [make("h2", {}, part.title), drawSection(part)]),
  );
list.push({ id: "tables", label: "More tables", create: () => ({ element: drawOthers() }) });

showResult(verdict(), !report.isProfile && timeline(), tabs(list, ["range"], scope()));
