// Starting `vpxm view`, for the viewer's tests and its timings.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { eventually, shell, vpxmPath, withPage } from "./browser.mjs";
import { save } from "./captures.mjs";

/** Under these a material's colour is the pixel's. */
export const PLAIN = ["--ss", "1", "--gamma", "linear"];

/** Resolves to its `url`, and a function that stops it. */
export async function startViewer(args, cwd) {
  const server = spawn(vpxmPath(), ["view", ...args], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit").then(([code]) => [`vpxm view exited with ${code}`]);
  const [url] = await Promise.race([once(createInterface(server.stdout), "line"), exited]);
  assert.match(url, /^http:/);
  return { url, stop: () => (server.kill(), exited) };
}

/** Runs `drive(page, viewer)` on the page of `vpxm view ARGS`. */
export async function withViewer(args, drive, { cwd, ...options } = {}) {
  const viewer = await startViewer(args, cwd);
  try {
    return await withPage(async (page) => {
      await page.goto(viewer.url);
      return drive(page, viewer);
    }, options);
  } finally {
    await viewer.stop();
  }
}

export const frameOnCanvas = (page) => page.$eval("#picture", (canvas) => parseInt(canvas.dataset.frame));
export const shows = (page, frame) => eventually(async () => assert.equal(await frameOnCanvas(page), frame));
export const passes = (page, frame) => eventually(async () => assert.ok((await frameOnCanvas(page)) > frame));

/** Writes canvas.png in `cwd`, and gives the command that is under the picture at that moment. */
export async function saveCanvas(page, cwd) {
  const [command, canvas] = await page.evaluate(() => [document.querySelector("#command code").textContent, document.getElementById("picture").toDataURL()]);
  save(cwd, "canvas.png", Buffer.from(canvas.split(",")[1], "base64"));
  return command;
}

/** Runs the command under the picture in `cwd`, and checks that it draws the canvas's pixels. Returns the command. */
export async function checkCommand(page, cwd) {
  const command = await saveCanvas(page, cwd);
  shell(cwd, 0, command);
  shell(cwd, 0, `vpxm diff canvas.png ${command.split(" ").at(-1)}`);
  return command;
}
