/** Opens pages in the Chromium on the PATH, for the tests and the benchmark. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

export function launch() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) =>
      ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
    )
    .find(existsSync);
  if (!executablePath) throw new Error("no chromium is on the PATH; install that package");
  return chromium.launch({ executablePath });
}

/** Resolves once what has been asked for is on the screen. */
export function settled(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
  );
}
