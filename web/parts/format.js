/** Quantities as people read them, with the digits that the command line gives them. */

/**
 * As printf rounds: an exact half goes to the even digit.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const scale = 10 ** decimals;
  const isHalf = Math.abs((value * 2 ** (decimals + 1)) % 2) === 1;
  return (isHalf ? (2 * Math.round((value * scale) / 2)) / scale : value).toFixed(decimals);
}

/**
 * @param {number} value
 * @param {string[]} units
 */
function scaled(value, units) {
  let unit = 0;
  for (; unit + 1 < units.length && Math.abs(value) >= 999.5; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = !unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${fixed(value, decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export const showTime = (ns) => (Math.abs(ns) < 0.5 ? "0 s" : scaled(ns, ["ns", "µs", "ms", "s"]));

/** @param {number} seconds */
export const showSeconds = (seconds) => showTime(seconds * 1e9);

/** @param {number} bytes */
export const showBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB"]);

const grouped = new Intl.NumberFormat("en-US");

/** @param {number} count */
export const showCount = (count) => grouped.format(Math.round(count));

/**
 * With a decimal prefix: "1.25 kJ".
 * @param {number} value
 * @param {string} unit
 */
export function showUnit(value, unit) {
  if (Math.abs(value) < 999.5) return `${Number(value.toPrecision(3))} ${unit}`.trim();
  return scaled(
    value,
    ["", "k", "M", "G", "T", "P", "E"].map((prefix) => prefix + unit),
  );
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function showShare(part, whole = 1) {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  return `${fixed(percent, percent && Math.abs(percent) < 9.95 ? 1 : 0)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function showMany(count, noun) {
  return `${showCount(count)} ${Math.round(count) === 1 ? noun : plural(noun)}`;
}

/**
 * A function's name without its outer namespaces, if it has more than so many characters.
 * @param {string} name
 * @param {number} room
 */
export function shortName(name, room) {
  while (name.length > room && /^\w+::/.test(name)) name = name.slice(name.indexOf("::") + 2);
  return name;
}

/** @param {string} noun */
export const plural = (noun) => noun + (noun.endsWith("s") ? "es" : "s");

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * A point in time, with enough digits to tell it from one that is `step` away.
 * @param {number} ns
 * @param {number} step
 * @param {number} scale The largest time that stands beside it, which sets the unit.
 */
export function showInstant(ns, step, scale = ns) {
  const power = Math.min(Math.floor(Math.log10(Math.max(scale, 1)) / 3), 3);
  const decimals = Math.max(3 * power - Math.floor(Math.log10(Math.max(step, 1)) + 1e-9), 0);
  return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * @param {number} begin
 * @param {number} end
 */
export function showStretch(begin, end) {
  const step = (end - begin) / 100;
  return `${showInstant(begin, step, end)} to ${showInstant(end, step)}`;
}
