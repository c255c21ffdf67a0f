/** Zooms, pans and selects, by mouse and by keyboard. */
import { clamp } from "forerun/parts/dom.js";
import * as state from "forerun/parts/state.js";
import { lanes, whole } from "forerun/report/model.js";
import { NAVIGATOR_HEIGHT, frameOf } from "forerun/report/timeline/frame.js";
import { segmentAt } from "forerun/report/timeline/tips.js";
import {
  selectedRange,
  shifted,
  timeParameter,
  toLanes,
  toTime,
  visibleLanes,
  visibleTime,
  zoomed,
} from "forerun/report/view.js";

/** @typedef {import("forerun/report/timeline/frame.js").Frame} Frame */
/** @typedef {import("forerun/report/types.js").Stretch} Stretch */
/** @typedef {{move: (x: number, y: number) => void, finish?: () => void, click?: () => void}} Drag */

const STEP = 1.6;

/** @param {number} fraction */
function scrollLanes(fraction) {
  const shown = visibleLanes();
  const count = shown.end - shown.begin;
  state.glide(
    toLanes(
      shifted(
        shown,
        (Math.sign(fraction) * Math.max(Math.round(count * Math.abs(fraction)), 1)) / count,
      ),
    ),
  );
}

export const actions = {
  zoomIn: () => state.glide(toTime(zoomed(visibleTime(), 1 / STEP))),
  zoomOut: () => state.glide(toTime(zoomed(visibleTime(), STEP))),
  earlier: () => state.glide(toTime(shifted(visibleTime(), -0.2))),
  later: () => state.glide(toTime(shifted(visibleTime(), 0.2))),
  up: () => scrollLanes(-0.2),
  down: () => scrollLanes(0.2),
  fewerLanes: () => state.glide(toLanes(zoomed(visibleLanes(), 0.5))),
  moreLanes: () => state.glide(toLanes(zoomed(visibleLanes(), 2))),
  reset: () => state.go({ t: null, lanes: null }),
  selectVisible: () => state.set({ range: timeParameter(visibleTime()) }),
  zoomToRange: () => state.go(toTime(selectedRange() ?? visibleTime())),
  clearRange: () => state.set({ range: null }),
};

/** @type {[string[], () => void][]} */
const KEYS = [
  [["+", "=", "w"], actions.zoomIn],
  [["-", "s"], actions.zoomOut],
  [["arrowleft", "a"], actions.earlier],
  [["arrowright", "d"], actions.later],
  [["arrowup"], actions.up],
  [["arrowdown"], actions.down],
  [["]", "e"], actions.fewerLanes],
  [["[", "q"], actions.moreLanes],
  [["0", "home"], actions.reset],
  [["enter"], actions.selectVisible],
  [["z"], actions.zoomToRange],
  [["escape"], actions.clearRange],
];

export const HELP = [
  ["Zoom in time", "wheel, + and −, or W and S"],
  ["Move in time", "drag, Shift and wheel, ← and →, or A and D"],
  ["Zoom in lanes", "wheel on their names, or Q and E"],
  ["Move in lanes", "drag, or ↑ and ↓"],
  ["Zoom to a call", "double click"],
  ["Show everything", "0"],
  ["Select a range", "drag on the ruler, or with Shift"],
  ["Select what is visible", "Enter"],
  ["Zoom to the range", "Z"],
  ["Clear the range", "Esc"],
];

/** @type {(a: number, b: number) => Stretch} */
const between = (a, b) => ({ begin: Math.min(a, b), end: Math.max(a, b) });

/**
 * Moves the visible part of the job, or draws a new one.
 * @param {Frame} frame
 * @param {number} fromX
 * @returns {Drag}
 */
function dragNavigator({ time, left, width }, fromX) {
  /** @param {number} x */
  const at = (x) => clamp((x - left) / width, 0, 1) * whole.end;
  const length = time.end - time.begin;
  const holds = length < whole.end && at(fromX + 3) >= time.begin && at(fromX - 3) <= time.end;
  return {
    move: (x) =>
      state.glide(
        toTime(holds ? shifted(time, (at(x) - at(fromX)) / length) : between(at(fromX), at(x))),
      ),
    click: () => state.set(toTime({ begin: at(fromX) - length / 2, end: at(fromX) + length / 2 })),
  };
}

