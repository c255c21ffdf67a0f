/** The timeline's card: its tools, its canvas, what is summarised, and the chosen finding. */
import { Surface, label, timeAxis } from "forerun/parts/canvas.js";
import { legend } from "forerun/parts/charts.js";
import { clamp, fill, make } from "forerun/parts/dom.js";
import { showCount, showMany, showShare, showTime } from "forerun/parts/format.js";
import { button, choice, menu, toggle } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { themed } from "forerun/parts/theme.js";
import { addTip, pairs } from "forerun/parts/tooltip.js";
import {
  ACTIVITIES,
  countersLeftOut,
  details,
  lanes,
  report,
  summary,
  traffic,
  usedActivities,
  whole,
} from "forerun/report/model.js";
import { sourceLines } from "forerun/report/source.js";
import {
  NAVIGATOR_HEIGHT,
  TRACK_HEIGHT,
  frameHeight,
  frameOf,
} from "forerun/report/timeline/frame.js";
import { HELP, actions, listen } from "forerun/report/timeline/input.js";
import { drawLaneNames, drawLanes, drawOverview } from "forerun/report/timeline/lanes.js";
import {
  drawArrows,
  drawFileTicks,
  drawMarks,
  drawPath,
  visibleArrows,
} from "forerun/report/timeline/overlays.js";
import { tipAt } from "forerun/report/timeline/tips.js";
import { drawTrack, shownTracks, tracks } from "forerun/report/timeline/tracks.js";
import {
  chosenFinding,
  inSeconds,
  selectedRange,
  showRange,
  toLanes,
  toTime,
} from "forerun/report/view.js";

/** @typedef {import("forerun/parts/canvas.js").Pen} Pen */
/** @typedef {import("forerun/report/timeline/frame.js").Frame} Frame */
/** @typedef {import("forerun/report/types.js").Stretch} Stretch */

/**
 * The whole job, with the visible part left clear and a line under the parts that are there in full.
 * @param {Pen} pen
 * @param {Frame} frame
 */
function drawNavigator(pen, frame) {
  const { left, right, time } = frame;
  const height = NAVIGATOR_HEIGHT - 4;
  /** @param {number} ns */
  const x = (ns) => left + (frame.width * ns) / whole.end;
  drawOverview(pen, frame, height);
  label(pen, report.offset ? "whole window" : "whole run", left - 12, height / 2, {
    align: "right",
  });
  pen.fillStyle = themed("accent");
  for (const { begin, end } of summary ? details : [])
    pen.fillRect(x(begin), height + 2, Math.max(x(end) - x(begin), 2), 2);
  if (time.end - time.begin >= whole.end) return;
  pen.fillStyle = `${themed("card")}90`;
  pen.fillRect(left, 0, x(time.begin) - left, height);
  pen.fillRect(x(time.end), 0, right - x(time.end), height);
  pen.strokeStyle = themed("ink");
  pen.lineWidth = 1.5;
  pen.strokeRect(x(time.begin) - 1, 0.75, x(time.end) - x(time.begin) + 2, height - 1.5);
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Stretch} range
 * @param {number} bottom
 */
function drawRange(pen, frame, range, bottom) {
  const [left, right] = [range.begin, range.end].map((ns) =>
    clamp(frame.x(ns), frame.left, frame.right),
  );
  if (right <= left) return;
  pen.fillStyle = `${themed("card")}a0`;
  pen.fillRect(frame.left, frame.top, left - frame.left, bottom - frame.top);
  pen.fillRect(right, frame.top, frame.right - right, bottom - frame.top);
  pen.fillStyle = themed("accent");
  pen.fillRect(left, frame.top - 18, right - left, 16);
  for (const x of [left, right - 1]) pen.fillRect(x, frame.top - 18, 1, bottom);
  label(pen, showTime(range.end - range.begin), (left + right) / 2, frame.top - 9.5, {
    align: "center",
    colour: themed("card"),
    width: right - left,
  });
}

/**
 * @param {Pen} pen
 * @param {number[]} rectangle
 * @param {() => void} paint
 */
