/** A report on a simulated job of 16 ranks, whose figures generate.c gives. Its first 20 steps take
 * 1.092 ms each, and in the later ones rank 6 has 2 ms more in a function with a hostile name. */
import {
  assert,
  click,
  colourAt,
  column,
  drag,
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

const HOSTILE = '</script><!--<script><img src="x">&amp;';

const RUN = "<script>.run";
run("generate-run", RUN, 16, 40, HOSTILE);
const report = JSON.parse(run("forerun", "report", RUN, "--json"));
const path = makePage("report", RUN);

/** The end of so many of the first steps, with their writes. */
const afterSteps = (steps) => steps * 1.092e-3 + Math.floor(steps / 10) * 1e-4;
/** A time within the first of the uneven steps. */
const uneven = (ms) => afterSteps(20) + ms / 1000;

pageTest("it opens on the verdict, with the figures of the JSON", path, async (page) => {
  const [finding] = report.findings;
  const share = Math.round((100 * finding.saving_s) / report.runtime_s);
  assert.equal(
    await page.locator("h1").innerText(),
    `One fix would save up to ${share}% of this run`,
  );
  assert.ok((await page.locator(".finding").innerText()).includes(finding.advice));
  const self = await column(page, "profile", "function", "self");
  for (const { name, exclusive_s: time } of report.regions)
    near(seconds(self[name]), time, time / 100);
});

pageTest("a hostile name stays text in every view", path, async (page) => {
  await page.locator(".finding").click();
  await visitTabs(page);
  await click(page, "tab", "Flame graph");
  await page.getByRole("button", { name: HOSTILE, exact: true }).hover();
  assert.ok((await page.getByRole("tooltip").innerText()).startsWith(HOSTILE));
  assert.equal(await page.locator("img, body script").count(), 0);
  assert.equal(await page.title(), "model - Forerun");
});

pageTest("a click on a finding goes to its moment, and Back returns", path, async (page) => {
  await page.locator(".finding").click();
  const [begin, end] = await numbers(page, "t");
  assert.ok(begin > afterSteps(20) && end - begin < 0.03);
  const tip = await tipAt(page, await pointAt(page, (begin + end) / 2, 6));
  assert.ok(tip.startsWith(`${HOSTILE} rank 6 on node000 compute 3.00 ms`), tip);
  assert.match(tip, /on the critical path/);
  assert.match(await page.locator("#timeline aside").innerText(), /3.00 ms on rank 6/);
  await page.goBack();
  assert.equal(await numbers(page, "t"), null);
  assert.ok(await page.locator("#timeline aside").isHidden());
});

pageTest(
  "the timeline draws work, waiting, files, messages, the path and power",
  path,
  async (page) => {
    await goTo(page, `t=${uneven(-0.5)},${uneven(3.5)}&path=off`);
    assert.equal(await colourAt(page, await pointAt(page, uneven(2), 6)), "blue");
    assert.equal(await colourAt(page, await pointAt(page, uneven(2), 12)), "orange");
    assert.match(
      await tipAt(page, await pointAt(page, uneven(2), 12)),
      /^MPI_Allreduce .* all-to-all 2.00 ms/,
    );
    assert.match(
      await tipAt(page, await pointAt(page, uneven(1.6), 5.1)),
      /^MPI_Waitall .* late sender/,
    );
    assert.match(
      await tipAt(page, await pointAt(page, uneven(-0.05), 3)),
      /part.* 1.00 MB written/,
    );
    assert.match(
      await tipAt(page, await pointAt(page, uneven(2.028), 5.5)),
      /^Message of 1.00 kB rank 5 → rank 6/,
    );
    const [x, bottom] = await pointAt(page, uneven(2), 15.5);
    assert.match(await tipAt(page, [x, bottom + 110]), /^Power .* 300 W/);
    await click(page, "button", "Critical path");
    const [, y] = await pointAt(page, uneven(2), 6);
    assert.equal(await colourAt(page, [x, y + 6]), "ink");
  },
);

pageTest("the mouse zooms about the pointer, and pans", path, async (page) => {
  const point = await pointAt(page, 0.05, 8);
  await page.mouse.move(...point);
  for (let i = 0; i < 4; i++) await page.mouse.wheel(0, -200);
  const [begin, end] = await numbers(page, "t");
  assert.ok(end - begin < report.runtime_s / 4);
  near((await pointAt(page, 0.05, 8))[0], point[0], 8);
  await drag(page, point, await pointAt(page, 0.047, 8));
  near((await numbers(page, "t"))[0], begin + 0.003, 0.0002);
  await page.mouse.move(60, point[1]);
  await page.mouse.wheel(0, -200);
  const [first, last] = await numbers(page, "lanes");
  assert.ok(first > 0 && last < 16);
  await click(page, "button", "All");
  assert.deepEqual([await numbers(page, "t"), await numbers(page, "lanes")], [null, null]);
  await page.mouse.dblclick(...(await pointAt(page, uneven(2), 6)));
  const [from, to] = await numbers(page, "t");
  near(to - from, 1.5 * 0.003, 1e-6);
});

pageTest("the keyboard zooms, pans and selects, but not from a search box", path, async (page) => {
  await page.getByRole("searchbox").pressSequentially("wait");
  assert.equal(await numbers(page, "t"), null);
  await page.locator("#timeline canvas").focus();
  for (const key of ["+", "+", "e"]) await page.keyboard.press(key);
  const [begin, end] = await numbers(page, "t");
  near(end - begin, report.runtime_s / 1.6 ** 2, 1e-6);
  for (const key of ["ArrowRight", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  near((await numbers(page, "range"))[0], begin + (end - begin) / 5, 1e-6);
  assert.deepEqual(await numbers(page, "lanes"), [6, 14]);
  for (const key of ["0", "Escape"]) await page.keyboard.press(key);
  assert.deepEqual([await numbers(page, "t"), await numbers(page, "range")], [null, null]);
});

pageTest("dragging on the ruler selects a range", path, async (page) => {
  const [from, to] = [await pointAt(page, 0.005, -0.9), await pointAt(page, 0.02, -0.9)];
  await drag(page, from, to);
  const range = await numbers(page, "range");
  near(range[0], 0.005, 1e-4);
  near(range[1], 0.02, 1e-4);
  assert.ok(!(HOSTILE in (await column(page, "profile", "function", "self"))));
  await click(page, "button", "Clear");
  assert.equal((await column(page, "profile", "function", "self"))[HOSTILE], "40.0 ms");
});

pageTest("every view has the known figures for a range of ten steps", path, async (page) => {
  await goTo(page, `range=${afterSteps(5)},${afterSteps(15)}`);
  assert.equal((await column(page, "profile", "function", "self")).update, "160 ms");
  await click(page, "tab", "Flame graph");
  await page.getByRole("button", { name: "update" }).hover();
  assert.match(await page.getByRole("tooltip").innerText(), /160 ms/);
  await click(page, "tab", "Load by rank");
  assert.deepEqual(
    [...new Set((await rows(page, "load")).map(({ compute }) => compute))],
    ["10.0 ms"],
  );
  await click(page, "tab", "Messages");
  assert.match(
    await page.getByRole("tabpanel").innerText(),
    /320 point-to-point messages with 640 kB/,
  );
  await click(page, "tab", "Files");
  const [file] = await rows(page, "files");
  assert.deepEqual([file.calls, file.written, file.time], ["16", "16.0 MB", "1.60 ms"]);
  await goTo(page, `range=${uneven(1.5)},${uneven(2.5)}&tab=waits`);
  assert.deepEqual(
    (await rows(page, "waits")).map(({ time }) => time),
    ["13.0 ms", "2.00 ms"],
  );
});

pageTest("the profile sorts and searches", path, async (page) => {
  const names = async () => (await rows(page, "profile")).map((row) => row.function);
  assert.equal((await names())[0], "update");
  await page.locator("th").getByText("waiting").click();
  assert.equal((await names())[0], "MPI_Allreduce");
  await page.getByRole("searchbox").fill("mpi_i");
  await page.locator("th").getByText("function").click();
  assert.deepEqual(await names(), ["MPI_Irecv", "MPI_Isend"]);
  await page.locator("th").getByText("function").click();
  assert.deepEqual(await names(), ["MPI_Isend", "MPI_Irecv"]);
});

pageTest(
  "a function that is chosen in the profile stands out in the timeline",
  path,
  async (page) => {
    await goTo(page, `t=${uneven(0)},${uneven(3)}&arrows=off`);
    const point = await pointAt(page, uneven(0.8), 12);
    await click(page, "button", "MPI_Allreduce");
    assert.notEqual(await colourAt(page, point), "blue");
    await click(page, "button", "× highlighted: MPI_Allreduce");
    assert.equal(await colourAt(page, point), "blue");
  },
);

pageTest("the flame graph widens a function, and the matrix names a pair", path, async (page) => {
  await click(page, "tab", "Flame graph");
  const width = async (name) =>
    (await page.getByRole("button", { name, exact: true }).boundingBox()).width;
  near((await width("update")) / (await width("all")), 0.04 / report.runtime_s, 0.005);
  await click(page, "button", "MPI_Waitall");
  near(await width("MPI_Waitall"), await width("all"), 1);
  await click(page, "tab", "Messages");
  const { x, y } = await page.getByRole("img", { name: "Communication matrix" }).boundingBox();
  const tip = await tipAt(page, [x + 56 + 24 * 2.5, y + 38 + 24 * 3.5]);
  assert.equal(tip, "rank 3 → rank 2 messages 40 bytes 120 kB");
});

pageTest("the URL brings a view back, and nonsense in it does no harm", path, async (page) => {
  await page.locator(".finding").click();
  await click(page, "button", "Dark");
  await click(page, "tab", "Load by rank");
  await page.locator("th").getByText("waiting").click();
  await click(page, "button", "Arrows");
  const look = () =>
    page.evaluate(() => [document.body.innerText, document.querySelector("canvas").toDataURL()]);
  const before = await look();
  await page.reload();
  await settled(page);
  assert.deepEqual(await look(), before);
  for (const value of ["", "x", "-1,-2", "1e99,1e999", "0,1e-12", "3,1e9,-7", "__proto__"]) {
    const keys = ["t", "lanes", "range", "finding", "tracks", "flame", "block", "profile-sort"];
    for (const tab of ["profile", "flame", "messages"]) {
      await goTo(page, `tab=${tab}&${keys.map((key) => `${key}=${value}`).join("&")}`);
    }
  }
  assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined/);
});

pageTest(
  "a window keeps the job's times",
  () => makePage("report", RUN, "--window", "30ms:40ms"),
  async (page) => {
    assert.match(await page.locator("#verdict").innerText(), /only the 10.0 ms from 30.0 ms/);
    await page.keyboard.press("+");
    const [begin, end] = await numbers(page, "t");
    near((begin + end) / 2, 0.035, 1e-6);
  },
);

/** Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB. */
const VISIONS = {
  normal: [1, 0, 0, 0, 1, 0, 0, 0, 1],
  protanopia: [0.152, 1.053, -0.205, 0.115, 0.786, 0.099, -0.004, -0.048, 1.052],
  deuteranopia: [0.367, 0.861, -0.228, 0.28, 0.673, 0.047, -0.012, 0.043, 0.969],
  tritanopia: [1.256, -0.077, -0.179, -0.078, 0.931, 0.148, 0.005, 0.691, 0.304],
};
const times = (matrix, vector) =>
  [0, 3, 6].map((row) => vector.reduce((total, value, i) => total + value * matrix[row + i], 0));

function toLab(colour, vision) {
  const seen = times(
    vision,
    colour.map((value) => (value / 255) ** 2.2),
  ).map((value) => Math.max(value, 0));
  const [x, y, z] = times([0.434, 0.376, 0.19, 0.213, 0.715, 0.072, 0.018, 0.109, 0.873], seen).map(
    Math.cbrt,
  );
  return [116 * y, 500 * (x - y), 200 * (y - z)];
}

for (const colorScheme of ["light", "dark"]) {
  pageTest(
    `the ${colorScheme} theme follows the system, and its colours differ for the colour-blind`,
    path,
    async (page) => {
      const { card, colours } = await page.evaluate(async () => {
        const { channels } = await import("forerun/parts/theme.js");
        const { ACTIVITIES } = await import("forerun/report/model.js");
        return {
          card: channels("card"),
          colours: ACTIVITIES.map(({ colour }) => [colour, channels(colour)]),
        };
      });
      assert.equal(card[0] < 128, colorScheme === "dark");
      const alike = [];
      for (const [name, vision] of Object.entries(VISIONS)) {
        colours.forEach(([one, first], i) => {
          for (const [other, second] of colours.slice(0, i)) {
            const distance = Math.hypot(
              ...toLab(first, vision).map((value, k) => value - toLab(second, vision)[k]),
            );
            if (distance < 14) alike.push(`${name}: ${one} and ${other}, ${distance.toFixed(1)}`);
          }
        });
      }
      assert.deepEqual(alike, []);
    },
    { colorScheme },
  );
}
