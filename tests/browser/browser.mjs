// What the browser tests share: finding the programs, a page that may not complain, and looking at it.
// The functions that take a page work with Playwright's, in Chromium, and with Puppeteer's, in Firefox.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** Only a failing test waits this long. */
export const PATIENCE_MS = 30_000;

export const PHONE = { hasTouch: true, isMobile: true, viewport: { width: 390, height: 664 } };

/** The binary under test, from the VPXM environment variable. */
export function vpxmPath() {
  assert.ok(process.env.VPXM, "set VPXM to the path of the vpxm binary");
  return path.resolve(process.env.VPXM);
}

/** The program that `variable` names, or the first of `names` on PATH. */
export function findProgram(variable, ...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env[variable] ?? candidates.find(existsSync);
  assert.ok(found, `put ${names[0]} on PATH, or set ${variable} to its path`);
  return found;
}

/** A folder that goes when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), "vpxm-browser-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  return folder;
}

/** Runs a line as a user's shell would, with `vpxm` on PATH, and checks its exit code. */
export function shell(cwd, status, line) {
  const env = { ...process.env, PATH: path.dirname(vpxmPath()) + path.delimiter + process.env.PATH };
  const run = spawnSync(line, { cwd, env, shell: true, encoding: "utf8" });
  assert.equal(run.status, status, `${line}\n${run.stdout}${run.stderr}`);
}

let launched = null;

/** Call this after the last page. */
export const closeBrowser = async () => (await launched)?.close();

/** Gathers the console's errors and warnings, uncaught errors and dialogs. */
export function complaintsOf(page) {
  const complaints = [];
  page.on("console", (message) => /^(error|warn)/.test(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error)));
  page.on("dialog", (dialog) => {
    complaints.push(`a dialog opened: ${dialog.message()}`);
    dialog.dismiss();
  });
  return complaints;
}

/**
 * Runs `drive(page)` in headless Chromium, and fails on any complaint that `excused` does not match.
 * The other options are Playwright's for a browser context.
 */
export async function withPage(drive, { excused, ...options } = {}) {
  const executablePath = findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome");
  launched ??= chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await (await launched).newPage({ viewport: { width: 1280, height: 720 }, permissions, ...options });
  try {
    const complaints = complaintsOf(page);
    const result = await drive(page);
    assert.deepEqual(complaints.filter((it) => !excused?.test(it)), [], "the console must be clean");
    return result;
  } finally {
    await page.close();
  }
}

/** Tries `check` until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    try {
      return await check();
    } catch {
      continue;
    }
  }
  return check();
}

/** The text of each visible element that matches. */
export const texts = (page, selector) =>
  page.$$eval(selector, (all) => all.filter((it) => it.checkVisibility()).map((it) => it.value || it.textContent));

/** Waits for a visible element to have some text in it. */
export const says = (page, selector, wanted) =>
  eventually(async () => {
    const all = await texts(page, selector);
    const has = (text) => (wanted instanceof RegExp ? wanted.test(text) : text.includes(wanted));
    assert.ok(all.some(has), `${selector} should say ${wanted}, not ${JSON.stringify(all)}`);
  });

/** Waits for the visible elements to have exactly these texts. */
export const lists = (page, selector, wanted) => eventually(async () => assert.deepEqual(await texts(page, selector), wanted));

/** Waits for a pixel of the canvas to have a colour. */
export function hasColour(page, pixel, rgb) {
  const colourAt = ([x, y]) => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(document.getElementById("picture"), -x, -y);
    return [...context.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  };
  return eventually(async () => assert.deepEqual(await page.evaluate(colourAt, pixel), rgb));
}

/** Where a pixel of the canvas is in the window. */
export const screenPoint = (page, pixel) =>
  page.evaluate(([x, y]) => {
    const canvas = document.getElementById("picture");
    canvas.scrollIntoView({ block: "nearest" });
    const box = canvas.getBoundingClientRect();
    return [box.x + ((x + 0.5) * box.width) / canvas.width, box.y + ((y + 0.5) * box.height) / canvas.height];
  }, pixel);

/** Whether the whole of an element lies within the window. */
export const isInWindow = (page, selector) =>
  page.$eval(selector, (element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    return left >= 0 && top >= 0 && right <= innerWidth + 1 && bottom <= innerHeight + 1;
  });

/** The words in the matching elements that are split over two lines. */
export const brokenWords = (page, selector) =>
  page.$$eval(selector, (all) => {
    const broken = [];
    for (const element of all) {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        for (const { 0: word, index } of walker.currentNode.data.matchAll(/[\w.]+/g)) {
          const range = new Range();
          range.setStart(walker.currentNode, index);
          range.setEnd(walker.currentNode, index + word.length);
          if (range.getClientRects().length > 1) broken.push(word);
        }
      }
    }
    return broken;
  });

export async function drag(page, from, to) {
  await page.mouse.move(...(await screenPoint(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await screenPoint(page, to)), { steps: 5 });
  await page.mouse.up();
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);

/** Presses Tab until the focus is on a control with this name. */
export async function tabTo(page, name) {
  for (let presses = 0; presses < 200; presses++) {
    await page.keyboard.press("Tab");
    if ((await focused(page)) === name) return;
  }
  assert.fail(`Tab never reaches ${name}`);
}

/** Presses a command's Copy button, and gives what is then on the clipboard. */
export async function copied(page, within) {
  await page.click(`${within} .command button`);
  await says(page, `${within} .command button`, "Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Those that are audited differ in both width and theme. */
const LOOKS = [
  { width: 390, height: 844, colorScheme: "light" },
  { width: 1280, height: 720, colorScheme: "dark" },
  { width: 390, height: 844, colorScheme: "dark", isAudited: true },
  { width: 1280, height: 720, colorScheme: "light", isAudited: true },
];

/** Checks that axe-core finds nothing serious and that the page does not scroll sideways. SCREENSHOTS may name a folder for pictures. */
export async function audit(page, name) {
  const folder = process.env.SCREENSHOTS;
  await page.evaluate(axe.source);
  for (const { width, height, colorScheme, isAudited } of LOOKS.filter((look) => look.isAudited || folder)) {
    const which = `${name}-${width}-${colorScheme}`;
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme });
    await eventually(async () => assert.equal(await page.locator("[aria-busy=true]").count(), 0));
    if (folder) await page.screenshot({ path: path.join(folder, `${which}.png`), fullPage: width < height });
    if (!isAudited) continue;
    const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)), [], which);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, `${which} scrolls sideways`);
  }
}
