/** The page of `forerun queue`, on a log whose schedules are known. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  assert,
  click,
  column,
  drag,
  folder,
  makePage,
  near,
  numbers,
  pageTest,
  tipAt,
  visitTabs,
} from "./support.js";

/** Every two weeks, 40 racks are wanted for a day. As tori they run in two turns. */
const NAME = "</script><b>ann";
const lines = [0, 14, 28].flatMap((day) =>
  Array.from({ length: 40 }, (_, i) => `${day * 86400},60,86400,1024,${i < 20 ? NAME : "bob"}`),
);
writeFileSync(join(folder, "jobs.csv"), ["submit,wait,run,nodes,user", ...lines].join("\n"));

/** A point of a chart, as shares of its width and its height. */
async function within(page, name, across, down) {
  const chart = page.getByRole("img", { name, exact: true });
  await chart.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await chart.boundingBox();
  return [x + across * width, y + down * height];
}

pageTest(
  "the page gives the answer, the gains and the break-even",
  makePage("queue", "jobs.csv", "--machine", "intrepid"),
  async (page) => {
    assert.match(await page.locator("h1").innerText(), /30% sooner under relaxed/);
    const responses = await column(page, "scenarios", "placement", "response");
    assert.deepEqual([responses.strict, responses.relaxed], ["36.0 h", "25.2 h"]);
    assert.match(
      await tipAt(page, await within(page, "Gain in response by nodes", 0.5, 0.5)),
      /1,024 nodes relaxed \+30%/,
    );
    assert.deepEqual(await visitTabs(page), [
      "Sizes",
      "Break-even",
      "Idle nodes",
      "Windows",
      "Users",
      "Real waits",
    ]);
    await click(page, "tab", "Users");
    assert.deepEqual(await column(page, "users", "user", "gain"), { [NAME]: "-5.0%", bob: "+48%" });
    await click(page, "button", "wait-then-relax");
    assert.equal((await column(page, "users", "user", "gain"))[NAME], "0%");
    await click(page, "tab", "Break-even");
    assert.match(
      await tipAt(page, await within(page, "The break-even curve", 0.045, 0.5)),
      /0% slower gain \+33%/,
    );

    const strict = (across) => within(page, "Nodes, placed strict", across, 0.4);
    assert.match(
      await tipAt(page, await strict(0.055)),
      /strict 20,480 .* wiring or fragmentation 20,480/,
    );
    assert.match(await tipAt(page, await strict(0.3)), /no demand 40,960/);
    await drag(page, await strict(0.2), await strict(0.5));
    const [from, to] = await numbers(page, "time");
    near((to - from) / 86400, 9.5, 1);
    await click(page, "button", "Show all");
    assert.equal(await numbers(page, "time"), null);
  },
);

pageTest(
  "one scenario on a flat machine fits a narrow screen",
  makePage("queue", "jobs.csv", "--nodes", 10240),
  async (page) => {
    assert.deepEqual(await column(page, "scenarios", "placement", "wait"), { anywhere: "36.0 h" });
    assert.deepEqual(await visitTabs(page), [
      "Sizes",
      "Idle nodes",
      "Windows",
      "Users",
      "Real waits",
    ]);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  },
  { viewport: { width: 420, height: 900 }, colorScheme: "dark" },
);
