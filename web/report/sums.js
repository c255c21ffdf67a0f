/** The job's sums over a range of time. Those of the whole job, where the range is null, are the
 * report's own. Those of a range are exact where it is there in full, and otherwise come from the
 * summary's slices, each of which counts by how much of it lies in the range. */
import {
  ACTIVITIES,
  WAITING,
  details,
  lanes,
  leaves,
  report,
  summary,
  traffic,
  whole,
} from "forerun/report/model.js";
import { Shares, firstAbove, segmentsIn } from "forerun/report/shares.js";

/** @typedef {import("forerun/report/types.js").Stretch} Stretch */

const RANK_LIMIT = 2 ** 22;

/**
 * The detail that holds a range on all lanes.
 * @param {Stretch} range
 */
export const detailOf = (range) =>
  details.find(
    ({ hasAllLanes, begin, end }) => hasAllLanes && begin <= range.begin && end >= range.end,
  );

/**
 * @param {import("forerun/report/levels.js").Slices} slices
 * @param {Stretch} range
 * @param {(cell: number, fraction: number, begin: number, end: number) => void} visit
 */
function eachCell({ length, count, numbers }, range, visit) {
  for (let i = 0; i < count; i++) {
    const start = numbers[i] * length;
    const stop = Math.min(start + length, whole.end);
    const begin = Math.max(start, range.begin);
    const end = Math.min(stop, range.end);
    if (end > begin) visit(i, (end - begin) / (stop - start), begin, end);
  }
}

/**
 * For each lane, the time of each activity.
 * @param {Stretch | null} range
 */
export function laneTimes(range) {
  if (!range) return lanes.map(({ times }) => times);
  const shares = new Shares(range, 1);
  return lanes.map(({ width }, lane) => {
    const values = shares.of(lane, lane + 1);
    return ACTIVITIES.map((_, i) =>
      Math.max(Math.round(values[i] * width * (range.end - range.begin)), 0),
    );
  });
}

/**
 * For each leaf of the call tree, its time and the waiting in that.
 * @param {Stretch | null} range
 */
export function leafTimes(range) {
  const times = leaves.map(({ time, waiting }) =>
    range ? { time: 0, waiting: 0 } : { time, waiting },
  );
  const detail = range && detailOf(range);
  if (detail) {
    const byState = new Float64Array(detail.states.length);
    for (let lane = 0; lane < lanes.length; lane++) {
      const { first, end } = segmentsIn(detail, lane, range);
      for (let i = first, time = range.begin; i < end; time = detail.ends[i++]) {
        byState[detail.stateIds[i]] += Math.max(Math.min(detail.ends[i], range.end) - time, 0);
      }
    }
    detail.states.forEach(({ activity, mix }, state) => {
      for (const { leaf, fraction } of mix) {
        times[leaf].time += byState[state] * fraction;
        times[leaf].waiting += activity === WAITING ? byState[state] : 0;
      }
    });
  } else if (range && summary) {
    const { keys, values } = summary.code;
    eachCell(summary.code, range, (cell, fraction) => {
      times[keys[cell]].time += values[0][cell] * fraction;
      times[keys[cell]].waiting += values[1][cell] * fraction;
    });
  }
  return times;
}

/**
 * Visits the messages that were sent in a range, singly or summed over a stretch and blocks of
 * ranks. Returns how many ranks a block has.
 * @param {Stretch | null} range
 * @param {(from: number, to: number, count: number, bytes: number, begin: number, end: number) => void} visit
 *   Ranks come as the numbers of their blocks.
 */
export function eachMessage(range, visit) {
  const detail = range && detailOf(range);
  if (detail) {
    const { sent, from, toRank, bytes, count } = detail.messages;
    for (let i = firstAbove(sent, range.begin - 0.5); i < count && sent[i] < range.end; i++) {
      visit(lanes[from[i]].rank, toRank[i], 1, bytes[i], sent[i], sent[i]);
    }
    return 1;
  }
  const { shift, slices } = range && summary ? summary.traffic : traffic;
  const { keys, values } = slices;
  eachCell(slices, range ?? whole, (cell, fraction, begin, end) => {
    const from = Math.floor(keys[cell] / RANK_LIMIT);
    visit(
      from,
      keys[cell] - from * RANK_LIMIT,
      values[0][cell] * fraction,
      values[1][cell] * fraction,
      begin,
      end,
    );
  });
  return 2 ** shift;
}

/**
 * Visits the file operations in a range, singly or summed over a stretch. The values, which hold
 * during the visit, are time, calls, bytes read and bytes written.
 * @param {Stretch} range
 * @param {(file: number, values: Float64Array, begin: number, end: number) => void} visit
 */
export function eachFileUse(range, visit) {
  const from = detailOf(range)?.files;
  const parts = new Float64Array(4);
  if (from) {
    for (let i = 0; i < from.count && from.begins[i] < range.end; i++) {
      if (from.ends[i] < range.begin) continue;
      const begin = Math.max(from.begins[i], range.begin);
      const end = Math.min(from.ends[i], range.end);
      const length = from.ends[i] - from.begins[i];
      for (let k = 0; k < 4; k++)
        parts[k] = from.values[k][i] * (length ? (end - begin) / length : 1);
      visit(from.keys[i], parts, begin, end);
    }
  } else if (summary) {
    const { keys, values } = summary.files;
    eachCell(summary.files, range, (cell, fraction, begin, end) => {
      for (let k = 0; k < 4; k++) parts[k] = values[k][cell] * fraction;
      visit(keys[cell], parts, begin, end);
    });
  }
}

/**
 * For each file, the values of eachFileUse.
 * @param {Stretch | null} range
 */
export function fileSums(range) {
  const sums = report.files.map((file) => (range ? [0, 0, 0, 0] : file.sums));
  if (range)
    eachFileUse(range, (file, values) => values.forEach((value, k) => (sums[file][k] += value)));
  return sums;
}

/**
 * Spreads an amount evenly over the columns that a stretch, or an instant, falls into.
 * @param {Float64Array} columns Which divide `range`.
 * @param {Stretch} range
 * @param {number} amount
 * @param {number} begin
 * @param {number} end
 */
export function spread(columns, range, amount, begin, end) {
  const scale = columns.length / (range.end - range.begin);
  const left = (begin - range.begin) * scale;
  const right = (end - range.begin) * scale;
  const first = Math.min(Math.floor(left), columns.length - 1);
  if (right <= first + 1 || right <= left) columns[first] += amount;
  else {
    for (let x = first; x < right && x < columns.length; x++) {
      columns[x] += (amount * (Math.min(right, x + 1) - Math.max(left, x))) / (right - left);
    }
  }
}
