/** The page of `forerun report --html`. */
import { showMany, showShare } from "forerun/parts/format.js";
import { showPage, tabs } from "forerun/parts/shell.js";
import { report } from "forerun/report/model.js";
import { filesPanel } from "forerun/report/panels/files.js";
import { flamePanel } from "forerun/report/panels/flame.js";
import { loadPanel } from "forerun/report/panels/load.js";
import { matrixPanel } from "forerun/report/panels/matrix.js";
import { profilePanel } from "forerun/report/panels/profile.js";
import { scope } from "forerun/report/panels/scope.js";
import { tasksPanel } from "forerun/report/panels/tasks.js";
import { waitsPanel } from "forerun/report/panels/waits.js";
import { timeline } from "forerun/report/timeline/timeline.js";
import { verdict } from "forerun/report/verdict.js";

const panels = [
  { id: "profile", label: "Profile", create: profilePanel },
  { id: "flame", label: "Flame graph", create: flamePanel },
  {
    id: "load",
    label: `Load by ${report.ranks === 1 && report.threads ? "thread" : report.noun}`,
    create: loadPanel,
  },
];
if (!report.isProfile) {
  panels.push(
    { id: "waits", label: "Waiting", create: waitsPanel },
    { id: "messages", label: "Messages", create: matrixPanel },
    { id: "files", label: "Files", create: filesPanel },
  );
}
const graph = report.task_graph;
if (graph) panels.push({ id: "tasks", label: "Tasks", create: () => tasksPanel(graph) });

showPage(
  report.command || report.run,
  [
    ...report.parameters,
    report.job && `job ${report.job}`,
    showMany(report.ranks, report.noun),
    report.threads > 0 && showMany(report.threads, "thread"),
    showMany(report.hosts, "host"),
    report.recordingShare > 0 && `recording cost ${showShare(report.recordingShare)}`,
  ],
  verdict(),
  !report.isProfile && timeline(),
  tabs(panels, ["range"], scope()),
);
