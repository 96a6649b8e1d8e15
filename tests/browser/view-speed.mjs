// Measures the viewer from inside the page: VPXM=target/release/vpxm node view-speed.mjs CAPTURE [OPTION]...

import { closeBrowser } from "./browser.mjs";
import { shows, withViewer } from "./viewer.mjs";

const SEEKS = 200;
const PLAY_SECONDS = 10;

/** From moving the slider to the first animation frame after the picture is on the canvas. */
async function timeSeeks(count) {
  const [scrub, canvas] = ["scrub", "picture"].map((id) => document.getElementById(id));
  const times = [];
  for (let index = 1; index <= count; index++) {
    // The golden ratio spreads the frames evenly, and jumps both ways.
    const frame = Math.round(((index * 0.618034) % 1) * scrub.max);
    if (frame === scrub.valueAsNumber) continue;
    const shown = new Promise((resolve) => canvas.addEventListener("shown", resolve, { once: true }));
    const started = performance.now();
    scrub.value = frame;
    scrub.dispatchEvent(new Event("input"));
    await shown;
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b);
}

async function timePlayback(seconds) {
  const frames = [];
  document.getElementById("picture").addEventListener("shown", (event) => frames.push([event.detail, performance.now()]));
  document.getElementById("play").click();
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  const [[first, start], [last, end]] = [frames[0], frames.at(-1)];
  return { rate: ((frames.length - 1) * 1000) / (end - start), skipped: last - first + 1 - frames.length };
}

const started = performance.now();
await withViewer(process.argv.slice(2), async (page) => {
  let status;
  while (!(status = await page.evaluate(() => fetch("status").then((reply) => reply.json()))).is_indexed) {
    if (status.problem) throw new Error(status.problem);
    await page.waitForTimeout(50);
  }
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(`${status.frames} frames, indexed within ${seconds} s (with the browser's start)`);
  await page.waitForSelector(`#scrub[max="${status.frames - 1}"]`);
  await shows(page, 0);

  const times = await page.evaluate(timeSeeks, SEEKS);
  const at = (share) => `${times[Math.floor(share * (times.length - 1))].toFixed(0)} ms`;
  console.log(`${times.length} seeks: median ${at(0.5)}, 95% within ${at(0.95)}, worst ${at(1)}`);

  await page.keyboard.press("Home");
  await shows(page, 0);
  const { rate, skipped } = await page.evaluate(timePlayback, PLAY_SECONDS);
  console.log(`playback: ${rate.toFixed(1)} frames a second shown, ${skipped} skipped`);
}).finally(closeBrowser);
