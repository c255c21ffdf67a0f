/** The answer, for the first metric: the predictions, and what follows from them. */
import {
  estimateAt,
  isJob,
  isSame,
  metrics,
  parameters,
  partsOf,
  seriesOf,
  start,
  study,
  takeover,
  targets,
  within,
} from "forerun/fit/model.js";
import { costOf, layersOf, tellTakeover } from "forerun/fit/panels/regions.js";
import { choosing, revealCharts, usualAlong } from "forerun/fit/view.js";
import {
  metricName,
  regionName,
  showDigits,
  showInterval,
  showPoint,
  showValue,
} from "forerun/fit/words.js";
import { figures, legend, stackedBar } from "forerun/parts/charts.js";
import { make } from "forerun/parts/dom.js";
import { capital, showCount, showShare } from "forerun/parts/format.js";
import { noteList } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";

/** @typedef {import("forerun/fit/model.js").Series} Series */
/** @typedef {{kind: string, text: string, series: Series, tab: string}} Finding */

const MOST_TARGETS = 8;
/** A region with a smaller share decides nothing. */
const LEAST_SHARE = 0.05;
/** Regions whose sum is this much above the job's interval contradict it. */
const CONFLICT = 1.05;

const all = seriesOf(metrics[0]);
const parts = partsOf(metrics[0]);
const [lead] = all;
const weighty = all.filter(({ predictions }) => (predictions.at(-1)?.share ?? 1) >= LEAST_SHARE);

function headline() {
  const estimate = estimateAt(lead, start);
  const [value, point] = [showValue(lead, estimate.value), showPoint(start)];
  const isWhole = isJob(lead) || all.length === 1;
  const title = isWhole
    ? `${capital(metricName(lead.metric))} at ${point}: ${value}`
    : `At ${point}, ${lead.region} costs the most: ${value}`;
  const nearest = within(lead, start);
  const inside = start.flatMap((each, d) => (each === nearest[d] ? [d] : []));
  const place = !targets.length
    ? "These are the largest measured values; the sliders go beyond them."
    : isSame(start, nearest)
      ? "That lies within the measured ranges."
      : `The measurements end at ${showPoint(nearest, ...inside)}.`;
  return make(
    "div",
    {},
    make("h1", {}, title),
    make("p", { class: "lead" }, `90% interval: ${showInterval(lead, estimate)}. ${place}`),
  );
}

function split() {
  const total = costOf(parts, start);
  if (parts.length < 2 || !total) return null;
  const layers = layersOf(lead.metric).map((each) => ({
    ...each,
    value: costOf(each.members, start),
  }));
  const keys = layers.map((each) => ({ ...each, value: showShare(each.value, total) }));
  return make("div", { class: "split" }, stackedBar(layers, total, true), legend(keys));
}

function otherFigures() {
  /** @type {[string, string][]} */
  const others = targets.slice(-MOST_TARGETS, -1).map((target) => {
    const estimate = estimateAt(lead, target);
    return [
      showValue(lead, estimate.value),
      `at ${showPoint(target)} (${showInterval(lead, estimate)})`,
    ];
  });
  return figures([
    ...others,
    lead.error !== null && [showShare(lead.error), "error of its formula"],
    lead.noise !== null && [showShare(lead.noise), "noise"],
    [showCount(lead.points), "points measured"],
  ]);
}

/** @returns {Finding[]} */
function onRegions() {
  const end = targets.length ? start[usualAlong] : 4 * parameters[usualAlong].most;
  const change = parts.length > 1 && takeover(parts, start, usualAlong, end);
  const growing = weighty.filter(({ predictions }) => predictions.at(-1)?.grows_faster).slice(0, 2);
  const found = growing.map((series) => {
    const { growth, share } = series.predictions[targets.length - 1];
    const text = `${series.region} grows faster than the rest: ${showDigits(growth ?? NaN, 3)}-fold beyond the measurements, to ${showShare(share ?? 0)} of all regions.`;
    return { kind: "grows", text, series, tab: "curve" };
  });
  if (!change) return found;
  const text = `${tellTakeover(change, usualAlong)}.`;
  return [{ kind: "takes over", text, series: change.to, tab: "regions" }, ...found];
}

/** @returns {Finding[]} */
function onRanks() {
  const series = study.series.find(({ advice }) => advice);
  if (!series) return [];
  const owner = isJob(series) || all.length === 1 ? "" : `${series.region}: `;
  return [{ kind: "ranks", text: owner + series.advice, series, tab: "scaling" }];
}

/** @returns {Finding[]} */
function onDoubts() {
  const asked = lead.predictions.at(-1);
  const wide = weighty.find(({ predictions }) => predictions.at(-1)?.measure_next);
  const next = wide?.predictions.at(-1)?.measure_next;
  const found = [];
  if (asked?.unclear) {
    const text = `The data cannot tell well what ${regionName(lead)} comes to at ${showPoint(start)}.`;
    found.push({ kind: "unclear", text, series: lead, tab: "curve" });
  }
  const [total, edge] = [costOf(parts, start), within(lead, start)];
  const addsUp = isJob(lead) && costOf(parts, edge) <= estimateAt(lead, edge).high;
  if (addsUp && total > CONFLICT * estimateAt(lead, start).high) {
    const text = `The regions, each fitted by itself, add up to ${showValue(lead, total)}: more than the whole job's interval allows.`;
    found.push({ kind: "conflict", text, series: lead, tab: "regions" });
  }
  if (asked?.departs) {
    const text = `The printed formula gives ${showValue(lead, asked.formula_value ?? NaN)}. The best estimate also weighs the others that fit.`;
    found.push({ kind: "departs", text, series: lead, tab: "curve" });
  }
  if (wide && next) {
    const text = `A measurement at ${showPoint(next)} would help most.`;
    found.push({ kind: "measure", text, series: wide, tab: "curve" });
  }
  return found;
}

/** @param {Finding} finding */
function findingButton({ kind, text, series, tab }) {
  const click = () => {
    state.go({ ...choosing(series), tab, at: null, along: null, reach: null });
    revealCharts();
  };
  return make(
    "button",
    { class: "finding", click },
    make("span", {}, make("span", { class: "chip" }, kind)),
    make("span", {}, text),
    make("span", { class: "link small" }, "Show →"),
  );
}

function notes() {
  const [shown, fitted] = [study.series.length, study.fitted].map(showCount);
  const found = [...study.notes];
  if (study.series.length < study.fitted)
    found.push(
      `The page has the costliest ${shown} of ${fitted} series, and its sums lack the rest. --metric and --region choose others.`,
    );
  if (study.series.some(({ thinned }) => thinned))
    found.push("Long series are drawn from a sample of their measurements, but fitted to all.");
  return noteList(found);
}

export function verdict() {
  const findings = [...onRegions(), ...onRanks(), ...onDoubts()];
  return make(
    "section",
    { class: findings.length ? "card verdict" : "card verdict plain" },
    make("div", { class: "stack" }, headline(), split(), otherFigures()),
    findings.length > 0 && make("div", { class: "findings" }, findings.map(findingButton)),
    notes(),
  );
}
