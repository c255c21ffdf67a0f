/** Says what is under the pointer. */
import { keyed } from "forerun/parts/charts.js";
import { clamp } from "forerun/parts/dom.js";
import { showBytes, showInstant, showShare, showTime, showUnit } from "forerun/parts/format.js";
import {
  ACTIVITIES,
  WAITING,
  lanes,
  leaves,
  report,
  stacks,
  summary,
  usedActivities,
  whole,
} from "forerun/report/model.js";
import { Shares, exactParts, segmentsIn } from "forerun/report/shares.js";
import { TRACK_HEIGHT } from "forerun/report/timeline/frame.js";
import { arrowLine, eachLeg } from "forerun/report/timeline/overlays.js";
import { shownTracks, trackColumns } from "forerun/report/timeline/tracks.js";
import { showRange } from "forerun/report/view.js";

/** @typedef {import("forerun/parts/tooltip.js").Tip} Tip */
/** @typedef {import("forerun/report/timeline/frame.js").Frame} Frame */
/** @typedef {import("forerun/report/timeline/overlays.js").Arrow} Arrow */

const FUNCTIONS_SHOWN = 4;

/**
 * The segment of a lane at a time, if that is there in full.
 * @param {number} lane
 * @param {number} time
 */
export function segmentAt(lane, time) {
  const instant = { begin: time, end: time + 0.01 };
  const detail = exactParts(instant, lane)[0]?.detail;
  if (!detail) return null;
  const { first, time: begin } = segmentsIn(detail, lane, instant);
  return { detail, begin, end: detail.ends[first], ...detail.states[detail.stateIds[first]] };
}

/**
 * @param {number} lane
 * @param {NonNullable<ReturnType<typeof segmentAt>>} segment
 * @returns {Tip["rows"]}
 */
function fileRows(lane, { detail: { files }, begin, end }) {
  /** @type {Tip["rows"]} */
  const rows = [];
  for (let i = 0; i < files.count && files.begins[i] < end && rows.length < FUNCTIONS_SHOWN; i++) {
    if (files.lanes[i] !== lane || files.ends[i] <= begin) continue;
    const [read, written] = [files.values[2][i], files.values[3][i]];
    rows.push([
      report.files[files.keys[i]].path,
      read ? `${showBytes(read)} read` : written ? `${showBytes(written)} written` : "",
    ]);
  }
  return rows;
}

/**
 * @param {number} lane
 * @param {number} time
 * @param {NonNullable<ReturnType<typeof segmentAt>>} segment
 * @returns {Tip}
 */
function segmentTip(lane, time, segment) {
  const { detail, begin, end, activity, wait, mix } = segment;
  const { name, colour } = ACTIVITIES[activity];
  const leaf = leaves[mix[0]?.leaf ?? 0];
  const isCut = (begin === detail.begin && begin > 0) || (end === detail.end && end < whole.end);
  /** @type {Tip["rows"]} */
  const rows = [
    [
      keyed(colour, activity === WAITING ? `${name}: ${report.waitNames[wait]}` : name),
      (isCut ? "at least " : "") + showTime(end - begin),
    ],
    ["from", showInstant(begin + report.offset, (end - begin) / 10)],
  ];
  if (leaf.where) rows.push(["called in", leaf.where]);
  if (leaf.regions) rows.push(["within", report.texts[stacks[leaf.regions].name]]);
  if (mix.length > 1) {
    /** @type {Map<number, number>} */
    const shares = new Map();
    for (const each of mix)
      shares.set(leaves[each.leaf].name, (shares.get(leaves[each.leaf].name) ?? 0) + each.fraction);
    rows.push(["samples of bursts like it:", ""]);
    for (const [text, share] of [...shares].slice(0, FUNCTIONS_SHOWN))
      rows.push([report.texts[text], showShare(share)]);
  }
  rows.push(...fileRows(lane, segment));
  eachLeg(
    { begin: time, end: time + 0.01 },
    (holder) => holder === lane && rows.push(["on the critical path", ""]),
  );
  return {
    title: mix.length ? report.texts[leaf.name] : name,
    detail: `${lanes[lane].name} on ${lanes[lane].host}`,
    rows,
  };
}

/**
 * @param {Frame} frame
 * @param {number} lane
 * @param {number} time
 * @returns {Tip | null}
 */
function laneTip(frame, lane, time) {
  const segment = segmentAt(lane, time);
  if (segment && (segment.end - segment.begin) * frame.scale >= 1) {
    return segment.activity < ACTIVITIES.length ? segmentTip(lane, time, segment) : null;
  }
  const length = Math.max(segment ? 0 : (summary?.binLength ?? 0), 1 / frame.scale);
  const begin = Math.floor(time / length) * length;
  const stretch = { begin, end: Math.min(begin + length, whole.end) };
  const shares = new Shares(stretch, 1).of(lane, lane + 1);
  return {
    title: `${lanes[lane].name} on ${lanes[lane].host}`,
    detail: `${showRange(stretch)}${segment ? "" : ", summarised"}`,
    rows: usedActivities
      .filter((i) => shares[i] > 0.001)
      .map((i) => [keyed(ACTIVITIES[i].colour, ACTIVITIES[i].name), showShare(shares[i])]),
  };
}

/**
 * @param {Frame} frame
 * @param {Arrow[]} arrows
 * @param {number} x
 * @param {number} y
 * @returns {Tip | null}
 */
function arrowTip(frame, arrows, x, y) {
  const near = arrows.find((arrow) => {
    const [x0, y0, x1, y1] = arrowLine(frame, arrow);
    const along = clamp(
      ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1),
      0,
      1,
    );
    return Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y) < 2.5;
  });
  if (!near) return null;
  const length = near.arrived - near.sent;
  return {
    title: `Message of ${showBytes(near.bytes)}`,
    detail: `${lanes[near.from].name} → ${lanes[near.to].name}`,
    rows: [
      ["sent at", showInstant(near.sent + report.offset, length / 10)],
      ["received after", showTime(length)],
    ],
  };
}

/**
 * @param {Frame} frame
 * @param {number} x
 * @param {number} y
 * @returns {Tip | null}
 */
function trackTip(frame, x, y) {
  const track = shownTracks()[Math.floor((y - frame.tracksTop) / TRACK_HEIGHT)];
  if (!track) return null;
  const { values, lows, highs } = trackColumns(track, frame);
  const i = Math.floor(((x - frame.left) / frame.width) * values.length);
  if (Number.isNaN(values[i])) return { title: track.name, detail: "not measured here", rows: [] };
  /** @type {Tip["rows"]} */
  const rows = [[track.about, showUnit(values[i], track.unit)]];
  if (lows && highs)
    rows.push(["least", showUnit(lows[i], track.unit)], ["most", showUnit(highs[i], track.unit)]);
  return {
    title: track.name,
    detail: `at ${showInstant(frame.timeAt(x) + report.offset, 1 / frame.scale)}`,
    rows,
  };
}

/**
 * @param {Frame} frame
 * @param {Arrow[]} arrows Those that are drawn.
 * @param {number} x
 * @param {number} y
 */
export function tipAt(frame, arrows, x, y) {
  if (x < frame.left || x >= frame.right || y < frame.top) return null;
  if (y >= frame.bottom) return trackTip(frame, x, y);
  return arrowTip(frame, arrows, x, y) ?? laneTip(frame, frame.laneAt(y), frame.timeAt(x));
}
