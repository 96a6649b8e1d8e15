// Starting `vpxm view`, for the viewer's tests and its timings.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { vpxmPath, withPage } from "./browser.mjs";

/** Runs `drive(page)` on the page of `vpxm view ARGS`. */
export async function withViewer(args, drive, options) {
  const server = spawn(vpxmPath(), ["view", ...args], { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const failed = once(server, "exit").then(([code]) => `vpxm view exited with ${code}`);
    const [url] = await Promise.race([once(createInterface(server.stdout), "line"), failed.then((why) => [why])]);
    if (!url.startsWith("http:")) throw new Error(url);
    return await withPage(async (page) => {
      await page.goto(url);
      return drive(page);
    }, options);
  } finally {
    server.kill();
  }
}

export const shows = (page, frame) => page.waitForSelector(`#picture[data-frame="${frame}"]`);
