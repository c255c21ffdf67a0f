/** Pages of real runs, of each kind, and of comparisons. */
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  assert,
  click,
  column,
  folder,
  goTo,
  makePage,
  near,
  pageTest,
  root,
  rows,
  run,
  seconds,
  visitTabs,
} from "./support.js";

const source = `#include <fcntl.h>
#include <unistd.h>
int main(void)
{
    for (int i = 0; i < 20000; i++) {
\tint fd = open("<b>log", O_WRONLY | O_CREAT | O_APPEND, 0600); /* </script> \xff */
        if (write(fd, "x", 1) != 1 || close(fd)) return 1;
    }
}
`;
writeFileSync(join(folder, "logger.c"), `\xef\xbb\xbf${source.replaceAll("\n", "\r\n")}`, "latin1");
run("gcc", "-g", "-O1", "logger.c", "-o", "logger");
run("forerun", "record", "-o", "logger.run", "--", "./logger");

pageTest(
  "without MPI, a finding shows its source lines and its file",
  () => makePage("report", "logger.run"),
  async (page) => {
    await page.locator(".finding", { hasText: "reopen" }).click();
    assert.match(
      await page.locator("#timeline .blamed").innerText(),
      /6\s+int fd = open\("<b>log".*<\/script> \\xff \*\/$/i,
    );
    assert.match(await page.locator("#timeline pre").innerText(), /^\s*1\s+#include <fcntl.h>\n/);
    await click(page, "tab", "Files");
    const file = (await rows(page, "files")).find((row) => row.file.endsWith("/<b>log"));
    assert.deepEqual([file.calls, file.written], ["60,000", "20.0 kB"]);
    await page.locator("#timeline canvas").press("0");
    await page.locator("#timeline canvas").press("Enter");
    assert.deepEqual(
      (await rows(page, "files")).find((row) => row.file === file.file),
      file,
    );
    assert.ok((await visitTabs(page)).includes("Load by process"));
  },
);

const program = (name) => join(root, "tests/programs", name);

function recordThreads() {
  run("mpicc.openmpi", "-g", "-O1", "-fopenmp", program("hybrid.c"), "-o", "hybrid");
  const launcher = [
    "mpiexec.openmpi",
    "-n",
    2,
    "--bind-to",
    "none",
    "--mca",
    "mpi_yield_when_idle",
    1,
  ];
  const settings = ["env", "OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"];
  run(...settings, "forerun", "record", "-o", "hybrid.run", "--", ...launcher, "./hybrid");
  return makePage("report", "hybrid.run");
}

pageTest(
  "ranks with threads have a lane for each, and a range of all has the profile's figures",
  recordThreads,
  async (page) => {
    const whole = await rows(page, "profile");
    await goTo(page, "range=0,1000");
    const ranged = await column(page, "profile", "function", "self");
    for (const row of whole.slice(0, 3))
      near(seconds(ranged[row.function]), seconds(row.self), 0.02 * seconds(row.self));
    await goTo(page, "tab=load&load-sort=thread");
    await click(page, "button", "By thread");
    const names = (await rows(page, "load")).map(({ thread }) =>
      thread.replace(/thread \d+/, "thread"),
    );
    assert.deepEqual(
      names,
      [0, 0, 1, 1].map((rank) => `rank ${rank} · thread`),
    );
  },
);

function recordDevice() {
  run("gcc", "-g", "-O1", program("opencl.c"), "-o", "opencl", "-lOpenCL");
  run(
    "env",
    `POCL_CACHE_DIR=${folder}`,
    "forerun",
    "record",
    "-o",
    "opencl.run",
    "--",
    "./opencl",
    "chain",
  );
  return makePage("report", "opencl.run");
}

pageTest(
  "a device has a lane, and its kernels a branch of the flame graph",
  recordDevice,
  async (page) => {
    await goTo(page, "tab=load&load=thread");
    const working = (await rows(page, "load")).filter(({ kernel }) => seconds(kernel) > 0);
    assert.ok(working.length && working.every(({ thread }) => /device \d/.test(thread)));
    await click(page, "tab", "Flame graph");
    assert.equal(await page.getByRole("button", { name: "(on devices)" }).count(), 1);
  },
);

function recordKilled() {
  const killer =
    "#include <signal.h>\n#include <unistd.h>\nint main(void) { usleep(50000); raise(SIGKILL); }\n";
  writeFileSync(join(folder, "killed.c"), killer);
  run("gcc", "killed.c", "-o", "killed");
  assert.throws(() => run("forerun", "record", "-o", "killed.run", "--", "./killed"));
  return makePage("report", "killed.run");
}

pageTest("a killed run says so first", recordKilled, async (page) => {
  assert.match(await page.locator("#verdict .notice").innerText(), /^Incomplete/);
  await visitTabs(page);
});

const samples = join(root, "tests/data");
for (const name of readdirSync(samples).filter((each) => each.endsWith(".run"))) {
  pageTest(
    `${name} opens with its stored figures`,
    () => makePage("report", join(samples, name)),
    async (page) => {
      const stored = JSON.parse(readFileSync(join(samples, name.replace(".run", ".json"))));
      const { job, runtime_s } = JSON.parse(
        run("forerun", "report", "--json", join(samples, name)),
      );
      near(runtime_s, stored.runtime_s, stored.runtime_s / 100);
      near(
        seconds(await page.locator(".figures b").first().innerText()),
        job.runtime_s,
        job.runtime_s / 100,
      );
      assert.equal(
        /the trace has windows/.test(await page.locator("#verdict").innerText()),
        name.includes("thinned"),
      );
      await visitTabs(page);
      await page.locator("#timeline canvas").press("Enter");
      await visitTabs(page);
    },
  );
}

function writeArchive() {
  run("gcc", program("archives.c"), "-o", "archives", "-lopen-trace-format2");
  run("./archives", "late", "archive");
  return makePage("report", "archive");
}

pageTest(
  "an OTF2 archive has its functions, callers and metrics, also in a range",
  writeArchive,
  async (page) => {
    assert.equal((await column(page, "profile", "function", "calls")).solve, "20");
    await goTo(page, "range=0.035,0.105");
    const totals = await column(page, "profile", "function", "total");
    assert.deepEqual([totals.solve, totals.main], ["80.0 ms", "140 ms"]);
    await page.getByText("Counters").click();
    assert.ok(await page.getByLabel("cycles").isChecked());
    await visitTabs(page);
  },
);

function writeProfile() {
  const lines = [
    ['"main"', 1, 4, 1000, 10000],
    ['"solve"', 4, 4, 3000, 9000],
    ['"dot"', 4, 0, 6000, 6000],
    ['"main => solve"', 4, 4, 3000, 9000],
    ['"solve => dot"', 4, 0, 6000, 6000],
  ].map((fields) => `${fields.join(" ")} 0 GROUP="TAU_USER"\n`);
  const head = "5 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n";
  mkdirSync(join(folder, "tau"));
  writeFileSync(join(folder, "tau/profile.0.0.0"), `${head}${lines.join("")}0 aggregates\n`);
  return makePage("report", "tau");
}

pageTest(
  "a TAU profile has a flame graph, and says why it has no timeline",
  writeProfile,
  async (page) => {
    assert.match(
      await page.locator("#verdict").innerText(),
      /sums alone, so this page has no timeline/,
    );
    assert.equal(await page.locator("#timeline").count(), 0);
    assert.equal((await visitTabs(page)).length, 4);
    await goTo(page, "tab=flame&range=0,0.001");
    await page.reload();
    const frames = await page
      .locator(".flame button")
      .evaluateAll((all) =>
        all.map((each) => [each.textContent, Math.round(parseFloat(each.style.width))].join()),
      );
    assert.deepEqual(frames, ["all,100", "main,100", "solve,90", "dot,60"]);
  },
);

function compare() {
  for (const steps of [20, 40]) run("generate-run", `${steps}.run`, 16, steps, "</script>");
  assert.throws(
    () =>
      run("forerun", "compare", "20.run", "40.run", "--fail-above", "5%", "--html", "gate.html"),
    { status: 3 },
  );
  return join(folder, "gate.html");
}

pageTest("a comparison gives the change, its causes and the gate", compare, async (page) => {
  assert.match(
    await page.locator("h1").innerText(),
    /^B takes (100% longer than|2 times as long as) A$/,
  );
  assert.match(
    await page.locator(".notice").innerText(),
    /Failed: B is 100% slower than A, and the limit is 5%/,
  );
  const changes = await column(page, "functions", "function", "B − A");
  assert.deepEqual(Object.entries(changes)[0], ["update", "+20.0 ms"]);
  await page.getByRole("searchbox").fill("</s");
  assert.deepEqual(await column(page, "functions", "function", "B − A"), {
    "</script>": "+1.25 ms",
  });
  assert.deepEqual(await visitTabs(page), ["Functions", "Activities", "Waiting", "Files", "Runs"]);
  await page.reload();
  assert.deepEqual(
    (await rows(page, "runs")).map((row) => row.run),
    ["20.run", "40.run"],
  );
});
