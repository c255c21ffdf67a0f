/** The one tooltip of a page. */
import { fill, make } from "forerun/parts/dom.js";

/** @typedef {import("forerun/parts/dom.js").Child} Child */
/** @typedef {{title: string, detail?: string, rows: [Child, string][]}} Tip */

const element = make("div", { class: "tooltip", role: "tooltip" });

export const hideTip = () => element.remove();

/** @param {[Child, Child][]} rows */
export function pairs(rows) {
  const cells = rows.flatMap(([name, value]) => [
    make("span", {}, name),
    make("span", { class: "number" }, value),
  ]);
  return make("div", { class: "pairs" }, cells);
}

/**
 * @param {MouseEvent} event
 * @param {Tip | null} tip
 */
export function showTip({ clientX: x, clientY: y }, tip) {
  if (!tip) return hideTip();
  fill(
    element,
    make("b", {}, tip.title),
    make("div", { class: "muted" }, tip.detail),
    pairs(tip.rows),
  );
  document.body.append(element);
  const { width, height } = element.getBoundingClientRect();
  const left = x + width + 30 > innerWidth ? x - width - 14 : x + 14;
  const top = y + height + 24 > innerHeight ? y - height - 14 : y + 16;
  element.style.transform = `translate(${Math.max(left, 0)}px, ${Math.max(top, 0)}px)`;
}

/**
 * @param {HTMLElement} target
 * @param {(x: number, y: number) => Tip | null} describe
 */
export function addTip(target, describe) {
  target.addEventListener("pointermove", (event) =>
    showTip(event, event.buttons ? null : describe(event.offsetX, event.offsetY)),
  );
  target.addEventListener("pointerleave", hideTip);
  target.addEventListener("pointerdown", hideTip);
}

addEventListener("wheel", hideTip, { passive: true });
addEventListener("keydown", hideTip);
