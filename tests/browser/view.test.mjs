// Drives `vpxm view` as a person would.

import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { screenshot } from "./browser.mjs";
import { shows, withViewer } from "./viewer.mjs";

const ARENA = fileURLToPath(new URL("../../captures/arena.raw.bin", import.meta.url));
const PLAIN = ["--ss", "1", "--gamma", "linear"];
const CENTRE = [416, 256];

const folder = mkdtempSync(path.join(tmpdir(), "vpxm-view-"));
after(() => rmSync(folder, { recursive: true }));

// Rel4.10 records, written here so that the pixels can be known without our own encoder.
const floats = (...values) => [...new Uint32Array(new Float32Array(values).buffer)];
const zeros = (count) => Array(count).fill(0);
const record = (action, ...words) => Buffer.from(new Uint32Array([0x4d585056, 4 + 4 * words.length, action, ...words]).buffer);
const paint = (material, ...rgb) => record(3, material, 11, ...zeros(10), ...floats(...rgb), ...zeros(8));

/** Material NAME, geogroup NAME + 1 and geometry NAME + 2. */
function square(name, size, z) {
  return [
    record(3, name + 1, 9, ...zeros(14), name, 0, 0, 0),
    record(1, 10, name + 2),
    record(23, name + 2, 0, 4, 3, 1, 1, 5, 4, ...floats(1)),
    record(23, ...floats(-size, -size, z, size, -size, z, size, size, z, -size, size, z)),
    record(25, name + 2, 1, 5, 0),
    record(25, 0, 1, 2, 3, 0),
    record(11, name + 1, name + 2),
  ];
}

/** A small square whose red is the frame's number, before a large blue one. */
const opening = () => Buffer.concat([...square(10, 2, -20), ...square(20, 20, -60), paint(20, 0, 0, 1)]);
const frames = (first, count) =>
  Buffer.concat(zeros(count).flatMap((_, index) => [paint(10, (first + index) / 255, 1, 0), record(9, 0)]));

function save(name, ...parts) {
  writeFileSync(path.join(folder, name), Buffer.concat(parts));
  return path.join(folder, name);
}

/** Waits for a pixel of the canvas to have a colour. */
function hasColour(page, [x, y], rgb) {
  const matches = ([x, y, rgb]) => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(document.getElementById("picture"), -x, -y);
    return context.getImageData(0, 0, 1, 1).data.slice(0, 3).join() === rgb.join();
  };
  return page.waitForFunction(matches, [x, y, rgb]);
}

async function screenPoint(page, [x, y]) {
  const box = await page.locator("#picture").boundingBox();
  return [box.x + ((x + 0.5) * box.width) / 832, box.y + ((y + 0.5) * box.height) / 512];
}

const says = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const frameOnCanvas = async (page) => Number(await page.getAttribute("#picture", "data-frame"));
const squares = save("squares.raw.bin", opening(), frames(0, 250));

test("scrubbing, stepping and playing show the right frames", () =>
  withViewer([squares, ...PLAIN], async (page) => {
    await says(page, "#progress", "250 frames");
    for (const frame of [200, 17, 249]) {
      await page.locator("#scrub").fill(String(frame));
      await hasColour(page, CENTRE, [frame, 255, 0]);
    }
    for (const [key, frame] of [["ArrowLeft", 248], ["Shift+ArrowLeft", 188], ["Home", 0], ["ArrowRight", 1]]) {
      await page.keyboard.press(key);
      await hasColour(page, CENTRE, [frame, 255, 0]);
    }
    await page.keyboard.press("Space");
    await page.waitForFunction(() => document.getElementById("picture").dataset.frame > 20);
    await page.click("#play");
    await says(page, "#play", "Play");
    const paused = Number(await page.inputValue("#number"));
    await hasColour(page, CENTRE, [paused, 255, 0]);

    await page.fill("#number", "230");
    await page.click("#play");
    await shows(page, 249);
    await says(page, "#play", "Play");
    await page.waitForURL(/frame=249/);
    await page.reload();
    await hasColour(page, CENTRE, [249, 255, 0]);
  }));

