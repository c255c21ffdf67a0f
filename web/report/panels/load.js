/** Load by rank: how each one's time divides. */
import { Surface, label, roundStep } from "forerun/parts/canvas.js";
import { keyed, legend, stackedBar } from "forerun/parts/charts.js";
import { clamp, largest, make, sum } from "forerun/parts/dom.js";
import { capital, showTime } from "forerun/parts/format.js";
import { choice, searchBox } from "forerun/parts/shell.js";
import * as state from "forerun/parts/state.js";
import { Table, quantity } from "forerun/parts/table.js";
import { themed } from "forerun/parts/theme.js";
import { addTip } from "forerun/parts/tooltip.js";
import {
  ACTIVITIES,
  COMPUTING,
  lanes,
  nameRanks,
  report,
  summary,
  usedActivities,
} from "forerun/report/model.js";
import { rangeCaveat } from "forerun/report/panels/scope.js";
import { laneTimes } from "forerun/report/sums.js";
import { revealTimeline, selectedRange, toLanesAround } from "forerun/report/view.js";

/** @typedef {{name: string, host: string, lane: number, rank: number, isDevice: boolean, times: number[]}} Member */

const [LEFT, TOP, HEIGHT] = [62, 8, 200];
/** Up to so many, the table's bars say it all. */
const MOST_WITHOUT_CHART = 8;
const hasThreads = lanes.some(({ rank }, i) => lanes[i - 1]?.rank === rank);
const isByThread = () => hasThreads && (report.ranks === 1 || state.get("load") === "thread");

/** A lane that merges ranks stands for their mean. */
function listMembers() {
  /** @type {Member[]} */
  const members = [];
  laneTimes(selectedRange()).forEach((times, lane) => {
    const { name, host, rank, lastRank, isDevice } = lanes[lane];
    const last = members.at(-1);
    const own = times.map((time) => time / (lastRank - rank + 1));
    if (isByThread()) members.push({ name, host, lane, rank, isDevice, times: own });
    else if (last?.rank === rank) last.times = last.times.map((time, i) => time + own[i]);
    else
      members.push({
        name: nameRanks(rank, lastRank),
        host,
        lane,
        rank,
        isDevice: false,
        times: own,
      });
  });
  return members;
}

/** @param {Member[]} members */
function meanComputing(members) {
  const working = members.filter(({ isDevice }) => !isDevice);
  return sum(working.map(({ times }) => times[COMPUTING])) / Math.max(working.length, 1);
}

/** @type {(members: Member[]) => Member} */
const busiest = (members) =>
  members.reduce((best, each) => (each.times[COMPUTING] > best.times[COMPUTING] ? each : best));

/**
 * Where ranks outnumber the columns, each shows its busiest, since that one holds the others up.
 * @param {Member[]} members
 * @param {number} width
 */
function columnsOf(members, width) {
  const size = Math.ceil(members.length / Math.max(width - LEFT, 1));
  return Array.from({ length: Math.ceil(members.length / size) }, (_, i) =>
    busiest(members.slice(i * size, (i + 1) * size)),
  );
}

/**
 * @param {import("forerun/parts/canvas.js").Pen} pen
 * @param {number} width
 * @param {Member[]} members
 */
function drawChart(pen, width, members) {
  const columns = columnsOf(members, width);
  const step = (width - LEFT) / columns.length;
  const most = largest(columns.map(({ times }) => sum(times))) || 1;
  /** @param {number} time */
  const y = (time) => TOP + HEIGHT * (1 - time / most);
  for (let time = 0; time <= most; time += roundStep(most / 5))
    label(pen, showTime(time), LEFT - 8, y(time), { align: "right" });
  const labelStep = roundStep(110 / step);
  columns.forEach(({ times, name }, i) => {
    const [left, right] = [i, i + 1].map((edge) => Math.round(LEFT + edge * step));
    let below = 0;
    for (const activity of usedActivities) {
      pen.fillStyle = themed(ACTIVITIES[activity].colour);
      pen.fillRect(
        left,
        y((below += times[activity])),
        right - left - (step > 5 ? Math.ceil(step / 10) : 0),
        (HEIGHT * times[activity]) / most,
      );
    }
    if (i % labelStep === 0 && left + pen.measureText(name).width < width)
      label(pen, name, left, TOP + HEIGHT + 12, { width: step * labelStep });
  });
  pen.setLineDash([5, 4]);
  pen.strokeStyle = themed("ink");
  pen.stroke(new Path2D(`M${LEFT} ${y(meanComputing(members))}H${width}`));
}

