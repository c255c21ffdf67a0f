/** A report's data, unpacked in the order in which src/explain/report/page/page.c packs it. */
import { Pack, pageData } from "forerun/parts/data.js";
import { plural } from "forerun/parts/format.js";
import { readLevels, readBinned } from "forerun/report/levels.js";

/** As fr_activity has them. */
export const [COMPUTING, WAITING, TRANSFERRING, USING_FILES, STARTING, UNRECORDED] = [
  0, 1, 2, 3, 4, 5,
];

/** As fr_region_kind has them. */
export const [NAMED, SAMPLED, DEVICE_WORK] = [0, 2, 6];

/** @type {import("forerun/report/types.js").Report} */
export const report = pageData();
export const { activities: ACTIVITIES } = report;
const { texts, noun } = report;
const pack = new Pack();
const text = () => texts[pack.count()];

export const lanes = pack.list(() => {
  const rank = pack.count();
  return {
    rank,
    lastRank: rank + pack.count(),
    thread: pack.count(),
    isDevice: pack.count() > 0,
    /** How many threads it merges. */
    width: pack.count(),
    host: text(),
    times: ACTIVITIES.map(() => pack.count()),
    name: "",
  };
});

/**
 * @param {number} first
 * @param {number} last
 */
export const nameRanks = (first, last) =>
  last > first ? `${plural(noun)} ${first}–${last}` : `${noun} ${first}`;

for (let i = 0, threads = 0, devices = 0; i < lanes.length; i++) {
  const lane = lanes[i];
  if (lanes[i - 1]?.rank !== lane.rank) threads = devices = 0;
  const part = lane.isDevice ? `device ${devices++}` : `thread ${lane.thread}`;
  const isAlone =
    !lane.isDevice && !threads++ && (lanes[i + 1]?.rank !== lane.rank || lanes[i + 1].isDevice);
  const ranks = nameRanks(lane.rank, lane.lastRank);
  lane.name = isAlone || lane.width > 1 ? ranks : report.ranks > 1 ? `${ranks} · ${part}` : part;
}

export const stacks = pack.list(() => ({ parent: pack.count(), name: pack.count() }));

export const leaves = pack.list(() => ({
  name: pack.count(),
  where: text(),
  kind: pack.count(),
  activity: pack.count(),
  regions: pack.count(),
  time: pack.count(),
  waiting: pack.count(),
  callers: pack.list(() => ({ stack: pack.count(), fraction: pack.float() })),
}));
leaves[0].name = texts.push("(other functions)") - 1;

export const countersLeftOut = pack.count();
const counterBins = pack.count();

export const counters = pack.list(() => {
  const about = {
    name: text(),
    unit: text(),
    member: text(),
    isRate: pack.count() > 0,
    isSum: pack.count() > 0,
    isMain: pack.count() > 0,
    members: pack.count(),
  };
  const hasRange = !about.isSum && about.members > 1;
  const [values, lows, highs] = [0, 1, 2].map(() => new Float32Array(counterBins));
  for (let i = 0; i < counterBins; i++) {
    values[i] = pack.float();
    lows[i] = hasRange ? pack.float() : values[i];
    highs[i] = hasRange ? pack.float() : values[i];
  }
  return { ...about, hasRange, values, lows, highs };
});

/** All messages of the job, between blocks of 2 ** shift ranks. */
export const traffic = { shift: pack.count(), slices: readBinned(pack, 2) };

/** Without a summary, one detail holds everything; and a profile has neither. */
export const { summary, details } = readLevels(pack, lanes);

/** The whole job, which is never empty. */
export const whole = { begin: 0, end: Math.max(report.runtime, 1) };

/** The activities that the job has. */
export const usedActivities = ACTIVITIES.map((_, i) => i).filter(
  (i) => lanes.some(({ times }) => times[i] > 0) || (i === UNRECORDED && report.isThinned),
);
