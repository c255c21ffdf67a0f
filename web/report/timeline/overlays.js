/** What is drawn over the lanes: messages, file operations, the critical path and a finding. */
import { themed } from "forerun/parts/theme.js";
import { details, summary } from "forerun/report/model.js";
import { exactParts, firstAbove } from "forerun/report/shares.js";
import { chosenFinding } from "forerun/report/view.js";

/** @typedef {import("forerun/parts/canvas.js").Pen} Pen */
/** @typedef {import("forerun/report/timeline/frame.js").Frame} Frame */
/** @typedef {{from: number, to: number, sent: number, arrived: number, bytes: number}} Arrow */

/**
 * Stands out on any colour, by a rim in that of the page.
 * @param {Pen} pen
 * @param {number} width
 */
function strokeWithRim(pen, width) {
  pen.lineWidth = width + 2;
  pen.strokeStyle = `${themed("card")}d0`;
  pen.stroke();
  pen.lineWidth = width;
  pen.strokeStyle = themed("ink");
  pen.stroke();
}

/**
 * The messages in view, or null if they are so many that arrows would hide the lanes.
 * @param {Frame} frame
 */
export function visibleArrows({ time, firstLane, endLane, width, laneHeight }) {
  const most = laneHeight < 3 ? 0 : Math.min((width / 14) * (endLane - firstLane), 900);
  /** @type {Map<string, Arrow>} Details may overlap. */
  const arrows = new Map();
  for (const { messages } of details) {
    const { sent, arrived, from, to, bytes, count } = messages;
    for (let i = 0; i < count && sent[i] <= time.end; i++) {
      const isShown =
        (from[i] >= firstLane && from[i] < endLane) || (to[i] >= firstLane && to[i] < endLane);
      if (arrived[i] < time.begin || to[i] < 0 || !isShown) continue;
      if (arrows.size >= most) return null;
      const arrow = {
        from: from[i],
        to: to[i],
        sent: sent[i],
        arrived: arrived[i],
        bytes: bytes[i],
      };
      arrows.set(Object.values(arrow).join(), arrow);
    }
  }
  return [...arrows.values()];
}

/**
 * From x and y to x and y. It is cut to near the canvas, which is slow to draw far outside itself.
 * @param {Frame} frame
 * @param {Arrow} arrow
 */
export function arrowLine(frame, { from, to, sent, arrived }) {
  const [x0, y0, x1, y1] = [
    frame.x(sent),
    frame.y(from + 0.5),
    frame.x(arrived),
    frame.y(to + 0.5),
  ];
  /** @param {number} x */
  const cut = (x) => [x, y0 + ((y1 - y0) * (x - x0)) / (x1 - x0)];
  return [
    ...(x0 < 0 ? cut(0) : [x0, y0]),
    ...(x1 > frame.right + 20 ? cut(frame.right + 20) : [x1, y1]),
  ];
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Arrow[]} arrows
 */
export function drawArrows(pen, frame, arrows) {
  const head = Math.min(frame.laneHeight / 3, 7);
  const heads = new Path2D();
  pen.beginPath();
  for (const arrow of arrows) {
    const [x0, y0, x1, y1] = arrowLine(frame, arrow);
    const angle = Math.atan2(y1 - y0, x1 - x0);
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    heads.moveTo(x1, y1);
    for (const side of [-0.42, 0.42])
      heads.lineTo(x1 - head * Math.cos(angle + side), y1 - head * Math.sin(angle + side));
  }
  pen.strokeStyle = pen.fillStyle = themed("ink") + (arrows.length > 100 ? "80" : "c0");
  pen.lineWidth = arrows.length > 100 ? 0.7 : 1;
  pen.stroke();
  pen.fill(heads);
}

/**
 * A tick under the lane for each file operation, since most are too short to see in it.
 * @param {Pen} pen
 * @param {Frame} frame
 */
export function drawFileTicks(pen, frame) {
  if (frame.padding < 2) return;
  pen.fillStyle = themed("purple");
  for (const { files } of details) {
    const drawnTo = new Float64Array(frame.endLane - frame.firstLane);
    for (let i = 0; i < files.count && files.begins[i] <= frame.time.end; i++) {
      const lane = files.lanes[i];
      if (files.ends[i] < frame.time.begin || lane < frame.firstLane || lane >= frame.endLane)
        continue;
      const left = Math.floor(Math.max(frame.x(files.begins[i]), frame.left));
      const right = Math.ceil(Math.min(frame.x(files.ends[i]), frame.right));
      if (right <= drawnTo[lane - frame.firstLane]) continue;
      drawnTo[lane - frame.firstLane] = Math.max(right, left + 2);
      pen.fillRect(
        left,
        Math.round(frame.y(lane + 1) - frame.padding) + 1,
        Math.max(right - left, 2),
        Math.min(frame.padding, 4),
      );
    }
  }
}