test("a click names the nodes, which lead to their records and can be hidden", () =>
  withViewer([squares, ...PLAIN], async (page) => {
    await says(page, "#progress", "250 frames");
    await page.locator("#scrub").fill("100");
    await shows(page, 100);
    await page.mouse.click(...(await screenPoint(page, CENTRE)));
    await says(page, "#pick", "Pixel 416,256 of frame 100");
    const summaries = await page.locator("#pick summary").allTextContents();
    assert.deepEqual(summaries, ["geometry 12 · depth 20 · 1 of 1 samples", "geometry 22 · depth 60 · hidden"]);

    await page.selectOption("#samples", "4");
    await says(page, "#pick summary", "16 of 16 samples");

    const flush = opening().length + frames(0, 100).length;
    await page.click(`#pick >> text=flush @${flush}`);
    await says(page, "#records .chosen", new RegExp(`@${flush}flush`));
    await page.click("#records .chosen >> text=#10");
    await says(page, "#node", "material 10");
    await says(page, "#node", "Shows in");
    await page.click("#node >> text=Hide");
    await hasColour(page, CENTRE, [0, 0, 255]);
    await says(page, "#node", "left out by hiding");
    await page.click("#filters button");
    await hasColour(page, CENTRE, [100, 255, 0]);

    await page.locator("#tree li", { hasText: "geogroup" }).locator(".twisty").click();
    await page.locator("#tree li li", { hasText: "geogroup 21" }).locator(".twisty").click();
    await page.click("#tree >> text=geometry 22");
    await says(page, "#node", "hidden by geometry 12");
  }));

test("the camera flies and turns the way that it is told, and debug modes switch", () =>
  withViewer([squares, ...PLAIN], async (page) => {
    const [green, blue] = [[0, 255, 0], [0, 0, 255]];
    const eye = async () => (await page.textContent("#hint")).match(/--eye (\S+)/)[1].split(",").map(Number);
    await hasColour(page, CENTRE, green);
    await page.keyboard.press("2");
    await hasColour(page, CENTRE, [255, 255, 255]);
    await page.click("text=Shaded");

    // Turning right moves the small square to the left.
    const [x, y] = await screenPoint(page, CENTRE);
    await page.keyboard.press("f");
    await says(page, "#hint", "--eye 0,0,0");
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x + 50, y, { steps: 5 });
    await page.mouse.up();
    await hasColour(page, [306, 256], green);
    await hasColour(page, CENTRE, blue);
    await page.keyboard.press("f");
    await hasColour(page, CENTRE, green);

    // The board mirrors x, so the right of the picture is -x.
    for (const [key, axis, sign] of [["d", 0, -1], ["s", 2, 1], ["e", 1, 1]]) {
      await page.keyboard.down(key);
      await page.waitForFunction(
        (axis) => Math.abs(document.getElementById("hint").textContent.split(" ")[1].split(",")[axis]) > 4,
        axis,
      );
      await page.keyboard.up(key);
      assert.equal(Math.sign((await eye())[axis]), sign, key);
    }
    await page.click("#fly");
    await hasColour(page, CENTRE, green);
  }));

test("--follow keeps up with a growing file, and starts over when it is truncated", () => {
  const file = save("growing.raw.bin");
  return withViewer([file, "--follow", ...PLAIN], async (page) => {
    await says(page, "#progress", "0 frames");
    const later = frames(10, 30);
    appendFileSync(file, Buffer.concat([opening(), frames(0, 10), later.subarray(0, 50)]));
    await hasColour(page, CENTRE, [9, 255, 0]);
    appendFileSync(file, later.subarray(50));
    await hasColour(page, CENTRE, [39, 255, 0]);
    assert.ok(await page.isHidden("#problem"));

    await page.keyboard.press("Home");
    appendFileSync(file, frames(40, 5));
    await says(page, "#progress", "45 frames");
    await shows(page, 0);
    await page.click("#live");
    await shows(page, 44);

    writeFileSync(file, Buffer.concat([opening(), frames(200, 3)]));
    await hasColour(page, CENTRE, [202, 255, 0]);
    assert.equal(await frameOnCanvas(page), 2);
  });
});

