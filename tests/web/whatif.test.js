/** The pages of `forerun predict` and `forerun machine`, where the answers have closed forms. */
import { join } from "node:path";
import {
  assert,
  click,
  column,
  goTo,
  makePage,
  pageTest,
  root,
  run,
  tipAt,
  visitTabs,
} from "./support.js";

run("forerun", "synth", "allreduce", "--ranks", 16, "--work", "1ms");

pageTest(
  "a sweep has its plot, its table and the tolerated latency",
  makePage("predict", "allreduce.run", "--cpu-speed", 2, "--sweep", "latency=12.5us,125us"),
  async (page) => {
    assert.equal(await page.locator("h1").innerText(), "5.00 ms instead of 10.0 ms");
    assert.deepEqual(await column(page, "points", "latency", "predicted"), {
      "12.5us": "5.50 ms",
      "125us": "10.0 ms",
    });
    const tolerated = await column(
      page,
      "latency_tolerance",
      "slower by",
      "at this much more latency",
    );
    assert.equal(tolerated["1%"], "1.25 µs");
    await page.locator("canvas").scrollIntoViewIfNeeded();
    const box = await page.locator("canvas").boundingBox();
    assert.match(
      await tipAt(page, [box.x + box.width - 40, box.y + 100]),
      /125 µs runtime 10\.0 ms/,
    );
  },
);

pageTest(
  "a machine's kernels follow the size, the ranks and the link",
  makePage("machine", join(root, "tests/data/machine-1.json")),
  async (page) => {
    await goTo(page, "elements=20&ranks=0");
    assert.equal((await column(page, "kernels", "kernel", "time")).stream, "1.05 ms");
    await goTo(page, "elements=20&ranks=3");
    const near = (await column(page, "kernels", "kernel", "communication")).stencil;
    await click(page, "button", "between sites");
    assert.notEqual((await column(page, "kernels", "kernel", "communication")).stencil, near);
    assert.deepEqual(await visitTabs(page), ["Kernels", "Links", "File systems", "Noise", "Hosts"]);
    assert.ok("</script><b>old" in (await column(page, "hosts", "hosts", "count")));
  },
);
