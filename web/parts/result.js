/** Draws a result as src/present/html/view.c gives it: the same blocks that the text prints. */
import { figures, legend, stackedBar } from "forerun/parts/charts.js";
import { pageData } from "forerun/parts/data.js";
import { make, sum } from "forerun/parts/dom.js";
import { capital, showCount, showMany } from "forerun/parts/format.js";
import { searchBox, showPage } from "forerun/parts/shell.js";
import { FIRST_ROWS, Table } from "forerun/parts/table.js";

/** @typedef {import("forerun/parts/dom.js").Child} Child */
/** @typedef {string | [text: string, number: number, colour?: string]} Cell */

/**
 * Facts and figures have one row.
 * @typedef {object} Block
 * @property {"facts" | "section" | "sentence" | "figures" | "table"} kind
 * @property {"plain" | "note" | "warning" | "headline"} tone
 * @property {string | null} lead A section's title, a sentence's lead, or a table's key.
 * @property {string | null} text What a section is about, a sentence, or a table's caption.
 * @property {{label: string, isNumber: boolean}[]} columns
 * @property {Cell[][]} rows
 * @property {number} rowCount With those that were left out.
 * @property {boolean} wraps The last column has sentences.
 * @property {boolean} hasPieces In the last column, what follows a "; " gets a line of its own.
 */

/** @typedef {{title: string, about: string | null, blocks: Block[]}} Section */

/** @type {{view: Block[], most_entries?: number}} */
const { view, most_entries: mostEntries } = pageData();

/** @param {Cell} cell */
export const textOf = (cell) =>
  (typeof cell === "string" ? cell : cell[0]).replace(/(?<=\d )us\b/g, "µs");

/** @param {Cell} cell */
const valueOf = (cell) => (typeof cell === "string" ? cell || null : cell[1]);

/** @type {Section[]} The first has no title: it is the first screen. */
export const sections = [{ title: "", about: null, blocks: [] }];
for (const block of view) {
  if (block.kind === "section")
    sections.push({ title: block.lead ?? "", about: block.text, blocks: [] });
  else if (block.kind !== "facts") sections[sections.length - 1].blocks.push(block);
}

/** @param {string} title */
export const section = (title) => sections.find((each) => each.title === title);

/** @param {string} title */
const idOf = (title) => title.toLowerCase().replace(/\W+/g, "-");

/**
 * @param {Block} block
 * @param {(row: number) => Child} [chart] Adds a column with a small chart of each row.
 */
export function drawTable(block, chart) {
  const id = block.lead ? idOf(block.lead) : `t${view.indexOf(block)}`;
  const { columns, rows, rowCount } = block;
  /** @type {import("forerun/parts/table.js").Column<number>[]} */
  const shown = columns.map(({ label, isNumber }, i) => ({
    label,
    style: isNumber
      ? "number"
      : block.wraps || chart || i + 1 < columns.length
        ? undefined
        : "wide",
    value: label ? (row) => valueOf(rows[row][i]) : undefined,
    show: (row) =>
      block.hasPieces && i + 1 === columns.length
        ? textOf(rows[row][i])
            .split("; ")
            .map((piece) => make("div", {}, piece))
        : textOf(rows[row][i]),
  }));
  if (chart || columns.at(-1)?.isNumber) shown.push({ label: "", style: "wide", show: chart });
  /** @type {Table<number>} */
  const table = new Table(id, "");
  table.show(shown, [...rows.keys()]);
  const isSearched = rows.length > FIRST_ROWS && columns.some(({ isNumber }) => !isNumber);
  return make(
    "div",
    { class: `stack result ${block.wraps ? "wraps" : ""}` },
    block.text && make("p", { class: "muted" }, block.text),
    isSearched && make("div", { class: "row" }, searchBox(`${id}-find`, "Search")),
    table.element,
    rowCount > rows.length &&
      make(
        "p",
        { class: "muted small" },
        `The page leaves out ${showMany(rowCount - rows.length, "more row")}.`,
      ),
  );
}