/** @param {Member} member */
function goTo({ lane }) {
  state.go(toLanesAround(lane));
  revealTimeline();
}

/** @returns {import("forerun/parts/shell.js").Panel} */
export function loadPanel() {
  /** @type {Member[]} */
  let members = [];
  /** @type {Table<Member>} */
  const table = new Table("load", "-compute");
  const caveat = make("p", { class: "muted small" });
  const chart = new Surface(`Load by ${report.noun}`, (pen, width) =>
    drawChart(pen, width, members),
  );
  chart.setHeight(TOP + HEIGHT + 22);
  /** @param {number} x */
  const memberAt = (x) => {
    const columns = columnsOf(members, chart.width);
    return columns[
      clamp(Math.floor(((x - LEFT) / (chart.width - LEFT)) * columns.length), 0, columns.length - 1)
    ];
  };
  addTip(chart.element, (x) => {
    const { name, host, times } = memberAt(x);
    return {
      title: `${name} on ${host}`,
      rows: usedActivities.map((i) => [
        keyed(ACTIVITIES[i].colour, ACTIVITIES[i].name),
        showTime(times[i]),
      ]),
    };
  });
  chart.element.addEventListener("click", (event) => goTo(memberAt(event.offsetX)));

  function update() {
    members = listMembers();
    const most = largest(members.map(({ times }) => sum(times)));
    const [top, mean] = [busiest(members), meanComputing(members)];
    chart.element.hidden = members.length <= MOST_WITHOUT_CHART;
    chart.redraw();
    /** @type {import("forerun/parts/table.js").Column<Member>[]} */
    const columns = [
      {
        label: isByThread() ? "thread" : report.noun,
        value: ({ lane }) => lane,
        show: (member) =>
          report.isProfile
            ? member.name
            : make("button", { class: "link", click: () => goTo(member) }, member.name),
      },
      { label: "host", value: ({ host }) => host },
      {
        label: "",
        style: "wide",
        show: ({ times }) =>
          stackedBar(
            times.map((value, i) => ({ ...ACTIVITIES[i], value })),
            most,
          ),
      },
    ];
    table.show(
      [
        ...columns,
        ...usedActivities.map((i) =>
          quantity(ACTIVITIES[i].name, (/** @type {Member} */ { times }) => times[i], showTime),
        ),
      ],
      members,
    );
    caveat.textContent = [
      members.length > 1 && mean
        ? `${capital(top.name)} computes the most: ${(top.times[COMPUTING] / mean).toFixed(2)} times the mean of ${showTime(mean)}`
        : "",
      members.length > 1 && mean ? (chart.element.hidden ? ". " : " (dashed). ") : "",
      members.length > 1000
        ? "A column of the chart shows the busiest of those that share it. "
        : "",
      rangeCaveat(summary?.binLength),
    ].join("");
  }

  state.watch(["load"], update);
  const tools = make(
    "div",
    { class: "row" },
    hasThreads &&
      report.ranks > 1 &&
      choice("load", { rank: `By ${report.noun}`, thread: "By thread" }),
    report.hosts > 1 && searchBox("load-find", "Search hosts"),
    legend(usedActivities.map((i) => ACTIVITIES[i])),
  );
  return {
    element: make("div", { class: "stack" }, tools, chart.element, caveat, table.element),
    update,
  };
}
