// Drives the page of a failed `vpxm check`, opened from disk as it is from a CI artifact.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { screenshot, vpxmPath, withPage } from "./browser.mjs";

const HOSTILE = "<img src=x onerror=alert(1)>&";
const folder = mkdtempSync(path.join(tmpdir(), "vpxm-report-"));
const report = (name) => pathToFileURL(path.join(folder, name, "index.html")).href;

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const floats = (...values) => Buffer.from(Float32Array.from(values).buffer);
const zeros = (count) => Buffer.alloc(4 * count);

function record(action, ...parts) {
  const payload = Buffer.concat(parts);
  return Buffer.concat([Buffer.from("VPXM"), words(payload.length + 4, action), payload]);
}

/** A square in the middle of the default view, 208 pixels a side, with each frame's blue. */
function capture(blues) {
  const [material, geogroup, geometry] = [11, 12, 13];
  const corners = [[-25, -25], [25, -25], [25, 25], [-25, 25]].flatMap(([x, y]) => [x, y, -130]);
  const frame = (blue) => [record(3, words(material, 11), zeros(10), floats(1, 0, blue), zeros(8)), record(9)];
  return Buffer.concat([
    record(3, words(geogroup, 9), zeros(14), words(material), zeros(3)),
    record(23, words(geometry, 0, 4, 3)),
    record(23, floats(...corners)),
    record(25, words(geometry, 1, 5, 0)),
    record(25, words(0, 1, 2, 3, 0)),
    record(11, words(geogroup, geometry)),
    ...blues.flatMap(frame),
  ]);
}

function vpxm(status, ...args) {
  const run = spawnSync(vpxmPath(), args, { cwd: folder, encoding: "utf8" });
  assert.equal(run.status, status, run.stdout + run.stderr);
}

before(() => {
  const save = (name, blues) => writeFileSync(path.join(folder, "captures", `${name}.raw.bin`), capture(blues));
  mkdirSync(path.join(folder, "captures"));
  for (const name of [HOSTILE, "alike", "unstored"]) save(name, [0, 0, 0, 0]);
  vpxm(0, "bless", "--gamma", "linear");
  vpxm(0, "bless", "unstored", "--keys", "0");
  save(HOSTILE, [0, 0.2, 0, 0.4]);
  save("unstored", [0, 0, 1, 0]);
  vpxm(1, "check", "--out", "written");
  renameSync(path.join(folder, "written"), path.join(folder, "unzipped"));
  vpxm(1, "diff", "captures/alike.raw.bin", "captures/unstored.raw.bin", "--out", "fields");
});
after(() => rmSync(folder, { recursive: true }));

/** Opens a report with the network off, and waits for its first pictures. */
function withReport(name, drive, options = {}) {
  const open = async (page) => {
    await page.goto(report(name));
    await ready(page);
    await drive(page);
  };
  return withPage(open, { offline: true, ...options });
}

const ready = (page) => page.waitForSelector("#stage[data-ready]");
const shown = (page, x, y) =>
  page.$eval("#picture", (canvas, [x, y]) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -x, -y);
    return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  }, [x, y]);

async function pointAt(page, x, y) {
  const box = await page.locator("#picture").boundingBox();
  await page.mouse.move(box.x + ((x + 0.5) * box.width) / 832, box.y + ((y + 0.5) * box.height) / 512);
}

