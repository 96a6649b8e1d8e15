// Drives the pages of `vpxm check` and `vpxm diff`, opened from disk as they are from a CI artifact.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, readdirSync, rmSync, truncateSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { audit, closeBrowser, copied, drag, eventually, focused, hasColour, lists, press, says } from "./browser.mjs";
import { scratchFolder, screenPoint, shell, tabTo, texts, withPage } from "./browser.mjs";
import { CENTRE, blues, commit, paint, png, save, square } from "./captures.mjs";
import { pageOf, ready, values, withReportIn } from "./reports.mjs";

const MARKUP = "<img src=x onerror=alert(1)>&  'two spaces'";
const [RED, CHANGED] = [[255, 0, 0], [255, 0, 51]];
const folder = scratchFolder();
const address = (name, hash = "") => pageOf(path.resolve(folder, name)) + hash;
const capture = (name, ...parts) => save(folder, `captures/${name}.raw.bin`, ...parts);

before(() => {
  for (const name of [MARKUP, "alike", "unstored"]) capture(name, blues(0, 0, 0, 0));
  shell(folder, 0, "vpxm bless --gamma linear && vpxm bless unstored --keys 0");
  capture(MARKUP, blues(0, 0.2, 0, 0.4));
  capture("unstored", blues(0, 0, 1, 1));
  shell(folder, 1, "vpxm check --out written");
  shell(folder, 0, "python3 -m zipfile -c report.zip written && python3 -m zipfile -e report.zip 'un zipped #1'");
  rmSync(path.join(folder, "written"), { recursive: true });
});
after(closeBrowser);
const UNZIPPED = "un zipped #1/written";

const withReport = (name, ...rest) => withReportIn(path.resolve(folder, name), ...rest);
const timeline = (page) => page.$$eval("#timeline i", (all) => all.map((stretch) => stretch.title));

async function clickTimeline(page, share) {
  const { width } = await page.locator("#timeline").boundingBox();
  await page.click("#timeline", { position: { x: share * width, y: 9 } });
}

test("from an unzipped folder, the worst comes first and its name stays text", () =>
  withReport(UNZIPPED, async (page) => {
    await ready(page, 1);
    await lists(page, "#subjects a", [`failed${MARKUP}`, "failedunstored", "passedalike"]);
    assert.equal(await page.innerText("#name"), MARKUP);
    assert.equal(await page.locator("img").count(), 0);
    await says(page, "#facts", "the capture's bytes changed");
    await press(page, "d");
    await audit(page, "report");
    await press(page, "t");
    assert.equal(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor), "rgb(23, 27, 33)");
  }));

test("flip, swipe and diff show what they say", () =>
  withReport(UNZIPPED, async (page) => {
    await hasColour(page, CENTRE, CHANGED);
    await press(page, "f");
    await lists(page, "#showing", ["expected"]);
    await hasColour(page, CENTRE, RED);

    await press(page, "s");
    await hasColour(page, [400, 256], RED);
    await hasColour(page, [430, 256], CHANGED);
    await drag(page, CENTRE, [480, 256]);
    await hasColour(page, [430, 256], RED);
    await page.locator("#split").fill("0");
    await hasColour(page, [400, 256], CHANGED);

    await lists(page, "#legend", []);
    await page.click("#diff");
    await hasColour(page, CENTRE, [255, 184, 40]);
    await hasColour(page, [308, 256], [0, 230, 230]);
    await says(page, "#legend", "changed, by 1 to 255");
    assert.equal(await page.$eval(".chip.region", (chip) => getComputedStyle(chip).borderColor), "rgb(0, 230, 230)");
  }));

test("swipe follows a finger", () => {
  const drive = async (page) => {
    await ready(page, 1);
    await page.tap("#swipe");
    const input = await page.context().newCDPSession(page);
    for (let x = 416; x < 800; x += 30) {
      const [left, top] = await screenPoint(page, [x, 256]);
      await input.send("Input.dispatchTouchEvent", { type: x === 416 ? "touchStart" : "touchMove", touchPoints: [{ x: left, y: top }] });
    }
    await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await lists(page, "#split", ["93"]);
  };
  return withReport(UNZIPPED, drive, { hasTouch: true, isMobile: true, viewport: { width: 390, height: 844 } });
});

