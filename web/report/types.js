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
 * @property {number} nodeHours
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

/** @typedef {{kind: number, time: number, count: number, call: string, rank: number, cause: string}} WaitRow */

/**
 * As in `report --json`.
 * @typedef {object} TaskGraph
 * @property {boolean} whole
 * @property {number} tasks
 * @property {number} edges
 * @property {number} critical_path_s
 * @property {number} parallelism
 * @property {number} median_slack_s
 * @property {Record<string, number | null>} time
 * @property {{name: string, count: number, time_s: number, critical_s: number, mean_slack_s: number}[]} kinds
 */

/**
 * @typedef {object} Report
 * @property {TaskGraph | null} task_graph
 * @property {string} run
 * @property {string} command
 * @property {string} job
 * @property {string} noun "rank" or "process".
 * @property {number} ranks
 * @property {number} threads 0 if no rank has several.
 * @property {number} hosts
 * @property {number} runtime
 * @property {number} offset Of a window, from the job's start.
 * @property {number} events
 * @property {number} recordingShare
 * @property {number | null} joules
 * @property {string | null} joulesCover What they are of, unless that is whole hosts.
 * @property {boolean} isProfile
 * @property {boolean} isInstrumented
 * @property {boolean} isThinned
 * @property {boolean} isComplete
 * @property {boolean} hasFiles
 * @property {number} hiddenThreads
 * @property {number} leavesLeftOut
 * @property {string} ending
 * @property {string[]} parameters
 * @property {string[]} notes
 * @property {number[]} split By activity.
 * @property {number[] | null} efficiency Parallel, load balance and communication.
 * @property {number} combinedSaving
 * @property {Finding[]} findings
 * @property {FunctionRow[]} functions
 * @property {number} functionCount
 * @property {string[]} waitNames
 * @property {WaitRow[]} waits
 * @property {number} waitCount
 * @property {{path: string, sums: number[], count: number}[]} files Time, calls, read and written.
 * @property {string[]} texts
 */

export {};
