/** Light or dark: as the system has it, unless the URL says otherwise. */
import { make } from "forerun/parts/dom.js";
import * as state from "forerun/parts/state.js";

const system = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const known = new Map();
/** @type {(() => void)[]} */
const listeners = [];

export function isDark() {
  const wanted = state.get("theme");
  return wanted === "dark" || (wanted !== "light" && system.matches);
}

function apply() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  known.clear();
  for (const listener of listeners) listener();
}

state.watch(["theme"], apply);
system.addEventListener("change", apply);

/** @param {() => void} listener */
export const onThemeChange = (listener) => void listeners.push(listener);

/**
 * A variable of theme.css, for a canvas.
 * @param {string} name
 */
export function themed(name) {
  let value = known.get(name);
  if (!value) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    known.set(name, value);
  }
  return value;
}

/**
 * Red, green and blue.
 * @param {string} name
 */
export const channels = (name) =>
  [1, 3, 5].map((at) => parseInt(themed(name).slice(at, at + 2), 16));

/**
 * The colour of text on that colour.
 * @param {string} name
 */
export function inkOn(name) {
  const [red, green, blue] = channels(name).map((value) => (value / 255) ** 2.2);
  return 0.21 * red + 0.72 * green + 0.07 * blue > 0.22 ? "#16202c" : "#ffffff";
}

export function themeButton() {
  const button = make("button", {
    class: "button",
    click: () => state.set({ theme: isDark() ? "light" : "dark" }),
  });
  const name = () => (button.textContent = isDark() ? "Light" : "Dark");
  onThemeChange(name);
  name();
  return button;
}
