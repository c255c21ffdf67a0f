/** The first screen: the result's answer and notes, with a button for each finding. */
import { metrics, partsOf, start, study } from "forerun/fit/model.js";
import { costOf, layersOf } from "forerun/fit/panels/regions.js";
import { choosing, revealCharts } from "forerun/fit/view.js";
import { legend, stackedBar } from "forerun/parts/charts.js";
import { make } from "forerun/parts/dom.js";
import { showShare } from "forerun/parts/format.js";
import { drawBlocks, sections, textOf } from "forerun/parts/result.js";
import * as state from "forerun/parts/state.js";

/** @type {Record<string, string>} The tab that shows a kind of finding, if it is not the first. */
const TABS = { "takes-over": "regions", conflict: "regions", ranks: "scaling" };

function split() {
  const parts = partsOf(metrics[0]);
  const total = costOf(parts, start);
  if (parts.length < 2 || !total) return null;
  const layers = layersOf(metrics[0]).map((each) => ({
    ...each,
    value: costOf(each.members, start),
  }));
  const keys = layers.map((each) => ({ ...each, value: showShare(each.value, total) }));
  return make("div", { class: "split" }, stackedBar(layers, total, true), legend(keys));
}

/** @param {import("forerun/fit/model.js").Finding} finding */
function findingButton(finding) {
  const click = () => {
    const tab = TABS[finding.kind] ?? "curve";
    state.go({ ...choosing(finding), tab, at: null, along: null, reach: null });
    revealCharts();
  };
  return make(
    "button",
    { class: "finding", click },
    make("span", {}, make("span", { class: "chip" }, finding.kind.replace("-", " "))),
    make("span", {}, textOf(finding.text)),
    make("span", { class: "link small" }, "Show →"),
  );
}

export function verdict() {
  const { findings } = study;
  /** @param {string} wanted */
  const blocksIn = (wanted) => drawBlocks(sections[0].blocks.filter(({ tone }) => tone === wanted));
  return make(
    "section",
    { class: findings.length ? "card verdict" : "card verdict plain" },
    make("div", { class: "stack" }, blocksIn("headline"), split(), blocksIn("plain")),
    findings.length > 0 && make("div", { class: "findings" }, findings.map(findingButton)),
    blocksIn("note"),
  );
}
