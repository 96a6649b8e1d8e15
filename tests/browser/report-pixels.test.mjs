// What a report marks on a picture, and what it says of the pixels and frames that it has not marked.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { audit, closeBrowser, eventually, hasColour, lists, press, says, scratchFolder, screenPoint, shell, texts } from "./browser.mjs";
import { commit, paint, png, save, square } from "./captures.mjs";
import { ready, values, withReportIn } from "./reports.mjs";

after(closeBrowser);

/** Runs `drive(page)` on the report of a diff of two files. */
function withDiff([old, current], options, drive) {
  const folder = scratchFolder();
  const ending = old.includes("PNG") ? "png" : "bin";
  save(folder, `old.${ending}`, old);
  save(folder, `new.${ending}`, current);
  shell(folder, 1, `vpxm diff old.${ending} new.${ending} --out report ${options}`);
  return withReportIn(path.join(folder, "report"), drive);
}

/** Forty small squares, far apart. At a depth of 130 a unit is 4.16 pixels, and x is mirrored. */
const spots = Array.from({ length: 40 }, (_, n) => ({ x: 22 * (n % 8) - 77, y: 22 * Math.floor(n / 8) - 44 }));
const pixelOf = ({ x, y }) => [Math.round(416 - 4.16 * x), Math.round(256 - 4.16 * y)];

/** Two captures, between which every spot changes its colour. */
const recoloured = (materialOf) =>
  [0, 1].map((red) => Buffer.concat([...spots.flatMap((spot, n) => [square(materialOf(n), 1, -130, { ...spot, geogroup: 100 + 2 * n }), paint(materialOf(n), red, 1, 0)]), commit()]));

async function outlinedSpots(page) {
  const points = [];
  for (const spot of spots) points.push(await screenPoint(page, pixelOf(spot)));
  const boxes = await page.$$eval("#outlines .outline", (all) => all.map((it) => it.getBoundingClientRect().toJSON()));
  const isOutlined = ([x, y]) => boxes.some(({ left, top, right, bottom }) => left < x && x < right && top < y && y < bottom);
  return [...spots.keys()].filter((n) => isOutlined(points[n]));
}

test("every changed pixel is outlined, however many regions and materials there are", async () => {
  for (const materialOf of [() => 1, (n) => 1 + n]) {
    await withDiff(recoloured(materialOf), "", async (page) => {
      await ready(page, 0);
      assert.deepEqual(await outlinedSpots(page), [...spots.keys()]);
    });
  }
});

test("a material's link singles it out, until Esc", () =>
  withDiff(recoloured((n) => (n === 27 ? 2 : 1)), "--gamma linear", async (page) => {
    await ready(page, 0);
    await page.click("#facts >> text=material 2");
    await lists(page, "#outlines .outline", [""]);
    assert.deepEqual(await outlinedSpots(page), [27]);
    await says(page, "#blame [aria-current=true] summary", "on material 2");
    const pointed = (await texts(page, "#position"))[0].split(",");
    assert.ok(pixelOf(spots[27]).every((value, axis) => Math.abs(value - pointed[axis]) < 6), `${pointed}`);
    await audit(page, "report-material");

    await page.reload();
    await lists(page, "#outlines .outline", [""]);
    await press(page, "Escape");
    await eventually(async () => assert.ok((await outlinedSpots(page)).length > 30));
  }));

test("the tolerance in force is told, and what it forgives is not painted as unchanged", () => {
  const edge = (x, at) => (x < at ? 0 : 200);
  const old = png(64, 8, (x) => [edge(x, 50), 0, 0, 255]);
  const changes = { "8,8": 250, "4,4": 90, "30,30": 90, "40,40": 2 };
  const current = png(64, 8, (x, y) => [edge(x, 51), changes[`${x},${y}`] ?? 0, 0, 255]);
  return withDiff([old, current], "--max-delta 2 --forgive-edges --ignore 6,6,12,12", async (page) => {
    await ready(page, 0);
    await says(page, "#facts dd", /--max-delta 2.*--forgive-edges.*--ignore 6,6,12,12/);
    await values(page, "0, 0, 0", "0, 90, 0", "0, 90, 0");
    const [[x, y], box] = [await screenPoint(page, [11.5, 11.5]), await page.locator(".ignored-box").boundingBox()];
    assert.ok(Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) < 2);

    await press(page, "d");
    await says(page, "#legend", "ignored");
    await hasColour(page, [14, 12], [170, 120, 220]);
    await hasColour(page, [40, 40], [60, 110, 220]);
    await hasColour(page, [50, 20], [60, 110, 220]);
    await page.fill("#position", "8,8");
    await press(page, "Enter");
    await says(page, "#loupes p", "0, 250, 0 (ignored here)");
    await audit(page, "report-tolerance");
  });
});

test("a PNG's orientation and colour chunks change neither the picture nor its values", () => {
  const turned = Buffer.from("4d4d002a00000008000101120003000000010006000000000000", "hex");
  const extras = { eXIf: turned, gAMA: Buffer.from([0, 1, 134, 160]), cICP: Buffer.from([9, 16, 0, 1]) };
  const files = [0, 90].map((blue) => png(8, 8, (x, y) => [20 * x, 20 * y, x === 6 && y === 1 ? blue : 0, 255], extras));
  return withDiff(files, "", async (page) => {
    await values(page, "120, 20, 0", "120, 20, 90", "0, 0, 90");
    await lists(page, "#position", ["6,1"]);
    await hasColour(page, [6, 1], [120, 20, 90]);
  });
});

test("a material that changed only in frames that are not shown is named, and --pictures is advised only where it helps", async () => {
  const own = scratchFolder();
  const capture = (isChanged) => {
    const frame = (n) => [paint(1, Number(isChanged && n !== 2), 1, 0), paint(5, Number(isChanged && n === 2), 1, 0), commit()];
    save(own, "captures/a.raw.bin", square(1, 20, -130), square(5, 1, -130, { x: 50 }), ...[0, 1, 2, 3].flatMap(frame));
  };
  capture(false);
  shell(own, 0, "vpxm bless --keys 0-2");
  capture(true);
  shell(own, 1, "vpxm check --pictures 1 --out report");
  await withReportIn(path.join(own, "report"), async (page) => {
    await ready(page, 0);
    await lists(page, "#facts a", ["material 1"]);
    await says(page, "#facts dd", "material 5 in frame 2");
    await says(page, "#facts dd", /^frame 3, for want of a picture/);
    const notesOn = async (frame) => {
      await page.evaluate((frame) => (location.hash = `frame=${frame}`), frame);
      await says(page, "#frame-headline", `Frame ${frame} differs`);
      return page.innerText("main");
    };
    assert.match(await notesOn(2), /--pictures N/);
    assert.doesNotMatch(await page.innerText("#frame-notes"), /no stored picture/);
    assert.doesNotMatch(await notesOn(3), /--pictures N/);
    await says(page, "#frame-notes", "vpxm diff OLD NEW");
  });
});
