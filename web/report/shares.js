/** What lanes did in each column of a stretch of time, from the finest level that is there. */
import { ACTIVITY_COUNT, FULL_BIN } from "forerun/report/levels.js";
import { details, lanes, summary, usedActivities, whole } from "forerun/report/model.js";

/** @typedef {import("forerun/report/levels.js").Detail} Detail */
/** @typedef {import("forerun/report/types.js").Stretch} Stretch */

/** A column has a share for each activity, and one for nothing. */
export const STRIDE = ACTIVITY_COUNT + 1;

/**
 * The first position from `low` on whose value is above `time`, or `high`.
 * @param {Float64Array} values
 * @param {number} time
 */
export function firstAbove(values, time, low = 0, high = values.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The parts of a stretch that are there in full: for a lane, or without one for the critical path.
 * @param {Stretch} stretch
 * @param {number} [lane]
 */
export function exactParts({ begin, end }, lane) {
  const parts = [];
  for (const detail of details) {
    const hasLane =
      lane === undefined ||
      (lane >= detail.firstLane && lane < detail.endLane && lanes[lane].width === 1);
    const part = { detail, begin: Math.max(begin, detail.begin), end: Math.min(end, detail.end) };
    if (!hasLane || part.end <= part.begin) continue;
    parts.push(part);
    begin = part.end;
  }
  return parts;
}

/**
 * The lane's segments in a stretch are those from `first` up to `end`; the first begins at `time`.
 * @param {Detail} detail
 * @param {number} lane
 * @param {Stretch} stretch
 */
export function segmentsIn(detail, lane, stretch) {
  const low = detail.firsts[lane - detail.firstLane];
  const high = detail.firsts[lane - detail.firstLane + 1];
  const first = firstAbove(detail.ends, stretch.begin, low, high);
  return {
    first,
    end: Math.min(firstAbove(detail.ends, stretch.end, first, high) + 1, high),
    time: first > low ? detail.ends[first - 1] : detail.begin,
  };
}

/** @type {Map<number, Float32Array>} */
const bands = new Map();

/**
 * The summary's bins, summed over lanes. A large job has too many to do that for every frame.
 * @param {NonNullable<typeof summary>} from
 * @param {number} first
 * @param {number} end
 */
function binsOf(from, first, end) {
  const size = from.binCount * ACTIVITY_COUNT;
  if (end === first + 1) return from.bins.subarray(first * size, end * size);
  const key = first * (lanes.length + 1) + end;
  let sums = bands.get(key);
  if (!sums) {
    bands.set(key, (sums = new Float32Array(size)));
    for (let at = first * size; at < end * size;) {
      for (let i = 0; i < size; i++) sums[i] += from.bins[at++];
    }
  }
  return sums;
}

/** Each piece of time adds a step up and a step down, and one pass then sums the steps. So the work
 * is the pieces plus the columns, however long a piece is. */
export class Shares {
  /**
   * @param {Stretch} stretch
   * @param {number} width
   */
  constructor(stretch, width) {
    this.stretch = stretch;
    this.width = width;
    this.scale = width / (stretch.end - stretch.begin);
    this.values = new Float64Array((width + 2) * STRIDE);
  }

  /**
   * @param {ArrayLike<number>} bins
   * @param {Stretch} part
   * @param {number} weight
   */
  addBins(bins, part, weight) {
    const { values, scale, stretch } = this;
    const length = summary?.binLength ?? 1;
    const first = Math.floor(part.begin / length);
    const end = Math.min(Math.ceil(part.end / length), bins.length / ACTIVITY_COUNT);
    for (let bin = first; bin <= end; bin++) {
      const x = (Math.min(Math.max(bin * length, part.begin), part.end) - stretch.begin) * scale;
      const column = Math.floor(x);
      for (let i = 0; i < usedActivities.length; i++) {
        const activity = usedActivities[i];
        const at = bin * ACTIVITY_COUNT + activity;
        const step =
          ((bin < end ? bins[at] : 0) - (bin > first ? bins[at - ACTIVITY_COUNT] : 0)) * weight;
        values[column * STRIDE + activity] += step * (column + 1 - x);
        values[(column + 1) * STRIDE + activity] += step * (x - column);
      }
    }
  }

  /**
   * @param {number} lane
   * @param {Stretch & {detail: Detail}} part
   * @param {number} weight
   */
  addSegments(lane, part, weight) {
    const { values, scale, stretch } = this;
    const { ends, activities } = part.detail;
    const { first, end } = segmentsIn(part.detail, lane, part);
    let time = part.begin;
    for (let i = first, before = ACTIVITY_COUNT; i <= end; time = Math.min(ends[i++], part.end)) {
      const activity = i < end ? activities[i] : ACTIVITY_COUNT;
      if (activity === before) continue;
      const x = (time - stretch.begin) * scale;
      const at = (x | 0) * STRIDE;
      const later = (x - (x | 0)) * weight;
      values[at + activity] += weight - later;
      values[at + STRIDE + activity] += later;
      values[at + before] -= weight - later;
      values[at + STRIDE + before] -= later;
      before = activity;
    }
  }

  /**
   * The mean of the lanes from `first` up to `end`: STRIDE shares for each column. They hold until
   * the next call.
   * @param {number} first
   * @param {number} end
   */
  of(first, end) {
    const { values } = this;
    const stretch = { begin: this.stretch.begin, end: Math.min(this.stretch.end, whole.end) };
    const weight = 1 / (end - first);
    values.fill(0);
    const parts = [];
    for (let lane = first; lane < end; lane++) {
      for (const part of exactParts(stretch, lane)) parts.push({ lane, part });
    }
    const isExact =
      parts.length === end - first &&
      parts.every(({ part }) => part.begin === stretch.begin && part.end === stretch.end);
    if (summary && !isExact) this.addBins(binsOf(summary, first, end), stretch, weight / FULL_BIN);
    for (const { lane, part } of parts) {
      if (summary && !isExact)
        this.addBins(binsOf(summary, lane, lane + 1), part, -weight / FULL_BIN);
      this.addSegments(lane, part, weight);
    }
    for (const activity of usedActivities) {
      for (let at = activity, share = 0; at < values.length; at += STRIDE)
        values[at] = share += values[at];
    }
    return values;
  }
}
