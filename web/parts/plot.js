/** A chart with two axes, and the marks that go into it. Colours are names in theme.css. */
import { label } from "forerun/parts/canvas.js";
import { largest, make } from "forerun/parts/dom.js";
import { Scale } from "forerun/parts/scale.js";
import { themed } from "forerun/parts/theme.js";

/** @typedef {import("forerun/parts/scale.js").Axis} Axis */
/** @typedef {[number, number]} Pair An x and a y, in the axes' units. */
/** @typedef {{colour: string, width?: number, dash?: number[], alpha?: number}} Stroke */

const [TOP, BOTTOM, RIGHT] = [26, 42, 16];

export class Plot {
  /**
   * Draws the axes.
   * @param {CanvasRenderingContext2D} pen
   * @param {{width: number, height: number, x: Axis, y: Axis, inset?: number}} layout `inset` keeps
   *   marks at the ends of x away from the edges.
   */
  constructor(pen, { width, height, x, y, inset = 14 }) {
    this.pen = pen;
    this.top = TOP;
    this.bottom = height - BOTTOM;
    this.right = width - RIGHT;
    this.y = new Scale(y, this.bottom, this.top);
    const rows = this.y.ticks(44);
    this.left = Math.max(largest(rows.map((at) => pen.measureText(y.show(at)).width)) + 12, 52);
    this.x = new Scale(x, this.left + inset, this.right - inset);
    for (const value of rows) {
      const at = Math.round(this.y.at(value));
      this.rule(this.left, at, this.right - this.left, 1);
      label(pen, y.show(value), this.left - 8, at, { align: "right" });
    }
    for (const value of this.x.ticks(Math.max(pen.measureText(x.show(x.high)).width + 24, 64))) {
      const at = Math.round(this.x.at(value));
      this.rule(at, this.top, 1, this.bottom - this.top + 4);
      label(pen, x.show(value), at, this.bottom + 14, { align: "center" });
    }
    this.rule(this.left, this.bottom, this.right - this.left, 1, "muted");
    const how = { colour: themed("ink"), width: width / 2 };
    label(pen, y.title ?? "", 0, 8, how);
    label(pen, x.title ?? "", (this.left + this.right) / 2, height - 8, {
      ...how,
      align: "center",
    });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  rule(x, y, width, height, colour = "line") {
    this.pen.fillStyle = themed(colour);
    this.pen.fillRect(x, y, width, height);
  }

  /**
   * A line from left to right.
   * @param {number} y
   * @param {string} colour
   */
  level(y, colour) {
    this.rule(this.left, Math.round(this.y.at(y)), this.right - this.left, 1, colour);
  }

  /**
   * Draws a path that stays within the axes.
   * @param {Stroke} stroke
   * @param {(pen: CanvasRenderingContext2D) => void} draw
   */
  within({ colour, width = 1, dash = [], alpha = 1 }, draw) {
    const { pen } = this;
    pen.save();
    pen.beginPath();
    pen.rect(this.left, this.top - 1, this.right - this.left, this.bottom - this.top + 2);
    pen.clip();
    pen.fillStyle = pen.strokeStyle = themed(colour);
    Object.assign(pen, { lineWidth: width, globalAlpha: alpha, lineJoin: "round" });
    pen.setLineDash(dash);
    pen.beginPath();
    draw(pen);
    pen.restore();
  }

  /**
   * A y that is NaN leaves a gap.
   * @param {Pair[]} points
   * @param {Stroke} stroke
   */
  line(points, stroke) {
    this.within(stroke, (pen) => {
      points.forEach(([x, y], i) => {
        const step = i && !Number.isNaN(points[i - 1][1]) ? "lineTo" : "moveTo";
        pen[step](this.x.at(x), this.y.at(y));
      });
      pen.stroke();
    });
  }

  /**
   * @param {[number, number, number][]} points Each x with a low and a high y.
   * @param {Stroke} stroke
   */
  band(points, stroke) {
    const known = points.filter((point) => !point.some(Number.isNaN));
    this.within(stroke, (pen) => {
      for (const [x, low] of known) pen.lineTo(this.x.at(x), this.y.at(low));
      for (const [x, , high] of known.reverse()) pen.lineTo(this.x.at(x), this.y.at(high));
      pen.fill();
    });
  }

  /**
   * One that lies above or below the axis is drawn at its end.
   * @param {Pair} point
   * @param {"dot" | "ring" | "cross"} shape
   * @param {Stroke} stroke
   */
  mark([x, y], shape, { colour, alpha = 1 }, radius = 3.5) {
    const { pen } = this;
    const [across, down] = [this.x.at(x), Math.max(this.top, Math.min(this.y.at(y), this.bottom))];
    if (!(across >= this.left && across <= this.right)) return;
    pen.save();
    Object.assign(pen, { globalAlpha: alpha, lineWidth: shape === "dot" ? 1 : 2 });
    pen.fillStyle = themed(shape === "dot" ? colour : "card");
    pen.strokeStyle = themed(shape === "dot" ? "card" : colour);
    pen.beginPath();
    if (shape !== "cross") pen.arc(across, down, radius, 0, 2 * Math.PI);
    for (const side of shape === "cross" ? [-radius, radius] : []) {
      pen.moveTo(across - radius, down - side);
      pen.lineTo(across + radius, down + side);
    }
    pen.fill();
    pen.stroke();
    pen.restore();
  }

  /**
   * A line from top to bottom.
   * @param {number} x
   * @param {Stroke} stroke
   */
  upright(x, stroke) {
    this.within(stroke, (pen) => {
      for (const y of [this.top, this.bottom]) pen.lineTo(Math.round(this.x.at(x)) + 0.5, y);
      pen.stroke();
    });
  }

  /**
   * Hatches the stretch between two pixels, and names it above.
   * @param {number} from
   * @param {number} to
   * @param {string} name
   */
  hatch(from, to, name, alpha = 0.14) {
    const height = this.bottom - this.top;
    this.within({ colour: "muted", alpha }, (pen) => {
      pen.rect(from, this.top, to - from, height);
      pen.clip();
      pen.beginPath();
      for (let x = from - height; x < to; x += 9) {
        pen.moveTo(x, this.bottom);
        pen.lineTo(x + height, this.top);
      }
      pen.stroke();
    });
    const width = Math.min(to - from, (this.right - this.left) / 2);
    label(this.pen, name, to, this.top - 9, { align: "right", width });
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  holds(x, y) {
    return x >= this.left && x <= this.right && y >= this.top - 6 && y <= this.bottom + 6;
  }
}

/** @param {([string, string] | false)[]} entries The classes of a mark in plot.css, and its name. */
export function markLegend(entries) {
  const keys = entries.map(
    (entry) => entry && make("span", {}, make("i", { class: `key ${entry[0]}` }), entry[1]),
  );
  return make("div", { class: "legend" }, keys);
}
