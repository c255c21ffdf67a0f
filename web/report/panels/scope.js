/** Says which time the panels cover, and how exactly. */
import { fill, make } from "forerun/parts/dom.js";
import { showTime } from "forerun/parts/format.js";
import { button } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { report } from "forerun/report/model.js";
import { detailOf } from "forerun/report/sums.js";
import { actions } from "forerun/report/timeline/input.js";
import { selectedRange, showRange } from "forerun/report/view.js";

export function scope() {
  const element = make("div", { class: "row push small", id: "scope" });
  state.watch(["range"], () => {
    const range = selectedRange();
    const hint = report.isProfile ? "" : ". Drag on the timeline's ruler to select a range.";
    if (!range) return fill(element, make("span", { class: "muted" }, `The whole run${hint}`));
    fill(
      element,
      make("span", { class: "chip" }, showRange(range)),
      make(
        "span",
        { class: "joined" },
        button("Zoom to it", actions.zoomToRange),
        button("Clear", actions.clearRange),
      ),
    );
  });
  return element;
}

/**
 * A sentence for a panel whose figures for the selected range come from the summary; or "".
 * @param {number | undefined} step The length of that summary's steps.
 */
export function rangeCaveat(step) {
  const range = selectedRange();
  const estimate =
    range && step && !detailOf(range)
      ? `Estimated from steps of ${showTime(step)}: those at the range's ends count in part. `
      : "";
  return (
    estimate +
    (range && report.isThinned ? "A range counts only what the thinned trace kept of it. " : "")
  );
}
