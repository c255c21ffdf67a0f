/** Draws the lanes: every pixel shows all the time that falls into it, and none is sampled. */
import { label, roundStep } from "forerun/parts/canvas.js";
import { clamp, make } from "forerun/parts/dom.js";
import { shortName } from "forerun/parts/format.js";
import * as state from "forerun/parts/state.js";
import { channels, inkOn, themed } from "forerun/parts/theme.js";
import {
  ACTIVITIES,
  COMPUTING,
  lanes,
  leaves,
  report,
  usedActivities,
  whole,
} from "forerun/report/model.js";
import { STRIDE, Shares, exactParts, segmentsIn } from "forerun/report/shares.js";
import { chosenFinding } from "forerun/report/view.js";

/** @typedef {import("forerun/parts/canvas.js").Pen} Pen */
/** @typedef {import("forerun/report/timeline/frame.js").Frame} Frame */

/** From this height on, a lane stacks the shares of a column; below it, it blends their colours. */
const STACKED_HEIGHT = 8;
const LEAST_BAND_HEIGHT = 1.5;
const LABEL_HEIGHT = 13;
const OVERVIEW_STEP = 5;
/** A blend fades towards this. Plain blue and orange would give a green, which means transfer. */
const PALE = 230;

/** @type {Map<number, {sheet: HTMLCanvasElement, image: ImageData}>} By the number of rows. */
const sheets = new Map();

/**
 * Lets `paint` set pixels, and stretches them over a rectangle.
 * @param {Pen} pen
 * @param {number} rows
 * @param {{x: number, y: number, width: number, height: number}} to
 * @param {(pixels: Uint32Array) => void} paint
 */
function blit(pen, rows, to, paint) {
  /* A canvas is copied when it changes while a frame still needs it, so each size has its own. */
  const size = rows > 32 ? 512 : 32;
  let known = sheets.get(size);
  if (known?.image.width !== to.width) {
    known = {
      sheet: make("canvas", { width: to.width, height: size }),
      image: new ImageData(to.width, size),
    };
    sheets.set(size, known);
  }
  const { sheet, image } = known;
  paint(new Uint32Array(image.data.buffer, 0, to.width * rows).fill(0));
  sheet.getContext("2d")?.putImageData(image, 0, 0, 0, 0, to.width, rows);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(sheet, 0, 0, to.width, rows, to.x, to.y, to.width, to.height);
}

/** @type {(red: number, green: number, blue: number) => number} */
const pixel = (red, green, blue) => 0xff000000 | (blue << 16) | (green << 8) | red;

const usedColours = () => usedActivities.map((activity) => channels(ACTIVITIES[activity].colour));

/**
 * @param {Uint32Array} pixels
 * @param {Float64Array} shares
 * @param {number} width
 * @param {number} top
 * @param {number} bottom
 */
