/** The first screen of the result, with its findings as links into the timeline. */
import { make } from "forerun/parts/dom.js";
import { drawBlocks, sections, textOf } from "forerun/parts/result.js";
import * as state from "forerun/parts/state.js";
import { report } from "forerun/report/model.js";
import { chosenFinding, goToFinding } from "forerun/report/view.js";

/**
 * @param {import("forerun/parts/result.js").Cell[]} cells
 * @param {number} position
 */
function findingButton(cells, position) {
  const { kind, finding: index } = report.verdict[position];
  const [time, share, ...sentences] = cells.map(textOf);
  const parts = [
    make(
      "span",
      { class: "saving" },
      make("b", {}, share),
      make("span", { class: "muted small" }, time),
    ),
    make("span", {}, make("span", { class: "chip" }, kind), " ", sentences.join(" ")),
  ];
  if (index < 0) return make("div", { class: "finding" }, parts);
  const finding = report.findings[index];
  const element = make(
    "button",
    { class: "finding", click: () => goToFinding(index) },
    parts,
    make("span", { class: "link small" }, "Show →"),
  );
  state.watch(["finding"], () =>
    element.setAttribute("aria-current", String(chosenFinding() === finding)),
  );
  return element;
}

/** @param {import("forerun/parts/result.js").Block} block */
const findingList = ({ columns, rows }) =>
  make(
    "div",
    { class: "findings" },
    make(
      "div",
      { class: "heading muted small" },
      make("span", {}, columns[0].label),
      columns[2].label,
    ),
    rows.map(findingButton),
  );

export function verdict() {
  const { blocks } = sections[0];
  const summary = blocks.filter(
    ({ kind, tone, lead }) => kind === "figures" || tone === "headline" || lead === "programs",
  );
  const findings = blocks.find(({ lead }) => lead === "findings");
  return make(
    "section",
    { class: "card stack", id: "verdict" },
    make(
      "div",
      { class: findings ? "verdict" : "verdict plain" },
      make("div", { class: "stack" }, drawBlocks(summary)),
      findings && findingList(findings),
    ),
    drawBlocks(blocks.filter((block) => block !== findings && !summary.includes(block))),
  );
}
