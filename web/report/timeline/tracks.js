/** The charts below the lanes: messages, file traffic, counters and power. */
import { label } from "forerun/parts/canvas.js";
import { largest } from "forerun/parts/dom.js";
import { plural, showMany, showUnit } from "forerun/parts/format.js";
import * as state from "forerun/parts/state.js";
import { themed } from "forerun/parts/theme.js";
import { counters, report, traffic, whole } from "forerun/report/model.js";
import { eachFileUse, eachMessage, spread } from "forerun/report/sums.js";

/** @typedef {import("forerun/report/types.js").Stretch} Stretch */
/** @typedef {{values: Float64Array, lows?: Float64Array, highs?: Float64Array}} Columns NaN where nothing was measured. */

/**
 * @typedef {object} Track
 * @property {string} name
 * @property {string} about
 * @property {string} unit
 * @property {string} colour
 * @property {boolean} isCounter It is read now and then, and not summed from events.
 * @property {(time: Stretch, count: number) => Columns} columns
 */

const COLUMN_WIDTH = 3;
const SHOWN_AT_FIRST = 4;

/**
 * @param {string} name
 * @param {string} unit
 * @param {string} colour
 * @param {(time: Stretch, add: (amount: number, begin: number, end: number) => void) => void} visit
 * @returns {Track}
 */
function rateTrack(name, unit, colour, visit) {
  /** @type {Track["columns"]} */
  const columns = (time, count) => {
    const values = new Float64Array(count);
    const perSecond = (1e9 * count) / (time.end - time.begin);
    visit(
      time,
      (amount, begin, end) => amount && spread(values, time, amount * perSecond, begin, end),
    );
    return { values };
  };
  return { name, unit, colour, columns, isCounter: false, about: `all ${plural(report.noun)}` };
}

/**
 * @param {(typeof counters)[number]} counter
 * @returns {Track}
 */
function counterTrack({
  name,
  unit,
  member,
  members,
  isRate,
  isSum,
  hasRange,
  values,
  lows,
  highs,
}) {
  /** @type {Track["columns"]} */
  const columns = (time, count) => {
    const [means, least, most] = [0, 1, 2].map(() => new Float64Array(count).fill(NaN));
    /** @param {number} x */
    const binAt = (x) =>
      ((time.begin + ((time.end - time.begin) * x) / count) / whole.end) * values.length;
    for (let x = 0; x < count; x++) {
      let [total, known] = [0, 0];
      for (let bin = Math.floor(binAt(x)); bin < binAt(x + 1) && bin < values.length; bin++) {
        if (Number.isNaN(values[bin])) continue;
        least[x] = known ? Math.min(least[x], lows[bin]) : lows[bin];
        most[x] = known ? Math.max(most[x], highs[bin]) : highs[bin];
        means[x] = (total += values[bin]) / ++known;
      }
    }
    return hasRange ? { values: means, lows: least, highs: most } : { values: means };
  };
  const plain = unit === "#" ? "" : unit.replace(/^bytes?$/i, "B");
  const rate = plain === "J" ? "W" : plain === "cores" ? plain : `${plain}/s`;
  return {
    name,
    columns,
    isCounter: true,
    unit: isRate ? rate : plain,
    colour: isSum ? "mark" : "blue",
    about:
      members > 1 ? `${isSum ? "sum" : "mean"} of ${showMany(members, member)}` : `1 ${member}`,
  };
}

/** @type {(name: string, value: number) => Track[]} */
const fileTrack = (name, value) =>
  report.files.some(({ sums }) => sums[value])
    ? [
        rateTrack(name, "B/s", "purple", (time, add) =>
          eachFileUse(time, (_, values, begin, end) => add(values[value], begin, end)),
        ),
      ]
    : [];

const messageTracks = traffic.slices.count
  ? [
      rateTrack("Messages", "/s", "green", (time, add) =>
        eachMessage(time, (_from, _to, count, _bytes, begin, end) => add(count, begin, end)),
      ),
      rateTrack("Message bytes", "B/s", "green", (time, add) =>
        eachMessage(time, (_from, _to, _count, bytes, begin, end) => add(bytes, begin, end)),
      ),
    ]
  : [];
const [written, read] = [3, 2].map((value) =>
  report.files.reduce((total, { sums }) => total + sums[value], 0),
);
const fileTracks = [...fileTrack("File writes", 3), ...fileTrack("File reads", 2)];
if (read > written) fileTracks.reverse();

/** Those that most readers want come first. */
const leading = [
  ...messageTracks.slice(0, 1),
  ...fileTracks.slice(0, 1),
  ...counters.filter(({ isMain }) => isMain).map(counterTrack),
];
export const tracks = [
  ...leading,
  ...messageTracks.slice(1),
  ...fileTracks.slice(1),
  ...counters.filter(({ isMain }) => !isMain).map(counterTrack),
];

export function shownTracks() {
  const wanted = state.get("tracks")?.split(",");
  return tracks.filter((_, i) =>
    wanted ? wanted.includes(String(i + 1)) : i < Math.min(SHOWN_AT_FIRST, leading.length),
  );
}

/**
 * @param {Track} track
 * @param {import("forerun/report/timeline/frame.js").Frame} frame
 */
export const trackColumns = (track, frame) =>
  track.columns(frame.time, Math.ceil(frame.width / COLUMN_WIDTH));

/**
 * @param {import("forerun/parts/canvas.js").Pen} pen
 * @param {import("forerun/report/timeline/frame.js").Frame} frame
 * @param {Track} track
 * @param {number} top
 * @param {number} height
 */
export function drawTrack(pen, frame, track, top, height) {
  const { values, lows, highs } = trackColumns(track, frame);
  const most = largest(highs ?? values);
  const least = -largest((lows ?? values).map((value) => -value));
  const step = frame.width / values.length;
  /** @param {number} value */
  const y = (value) => top + height - 1 - ((height - 9) * (value - least)) / (most - least || 1);
  /**
   * Whole pixels are many times faster to fill than a path.
   * @param {string} colour
   * @param {(i: number) => [number, number]} extent
   */
  const bars = (colour, extent) => {
    pen.fillStyle = colour;
    values.forEach((value, i) => {
      if (Number.isNaN(value)) return;
      const [from, to] = extent(i).map((each) => Math.round(y(each)));
      const x = frame.left + Math.round(i * step);
      pen.fillRect(
        x,
        Math.min(from, to),
        frame.left + Math.round((i + 1) * step) - x,
        Math.abs(to - from) + 1,
      );
    });
  };
  pen.fillStyle = themed("line");
  pen.fillRect(frame.left, Math.round(y(0)), frame.width, 1);
  const colour = themed(track.colour);
  bars(colour + (track.isCounter ? "24" : "b0"), (i) => [0, values[i]]);
  if (lows && highs) bars(`${colour}48`, (i) => [lows[i], highs[i]]);
  if (track.isCounter) bars(colour, (i) => [values[i], values[i]]);
  const how = /** @type {const} */ ({ align: "right", width: frame.left - 12 });
  /* The names of metrics often differ at their ends alone. */
  const half = Math.floor((frame.left - 20) / 12.6);
  const name =
    track.name.length > 2 * half + 1
      ? `${track.name.slice(0, half)}…${track.name.slice(-half)}`
      : track.name;
  label(pen, name, frame.left - 12, top + height - 22, { ...how, colour: themed("ink") });
  const isMeasured = values.some((value) => !Number.isNaN(value));
  label(
    pen,
    !isMeasured ? "not measured" : most ? `max ${showUnit(most, track.unit)}` : "none",
    frame.left - 12,
    top + height - 8,
    how,
  );
}