function within(pen, [x, y, width, height], paint) {
  pen.save();
  pen.beginPath();
  pen.rect(x, y, width, height);
  pen.clip();
  paint();
  pen.restore();
}

/**
 * Whether what is in view is there in full, and if not, how to get it.
 * @param {Frame} frame
 * @param {boolean} hidesArrows
 */
function levelNote({ time, firstLane, endLane, laneHeight }, hidesArrows) {
  const isExact =
    lanes.slice(firstLane, endLane).every(({ width }) => width === 1) &&
    details.some(
      (each) =>
        each.begin <= time.begin &&
        each.end >= time.end &&
        each.firstLane <= firstLane &&
        each.endLane >= endLane,
    );
  const crowded =
    hidesArrows &&
    (laneHeight < 3
      ? " Show fewer lanes to see messages as arrows."
      : " Zoom in to see messages as arrows.");
  if (isExact || !summary) return [make("b", {}, "Full detail."), crowded];
  const isZoomed = time.end - time.begin < whole.end / 2;
  const command = `forerun report ${report.run} --window ${inSeconds(time.begin)}s:${inSeconds(time.end)}s --html window.html`;
  return [
    make("b", {}, "Summarised"),
    ` in steps of ${showTime(summary.binLength)}, without single calls and messages.`,
    isZoomed && " For this stretch in more detail: ",
    isZoomed && make("code", { class: "command" }, command),
  ];
}

/** What holds for any view. */
function omissions() {
  const widest = lanes.reduce((most, { width }) => Math.max(most, width), 1);
  const links = (summary ? details : []).flatMap((detail, i) => {
    const { firstLane, endLane } = detail;
    const click = () =>
      state.go({ ...toTime(detail), ...toLanes({ begin: firstLane, end: endLane }) });
    const which =
      endLane - firstLane < lanes.length
        ? ` on ${lanes[firstLane].name} to ${lanes[endLane - 1].name}`
        : "";
    return [
      i ? ", " : "To keep the file small, full detail is kept for ",
      make("button", { class: "link", click }, showRange(detail) + which),
    ];
  });
  return make(
    "p",
    { class: "muted small" },
    links,
    links.length > 0 && ". ",
    report.isThinned &&
      "The recording was thinned: where it is grey, calls, messages and the critical path are unknown. ",
    widest > 1 && `Away from the findings, a lane is the mean of up to ${showCount(widest)}. `,
    report.hiddenThreads > 0 &&
      `Not shown: ${showMany(report.hiddenThreads, "thread")} that hardly ran. `,
    countersLeftOut > 0 && `Not shown: ${showMany(countersLeftOut, "more counter")}.`,
  );
}

function trackMenu() {
  const boxes = tracks.map(() =>
    make("input", {
      type: "checkbox",
      change: () =>
        state.set({ tracks: boxes.flatMap((box, i) => (box.checked ? [i + 1] : [])).join() }),
    }),
  );
  state.watch(["tracks"], () =>
    boxes.forEach((box, i) => (box.checked = shownTracks().includes(tracks[i]))),
  );
  const lines = tracks.map(({ name, about }, i) =>
    make("label", {}, boxes[i], ` ${name} `, make("span", { class: "muted small" }, about)),
  );
  return tracks.length > 0 && menu("Counters", ...lines);
}

function tools() {
  /** @param {(HTMLElement | false)[]} buttons */
  const joined = (...buttons) => make("span", { class: "joined" }, buttons);
  return make(
    "div",
    { class: "row" },
    make("h2", {}, "Timeline"),
    make("span", { class: "push" }),
    choice("drag", { pan: "Pan", select: "Select" }),
    joined(
      button("−", actions.zoomOut, "Zoom out"),
      button("+", actions.zoomIn, "Zoom in"),
      button("All", actions.reset, "Show everything"),
    ),
    lanes.length > 12 &&
      joined(button("Fewer lanes", actions.fewerLanes), button("More", actions.moreLanes)),
    joined(traffic.slices.count > 0 && toggle("arrows", "Arrows"), toggle("path", "Critical path")),
    trackMenu(),
    menu("Keys", pairs(HELP.map(([what, how]) => [what, make("span", { class: "muted" }, how)]))),
  );
}

