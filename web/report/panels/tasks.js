/** The tasks of libforerun-tasks: their kinds, and what the runtime cost. Times are seconds. */
import { figures } from "forerun/parts/charts.js";
import { make, sum } from "forerun/parts/dom.js";
import { showCount, showShare, showTime } from "forerun/parts/format.js";
import { Table, quantity } from "forerun/parts/table.js";

/** @typedef {import("forerun/report/types.js").TaskGraph} TaskGraph */

/** @param {number} seconds */
const showSeconds = (seconds) => showTime(seconds * 1e9);

/**
 * @param {TaskGraph} graph
 * @returns {import("forerun/parts/shell.js").Panel}
 */
export function tasksPanel(graph) {
  /** @type {Table<TaskGraph["kinds"][number]>} */
  const kinds = new Table("task-kinds", "-time");
  kinds.show(
    [
      { label: "kind", value: ({ name }) => name, style: "wide" },
      quantity("time", (kind) => kind.time_s, showSeconds),
      quantity("count", (kind) => kind.count, showCount),
      quantity("mean", (kind) => kind.time_s / kind.count, showSeconds),
      quantity("on the path", (kind) => kind.critical_s, showSeconds),
      quantity("mean slack", (kind) => kind.mean_slack_s, showSeconds),
    ],
    graph.kinds,
  );
  const all = sum(Object.values(graph.time).map(Number));
  /** @type {Table<[string, number | null]>} */
  const phases = new Table("task-phases", "-time");
  phases.show(
    [
      { label: "phase", value: ([key]) => key.slice(0, -2).replace("_", " "), style: "wide" },
      quantity("time", ([, time]) => time, showSeconds),
      quantity("share", ([, time]) => time && time / all, showShare),
      graph.whole && quantity("for a task", ([, time]) => time && time / graph.tasks, showSeconds),
    ],
    Object.entries(graph.time),
  );
  const tiles = figures([
    [showCount(graph.tasks), graph.whole ? "tasks in the whole run" : "tasks in what was traced"],
    [showCount(graph.edges), "edges"],
    [showSeconds(graph.critical_path_s), "critical path"],
    [graph.parallelism.toFixed(1), "parallelism"],
    [showSeconds(graph.median_slack_s), "median slack"],
  ]);
  return { element: make("div", { class: "stack" }, tiles, kinds.element, phases.element) };
}