test("the worst comes first, and its name stays text", () =>
  withReport("unzipped", async (page) => {
    const listed = await page.locator("#subjects button").allTextContents();
    assert.deepEqual(listed, [`failed${HOSTILE}`, "failedunstored", "passedalike"]);
    assert.equal(await page.textContent("#name"), HOSTILE);
    assert.equal(await page.locator("img").count(), 0);
    assert.match(await page.textContent("#facts"), /the capture's bytes changed/);
    await screenshot(page, "report-light");
  }));

test("flip, swipe and diff show what they say", () =>
  withReport("unzipped", async (page) => {
    assert.deepEqual(await shown(page, 416, 256), [255, 0, 51]);
    await page.keyboard.press("f");
    assert.equal(await page.textContent("#showing"), "expected");
    assert.deepEqual(await shown(page, 416, 256), [255, 0, 0]);

    await page.keyboard.press("s");
    assert.deepEqual([await shown(page, 400, 256), await shown(page, 430, 256)], [[255, 0, 0], [255, 0, 51]]);
    await pointAt(page, 480, 256);
    await page.mouse.down();
    await page.mouse.up();
    assert.deepEqual(await shown(page, 430, 256), [255, 0, 0]);
    await page.locator("#swipe").fill("0");
    assert.deepEqual(await shown(page, 400, 256), [255, 0, 51]);

    await page.click("[data-mode=diff]");
    assert.deepEqual([await shown(page, 416, 256), await shown(page, 9, 9)], [[255, 184, 40], [16, 16, 16]]);
  }));

test("the loupes give both values under the pointer and the arrow keys", () =>
  withReport("unzipped", async (page) => {
    const values = () => page.locator("aside output").allTextContents();
    const changed = ["255, 0, 0", "255, 0, 51", "0, 0, 51"];
    assert.deepEqual(await values(), changed, "it starts on the greatest difference");
    assert.equal(await page.textContent("#position"), "312,152");
    await page.keyboard.press("ArrowLeft");
    assert.equal(await page.textContent("#position"), "311,152 (held)");
    assert.deepEqual(await values(), ["0, 0, 0", "0, 0, 0", "0, 0, 0"]);

    const loupe = () => page.$eval("#loupes canvas", (canvas) => canvas.toDataURL());
    const wide = await loupe();
    await page.keyboard.press("+");
    assert.notEqual(await loupe(), wide);
    await page.click("#picture");
    await pointAt(page, 400, 300);
    assert.deepEqual(await values(), changed);
  }));

test("blame is outlined on the picture", () =>
  withReport("unzipped", async (page) => {
    assert.match(await page.textContent("#blame"), /43264 pixels on geometry 13, .*material 11: flush at byte 376/);
    const outline = page.locator("#marks rect");
    assert.deepEqual([await outline.getAttribute("x"), await outline.getAttribute("width")], ["311", "210"]);
    await page.keyboard.press("b");
    assert.equal(await outline.count(), 0);
    await page.hover("#blame li");
    assert.equal(await outline.count(), 1);
  }));

test("the timeline, the keys and the filter move between frames and captures", () =>
  withReport("unzipped", async (page) => {
    const cells = await page.$$eval("#timeline i", (all) => all.map((cell) => cell.style.opacity));
    assert.deepEqual(cells, ["0", "1", "0", "1"]);
    await page.click("#timeline button[title='frame 3']");
    await ready(page);
    assert.deepEqual(await shown(page, 416, 256), [255, 0, 102]);
    await page.reload();
    assert.match(await page.textContent("#frame-headline"), /^Frame 3/);
    await page.keyboard.press("p");
    assert.match(await page.textContent("#frame-headline"), /^Frame 1/);

    await page.keyboard.press("j");
    await ready(page);
    assert.match(await page.textContent("#frame-facts"), /--baseline/);
    assert.ok(await page.isDisabled("[data-mode=diff]"));
    await page.keyboard.press("j");
    assert.ok(await page.isHidden("#finding"));
    await page.locator("#filter").pressSequentially("UNST");
    assert.equal(await page.locator("#subjects button:visible").count(), 1);
  }));

test("it follows the system's dark theme, and can leave it", () => {
  const drive = async (page) => {
    const background = () => page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    assert.equal(await background(), "rgb(20, 23, 28)");
    await screenshot(page, "report-dark");
    await page.click("#theme");
    assert.equal(await background(), "rgb(255, 255, 255)");
  };
  return withReport("unzipped", drive, { colorScheme: "dark" });
});

test("two captures show the fields that differ", () =>
  withReport("fields", async (page) => {
    const row = ["material 11", "diffuse", "[1.0, 0.0, 0.0]", "[1.0, 0.0, 1.0]"];
    assert.deepEqual(await page.locator("#fields td").allTextContents(), row);
    await screenshot(page, "report-fields");
  }));
