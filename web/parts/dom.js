/** Builds elements. Strings become text nodes, so a name from a user can never become markup. */

/** @typedef {Node | string | null | undefined | false | Children} Child */
/** @typedef {Child[]} Children */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => void)>} attributes
 *   A function listens to the event of that name; false and undefined are left out.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...flatten(children));
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** @param {ArrayLike<number>} values */
export const sum = (values) => Array.from(values).reduce((a, b) => a + b, 0);

/**
 * The largest, or 0. Unlike Math.max it takes any number of values.
 * @param {ArrayLike<number>} values
 */
export const largest = (values) => Array.from(values).reduce((a, b) => (b > a ? b : a), 0);
