/** A table that sorts by any column, filters by a search, and grows on demand. */
import { fill, make } from "forerun/parts/dom.js";
import { showCount } from "forerun/parts/format.js";
import * as state from "forerun/parts/state.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} label
 * @property {(row: Row) => number | string | null} [value] To sort by; a string is also searched.
 * @property {(row: Row) => import("forerun/parts/dom.js").Child} [show] By default the value.
 * @property {"number" | "wide"} [style]
 * @property {string} [help]
 */

export const FIRST_ROWS = 15;

/**
 * A column of quantities. One that was not measured is null.
 * @template Row
 * @param {string} label
 * @param {(row: Row) => number | null} value
 * @param {(value: number) => string} format
 * @param {string} [help]
 * @returns {Column<Row>}
 */
export function quantity(label, value, format, help) {
  /** @param {Row} row */
  const show = (row) => {
    const number = value(row);
    return number ? format(number) : make("span", { class: "muted" }, number === 0 ? "0" : "–");
  };
  return { label, value, show, style: "number", help };
}

/** @template Row */
export class Table {
  /**
   * @param {string} id Its order is in the URL's `ID-sort`, and its search in `ID-find`.
   * @param {string} order A column's label, after a minus sign for the largest first.
   */
  constructor(id, order) {
    this.id = id;
    this.order = order;
    this.limit = FIRST_ROWS;
    /** @type {Column<Row>[]} */
    this.columns = [];
    /** @type {Row[]} */
    this.rows = [];
    /** @type {(row: Row) => boolean} */
    this.isChosen = () => false;
    this.element = make("div", { class: "stack", id: `${id}-table` });
    state.watch([`${id}-sort`, `${id}-find`], () => this.draw());
  }

  /**
   * @param {(Column<Row> | false)[]} columns
   * @param {Row[]} rows
   */
  show(columns, rows) {
    this.columns = columns.flatMap((column) => (column ? [column] : []));
    this.rows = rows;
    this.draw();
  }

  sorting() {
    for (const order of [state.get(`${this.id}-sort`) ?? "", this.order]) {
      const column = this.columns.find(
        ({ label, value }) => value && label === order.replace(/^-/, ""),
      );
      if (column) return { column, sign: order.startsWith("-") ? -1 : 1 };
    }
    return { column: undefined, sign: 1 };
  }

  matchingRows() {
    const wanted = (state.get(`${this.id}-find`) ?? "").trim().toLowerCase();
    /** @param {unknown} value */
    const matches = (value) => typeof value === "string" && value.toLowerCase().includes(wanted);
    const rows = this.rows.filter(
      (row) => !wanted || this.columns.some(({ value }) => matches(value?.(row))),
    );
    const { column, sign } = this.sorting();
    return rows
      .map((row) => ({ row, key: column?.value?.(row) ?? -Infinity }))
      .sort((a, b) => sign * (Number(a.key > b.key) - Number(a.key < b.key)))
      .map(({ row }) => row);
  }

  /** @param {Column<Row>} column */
  heading(column) {
    const { column: sorted, sign } = this.sorting();
    const falls = column === sorted ? sign > 0 : column.style === "number";
    const click = () => {
      state.set({ [`${this.id}-sort`]: (falls ? "-" : "") + column.label });
      /** @type {HTMLElement | null} */ (this.element.querySelector("[aria-sort] button"))?.focus();
    };
    const order = column === sorted && (sign > 0 ? "ascending" : "descending");
    return make(
      "th",
      { class: column.style, title: column.help, "aria-sort": order },
      column.value ? make("button", { click }, column.label) : column.label,
    );
  }

  /** @param {Row} row */
  line(row) {
    const cells = this.columns.map(({ style, value, show }) => {
      const text = String(value?.(row) ?? "");
      return make("td", { class: style, title: style === "wide" && text }, show ? show(row) : text);
    });
    return make("tr", { class: this.isChosen(row) && "chosen" }, cells);
  }

  draw() {
    const rows = this.matchingRows();
    const head = make(
      "thead",
      {},
      make(
        "tr",
        {},
        this.columns.map((column) => this.heading(column)),
      ),
    );
    const body = make(
      "tbody",
      {},
      rows.slice(0, this.limit).map((row) => this.line(row)),
    );
    const click = () => {
      this.limit *= 4;
      this.draw();
    };
    fill(
      this.element,
      make("div", { class: "scroller" }, make("table", {}, head, body)),
      !rows.length &&
        make("p", { class: "empty" }, this.rows.length ? "Nothing matches." : "None."),
      rows.length > this.limit &&
        make(
          "button",
          { class: "link small", click },
          `Show more of ${showCount(rows.length)} rows`,
        ),
    );
  }
}