function stack(pixels, shares, width, top, bottom) {
  const colours = usedColours().map(([red, green, blue]) => pixel(red, green, blue));
  const rows = pixels.length / width;
  for (let x = 0; x < width; x++) {
    for (let i = 0, y = bottom, share = 0; i < colours.length; i++) {
      share += shares[x * STRIDE + usedActivities[i]];
      const until = Math.max(bottom - Math.round(share * (bottom - top)), top, 0);
      for (y = Math.min(y, rows); y > until;) pixels[--y * width + x] = colours[i];
    }
  }
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 */
function drawStacked(pen, { time, width, height, left, top, firstLane, endLane, padding, y }) {
  const shares = new Shares(time, width);
  blit(pen, height, { x: left, y: top, width, height }, (pixels) => {
    for (let lane = firstLane; lane < endLane; lane++) {
      stack(
        pixels,
        shares.of(lane, lane + 1),
        width,
        Math.round(y(lane) + padding) - top,
        Math.round(y(lane + 1) - padding) - top,
      );
    }
  });
}

/**
 * @param {Pen} pen
 * @param {Frame} frame
 */
function drawBlended(pen, { time, width, left, firstLane, endLane, laneHeight, y }) {
  const size = 2 ** Math.max(Math.ceil(Math.log2(LEAST_BAND_HEIGHT / laneHeight)), 0);
  const first = firstLane - (firstLane % size);
  const rows = Math.ceil((endLane - first) / size);
  const shares = new Shares(time, width);
  const ground = channels("well");
  const colours = Float64Array.from(
    usedColours().flatMap((colour) => colour.map((value, k) => value - ground[k])),
  );
  const used = Int32Array.from(usedActivities);
  blit(pen, rows, { x: left, y: y(first), width, height: rows * size * laneHeight }, (pixels) => {
    for (let row = 0; row < rows; row++) {
      const values = shares.of(
        first + row * size,
        Math.min(first + (row + 1) * size, lanes.length),
      );
      for (let x = 0; x < width; x++) {
        let red = ground[0] + 0.5;
        let green = ground[1] + 0.5;
        let blue = ground[2] + 0.5;
        let all = 0;
        let squares = 0;
        for (let i = 0; i < used.length; i++) {
          const share = values[x * STRIDE + used[i]];
          red += share * colours[3 * i];
          green += share * colours[3 * i + 1];
          blue += share * colours[3 * i + 2];
          all += share;
          squares += share * share;
        }
        const pale = all * all - squares;
        pixels[row * width + x] = pixel(
          red + (PALE - red) * pale,
          green + (PALE - green) * pale,
          blue + (PALE + 20 - blue) * pale,
        );
      }
    }
  });
}

/** So that neighbouring functions differ in their shade, the busiest are numbered in turn. */
const shades = new Map(
  [...new Set(leaves.filter(({ activity }) => activity === COMPUTING).map(({ name }) => name))].map(
    (name, i) => [name, ["#0000", "#ffffff24", "#00000026", "#ffffff12"][i % 4]],
  ),
);

/**
 * Segments that are wide enough get an edge, a shade and a name. If a function is chosen in the
 * profile, the others fade.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {number} lane
 * @param {string | null} chosen
 */
function nameSegments(pen, frame, lane, chosen) {
  const top = Math.round(frame.y(lane) + frame.padding);
  const height = Math.round(frame.y(lane + 1) - frame.padding) - top;
  for (const part of exactParts(frame.time, lane)) {
    const { ends, stateIds, states } = part.detail;
    const { first, end } = segmentsIn(part.detail, lane, part);
    if (end - first > 20 * frame.width) continue;
    for (let i = first, right = frame.x(part.begin); i < end; i++) {
      const left = right;
      right = frame.x(Math.min(ends[i], part.end));
      const { activity, mix } = states[stateIds[i]];
      if (right - left < 3 || !mix.length) continue;
      const { name } = leaves[mix[0].leaf];
      const fades =
        chosen !== null && !mix.some(({ leaf }) => report.texts[leaves[leaf].name] === chosen);
      pen.fillStyle = fades
        ? `${themed("card")}b0`
        : (activity === COMPUTING && shades.get(name)) || "#0000";
      pen.fillRect(Math.round(left), top, Math.round(right) - Math.round(left), height);
      pen.fillStyle = `${themed("card")}70`;
      if (right - left > 8) pen.fillRect(Math.round(right) - 1, top, 1, height);
      if (right - left < 34 || height < LABEL_HEIGHT - 2) continue;
      const colour = fades ? themed("muted") : inkOn(ACTIVITIES[activity].colour);
      const y = top + Math.min(height / 2 + (height < 16 ? 0.5 : -1.5), 11);
      label(pen, shortName(report.texts[name], (right - left) / 6.6), left + 5, y, {
        colour,
        width: right - left - 9,
      });
    }
  }
}

/**
 * @param {Pen} pen Clipped to the lanes.
 * @param {Frame} frame
 */
export function drawLanes(pen, frame) {
  if (frame.laneHeight < STACKED_HEIGHT) return drawBlended(pen, frame);
  pen.fillStyle = themed("well");
  for (let lane = frame.firstLane; lane < frame.endLane; lane++) {
    const top = Math.round(frame.y(lane) + frame.padding);
    pen.fillRect(frame.left, top, frame.width, Math.round(frame.y(lane + 1) - frame.padding) - top);
  }
  drawStacked(pen, frame);
  for (let lane = frame.firstLane; lane < frame.endLane; lane++)
    nameSegments(pen, frame, lane, state.get("function"));
}

/**
 * The names at the left, a mark beside those of the chosen finding, and a scroll bar at the right.
 * @param {Pen} pen Clipped to the lanes' height.
 * @param {Frame} frame
 */
export function drawLaneNames(pen, frame) {
  const { firstLane, endLane, laneHeight, left, shown, y } = frame;
  const ranks = chosenFinding()?.ranks ?? [];
  const step = laneHeight >= LABEL_HEIGHT - 2 ? 1 : roundStep((2 * LABEL_HEIGHT) / laneHeight);
  for (let lane = firstLane, at = 0; lane < endLane; lane++) {
    const { name, rank, lastRank } = lanes[lane];
    while (at < ranks.length && ranks[at][1] < rank) at++;
    const isBlamed = at < ranks.length && ranks[at][0] <= lastRank;
    pen.fillStyle = themed("mark");
    if (isBlamed)
      pen.fillRect(
        left - 6,
        y(lane) + frame.padding,
        3,
        Math.max(laneHeight - 2 * frame.padding, 1),
      );
    if (lane % step) continue;
    const middle =
      step > 1 || laneHeight > 100
        ? clamp(y(lane + 0.5), frame.top + 6, frame.bottom - 6)
        : y(lane + 0.5);
    label(pen, name, left - 12, middle, {
      align: "right",
      colour: themed(isBlamed ? "mark" : "ink"),
      width: left - 12,
    });
  }
  if (shown.end - shown.begin >= lanes.length) return;
  const length = Math.max((frame.height * (shown.end - shown.begin)) / lanes.length, 12);
  const from = ((frame.height - length) * shown.begin) / (lanes.length - shown.end + shown.begin);
  pen.fillStyle = themed("line");
  pen.fillRect(frame.right + 4, frame.top, 4, frame.height);
  pen.fillStyle = themed("muted");
  pen.fillRect(frame.right + 4, frame.top + from, 4, length);
}

/** @type {Float64Array} */
let overview = new Float64Array();

/**
 * All lanes together, over the whole job.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {number} height
 */
export function drawOverview(pen, { left, width }, height) {
  if (overview.length !== width * STRIDE) {
    const coarse = new Shares(whole, Math.ceil(width / OVERVIEW_STEP));
    const values = coarse.of(0, lanes.length);
    overview = new Float64Array(width * STRIDE).map(
      (_, i) =>
        values[Math.floor((Math.floor(i / STRIDE) * coarse.width) / width) * STRIDE + (i % STRIDE)],
    );
  }
  blit(pen, height, { x: left, y: 0, width, height }, (pixels) =>
    stack(pixels, overview, width, 0, height),
  );
}
