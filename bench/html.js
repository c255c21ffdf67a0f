/** html.js PAGE: prints the milliseconds that a report takes to open, zoom and select. */
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { launch, settled } from "../tests/web/browser.js";

const browser = await launch();

/** From the start of the navigation to the second frame, in a tab of its own. */
async function open(address) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(address);
  await settled(page);
  return { page, ms: await page.evaluate(() => performance.now()) };
}

async function leastOf3(address) {
  const times = [];
  while (times.length < 3) {
    const { page, ms } = await open(address);
    times.push(ms);
    await page.close();
  }
  return Math.min(...times);
}

/** One turn of the wheel for each frame, with all lanes in view: in to the full detail, and out. */
async function zoom() {
  const canvas = document.querySelector("#timeline canvas");
  const { width, left, top } = canvas.getBoundingClientRect();
  const times = [];
  for (let i = 0, last = await new Promise(requestAnimationFrame); i < 240; i++) {
    const turn = {
      deltaY: i % 120 < 60 ? -30 : 30,
      clientX: left + 0.66 * width,
      clientY: top + 90,
    };
    canvas.dispatchEvent(new WheelEvent("wheel", { ...turn, cancelable: true }));
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times.sort((a, b) => a - b);
}

const address = pathToFileURL(resolve(process.argv[2])).href;
console.log("empty", await leastOf3("data:text/html,"));
console.log("open", await leastOf3(address));
const { page } = await open(address);
const frames = await page.evaluate(zoom);
console.log("median", frames[frames.length / 2]);
console.log("slow", frames[Math.floor(frames.length * 0.95)]);
await page.keyboard.press("+");
await page.focus("#timeline canvas");
await settled(page);
const before = performance.now();
await page.keyboard.press("Enter");
await settled(page);
console.log("range", performance.now() - before);
await browser.close();
