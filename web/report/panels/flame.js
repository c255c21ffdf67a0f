/** The flame graph: callers above what they call, each as wide as its time. */
import { keyed, legend } from "forerun/parts/charts.js";
import { fill, make, sum } from "forerun/parts/dom.js";
import { showMany, shortName, showShare, showTime } from "forerun/parts/format.js";
import { searchBox } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { inkOn, onThemeChange } from "forerun/parts/theme.js";
import { addTip } from "forerun/parts/tooltip.js";
import {
  ACTIVITIES,
  COMPUTING,
  DEVICE_WORK,
  WAITING,
  leaves,
  report,
  stacks,
  summary,
  usedActivities,
} from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { leafTimes } from "forerun/report/sums.js";
import { selectedRange } from "forerun/report/view.js";

/**
 * @typedef {object} Frame
 * @property {number} name
 * @property {Frame | null} parent
 * @property {Map<number, Frame>} children
 * @property {number} time
 * @property {number[]} times By activity, with its children's.
 * @property {number} activity Its own.
 */

const ROW_HEIGHT = 22;
const NARROWEST_PERCENT = 0.15;
const { texts } = report;
const ALL = texts.push("all") - 1;
const DEVICES = texts.push("(on devices)") - 1;

/** @type {(name: number, parent: Frame | null) => Frame} */
const newFrame = (name, parent) => ({
  name,
  parent,
  children: new Map(),
  time: 0,
  times: ACTIVITIES.map(() => 0),
  activity: COMPUTING,
});

/** @type {(frame: Frame, name: number) => Frame} */
function childOf(frame, name) {
  const child = frame.children.get(name) ?? newFrame(name, frame);
  frame.children.set(name, child);
  return child;
}

function buildTree() {
  const root = newFrame(ALL, null);
  const frames = [root];
  for (const { parent, name } of stacks.slice(1)) frames.push(childOf(frames[parent], name));
  leafTimes(selectedRange()).forEach(({ time, waiting }, i) => {
    const { name, kind, activity, callers } = leaves[i];
    for (const { stack, fraction } of time > 0 ? callers : []) {
      const own = childOf(kind === DEVICE_WORK ? childOf(root, DEVICES) : frames[stack], name);
      own.activity = activity;
      for (let /** @type {Frame | null} */ frame = own; frame; frame = frame.parent) {
        frame.time += time * fraction;
        frame.times[activity] += (time - waiting) * fraction;
        frame.times[WAITING] += waiting * fraction;
      }
    }
  });
  return root;
}

/** @type {(frame: Frame) => number[]} */
const pathOf = (frame) => (frame.parent ? [...pathOf(frame.parent), frame.name] : []);

/**
 * @param {Frame} frame
 * @param {number} total
 * @param {string} place As a style.
 * @param {number} room For so many characters.
 * @param {boolean} isFaded
 */
function frameButton(frame, total, place, room, isFaded) {
  const waits = frame.children.size ? 0 : (100 * frame.times[WAITING]) / frame.time;
  const { colour } = ACTIVITIES[frame.activity];
  const shade = ["#0000", "#ffffff1a", "#0000001f"][frame.name % 3];
  const paint = `linear-gradient(${shade},${shade}),linear-gradient(90deg,var(--orange) ${waits}%,var(--${colour}) 0)`;
  const style = `${place};background:${paint};color:${inkOn((waits / 100) * room > 2 ? "orange" : colour)}`;
  const click = () => state.set({ flame: pathOf(frame).join() || null });
  const element = make(
    "button",
    { style, class: isFaded && "faded", click, "aria-label": texts[frame.name] },
    room > 3.5 && shortName(texts[frame.name], room),
  );
  addTip(element, () => ({
    title: texts[frame.name],
    detail: `${showTime(frame.time)}, ${showShare(frame.time, total)} of all`,
    rows: [
      ["self", showTime(frame.time - sum([...frame.children.values()].map(({ time }) => time)))],
      ...ACTIVITIES.flatMap(({ name, colour: key }, i) =>
        frame.times[i] >= 0.5
          ? [/** @type {[Node, string]} */ ([keyed(key, name), showTime(frame.times[i])])]
          : [],
      ),
    ],
  }));
  return element;
}

/**
 * @param {HTMLElement} chart
 * @param {Frame} root
 */
function draw(chart, root) {
  const wanted = (state.get("flame-find") ?? "").trim().toLowerCase();
  let focus = root;
  for (const name of state.get("flame")?.split(",") ?? []) {
    const child = focus.children.get(Number(name));
    if (!child?.time) break;
    focus = child;
  }
  const path = pathOf(focus);
  /** @type {HTMLElement[]} */
  const buttons = [];
  const characters = (chart.clientWidth || innerWidth) / 7.2;
  let deepest = 0;
  /** @type {(frame: Frame, depth: number, left: number) => void} */
  const place = (frame, depth, left) => {
    const width = Math.min((100 * frame.time) / focus.time, 100);
    if (!(width >= NARROWEST_PERCENT)) return;
    const isFaded = wanted
      ? !texts[frame.name].toLowerCase().includes(wanted)
      : depth < path.length;
    buttons.push(
      frameButton(
        frame,
        root.time,
        `top:${depth * ROW_HEIGHT}px;left:${left}%;width:${width}%`,
        (width / 100) * characters,
        isFaded,
      ),
    );
    deepest = Math.max(deepest, depth);
    for (const child of [...frame.children.values()].sort((a, b) => b.time - a.time)) {
      if (depth < path.length && child.name !== path[depth]) continue;
      place(child, depth + 1, left);
      left += (100 * child.time) / focus.time;
    }
  };
  place(root, 0, 0);
  chart.style.height = `${(deepest + 1) * ROW_HEIGHT}px`;
  fill(chart, buttons);
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function flamePanel() {
  const chart = make("div", { class: "flame" });
  const caveat = make("p", { class: "muted small" });
  let root = newFrame(ALL, null);
  state.watch(["flame", "flame-find"], () => draw(chart, root));
  onThemeChange(() => draw(chart, root));
  addEventListener("resize", () => draw(chart, root));

  function update() {
    draw(chart, (root = buildTree()));
    caveat.textContent = [
      "Click a function to widen it, and one above it to go back. ",
      report.isInstrumented
        ? ""
        : "Stacks are sampled rarely: code that has none stands under “all”. ",
      rangeCaveat(summary?.code.length),
      report.leavesLeftOut
        ? `The ${showMany(report.leavesLeftOut, "call path")} with the least time are “(other functions)”.`
        : "",
    ].join("");
  }

  const tools = make(
    "div",
    { class: "row" },
    searchBox("flame-find", "Highlight functions"),
    legend(usedActivities.map((i) => ACTIVITIES[i])),
  );
  return { element: make("div", { class: "stack" }, tools, chart, caveat), update };
}
