/** The frame of a page, and its controls. Each control keeps its value in the URL. */
import { fill, make } from "forerun/parts/dom.js";
import * as state from "forerun/parts/state.js";
import { themeButton } from "forerun/parts/theme.js";

/** @typedef {import("forerun/parts/dom.js").Child} Child */

/**
 * @param {string} subject
 * @param {(string | false)[]} facts
 * @param {Child[]} sections
 */
export function showPage(subject, facts, ...sections) {
  const stripes = [55, 100, 35].map((at) => make("i", { style: `--at:${at}%` }));
  fill(
    document.body,
    make(
      "header",
      { class: "top" },
      make("span", { class: "brand" }, make("span", { class: "logo" }, stripes), "Forerun"),
      make("code", { class: "subject", title: subject }, subject),
      make(
        "span",
        { class: "facts" },
        facts.map((fact) => fact && make("span", {}, fact)),
      ),
      themeButton(),
    ),
    make("main", {}, sections),
  );
}

/**
 * @param {string} label
 * @param {() => void} click
 * @param {string} [title]
 */
export const button = (label, click, title) =>
  make("button", { class: "button", title, click }, label);

/**
 * Buttons of which one is pressed.
 * @param {string} key
 * @param {Record<string, string>} labels by value
 */
export function choice(key, labels, usual = Object.keys(labels)[0]) {
  const values = Object.keys(labels);
  const buttons = values.map((value) =>
    button(labels[value], () => state.set({ [key]: value === usual ? null : value })),
  );
  state.watch([key], () => {
    const pressed = values.find((value) => value === state.get(key)) ?? usual;
    buttons.forEach((each, i) => each.setAttribute("aria-pressed", String(values[i] === pressed)));
  });
  return make("span", { class: "joined" }, buttons);
}

/**
 * A button that is pressed unless its parameter is "off".
 * @param {string} key
 * @param {string} label
 */
export function toggle(key, label) {
  const isOn = () => state.get(key) !== "off";
  const element = button(label, () => state.set({ [key]: isOn() ? "off" : null }));
  state.watch([key], () => element.setAttribute("aria-pressed", String(isOn())));
  return element;
}

/**
 * @param {string} key
 * @param {string} label
 */
export function searchBox(key, label) {
  const box = make("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    input: () => state.glide({ [key]: box.value || null }),
  });
  state.watch([key], () => (box.value = state.get(key) ?? ""));
  return box;
}

/**
 * @param {string} label
 * @param {Child[]} content
 */
export function menu(label, ...content) {
  const element = make(
    "details",
    { class: "menu" },
    make("summary", { class: "button" }, label),
    make("div", {}, content),
  );
  addEventListener("pointerdown", (event) => {
    element.open &&= event.composedPath().includes(element);
  });
  return element;
}

/** @param {string} text */
export const empty = (text) => make("p", { class: "empty" }, text);

/** @typedef {{element: HTMLElement, update?: () => void}} Panel */
/** @typedef {{id: string, label: string, create: () => Panel}} Tab */

/**
 * A panel is made when it is first shown, and updated only while it shows.
 * @param {Tab[]} list
 * @param {string[]} keys The parameters that every panel depends on.
 * @param {Child} [aside]
 */
export function tabs(list, keys, aside) {
  /** @type {Panel[]} */
  const panels = [];
  const body = make("div", { role: "tabpanel" });
  const buttons = list.map(({ id, label }) =>
    make("button", { role: "tab", click: () => state.set({ tab: id }) }, label),
  );
  state.watch(["tab", ...keys], () => {
    const shown = Math.max(
      list.findIndex(({ id }) => id === state.get("tab")),
      0,
    );
    buttons.forEach((each, i) => each.setAttribute("aria-selected", String(i === shown)));
    const panel = (panels[shown] ??= list[shown].create());
    if (body.firstChild !== panel.element) fill(body, panel.element);
    panel.update?.();
  });
  return make(
    "section",
    { class: "card stack" },
    make("div", { class: "tabs" }, make("div", { role: "tablist" }, buttons), aside),
    body,
  );
}
