/** Where the timeline's parts lie on its canvas, for the view of the moment. */
import { clamp } from "forerun/parts/dom.js";
import { lanes } from "forerun/report/model.js";
import { shownTracks, tracks } from "forerun/report/timeline/tracks.js";
import { visibleLanes, visibleTime } from "forerun/report/view.js";

export const NAVIGATOR_HEIGHT = 26;
export const TRACK_HEIGHT = 42;
const LANES_TOP = NAVIGATOR_HEIGHT + 28;
const LANES_HEIGHT = clamp(Math.max(lanes.length * 36, Math.min(lanes.length * 110, 240)), 80, 408);
const LEFT = clamp(
  [...lanes, ...tracks].reduce((most, { name }) => Math.max(most, name.length), 0) * 6.2 + 20,
  116,
  190,
);
const TRACKS_TOP = LANES_TOP + LANES_HEIGHT + 4;

export const frameHeight = () => TRACKS_TOP + shownTracks().length * TRACK_HEIGHT;

/** @typedef {ReturnType<typeof frameOf>} Frame */

/** @param {number} canvasWidth */
export function frameOf(canvasWidth) {
  const time = visibleTime();
  const shown = visibleLanes();
  const left = Math.round(LEFT);
  const width = Math.max(canvasWidth - left - 8, 1);
  const scale = width / (time.end - time.begin);
  const laneHeight = LANES_HEIGHT / (shown.end - shown.begin);
  return {
    time,
    shown,
    left,
    width,
    right: left + width,
    top: LANES_TOP,
    height: LANES_HEIGHT,
    bottom: LANES_TOP + LANES_HEIGHT,
    tracksTop: TRACKS_TOP,
    /** Pixels for a nanosecond. */
    scale,
    laneHeight,
    /** Above and below a lane's bar. */
    padding: laneHeight < 8 ? 0 : Math.min(laneHeight * 0.16, 16),
    firstLane: Math.floor(shown.begin),
    endLane: Math.min(Math.ceil(shown.end), lanes.length),
    /** @param {number} ns */
    x: (ns) => left + (ns - time.begin) * scale,
    /** @param {number} lane Its top; add a half for its middle. */
    y: (lane) => LANES_TOP + (lane - shown.begin) * laneHeight,
    /** @param {number} x */
    timeAt: (x) => time.begin + clamp(x - left, 0, width) / scale,
    /** @param {number} y */
    laneAt: (y) =>
      clamp(Math.floor(shown.begin + (y - LANES_TOP) / laneHeight), 0, lanes.length - 1),
  };
}
