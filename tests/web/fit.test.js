/** The page of `forerun fit`, on tables whose formulas are known. */
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  assert,
  click,
  column,
  folder,
  goTo,
  makePage,
  near,
  numbers,
  pageTest,
  rows,
  run,
  seconds,
  settled,
  tipAt,
  visitTabs,
} from "./support.js";

function table(name, heading, lines) {
  writeFileSync(join(folder, name), [heading, ...lines.map((line) => line.join())].join("\n"));
  return name;
}

const doublings = (first, length) => Array.from({ length }, (_, i) => first * 2 ** i);
const HALO = "</script><b>halo";
const times = table(
  "times.csv",
  "region,p,n,time (s)",
  doublings(2, 6).flatMap((p) =>
    [100, 200, 300, 400].flatMap((n) => [
      ["(job)", p, n, (n * n) / p / 100 + 3.5 + p / 50],
      ["step (region)", p, n, (n * n) / p / 100 + 0.5 + p / 50],
      ["solve", p, n, (n * n) / p / 100],
      [HALO, p, n, 0.5 + p / 50],
      ["setup", p, n, 3],
    ]),
  ),
);
const asked = ["fit", times, "--at", "p=1000,n=400"];
const regions = makePage(...asked);

const text = async (page, selector) =>
  (await page.locator(selector).innerText()).replace(/\s+/g, " ");

/** A place in a chart, by shares of its width and height. */
async function inChart(page, x, y, which = 0) {
  const box = await page.locator("canvas").nth(which).boundingBox();
  return [box.x + x * box.width, box.y + y * box.height];
}

/** How many of the chart's pixels have that colour of the theme. */
function pixelsOf(page, name) {
  return page.locator("canvas").evaluate(async (canvas, colour) => {
    const wanted = (await import("forerun/parts/theme.js")).channels(colour);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let i = 0; i < data.length; i += 4)
      count += wanted.every((value, k) => value === data[i + k]);
    return count;
  }, name);
}

pageTest(
  "it opens on the command line's numbers, and on what takes over",
  regions,
  async (page) => {
    const printed = run("forerun", ...asked).replace(/ +/g, " ");
    const shown = await rows(page, "formulas");
    assert.equal(shown.length, 5);
    for (const row of shown) {
      const words = [row.estimate, row["90% interval"], row.share.replace("–", ""), row.region];
      assert.ok(printed.includes(words.filter(Boolean).join(" ")), `${words} is not in ${printed}`);
    }
    assert.match(await text(page, "h1"), /^Time at p=1000, n=400: 25\.1 s$/);
    assert.match(
      await text(page, ".findings"),
      /<\/script><b>halo overtakes solve between p=256 and \d+\./,
    );
    await page.locator(".finding", { hasText: "takes over" }).click();
    await settled(page);
    assert.equal(await page.getByLabel("Region", { exact: true }).inputValue(), HALO);
    const tip = await tipAt(page, await inChart(page, 0.06, 0.5));
    assert.match(tip, /^p=2, n=400 .*solve 800 s · 100%.*setup 3\.00 s.*halo 540 ms/);
    assert.doesNotMatch(tip, /job|step/);
    const share = await pixelsOf(page, "green");
    await click(page, "button", "Sum");
    assert.ok((await pixelsOf(page, "green")) < share / 2);
  },
);

pageTest(
  "sliders and clicks move the point, and the address keeps the view",
  regions,
  async (page) => {
    await click(page, "button", "solve");
    await page.getByRole("slider", { name: "p" }).press("Home");
    await page.getByRole("slider", { name: "n" }).press("End");
    const [p, n] = await numbers(page, "at");
    assert.ok(p === 2 && n >= 16 * 400);
    near(seconds((await text(page, "#estimate")).replace("≈ ", "")) / ((n * n) / 200), 1, 0.01);
    assert.match(await text(page, "#estimate"), /extrapolated/);
    await goTo(page, "region=solve&at=5.5,250&theme=dark");
    assert.match(await text(page, "#estimate"), /^≈ 114 s .*interpolated/);
    assert.ok((await pixelsOf(page, "card")) > 100000);
    await click(page, "tab", "Heat map");
    await click(page, "button", "Measured");
    await page.mouse.click(...(await inChart(page, 0.87, 0.08)));
    assert.deepEqual(await numbers(page, "at"), [64, 400]);
    await page.reload();
    assert.match(await text(page, "#estimate"), /^25\.0 s /);
    assert.equal(await text(page, "[aria-selected=true]"), "Heat map");
    await page.getByRole("searchbox").fill("n^2");
    await click(page, "button", "region");
    assert.deepEqual(Object.keys(await column(page, "formulas", "region", "formula")), [
      "(job)",
      "solve",
      "step (region)",
    ]);
  },
);

const job = table(
  "job.csv",
  "ranks,time (s),sent (B)",
  doublings(4, 7).flatMap((p) =>
    [0.999, 1, 1.001, 1, p === 16 ? 2 : 1].map((noise) => [
      p,
      noise * (1 + 1000 / p + p / 10),
      1000 * p,
    ]),
  ),
);

