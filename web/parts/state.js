/** A page's view, as the parameters after the `#` of its URL. All that a reader can change lives
 * here, so that a link shows what its sender saw. */

/** @typedef {Record<string, string | number | null>} Changes null removes a parameter. */

let values = new URLSearchParams(location.hash.slice(1));
/** @type {{keys: string[], listener: () => void}[]} */
const watchers = [];
let timer = 0;

/** @param {string} key */
export const get = (key) => values.get(key);

/**
 * A parameter that holds so many numbers; null if it is absent or holds anything else.
 * @param {string} key
 * @param {number} count
 */
export function getNumbers(key, count) {
  const numbers = (get(key) ?? "").split(",").map(parseFloat);
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

/** @param {URLSearchParams} next */
function adopt(next) {
  const before = values;
  values = next;
  for (const { keys, listener } of watchers) {
    if (keys.some((key) => before.get(key) !== next.get(key))) listener();
  }
}

/** @param {Changes} changes */
function changed(changes) {
  const next = new URLSearchParams(values);
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) next.delete(key);
    else next.set(key, String(value));
  }
  return next;
}

const address = () => `#${values.toString().replaceAll("%2C", ",")}`;

function store() {
  clearTimeout(timer);
  history.replaceState(null, "", address());
}

/** @param {Changes} changes */
export function set(changes) {
  adopt(changed(changes));
  store();
}

/**
 * For the many changes of one gesture: browsers limit how often a URL may change.
 * @param {Changes} changes
 */
export function glide(changes) {
  adopt(changed(changes));
  clearTimeout(timer);
  timer = setTimeout(store, 150);
}

/**
 * A change that the browser's Back button undoes.
 * @param {Changes} changes
 */
export function go(changes) {
  store();
  adopt(changed(changes));
  history.pushState(null, "", address());
}

/**
 * Calls the listener now, and whenever one of the parameters changes.
 * @param {string[]} keys
 * @param {() => void} listener
 */
export function watch(keys, listener) {
  watchers.push({ keys, listener });
  listener();
}

addEventListener("hashchange", () => {
  clearTimeout(timer);
  adopt(new URLSearchParams(location.hash.slice(1)));
});