test("damage is shown beside the frames before it, and names stay text", () => {
  const name = process.platform === "win32" ? "a&amp;b" : "<img src=x onerror=alert(1)>&";
  const file = save(name, opening(), frames(0, 5), Buffer.from("<b>this is no record</b>"));
  return withViewer([file, ...PLAIN], async (page) => {
    await says(page, "#problem", "<b>this is no record");
    assert.equal(await page.textContent("#name"), file);
    await page.keyboard.press("End");
    await hasColour(page, CENTRE, [4, 255, 0]);
  });
});

test("saving a profile redraws the frame, and an error in it shows on the page", () => {
  const capture = save("unknown.raw.bin", opening(), record(77, 1), frames(0, 9));
  const [own, base, draft] = ["own.toml", "base.toml", "draft"].map((name) => path.join(folder, name));
  writeFileSync(own, "extends = 'base.toml'\n");
  writeFileSync(base, "extends = 'rel410'\n");
  return withViewer([capture, "--profile", own, ...PLAIN], async (page) => {
    await says(page, "#progress", "9 frames");
    await page.locator("#scrub").fill("7");
    await hasColour(page, CENTRE, [7, 255, 0]);
    await page.click("#diagnostics");
    await says(page, "#capture", "action 77");

    writeFileSync(own, "extends = 'base.toml'\n\n'<b>' = 1\n");
    await says(page, "#problem", /own\.toml: line 3: .*<b>/);
    await hasColour(page, CENTRE, [7, 255, 0]);
    await screenshot(page, "view-profile-error");

    writeFileSync(own, "extends = 'base.toml'\n[actions.77]\nop = 'ignore'\n");
    await page.waitForSelector("#problem", { state: "hidden" });
    await page.locator("#capture", { hasText: "action 77" }).waitFor({ state: "detached" });

    // The file that it extends, saved by rename. The colour is now read a word early.
    writeFileSync(draft, "extends = 'rel410'\n[types.11]\nwords.diffuse = 11\n");
    renameSync(draft, base);
    await hasColour(page, CENTRE, [0, 7, 255]);
  });
});

test("the arena can be picked, browsed and saved, in light and dark", () =>
  withViewer(
    [path.relative(".", ARENA)],
    async (page) => {
      await says(page, "#progress", /\d{2,} frames · profile baked1$/);
      await page.locator("#scrub").fill("2");
      await shows(page, 2);
      await page.mouse.click(...(await screenPoint(page, [580, 240])));
      await says(page, "#pick .facts", "dcs");
      await screenshot(page, "view-pick");

      await page.locator("#pick .facts b button", { hasText: "dcs" }).first().click();
      await says(page, "#node", "Shows in");
      await page.locator("#tree li", { hasText: "dcs" }).first().locator(".twisty").click();
      await page.waitForSelector("#tree li li");
      await page.keyboard.press("t");
      await page.keyboard.press("6");
      await page.waitForSelector("#cover");
      assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(255, 255, 255)");
      await screenshot(page, "view-nodes");

      await page.keyboard.press("ArrowRight");
      await page.click("#tabs >> text=Records");
      await says(page, "#records", "Frame 3:");
      await shows(page, 3);
      await screenshot(page, "view-records");

      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
      assert.equal(download.suggestedFilename(), "000003.png");
      assert.equal(readFileSync(await download.path()).toString("latin1", 1, 4), "PNG");
    },
    { colorScheme: "dark" },
  ));