test("the loupes give both values of the marked pixel", () =>
  withReport(UNZIPPED, async (page) => {
    await values(page, "255, 0, 0", "255, 0, 51", "0, 0, 51");
    await lists(page, "#position", ["312,152"]);
    await press(page, "ArrowLeft");
    await values(page, "0, 0, 0", "0, 0, 0", "0, 0, 0");
    const [x, y] = await screenPoint(page, [311, 152]);
    const marker = await page.locator("#marker").boundingBox();
    assert.ok(Math.hypot(marker.x + marker.width / 2 - x, marker.y + marker.height / 2 - y) < 1);

    const loupe = () => page.$eval("#loupes canvas", (canvas) => canvas.toDataURL());
    const wide = await loupe();
    await press(page, "+");
    assert.notEqual(await loupe(), wide);
    await page.click("#picture");
    await page.mouse.move(...(await screenPoint(page, [400, 300])));
    await values(page, "255, 0, 0", "255, 0, 51", "0, 0, 51");
  }));

test("alpha and 16-bit values read as the files have them", async () => {
  const pairs = {
    alpha: [8, [200, 100, 50, 10], [201, 100, 50, 0], ["200, 100, 50, 10", "201, 100, 50, 0", "1, 0, 0, -10"]],
    deep: [16, [1000, 2, 3, 65535], [1001, 2, 3, 65535], ["1000, 2, 3 of 65535", "1001, 2, 3 of 65535", "1, 0, 0 of 65535"]],
  };
  for (const [name, [bits, expected, actual, wanted]] of Object.entries(pairs)) {
    save(folder, "a.png", png(8, bits, expected));
    save(folder, "b.png", png(8, bits, actual));
    shell(folder, 1, `vpxm diff a.png b.png --out ${name}`);
    await withReport(name, (page) => values(page, ...wanted));
  }
});

test("every changed material leads, with its outline, and a cut list says so", () => {
  const large = [0, 1, 2, 3, 4, 5, 6, 7].map((n) => square(1, 5, -130, { x: 12 * n - 42, geogroup: 10 + 2 * n }));
  const scene = (red) => [...large, square(50, 1, -130, { y: 40 }), paint(1, red, 1, 0), paint(50, red, 0, 1), commit()];
  save(folder, "old.bin", ...scene(0));
  save(folder, "new.bin", ...scene(1));
  shell(folder, 1, "vpxm diff old.bin new.bin --out materials");
  return withReport("materials", async (page) => {
    await ready(page, 0);
    await lists(page, "#facts a", ["material 1", "material 50"]);
    await says(page, "#blame > li > details > summary", /^\d\d\d? pixels on material 50$/);
    await lists(page, "#fields td:first-child", ["material 1", "material 50"]);
    await page.click("#blame summary");
    await says(page, "#blame p", "and 2 smaller surfaces");
    await says(page, "#blame p", /^flush at byte \d+$/);

    await page.click("#outline");
    await lists(page, "#outlines .outline", []);
    await page.hover("#blame li:last-child summary");
    const [box, [x, y]] = [await page.locator("#outlines .outline").boundingBox(), await screenPoint(page, [416, 90])];
    assert.ok(box.width < 20 && Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) < 3, JSON.stringify([box, x, y]));
  });
});