pageTest(
  "outliers, speed-up and residuals are those of the formula",
  () => makePage("fit", job, "--value", "time (s)", "--value", "sent (B)"),
  async (page) => {
    assert.match(await text(page, "[role=tabpanel]"), /dropped outlier/);
    await click(page, "button", "Measured");
    assert.match(
      await tipAt(page, await inChart(page, 0.372, 0.5)),
      /^ranks=16 .*mean 65\.1 s dropped outlier 130 s/,
    );
    await page.getByRole("group", { name: "x axis" }).getByText("Linear").click();
    await settled(page);
    assert.match(await tipAt(page, await inChart(page, 0.51, 0.5)), /^ranks=128 /);
    await goTo(page, "reach=measured&tab=scaling");
    assert.match(await text(page, "[role=tabpanel]"), /fastest at ranks=99/);
    assert.match(await tipAt(page, await inChart(page, 0.95, 0.5)), /^ranks=256 speed-up 8\.24×/);
    assert.match(await tipAt(page, await inChart(page, 0.95, 0.5, 1)), /efficiency 13%/);
    await click(page, "tab", "Residuals");
    assert.match(
      await tipAt(page, await inChart(page, 0.1, 0.5)),
      /^ranks=4 .*residual .?0(\.0\d)?%/,
    );
    await page.getByLabel("Metric").selectOption("sent");
    assert.match(await text(page, "#estimate"), /^256 kB /);
  },
);

const hidden = doublings(2, 5).flatMap((n) => [
  ["(job)", n, 1000],
  ["main", n, 900],
  ["pairs", n, (n * n) / 1000],
]);

pageTest(
  "regions that outgrow the whole job are pointed out",
  () => makePage("fit", table("hidden.csv", "region,n,time (s)", hidden), "--at", "n=1000"),
  async (page) => {
    assert.match(await text(page, "h1 + p"), /The measurements end at n=32\.\s*$/);
    assert.match(await text(page, ".findings"), /add up to 1900 s: more than the whole job's/);
  },
);

const sizes = [0, ...doublings(1, 16)];
const few = doublings(2, 5);
const corners = [0, 1, 2, 3].reduce(
  (all) => all.flatMap((at) => [2, 4, 8].map((x) => [...at, x])),
  [[]],
);
const kinds = {
  "pieces, from a size of 0": [
    /if m <= .*otherwise/,
    "m,time",
    sizes.map((m) => [m, m <= 256 ? 1 : 5 + m / 100]),
  ],
  "a power law": [/\^1\.13/, "n,time", few.map((n) => [n, 3 * n ** 1.13])],
  zeros: [/^Formula 0 /, "p,time", few.map((p) => [p, 0])],
  "both signs": [/\*p/, "p,change", few.map((p) => [p, p - 10])],
  "a given shape": [
    /b = 40 /,
    "p,time",
    few.map((p) => [p, 2 + 40 / p]),
    "--formula",
    "a + b/p",
    "--at",
    "p=0",
  ],
  "two points": [
    /a = 20 /,
    "p,time",
    [
      [2, 10],
      [4, 5],
    ],
    "--formula",
    "a/p",
  ],
  "a parameter that never varied": [
    /16\/p/,
    "p,n,time",
    few.map((p) => [p, 5, 16 / p]),
    "--param",
    "p",
    "--param",
    "n",
    "--at",
    "p=12,n=50",
  ],
  "four parameters": [
    /a\*b/,
    "a,b,c,p,time",
    corners.map(([a, b, c, p]) => [a, b, c, p, a * b + c / p]),
  ],
};
for (const [name, [formula, heading, lines, ...options]] of Object.entries(kinds)) {
  const make = () => makePage("fit", table("kind.csv", heading, lines), ...options);
  pageTest(`every view draws ${name}`, make, async (page) => {
    assert.match(await text(page, "#formula"), formula);
    assert.ok((await pixelsOf(page, "blue")) > 0);
    await visitTabs(page);
    await goTo(page, "x=linear&y=linear&reach=far&at=junk&region=none");
    await visitTabs(page);
  });
}

const many = Array.from({ length: 450 }, (_, i) => few.map((p) => [`f${i}`, p, (i + 1) * p]));
pageTest(
  "of very many series, the costliest are kept, and the page says so",
  () => makePage("fit", table("many.csv", "region,p,time", many.flat())),
  async (page) => {
    assert.ok(statSync(fileURLToPath(page.url())).size < 1e7);
    assert.match(await text(page, ".notes"), /the costliest \d+ of 450 series/);
    assert.equal((await rows(page, "formulas"))[0].region, "f449");
  },
);

const long = few.map((p) => ["x".repeat(50000), p, p]);
pageTest(
  "a huge name is cut",
  () => makePage("fit", table("long.csv", "region,p,time", long)),
  async (page) => assert.match((await rows(page, "formulas"))[0].region, /^x{1000}…$/),
);
