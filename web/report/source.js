/** Lines of the program's source, each with the time that was spent on it. */
import { largest, make } from "forerun/parts/dom.js";
import { showTime } from "forerun/parts/format.js";

/**
 * What does not fit goes on below, further in.
 * @param {string} text
 */
function codeLine(text) {
  const code = text.trimStart();
  const indent = Math.min(text.length - code.length, 24);
  return make("span", { style: `padding-left:${indent + 4}ch;text-indent:-4ch` }, code);
}

/** @param {import("forerun/report/types.js").Excerpt} excerpt */
export function sourceLines({ file, first, line, lines, times, isNewer }) {
  const most = largest(times);
  const indent = Math.min(...lines.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  const rows = lines.map((text, i) =>
    make(
      "div",
      { class: first + i === line && "blamed" },
      make(
        "span",
        { class: "spent", style: `--part:${most && (100 * times[i]) / most}%` },
        times[i] > 0 && showTime(times[i]),
      ),
      make("span", { class: "line" }, String(first + i)),
      codeLine(text.slice(indent)),
    ),
  );
  return make(
    "figure",
    { class: "source" },
    make(
      "figcaption",
      {},
      make("code", {}, `${file}:${line}`),
      make("span", { class: "muted small" }, "time in the whole run"),
    ),
    make("pre", {}, rows),
    isNewer &&
      make(
        "p",
        { class: "notice small" },
        "This file is newer than the program, so its lines may have moved.",
      ),
  );
}