/**
 * Visits the critical path's legs in a stretch, in order.
 * @param {import("forerun/report/types.js").Stretch} stretch
 * @param {(lane: number, begin: number, end: number) => void} visit
 */
export function eachLeg(stretch, visit) {
  /** @type {(legs: import("forerun/report/levels.js").Legs | undefined, begin: number, end: number) => void} */
  const walk = (legs, begin, end) => {
    if (!legs || end <= begin) return;
    for (let i = firstAbove(legs.ends, begin); i < legs.count && legs.begins[i] < end; i++) {
      visit(legs.lanes[i], Math.max(legs.begins[i], begin), Math.min(legs.ends[i], end));
    }
  };
  let time = stretch.begin;
  for (const part of exactParts(stretch)) {
    walk(summary?.legs, time, part.begin);
    walk(part.detail.legs, part.begin, (time = part.end));
  }
  walk(summary?.legs, time, stretch.end);
}

/**
 * The path in view. Where it changes lanes more often than can be seen, each few pixels go to the
 * lane that holds it the longest there.
 * @param {Frame} frame
 */
function visibleLegs({ time, width, scale }) {
  /** @type {{lane: number, begin: number, end: number}[]} */
  const legs = [];
  let count = 0;
  eachLeg(time, () => count++);
  if (count <= width / 8) {
    eachLeg(time, (lane, begin, end) => legs.push({ lane, begin, end }));
    return { legs, isThinned: false };
  }
  const step = 6 / scale;
  /** @type {Map<number, number>[]} */
  const held = [];
  eachLeg(time, (lane, begin, end) => {
    for (let i = Math.floor((begin - time.begin) / step); time.begin + i * step < end; i++) {
      const length =
        Math.min(end, time.begin + (i + 1) * step) - Math.max(begin, time.begin + i * step);
      (held[i] ??= new Map()).set(lane, (held[i].get(lane) ?? 0) + length);
    }
  });
  held.forEach((times, i) => {
    const [lane] = [...times].reduce((best, each) => (each[1] > best[1] ? each : best));
    const last = legs.at(-1);
    if (last?.lane === lane) last.end = time.begin + (i + 1) * step;
    else legs.push({ lane, begin: time.begin + i * step, end: time.begin + (i + 1) * step });
  });
  return { legs, isThinned: legs.length > width / 30 };
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 */
export function drawPath(pen, frame) {
  const { legs, isThinned } = visibleLegs(frame);
  /* It runs low in a bar, clear of the names. */
  const half = frame.laneHeight / 2 - frame.padding;
  const drop = frame.laneHeight < 8 ? 0 : half < 8 ? half : Math.min(half - 2, 8);
  /** @param {number} lane */
  const y = (lane) => frame.y(lane + 0.5) + drop;
  pen.lineJoin = "round";
  pen.beginPath();
  legs.forEach(({ lane, begin }, i) => {
    if (!i || isThinned) return;
    pen.moveTo(frame.x(legs[i - 1].end), y(legs[i - 1].lane));
    pen.lineTo(frame.x(begin), y(lane));
  });
  strokeWithRim(pen, 1.2);
  pen.beginPath();
  for (const { lane, begin, end } of legs) {
    pen.moveTo(frame.x(begin), y(lane));
    pen.lineTo(frame.x(end), y(lane));
  }
  strokeWithRim(pen, 2.5);
}

/**
 * Frames what the chosen finding's fix would shorten: boldly the first, which is its typical one.
 * @param {Pen} pen
 * @param {Frame} frame
 */
export function drawMarks(pen, frame) {
  (chosenFinding()?.marks ?? []).forEach(([lane, begin, end], i) => {
    const left = Math.max(frame.x(begin), frame.left - 9);
    const width = Math.min(frame.x(end), frame.right + 9) - left;
    if (width < 0 || (i && (width < 4 || frame.laneHeight < 8))) return;
    const top = Math.round(frame.y(lane) + frame.padding);
    const height = Math.round(frame.y(lane + 1) - frame.padding) - top;
    const rim = i ? 0.5 : 1.5;
    pen.strokeStyle = themed("mark");
    pen.lineWidth = 2 * rim;
    pen.strokeRect(
      Math.round(left) - rim,
      top - rim,
      Math.round(width) + 2 * rim,
      height + 2 * rim,
    );
  });
}
