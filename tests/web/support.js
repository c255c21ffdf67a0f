/** What the browser tests share: a scratch folder, the programs, and ways to look at a page. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch, settled } from "./browser.js";

export { assert, settled };
export const root = fileURLToPath(new URL("../..", import.meta.url));
const build = process.env.FORERUN_BUILD ?? join(root, "build");
export const folder = mkdtempSync(join(tmpdir(), "forerun-web-"));
const browser = await launch();

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs a program in the scratch folder, with MPI kept on this host. Returns what it prints. */
export function run(...words) {
  const script = 'source "$0" && exec timeout 120 "$@"';
  return execFileSync(
    "bash",
    ["-c", script, join(root, "scripts/local-mpi.sh"), ...words.map(String)],
    {
      cwd: folder,
      env: { ...process.env, PATH: `${build}/bin:${build}/tests:${process.env.PATH}` },
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 1 << 28,
    },
  );
}

let pages = 0;

/** Returns the path of the page that `forerun WORDS --html` writes. */
export function makePage(...words) {
  const path = join(folder, `${++pages}.html`);
  run("forerun", ...words, "--html", path);
  return path;
}

/** A test on an open page, which must raise no error and load nothing from elsewhere. */
export function pageTest(name, path, body, options = {}) {
  test(name, async () => {
    const context = {
      viewport: { width: 1400, height: 1500 },
      reducedMotion: "reduce",
      ...options,
    };
    const page = await browser.newPage(context);
    const address = pathToFileURL(typeof path === "function" ? path() : path).href;
    const complaints = [];
    page.setDefaultTimeout(20000);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on(
      "request",
      (request) => request.isNavigationRequest() || complaints.push(request.url()),
    );
    await page.goto(address);
    await settled(page);
    await body(page);
    await settled(page);
    await page.close();
    assert.deepEqual(complaints, []);
  });
}

/** As a reader would by editing the address. */
export async function goTo(page, hash) {
  await page.goto(`${page.url().split("#")[0]}#${hash}`);
  await settled(page);
}

export async function click(page, role, name) {
  await page.getByRole(role, { name, exact: true }).click();
  await settled(page);
}

/** The numbers of one of the URL's parameters, once a gesture has come to rest there. */
export async function numbers(page, key) {
  await page.evaluate(() => new Promise((done) => setTimeout(done, 200)));
  const hash = await page.evaluate(() => location.hash.slice(1));
  return new URLSearchParams(hash).get(key)?.split(",").map(Number) ?? null;
}

/** A table's rows, as objects by the columns' labels. */
export function rows(page, id) {
  return page.locator(`#${id}-table table`).evaluate((table) => {
    const [labels, ...body] = [...table.rows].map((row) =>
      [...row.cells].map((cell) => cell.textContent),
    );
    return body.map((cells) => Object.fromEntries(cells.map((text, i) => [labels[i], text])));
  });
}

/** A column's texts by those of another. */
export async function column(page, id, key, label) {
  return Object.fromEntries((await rows(page, id)).map((row) => [row[key], row[label]]));
}

export const seconds = (text) =>
  parseFloat(text) * { ns: 1e-9, µs: 1e-6, ms: 1e-3, s: 1 }[text.split(" ")[1] ?? "s"];

export function near(value, expected, margin) {
  assert.ok(Math.abs(value - expected) <= margin, `${value} is not ${expected} within ${margin}`);
}

/** Where a time, in seconds, and the middle of a lane are on the screen. */
export function pointAt(page, time, lane) {
  return page.evaluate(
    async ([ns, middle]) => {
      const { frameOf } = await import("forerun/report/timeline/frame.js");
      const { left, top, width } = document
        .querySelector("#timeline canvas")
        .getBoundingClientRect();
      const frame = frameOf(width);
      return [left + frame.x(ns), top + frame.y(middle)];
    },
    [time * 1e9, lane + 0.5],
  );
}

/** The theme's colour that is nearest to what the timeline shows at a point. */
export function colourAt(page, point) {
  return page.evaluate(async ([x, y]) => {
    const { channels } = await import("forerun/parts/theme.js");
    const canvas = document.querySelector("#timeline canvas");
    const { left, top } = canvas.getBoundingClientRect();
    const seen = canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data;
    const distance = (name) => Math.hypot(...channels(name).map((value, i) => value - seen[i]));
    const names = ["blue", "orange", "green", "purple", "sky", "yellow", "grey", "ink", "mark"];
    return names.sort((a, b) => distance(a) - distance(b))[0];
  }, point);
}

export async function tipAt(page, point) {
  await page.mouse.move(...point);
  return (await page.getByRole("tooltip").innerText()).replace(/\s+/g, " ");
}

export async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 3 });
  await page.mouse.up();
  await settled(page);
}

/** Opens each panel in turn, and returns their names. */
export async function visitTabs(page) {
  const names = await page.getByRole("tab").allTextContents();
  for (const name of names) {
    await click(page, "tab", name);
    assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined|Infinity/, name);
  }
  return names;
}
