/** Unpacks a job over time: what src/explain/report/page/levels.c and detail.c pack. */

/** @typedef {import("forerun/parts/data.js").Pack} Pack */
/** @typedef {ReturnType<typeof readDetail>} Detail */
/** @typedef {ReturnType<typeof readBinned>} Slices */
/** @typedef {ReturnType<typeof readLegs>} Legs */

export const ACTIVITY_COUNT = 8;
/** The activity of a lane that has no thread, or of an idle device. */
export const NOTHING = ACTIVITY_COUNT;
/** What the parts of a full bin add up to. */
export const FULL_BIN = 255;
const MIX_UNITS = 16383;

/**
 * @param {number} count
 * @param {number} length
 */
const columns = (count, length) => Array.from({ length: count }, () => new Float64Array(length));

/**
 * @param {Pack} pack
 * @param {number} valueCount
 */
export function readBinned(pack, valueCount) {
  const length = pack.count();
  const count = pack.count();
  const [keys, numbers, ...values] = columns(2 + valueCount, count);
  for (let i = 0, key = 0, number = 0; i < count; i++) {
    const step = pack.count();
    keys[i] = key += step;
    numbers[i] = number = pack.count() + (step ? 0 : number);
    for (const column of values) column[i] = pack.count();
  }
  return { length, count, keys, numbers, values };
}

/** @param {Pack} pack */
function readLegs(pack) {
  const count = pack.count();
  const [lanes, begins, ends] = columns(3, count);
  for (let i = 0, time = 0; i < count; i++) {
    lanes[i] = pack.count();
    begins[i] = time += pack.count();
    ends[i] = time += pack.count();
  }
  return { count, lanes, begins, ends };
}

/**
 * @param {Pack} pack
 * @param {number} laneCount
 */
function readSummary(pack, laneCount) {
  const binLength = pack.count();
  const binCount = pack.count();
  const bins = new Uint8Array(laneCount * binCount * ACTIVITY_COUNT);
  for (let bin = 0; bin < bins.length; bin += ACTIVITY_COUNT) {
    for (let mask = pack.byte(), at = bin; mask; mask >>= 1, at++) {
      if (mask & 1) bins[at] = pack.byte();
    }
  }
  return {
    binLength,
    binCount,
    bins,
    legs: readLegs(pack),
    code: readBinned(pack, 2),
    traffic: { shift: pack.count(), slices: readBinned(pack, 2) },
    files: readBinned(pack, 4),
  };
}

/**
 * `to` is -1 for a message that was not seen to arrive.
 * @param {Pack} pack
 * @param {{rank: number}[]} lanes
 */
function readMessages(pack, lanes) {
  const count = pack.count();
  const [sent, arrived, bytes] = columns(3, count);
  const [from, to, toRank] = [0, 1, 2].map(() => new Int32Array(count));
  for (let i = 0, time = 0; i < count; i++) {
    sent[i] = time += pack.count();
    bytes[i] = pack.count();
    from[i] = pack.count();
    to[i] = pack.count() - 1;
    arrived[i] = time + (to[i] < 0 ? 0 : pack.count());
    toRank[i] = to[i] < 0 ? pack.count() : lanes[to[i]].rank;
  }
  return { count, sent, arrived, bytes, from, to, toRank };
}

/** @param {Pack} pack */
function readFileUses(pack) {
  const count = pack.count();
  const [begins, ends, lanes, keys, ...values] = columns(8, count);
  for (let i = 0, time = 0; i < count; i++) {
    begins[i] = time += pack.count();
    ends[i] = time + pack.count();
    lanes[i] = pack.count();
    keys[i] = pack.count();
    for (const column of values) column[i] = pack.count();
  }
  return { count, begins, ends, lanes, keys, values };
}

/**
 * The segments of lane `firstLane + i` are those from `firsts[i]` up to `firsts[i + 1]`. Each begins
 * where the one before it ends.
 * @param {Pack} pack
 * @param {{rank: number, width: number}[]} lanes
 */
function readDetail(pack, lanes) {
  const [begin, end, firstLane, endLane] = [0, 1, 2, 3].map(() => pack.count());
  const states = pack.list(() => ({
    activity: pack.count(),
    wait: pack.count(),
    mix: pack.list(() => ({ leaf: pack.count(), fraction: pack.count() / MIX_UNITS })),
  }));
  states.unshift({ activity: NOTHING, wait: 0, mix: [] });
  const count = pack.count();
  const ends = new Float64Array(count);
  const stateIds = new Uint32Array(count);
  const activities = new Uint8Array(count);
  const firsts = new Uint32Array(endLane - firstLane + 1);
  for (let lane = firstLane, i = 0; lane < endLane; lane++) {
    for (let time = begin; time < end && lanes[lane].width === 1; i++) {
      stateIds[i] = pack.count();
      activities[i] = states[stateIds[i]].activity;
      ends[i] = time += pack.count();
    }
    firsts[lane - firstLane + 1] = i;
  }
  return {
    ...{ begin, end, firstLane, endLane, states, firsts, ends, stateIds, activities },
    hasAllLanes: endLane - firstLane === lanes.length && lanes.every(({ width }) => width === 1),
    messages: readMessages(pack, lanes),
    files: readFileUses(pack),
    legs: readLegs(pack),
  };
}

/**
 * @param {Pack} pack
 * @param {{rank: number, width: number}[]} lanes
 */
export function readLevels(pack, lanes) {
  const summary = !pack.isDone && pack.count() ? readSummary(pack, lanes.length) : null;
  const details = [];
  while (!pack.isDone) details.push(readDetail(pack, lanes));
  return { summary, details: details.sort((a, b) => a.begin - b.begin) };
}