/**
 * Figures with a colour are the parts of a whole.
 * @param {Block} block
 */
function drawFigures({ columns, rows: [cells] }) {
  const all = cells.map((cell, i) => ({
    name: columns[i].label,
    text: textOf(cell),
    value: Number(cell[1]),
    colour: (typeof cell !== "string" && cell[2]) || "",
  }));
  const parts = all.filter(({ colour }) => colour);
  const others = all.filter(({ colour }) => !colour);
  return [
    parts.length > 0 &&
      make(
        "div",
        { class: "split" },
        stackedBar(parts, sum(parts.map(({ value }) => value)), true),
        legend(parts.map(({ name, colour, text }) => ({ name, colour, value: text }))),
      ),
    others.length > 0 && figures(others.map(({ text, name }) => [text, name])),
  ];
}

/** @param {Block[]} blocks Sentences of one tone. */
function drawSentences(blocks) {
  const lines = blocks.map(({ lead, text }) => [
    lead && make("b", {}, `${lead} `),
    textOf(text ?? ""),
  ]);
  /** @param {string} tag */
  const each = (tag) => lines.map((line) => make(/** @type {"p"} */ (tag), {}, line));
  switch (blocks[0].tone) {
    case "note":
      return make("ul", { class: "notes" }, each("li"));
    case "warning":
      return make("div", { class: "notice" }, each("p"));
    case "headline":
      return make(
        "div",
        {},
        make("h1", {}, lines[0]),
        make(
          "p",
          { class: "muted" },
          lines.slice(1).map((line) => [line, " "]),
        ),
      );
    default:
      return make("div", { class: "sentences" }, each("p"));
  }
}

/**
 * @param {Block[]} blocks
 * @param {Record<string, (block: Block) => Child>} [drawers] For tables that a page draws itself, by key.
 * @returns {Child[]}
 */
export function drawBlocks(blocks, drawers = {}) {
  return blocks.map((block, i) => {
    if (block.kind === "figures") return drawFigures(block);
    if (block.kind === "table") return (drawers[block.lead ?? ""] ?? drawTable)(block);
    /** @param {Block | undefined} other */
    const isAlike = (other) => other?.kind === "sentence" && other.tone === block.tone;
    if (isAlike(blocks[i - 1])) return null;
    const end = blocks.findIndex((other, k) => k > i && !isAlike(other));
    return drawSentences(blocks.slice(i, end < 0 ? undefined : end));
  });
}

/**
 * @param {Section | undefined} part
 * @param {Parameters<typeof drawBlocks>[1]} [drawers]
 */
export const drawSection = (part, drawers) =>
  make(
    "div",
    { class: "stack" },
    part?.about && make("p", { class: "muted" }, capital(textOf(part.about))),
    drawBlocks(part?.blocks ?? [], drawers),
  );

/**
 * A section as a card of its own.
 * @param {Section} part
 * @param {Parameters<typeof drawBlocks>[1]} [drawers]
 */
export const sectionCard = (part, drawers) =>
  make(
    "section",
    { class: "card stack", id: part.title ? undefined : "verdict" },
    part.title && make("h2", {}, part.title),
    drawSection(part, drawers),
  );

/**
 * A section as a tab.
 * @param {Section} part
 * @returns {import("forerun/parts/shell.js").Tab}
 */
export const sectionTab = (part) => ({
  id: idOf(part.title),
  label: part.title,
  create: () => ({ element: drawSection(part) }),
});

/** @param {Child[]} cards Under the result's facts. */
export function showResult(...cards) {
  const [subject, ...facts] = view.flatMap(({ kind, rows }) =>
    kind === "facts" ? rows[0].map(textOf) : [],
  );
  const cut =
    mostEntries && `To keep the file small, each list is cut to ${showCount(mostEntries)} entries.`;
  showPage(subject, facts, cards, cut ? make("p", { class: "muted small" }, cut) : null);
}
