/** The page of `forerun machine --html`: its result, with charts of its links and kernels. */
import { kernelPanel } from "forerun/machine/kernels.js";
import { lineChart } from "forerun/parts/chart.js";
import { pageData } from "forerun/parts/data.js";
import { make } from "forerun/parts/dom.js";
import { showBytes, showSeconds } from "forerun/parts/format.js";
import {
  drawBlocks,
  drawSection,
  section,
  sectionCard,
  sections,
  sectionTab,
  showResult,
} from "forerun/parts/result.js";
import { empty, tabs } from "forerun/parts/shell.js";

/** @type {import("forerun/machine/kernels.js").Question & {links: {name: string, one_way_s: number[]}[]}} */
const machine = pageData();
const COLOURS = ["blue", "orange", "green", "purple", "slate"];

/** @typedef {import("forerun/parts/result.js").Section} Section */

/** @type {Record<string, (part: Section) => import("forerun/parts/shell.js").Panel>} */
const panels = {
  Kernels(part) {
    const { element, update } = kernelPanel(machine);
    element.append(make("div", {}, drawBlocks(part.blocks, { kernels: () => null })));
    return { element, update };
  },
  Links(part) {
    const lines = machine.links.slice(0, COLOURS.length).map(({ name, one_way_s }, i) => ({
      name,
      colour: COLOURS[i],
      points: one_way_s.map((y, power) => ({ x: 2 ** power, y })),
    }));
    const { element, update } = lineChart("A message's time by its size", () => ({
      lines,
      x: { title: "size", show: showBytes, isLog: true },
      y: { title: "one way", show: showSeconds, isLog: true },
    }));
    return { element: make("div", { class: "stack" }, drawSection(part), element), update };
  },
};

const list = ["Kernels", "Links", "File systems", "Noise", "Hosts"].flatMap((title) => {
  const part = section(title);
  if (!part) return [];
  return title in panels
    ? { ...sectionTab(part), create: () => panels[title](part) }
    : sectionTab(part);
});

showResult(
  sections[0].blocks.length > 0 && sectionCard(sections[0]),
  list.length
    ? tabs(list, ["elements", "ranks", "link", "kernel"])
    : empty("The file describes nothing."),
);
