/** The table of a metric's formulas, with their estimates where the sliders are. */
import { estimateAt, isSame, partsOf, seriesOf, targets } from "forerun/fit/model.js";
import { costOf } from "forerun/fit/panels/regions.js";
import { chosenPoint, chosenSeries, choosing, revealCharts } from "forerun/fit/view.js";
import { metricName, showEstimate, showInterval, showPoint } from "forerun/fit/words.js";
import { make } from "forerun/parts/dom.js";
import { showShare } from "forerun/parts/format.js";
import { searchBox } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";

/** @typedef {import("forerun/fit/model.js").Series} Series */
/** @typedef {{series: Series, estimate: import("forerun/fit/model.js").Estimate}} Row */

/** @param {Row} row */
function regionLink({ series }) {
  const click = () => {
    state.set(choosing(series));
    revealCharts();
  };
  return make("button", { class: "link name", click }, series.region || "–");
}

/**
 * @param {string} metric
 * @param {number[]} point
 * @returns {(import("forerun/parts/table.js").Column<Row> | false)[]}
 */
function columns(metric, point) {
  const parts = partsOf(metric);
  const total = costOf(parts, point);
  const target = targets.findIndex((each) => isSame(each, point));
  /** @param {Row} row */
  const shareOf = ({ series, estimate }) =>
    target >= 0
      ? series.predictions[target].share
      : parts.includes(series) && total > 0
        ? estimate.value / total
        : null;
  return [
    { label: "region", value: ({ series }) => series.region, show: regionLink, style: "wide" },
    {
      label: "formula",
      value: ({ series }) => series.formula,
      show: ({ series }) => make("code", {}, series.formula.replaceAll("; ", "\n")),
      style: "wide",
    },
    quantity(
      "error",
      (row) => row.series.error,
      showShare,
      "The formula's, at the measured points",
    ),
    quantity("noise", (row) => row.series.noise, showShare, "Of one repetition"),
    {
      label: "estimate",
      value: ({ estimate }) => (Number.isNaN(estimate.value) ? null : estimate.value),
      show: ({ series, estimate }) => make("b", {}, showEstimate(series, estimate)),
      style: "number",
    },
    {
      label: "90% interval",
      show: ({ series, estimate }) => showInterval(series, estimate),
      style: "number",
    },
    parts.length > 1 && quantity("share", shareOf, showShare, "Of the sum over the regions"),
    target >= 0 && {
      label: "remarks",
      value: ({ series }) => series.predictions[target].remarks,
      show: ({ series }) => make("span", { class: "remark" }, series.predictions[target].remarks),
    },
  ];
}

export function formulas() {
  /** @type {Table<Row>} */
  const table = new Table("formulas", "-estimate");
  const heading = make("h2");
  table.isChosen = ({ series }) => series === chosenSeries();
  state.watch(["metric", "region", "at"], () => {
    const [{ metric }, point] = [chosenSeries(), chosenPoint()];
    heading.textContent = `Formulas for ${metricName(metric)}, with their estimates at ${showPoint(point)}`;
    table.show(
      columns(metric, point),
      seriesOf(metric).map((series) => ({ series, estimate: estimateAt(series, point) })),
    );
  });
  return make(
    "section",
    { class: "card stack" },
    make(
      "div",
      { class: "row" },
      heading,
      make("span", { class: "push" }, searchBox("formulas-find", "Search")),
    ),
    table.element,
  );
}