function findingPanel() {
  const panel = make("aside", { class: "stack" });
  state.watch(["finding"], () => {
    const finding = chosenFinding();
    panel.hidden = !finding;
    if (!finding) return;
    panel.className = finding.source ? "stack" : "stack strip";
    const saving = `${report.isThinned ? "~" : ""}${showTime(finding.saving)} (${showShare(finding.share, 1)})`;
    const [lane, begin, end] = finding.marks[0] ?? [];
    const typical =
      end > begin && `Framed: a typical case, ${showTime(end - begin)} on ${lanes[lane].name}. `;
    fill(
      panel,
      make(
        "div",
        { class: "row" },
        make("span", { class: "chip" }, finding.kind),
        make("h3", {}, `saves ${saving}`),
        make(
          "button",
          { class: "button push", click: () => state.set({ finding: null }) },
          "Close",
        ),
      ),
      make("p", { class: "advice" }, finding.advice),
      finding.source && sourceLines(finding.source),
      make(
        "p",
        { class: "muted small" },
        typical,
        !finding.source && `The source of ${finding.where} is not in this page.`,
      ),
    );
  });
  return panel;
}

export function timeline() {
  const note = make("p", { class: "muted small level", id: "level" });
  /** @type {Stretch | null} */
  let selecting = null;
  /** @type {import("forerun/report/timeline/overlays.js").Arrow[] | null} */
  let arrows = [];
  const surface = new Surface("Timeline", (pen, width, height) => {
    const frame = frameOf(width);
    const { left, right, top, time } = frame;
    drawNavigator(pen, frame);
    timeAxis(pen, {
      begin: time.begin + report.offset,
      end: time.end + report.offset,
      left,
      right,
      y: top - 2,
    });
    arrows = state.get("arrows") === "off" ? [] : visibleArrows(frame);
    within(pen, [0, top, width, frame.height], () => drawLaneNames(pen, frame));
    within(pen, [left, top, frame.width, frame.height], () => {
      drawLanes(pen, frame);
      drawFileTicks(pen, frame);
      drawMarks(pen, frame);
      drawArrows(pen, frame, arrows ?? []);
      if (state.get("path") !== "off") drawPath(pen, frame);
    });
    shownTracks().forEach((track, i) =>
      drawTrack(pen, frame, track, frame.tracksTop + i * TRACK_HEIGHT, TRACK_HEIGHT),
    );
    const range = selecting ?? selectedRange();
    if (range) drawRange(pen, frame, range, height);
    const said = make("span", {}, levelNote(frame, !arrows));
    if (said.textContent !== note.textContent) fill(note, said);
  });
  const canvas = surface.element;
  canvas.tabIndex = 0;
  state.watch(["tracks"], () => surface.setHeight(frameHeight()));
  state.watch(["t", "lanes", "range", "finding", "function", "arrows", "path", "tracks"], () =>
    surface.redraw(),
  );
  addTip(canvas, (x, y) => tipAt(frameOf(surface.width), arrows ?? [], x, y));
  listen(canvas, (range) => {
    selecting = range;
    surface.redraw();
  });
  const key = legend(usedActivities.map((activity) => ACTIVITIES[activity]));
  const marked = make("span", {}, make("i", { class: "swatch mark" }), "what the fix shortens");
  state.watch(["finding"], () => (marked.hidden = !chosenFinding()));
  const singled = make("button", {
    class: "chip name",
    click: () => state.set({ function: null }),
  });
  state.watch(["function"], () => {
    singled.hidden = state.get("function") === null;
    singled.textContent = `× highlighted: ${state.get("function")}`;
  });
  key.append(
    make("span", {}, make("i", { class: "swatch path" }), "critical path"),
    marked,
    singled,
  );
  return make(
    "section",
    { class: "card timeline", id: "timeline" },
    make(
      "div",
      { class: "stack" },
      tools(),
      canvas,
      make("div", { class: "under" }, key, note, omissions()),
    ),
    findingPanel(),
  );
}
