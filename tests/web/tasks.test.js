/** The page of `forerun study`, and tasks in the page of a report. */
import { join } from "node:path";
import { assert, click, column, makePage, pageTest, root, tipAt } from "./support.js";

const study = () =>
  makePage(
    ...["study", "--programs", "stencil", "--arguments", "stencil=--size 8 --steps 2"],
    ...["--grains", "stencil=2,4", "--rates", "10Hz,100Hz", "--durations", "100us,1ms"],
    ...["--workers", 2, "--repeat", 2, "--models", "bulk,static"],
  );

pageTest("the study has a plot for each rate, and one for teams", study, async (page) => {
  assert.equal(await page.locator("canvas").count(), 3);
  const alone = await column(page, "stencil", "model and grain", "alone");
  assert.equal(alone["1.00 ms at 100 Hz"], "1.11");
  await click(page, "button", "4");
  assert.match(page.url(), /stencil-grain=4/);
  const box = await page.locator("canvas").nth(1).boundingBox();
  const tip = await tipAt(page, [box.x + box.width - 60, box.y + 100]);
  assert.match(tip, /1\.00 ms.*bulk.*static.*a worker alone\s*1\.11×/s);
});

const report = () => makePage("report", join(root, "tests/data/format-2-tasks.run"));

pageTest("a report lists the kinds of tasks and the runtime's costs", report, async (page) => {
  await click(page, "tab", "Tasks");
  assert.equal((await column(page, "kinds", "kind", "count")).stencil, "24");
  assert.match(
    await page.getByRole("tabpanel").innerText(),
    /what the workers did[^]*dependencies/,
  );
});