/**
 * @param {Frame} frame
 * @param {PointerEvent} event
 * @param {(range: Stretch | null) => void} preview
 * @returns {Drag}
 */
function startDrag(frame, { offsetX: fromX, offsetY: fromY, shiftKey }, preview) {
  if (fromY < NAVIGATOR_HEIGHT) return dragNavigator(frame, fromX);
  if (fromX > frame.right) {
    const count = frame.shown.end - frame.shown.begin;
    /** @param {number} y */
    const scroll = (y) => {
      const middle = ((y - frame.top) / frame.height) * lanes.length;
      state.glide(toLanes({ begin: middle - count / 2, end: middle + count / 2 }));
    };
    return { move: (_, y) => scroll(y), click: () => scroll(fromY) };
  }
  if (fromY < frame.top || shiftKey || state.get("drag") === "select") {
    let range = whole;
    return {
      move: (x) => preview((range = between(frame.timeAt(fromX), frame.timeAt(x)))),
      finish: () => {
        preview(null);
        state.set({ range: range.end > range.begin ? timeParameter(range) : null });
      },
      click: actions.clearRange,
    };
  }
  return {
    move: (x, y) =>
      state.glide({
        ...toTime(shifted(frame.time, (fromX - x) / frame.width)),
        ...toLanes(shifted(frame.shown, fromY < frame.bottom ? (fromY - y) / frame.height : 0)),
      }),
  };
}

/**
 * Once everything shows, the wheel scrolls the page again.
 * @param {Frame} frame
 * @param {WheelEvent} event
 */
function turnWheel(frame, event) {
  const unit = event.deltaMode ? 30 : 1;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  const factor = Math.exp(clamp(dy * (event.ctrlKey ? 0.01 : 0.0025), -0.5, 0.5));
  const changes =
    event.shiftKey || Math.abs(dx) > Math.abs(dy)
      ? toTime(shifted(frame.time, (dx || dy) / frame.width))
      : event.altKey || event.offsetX < frame.left
        ? toLanes(
            zoomed(frame.shown, factor, clamp((event.offsetY - frame.top) / frame.height, 0, 1)),
          )
        : toTime(
            zoomed(frame.time, factor, clamp((event.offsetX - frame.left) / frame.width, 0, 1)),
          );
  if (
    !event.ctrlKey &&
    Object.entries(changes).every(([key, value]) => value === null && state.get(key) === null)
  )
    return;
  event.preventDefault();
  state.glide(changes);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(range: Stretch | null) => void} preview Shows a range while it is being selected.
 */
export function listen(canvas, preview) {
  const frame = () => frameOf(canvas.clientWidth);
  /** @type {(Drag & {x: number, y: number, hasMoved: boolean}) | null} */
  let drag = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    drag = {
      ...startDrag(frame(), event, preview),
      x: event.offsetX,
      y: event.offsetY,
      hasMoved: false,
    };
  });
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y, shiftKey }) => {
    if (drag && (drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > 3)) drag.move(x, y);
    if (drag) return;
    const selects = y < frame().top || shiftKey || state.get("drag") === "select";
    canvas.style.cursor = y < NAVIGATOR_HEIGHT ? "ew-resize" : selects ? "col-resize" : "grab";
  });
  canvas.addEventListener("pointerup", () => {
    (drag?.hasMoved ? drag.finish : drag?.click)?.();
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => {
    preview(null);
    drag = null;
  });
  canvas.addEventListener("dblclick", ({ offsetX: x, offsetY: y }) => {
    const { laneAt, timeAt, time, top, bottom, left, width, scale } = frame();
    const segment = y >= top && y < bottom && segmentAt(laneAt(y), timeAt(x));
    const fits = segment && (segment.end - segment.begin) * scale >= 1;
    state.go(
      toTime(fits ? zoomed(segment, 1.5) : zoomed(time, 0.25, clamp((x - left) / width, 0, 1))),
    );
  });
  canvas.addEventListener("wheel", (event) => turnWheel(frame(), event), { passive: false });
  /* Letters and signs work anywhere on the page, but keys that scroll or press need the focus. */
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const action = KEYS.find(([keys]) => keys.includes(key))?.[1];
    const isOurs =
      event.target === canvas ||
      ((key.length === 1 || key === "escape") && !(event.target instanceof HTMLInputElement));
    if (!action || !isOurs || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
