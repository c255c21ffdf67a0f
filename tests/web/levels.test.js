/** A simulated job that is too large to be kept in full: 1,024 ranks, of which 384 to 447 are slow
 * in the last 80 of 160 steps. */
import { statSync } from "node:fs";
import { test } from "node:test";
import {
  assert,
  click,
  colourAt,
  column,
  goTo,
  makePage,
  near,
  numbers,
  pageTest,
  pointAt,
  rows,
  run,
  seconds,
  settled,
  tipAt,
  visitTabs,
} from "./support.js";

run("generate-run", "wide.run", 1024, 160);
const path = makePage("report", "wide.run");
const level = (page) => page.locator("#level").innerText();

test("the file has at most 10 MB", () => assert.ok(statSync(path).size <= 1e7));

pageTest("the summary says what it is, and shows the slow ranks", path, async (page) => {
  assert.match(await level(page), /^Summarised in steps of/);
  await goTo(page, "path=off");
  /* Two milliseconds into steps 80, 90 and 150. */
  for (const time of [0, 10, 70].map((steps) => 80 * 1.102e-3 + steps * 3.102e-3 + 2e-3)) {
    assert.equal(await colourAt(page, await pointAt(page, time, 410)), "blue");
    assert.equal(await colourAt(page, await pointAt(page, time, 800)), "orange");
  }
  assert.match(await tipAt(page, await pointAt(page, 0.05, 410)), /summarised compute/);
  await visitTabs(page);
});

pageTest("a finding leads to its ranks, in full detail", path, async (page) => {
  await page.locator(".finding").click();
  const [[first, last], [begin, end]] = [await numbers(page, "lanes"), await numbers(page, "t")];
  assert.ok(last - first <= 32 && first < 448 && last > 384);
  assert.match(await level(page), /^Full detail/);
  assert.match(
    await tipAt(page, await pointAt(page, (begin + end) / 2, (first + last) / 2)),
    /^refine rank \d+ .* 3.00 ms/,
  );
  await page.locator("#timeline canvas").press("Enter");
  assert.doesNotMatch(await page.getByRole("tabpanel").innerText(), /Estimated/);
});

pageTest("a summarised range is estimated closely, and says so", path, async (page) => {
  /* Steps 20 to 60. */
  await goTo(page, `range=${20 * 1.102e-3},${60 * 1.102e-3}`);
  assert.match(await page.getByRole("tabpanel").innerText(), /Estimated from steps of/);
  near(seconds((await column(page, "profile", "function", "self")).update), 40.96, 0.3);
  await click(page, "tab", "Load by rank");
  near(seconds((await rows(page, "load"))[0].compute), 0.04, 0.0004);
  await click(page, "tab", "Messages");
  const count = (await page.getByRole("tabpanel").innerText()).match(/([\d,]+) point-to-point/)[1];
  near(Number(count.replace(",", "")), 81920, 2500);
  await click(page, "tab", "Files");
  near(parseFloat((await rows(page, "files"))[0].written), 4.096, 0.3);
});

function veryWide() {
  run("generate-run", "wider.run", 9000, 12);
  return makePage("report", "wider.run");
}

pageTest("past 8,332 lanes neighbours are merged, but not at a finding", veryWide, async (page) => {
  assert.match(await page.locator("#timeline").innerText(), /a lane is the mean of up to 2\./);
  await click(page, "tab", "Load by rank");
  await page.locator("th").getByText("rank").click();
  const [first] = await rows(page, "load");
  assert.deepEqual([first.rank, first.compute], ["ranks 0–1", "11.0 ms"]);
  await page.locator(".finding").click();
  await settled(page);
  assert.match(await level(page), /^Full detail/);
});

pageTest("the command that it offers gives that stretch in full", path, async (page) => {
  await goTo(page, "t=0.1,0.11");
  run("bash", "-c", await page.locator("#level code").innerText());
  await page.goto(new URL("window.html", page.url()).href);
  await page.getByText("Full detail.").waitFor();
  assert.match(await page.locator("#verdict").innerText(), /only the 10.\d ms from 100 ms/);
});
