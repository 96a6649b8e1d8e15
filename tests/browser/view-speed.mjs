// Measures the viewer from inside the page: VPXM=target/release/vpxm node view-speed.mjs CAPTURE [OPTION]...

import { closeBrowser } from "./browser.mjs";
import { shows, withViewer } from "./viewer.mjs";

const SEEKS = 200;
const PLAY_SECONDS = 10;

/** From moving the slider until the picture has been painted. */
async function timeSeeks(count) {
  const [scrub, canvas] = ["scrub", "picture"].map((id) => document.getElementById(id));
  const times = [];
  for (let index = 1; index <= count; index++) {
    // The golden ratio spreads the frames evenly, and jumps both ways.
    const frame = Math.round(((index * 0.618034) % 1) * scrub.max);
    if (frame === scrub.valueAsNumber) continue;
    const started = performance.now();
    scrub.value = frame;
    scrub.dispatchEvent(new Event("input"));
    while (Number(canvas.dataset.frame) !== frame) await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    times.push(performance.now() - started);
  }
  return times.sort((a, b) => a - b);
}

/** Plays to the end, or for `seconds`. Only a frame that is on the canvas at a refresh of the display counts as shown. */
async function timePlayback(seconds) {
  const [play, canvas] = ["play", "picture"].map((id) => document.getElementById(id));
  const frames = [];
  play.click();
  for (const deadline = performance.now() + seconds * 1000; play.textContent === "Pause"; ) {
    const time = await new Promise(requestAnimationFrame);
    const frame = Number(canvas.dataset.frame);
    if (frame > (frames.at(-1)?.frame ?? 0)) frames.push({ frame, time });
    if (time > deadline) play.click();
  }
  const [first, last] = [frames[0], frames.at(-1)];
  return { seconds: (last.time - first.time) / 1000, shown: frames.length - 1, passed: last.frame - first.frame };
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

  const total = { seconds: 0, shown: 0, passed: 0 };
  while (total.seconds < PLAY_SECONDS) {
    await page.keyboard.press("Home");
    await shows(page, 0);
    const pass = await page.evaluate(timePlayback, PLAY_SECONDS + 1);
    for (const key in total) total[key] += pass[key];
  }
  console.log(`playback: ${(total.shown / total.seconds).toFixed(1)} frames a second shown, ${total.passed - total.shown} of ${total.passed} skipped`);
}).finally(closeBrowser);
