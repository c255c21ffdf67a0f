/** The shapes of a report's data, which src/explain/report/page/ writes. Times are nanoseconds. */

/** @typedef {{begin: number, end: number}} Stretch */

/**
 * @typedef {object} Excerpt
 * @property {string} file
 * @property {number} first
 * @property {number} line
 * @property {string[]} lines
 * @property {number[]} times
 * @property {boolean} isNewer Than the program.
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {string} advice
 * @property {string} where
 * @property {number} saving
 * @property {number} share Of the whole job, which may be longer than the timeline.
 * @property {[number, number][]} ranks The first and last of each stretch.
 * @property {Excerpt | null} source
 * @property {number} lane
 * @property {[number, number]} view
 * @property {[number, number, number][]} marks Lane, begin and end.
 */

/**
 * @typedef {object} FunctionRow
 * @property {number} name In `texts`.
 * @property {number} kind
 * @property {number} inclusive
 * @property {number} exclusive
 * @property {number} waiting
 * @property {number | null} [visits]
 * @property {number} [critical]
 * @property {number | null} [spread]
 * @property {number} [maxRank]
 * @property {Excerpt | null} [source]
 */

/**
 * @typedef {object} Report
 * @property {string} run
 * @property {string} noun "rank" or "process".
 * @property {number} ranks
 * @property {boolean} hasThreads Any rank has several.
 * @property {{name: string, colour: string}[]} activities
 * @property {number} hosts
 * @property {number} runtime
 * @property {number} offset Of a window, from the job's start.
 * @property {number} events
 * @property {boolean} isProfile
 * @property {boolean} isInstrumented
 * @property {boolean} isThinned
 * @property {number} hiddenThreads
 * @property {number} leavesLeftOut
 * @property {{kind: string, finding: number}[]} verdict The first screen's findings, each with its
 *   position in `findings`, or -1 if the timeline cannot show it.
 * @property {Finding[]} findings
 * @property {FunctionRow[]} functions
 * @property {number} functionCount
 * @property {string[]} waitNames
 * @property {{path: string, sums: number[], count: number}[]} files Time, calls, read and written.
 * @property {string[]} texts
 */

export {};