test("frames that were never compared are not green", () => {
  const own = scratchFolder();
  save(own, "captures/a.raw.bin", blues(0, 0, 0, 0));
  shell(own, 0, "vpxm bless && vpxm check --shard 1/2 --out 1 && vpxm check --shard 2/2 --out 2 && vpxm merge 1 2 --out merged");
  shell(own, 0, "vpxm diff captures/a.raw.bin captures/a.raw.bin --frames 2-3 --out chosen");
  save(own, "captures/a.raw.bin", blues(0, 0), Buffer.from("this is no record"));
  shell(own, 2, "vpxm check --out damaged");
  const wanted = {
    1: ["frame 0: passed", "frame 1: not compared", "frame 2: passed", "frame 3: not compared"],
    merged: ["frames 0-3: passed"],
    chosen: ["frames 0-1: not compared", "frames 2-3: passed"],
    damaged: ["frames 0-1: passed", "frames 2-3: not compared"],
  };
  return withPage(async (page) => {
    for (const [name, stretches] of Object.entries(wanted)) {
      await page.goto(address(path.join(own, name)));
      await eventually(async () => assert.deepEqual(await timeline(page), stretches, name));
    }
    await says(page, "#tally", "2 frames not compared");
    await clickTimeline(page, 0.9);
    await says(page, "#frame-headline", "Frame 3 was not compared");
  });
});

