/** What the reader looks at, in the URL: the visible time `t` and `lanes`, the selected `range`,
 * and the `finding`. Times there are seconds since the job's start. */
import { clamp } from "forerun/parts/dom.js";
import { showStretch } from "forerun/parts/format.js";
import * as state from "forerun/parts/state.js";
import { lanes, report, whole } from "forerun/report/model.js";

/** @typedef {import("forerun/report/types.js").Stretch} Stretch */

const SHORTEST = 100;
/** So many lanes still have their names, and room for those of their functions. */
const READABLE_LANES = 24;

/**
 * Moves a stretch into the first `limit`, and keeps its length if that is between the bounds.
 * @param {Stretch} stretch
 * @param {number} least
 * @param {number} limit
 */
function fit({ begin, end }, least, limit) {
  const length = Math.min(Math.max(end - begin, least), limit);
  const start = clamp((begin + end - length) / 2, 0, limit - length);
  return { begin: start, end: start + length };
}

/** @param {string} key */
function readTimes(key) {
  const [begin, end] = state
    .getNumbers(key, 2)
    ?.map((seconds) => clamp(Math.round(seconds * 1e9) - report.offset, 0, whole.end)) ?? [0, 0];
  return end > begin ? { begin, end } : null;
}

/** @param {number} ns */
export const inSeconds = (ns) => ((ns + report.offset) / 1e9).toFixed(9).replace(/\.?0+$/, "");

/** @param {Stretch} stretch */
export const timeParameter = ({ begin, end }) => `${inSeconds(begin)},${inSeconds(end)}`;

/** @param {Stretch} stretch */
export const showRange = ({ begin, end }) =>
  showStretch(begin + report.offset, end + report.offset);

export const visibleTime = () => readTimes("t") ?? whole;
export const selectedRange = () => (report.isProfile ? null : readTimes("range"));

/** Its ends may lie within lanes. */
export function visibleLanes() {
  const [begin, end] = state
    .getNumbers("lanes", 2)
    ?.map((lane) => clamp(lane, 0, lanes.length)) ?? [0, 0];
  return end > begin ? fit({ begin, end }, 1, lanes.length) : { begin: 0, end: lanes.length };
}

/**
 * The changes to the state that show a stretch of time.
 * @param {Stretch} stretch
 */
export function toTime(stretch) {
  const fitted = fit(stretch, SHORTEST, whole.end);
  return { t: fitted.end - fitted.begin < whole.end ? timeParameter(fitted) : null };
}

/** @param {Stretch} stretch Of lanes. */
export function toLanes(stretch) {
  const { begin, end } = fit(stretch, 1, lanes.length);
  return {
    lanes:
      end - begin < lanes.length - 0.01
        ? `${Number(begin.toFixed(2))},${Number(end.toFixed(2))}`
        : null,
  };
}

/** @param {number} lane */
export function toLanesAround(lane) {
  const count = lanes.length <= 1.5 * READABLE_LANES ? lanes.length : READABLE_LANES;
  return toLanes({ begin: lane - READABLE_LANES / 2, end: lane - READABLE_LANES / 2 + count });
}

/**
 * @param {Stretch} stretch
 * @param {number} factor Below 1 to come closer.
 * @param {number} at The fraction of the stretch that stays where it is.
 */
export function zoomed({ begin, end }, factor, at = 0.5) {
  const pivot = begin + (end - begin) * at;
  return { begin: pivot - (pivot - begin) * factor, end: pivot + (end - pivot) * factor };
}

/**
 * @param {Stretch} stretch
 * @param {number} fraction Of its length.
 */
export function shifted({ begin, end }, fraction) {
  return { begin: begin + (end - begin) * fraction, end: end + (end - begin) * fraction };
}

/** @returns {import("forerun/report/types.js").Finding | undefined} */
export const chosenFinding = () => report.findings[Number(state.get("finding")) - 1];

export function revealTimeline() {
  const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
  document.getElementById("timeline")?.scrollIntoView({ block: "nearest", behavior });
}

/** @param {number} index */
export function goToFinding(index) {
  const { view, lane } = report.findings[index];
  state.go({
    finding: index + 1,
    range: null,
    function: null,
    ...toTime({ begin: view[0], end: view[1] }),
    ...toLanesAround(lane),
  });
  revealTimeline();
}
