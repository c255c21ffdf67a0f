/** The first screen: where the time went, and what each fix would save. */
import { figures, legend, stackedBar } from "forerun/parts/charts.js";
import { make, sum } from "forerun/parts/dom.js";
import { showShare, showTime, showUnit } from "forerun/parts/format.js";
import { noteList } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { ACTIVITIES, report } from "forerun/report/model.js";
import { chosenFinding, goToFinding } from "forerun/report/view.js";

const { findings, runtime, combinedSaving } = report;
const about = report.isThinned ? "~" : "";

function headline() {
  if (report.isProfile) {
    return [
      "Where the time went",
      "A profile has sums alone, so this page has no timeline and no findings.",
    ];
  }
  if (findings.length) {
    const count = ["Two", "Three", "Four", "Five"][findings.length - 2] ?? findings.length;
    const fixes = findings.length > 1 ? `${count} fixes` : "One fix";
    return [
      `${fixes} would save up to ${about}${showShare(combinedSaving, runtime)} of this run`,
      `Replayed without ${findings.length > 1 ? "those faults" : "that fault"}, its ${showTime(runtime)} become ${about}${showTime(runtime - combinedSaving)}.`,
    ];
  }
  return [
    report.isComplete ? "No fault stands out" : "This run is incomplete",
    "No fault was found whose fix would save 2% of the run or more.",
  ];
}

function split() {
  const total = sum(report.split);
  const parts = report.split
    .map((value, i) => ({ ...ACTIVITIES[i], value }))
    .filter(({ value }) => value > 0.0005 * total);
  return [
    stackedBar(parts, total, true),
    legend(parts.map((part) => ({ ...part, value: showShare(part.value, total) }))),
  ];
}

/**
 * @param {import("forerun/report/types.js").Finding} finding
 * @param {number} index
 */
function findingButton(finding, index) {
  const worth =
    (report.job || report.hosts > 1) && `${Number(finding.nodeHours.toPrecision(3))} node-hours`;
  const element = make(
    "button",
    { class: "finding", click: () => goToFinding(index) },
    make(
      "span",
      { class: "saving" },
      make("b", {}, about + showShare(finding.saving, runtime)),
      make("span", { class: "muted small" }, about + showTime(finding.saving)),
    ),
    make(
      "span",
      {},
      make("span", { class: "chip" }, finding.kind),
      " ",
      finding.advice,
      worth && make("span", { class: "muted" }, ` Worth ${worth}.`),
    ),
    make("span", { class: "link small" }, "Show →"),
  );
  state.watch(["finding"], () =>
    element.setAttribute("aria-current", String(chosenFinding() === finding)),
  );
  return element;
}

export function verdict() {
  const [title, subtitle] = headline();
  const [parallel, balance, communication] = report.efficiency ?? [];
  const summary = make(
    "div",
    { class: "stack" },
    make("div", {}, make("h1", {}, title), make("p", { class: "muted" }, subtitle)),
    make("div", { class: "split" }, split()),
    figures([
      [showTime(runtime), "runtime"],
      parallel >= 0 && [showShare(parallel), "parallel efficiency"],
      balance >= 0 && [showShare(balance), "load balance"],
      communication >= 0 && [showShare(communication), "communication"],
      report.joules !== null && [
        showUnit(report.joules, "J"),
        report.joulesCover ? `energy, ${report.joulesCover}` : "energy",
      ],
    ]),
  );
  const list =
    findings.length > 0 &&
    make(
      "div",
      { class: "findings" },
      make(
        "div",
        { class: "heading muted small" },
        make("span", {}, "saves"),
        "what holds the job back",
      ),
      findings.map(findingButton),
      findings.length > 1 &&
        make(
          "p",
          { class: "muted small" },
          "Each saving is that of its fix alone, so they do not add up.",
        ),
    );
  const ending = report.ending.replace(/^\n+|\s+$/g, "").replace(/^ {2}/gm, "");
  return make(
    "section",
    { class: "card stack", id: "verdict" },
    make("div", { class: list ? "verdict" : "verdict plain" }, summary, list),
    ending && make("pre", { class: "notice" }, ending),
    noteList(report.notes),
  );
}