test("a failing frame with no stored picture says so, with the right advice", () =>
  withReport(UNZIPPED, async (page) => {
    await press(page, "j");
    await ready(page, 2);
    await says(page, "#frame-notes", "vpxm diff OLD NEW");
    await values(page, "255, 0, 255");
    assert.doesNotMatch(await page.innerText("main"), /Difference|--baseline/);
    assert.ok(await page.isDisabled("#diff"));
    assert.doesNotMatch(await page.innerText("main"), /`/);

    await clickTimeline(page, 0.9);
    await says(page, "#frame-headline", "Frame 3 differs. This report has no picture of it");
    await says(page, "#frame-notes", "vpxm diff OLD NEW");
    assert.ok(await page.isHidden("#picture"));
    await page.click("#frame-notes a");
    await ready(page, 2);
  }));

test("a view that a frame lacks cannot be chosen by its key", () =>
  withReport(UNZIPPED, async (page) => {
    for (const key of ["d", "s", "f"]) {
      await press(page, "j");
      await ready(page, 2);
      await press(page, key, "k");
      await ready(page, 1);
      await lists(page, "#showing", ["actual"]);
    }
  }));

test("no picture stays under another frame's heading", () => {
  const images = path.join(folder, "holed", "images");
  cpSync(path.join(folder, UNZIPPED), path.dirname(images), { recursive: true });
  const script = (ending) => path.join(images, readdirSync(images).find((name) => name.endsWith(ending)));
  rmSync(script("000003.js"));
  truncateSync(script("000002.js"), 100);
  const drive = async (page) => {
    await ready(page, 1);
    const atOnce = await page.evaluate(() => {
      document.querySelector("#findings a:last-child").click();
      const alpha = document.getElementById("picture").getContext("2d").getImageData(416, 256, 1, 1).data[3];
      return [document.getElementById("no-picture").innerText, alpha, document.getElementById("loupes").checkVisibility()];
    });
    assert.deepEqual(atOnce, ["Loading the pictures", 0, false]);
    await says(page, "#no-picture", "Unzip the whole report");
    await press(page, "j");
    await says(page, "#no-picture", "is damaged");
    await press(page, "k");
    await hasColour(page, CENTRE, CHANGED);
  };
  return withReport("holed", drive, { excused: /ERR_FILE_NOT_FOUND|SyntaxError/ });
});

test("every command runs as it is copied", async () => {
  // Like most renderers, this one does not make its folder.
  const renderer = `--renderer 'sh -c "test -d \\"$1\\" && vpxm render \\"$0\\" --frames all -o \\"$1\\"" {capture} {out}'`;
  for (const options of ["", renderer]) {
    const own = scratchFolder();
    for (const name of [MARKUP, "-cut", "orphan"]) save(own, `captures/${name}.raw.bin`, blues(0, 0, 0));
    shell(own, 0, `vpxm bless ${options}`);
    save(own, `captures/${MARKUP}.raw.bin`, blues(0, 1, 0));
    save(own, "captures/-cut.raw.bin", blues(0, 0, 0).subarray(0, -5));
    save(own, "captures/new.raw.bin", blues(1));
    rmSync(path.join(own, "captures/orphan.raw.bin"));
    shell(own, 1, `vpxm check --out report ${options}`);
    await withReport(path.join(own, "report"), async (page) => {
      await ready(page, 1);
      const reproduce = await copied(page, "#frame-facts");
      assert.equal(await page.innerText("#frame-facts code"), reproduce);
      shell(own, 0, reproduce);
      shell(own, 0, reproduce);
      const drawn = options ? "frames/000001.png" : "frame-1.png";
      shell(own, 0, `vpxm diff ${drawn} report/${await page.getAttribute("#frame-facts >> text=actual", "href")}`);
      for (const link of await page.locator("#subjects a").all()) {
        await link.click();
        shell(own, 0, await copied(page, "#facts"));
      }
    });
    shell(own, 0, `vpxm check ${options}`);
    assert.ok(!existsSync(path.join(own, "golden/orphan")));
  }
});

test("the address names what is shown, and Back, Forward and editing it all work", () =>
  withReport(UNZIPPED, async (page) => {
    await ready(page, 1);
    await press(page, "n", "d", "ArrowRight");
    await ready(page, 3);
    await eventually(() => assert.match(page.url(), /#capture=%3Cimg.*&frame=3&.*view=diff$/));
    const link = new URL(page.url()).hash;

    await page.fill("#filter", "UNST");
    await lists(page, "#subjects a", ["failedunstored"]);
    await page.click("#subjects a:visible");
    await page.click("#frame-facts >> text=actual");
    await page.waitForURL(/png$/);
    await page.goBack();
    await lists(page, "#name, #filter", ["UNST", "unstored"]);
    await page.goBack();
    await ready(page, 3);
    await page.goForward();
    await ready(page, 2);
    await page.fill("#filter", "nothing");
    await says(page, "#no-match", "No name has “nothing”");

    await page.evaluate(() => (location.hash = "capture=alike&frame=2&view=nonsense"));
    await says(page, "#frame-headline", "Frame 2 passed");
    await page.evaluate(() => (location.hash = "capture=gone"));
    await says(page, "h2", "gone is not in this report");
    assert.ok(await page.isHidden("#picture"));

    // In another run this capture is no longer the worst.
    const later = scratchFolder();
    for (const name of ["captures", "golden"]) cpSync(path.join(folder, name), path.join(later, name), { recursive: true });
    save(later, "captures/alike.raw.bin", readFileSync(path.join(folder, "captures/alike.raw.bin")), Buffer.from("this is no record"));
    shell(later, 2, "vpxm check --out report");
    await page.goto(address(path.join(later, "report"), link));
    await ready(page, 3);
    await lists(page, "#name, #showing", [MARKUP, "diff"]);
    assert.equal((await texts(page, "#subjects a"))[0], "erroralike");
  }));

test("a review can be done by keyboard alone", () =>
  withReport(UNZIPPED, async (page) => {
    await ready(page, 1);
    for (const key of ["PageDown", "Space"]) {
      await page.reload();
      await ready(page, 1);
      await page.evaluate(() => scrollTo(0, 0));
      await press(page, key);
      await page.waitForFunction(() => scrollY > 0);
    }
    await press(page, "/");
    await page.keyboard.type("uns\n");
    await ready(page, 2);
    await press(page, "/");
    await page.keyboard.type("img\n");
    await ready(page, 1);
    await tabTo(page, "Copy");
    await press(page, "Enter");
    await eventually(async () => assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^vpxm bless /));
    await tabTo(page, "3");
    await press(page, "Enter");
    await ready(page, 3);
    assert.equal(await focused(page), "3");
    await tabTo(page, "Swipe S");
    await press(page, "Space");
    await tabTo(page, "Swipe position");
    await press(page, "End");
    await hasColour(page, [500, 256], RED);
    await press(page, "b");
    await tabTo(page, "43264 pixels on material 11");
    await lists(page, "#outlines .outline", [""]);
    await page.focus("#position");
    await press(page, "ControlOrMeta+a");
    await page.keyboard.type("400 300\n");
    await values(page, "255, 0, 0", "255, 0, 102", "0, 0, 102");
  }));
