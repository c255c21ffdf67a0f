/** The page of `forerun queue --html`. */
import { make } from "forerun/parts/dom.js";
import { showMany } from "forerun/parts/format.js";
import { showPage, tabs } from "forerun/parts/shell.js";
import { breakEvenPanel } from "forerun/queue/break_even.js";
import { namesPanel, sizesPanel, windowsPanel } from "forerun/queue/groups.js";
import { scenarios, study } from "forerun/queue/model.js";
import { occupancyPanel } from "forerun/queue/occupancy.js";
import { idlePanel, realWaitsPanel, verdict } from "forerun/queue/verdict.js";

const [first] = scenarios;
/** @type {import("forerun/parts/shell.js").Tab[]} */
const panels = [{ id: "sizes", label: "Sizes", create: sizesPanel }];
if (study.break_even)
  panels.push({ id: "break-even", label: "Break-even", create: breakEvenPanel });
panels.push({ id: "idle", label: "Idle nodes", create: idlePanel });
if (first.windows.length > 1)
  panels.push({ id: "windows", label: "Windows", create: windowsPanel });
if (first.users.length)
  panels.push({ id: "users", label: "Users", create: () => namesPanel("users") });
if (first.applications.length)
  panels.push({
    id: "applications",
    label: "Applications",
    create: () => namesPanel("applications"),
  });
if (first.real_waits) panels.push({ id: "real", label: "Real waits", create: realWaitsPanel });

showPage(
  study.log.path,
  [
    showMany(study.jobs, "job"),
    `${study.machine.name}, ${showMany(study.machine.nodes, "node")}`,
    study.policy_words,
  ],
  verdict(),
  tabs(panels, ["placement"]),
  make("section", { class: "card stack" }, make("h2", {}, "Occupancy"), occupancyPanel().element),
);
