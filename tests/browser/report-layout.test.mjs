// Finding one's way in a report of many results: by keyboard, and on a phone.

import assert from "node:assert/strict";
import path from "node:path";
import { after, before, test } from "node:test";
import { PHONE, audit, brokenWords, closeBrowser, focused, isInWindow, lists, press, scratchFolder, shell } from "./browser.mjs";
import { blues, commit, paint, record, save, square } from "./captures.mjs";
import { ready, withReportIn } from "./reports.mjs";

const folder = scratchFolder();
const report = path.join(folder, "report");
const names = Array.from({ length: 50 }, (_, index) => `mission-${10 + index}`);

before(() => {
  for (const name of names) save(folder, `captures/${name}.raw.bin`, blues(0, 0));
  shell(folder, 0, "vpxm bless --ss 1");
  for (const name of names.slice(0, 2)) save(folder, `captures/${name}.raw.bin`, blues(1, 1), record(77, 1));
  shell(folder, 1, "vpxm check --out report");
});
after(closeBrowser);

test("the list of results is one stop for Tab, and the arrows move within it", () =>
  withReportIn(report, async (page) => {
    await ready(page, 0);
    await press(page, "Tab", "Tab", "Tab");
    assert.equal(await focused(page), "failedmission-10");
    await press(page, "ArrowDown", "Enter");
    await lists(page, "#name", ["mission-11"]);
    await press(page, "Tab");
    assert.ok(await page.evaluate(() => Boolean(document.activeElement.closest("main"))));

    await page.fill("#filter", "-4");
    await press(page, "Tab");
    assert.equal(await focused(page), "passedmission-40");
  }));

test("another result opens at its top", () => {
  const drive = async (page) => {
    for (const move of [() => press(page, "j"), () => page.click("#subjects >> text=mission-10")]) {
      await ready(page, 0);
      await page.evaluate(() => scrollTo(0, 200));
      assert.equal(await page.evaluate(() => scrollY), 200);
      await move();
      assert.equal(await page.evaluate(() => scrollY), 0);
    }
  };
  return withReportIn(report, drive, { viewport: { width: 1280, height: 400 } });
});

test("on a phone the picture opens in sight, and tables keep their words whole", async () => {
  const drive = async (page) => {
    await ready(page, 0);
    assert.ok(await isInWindow(page, "#picture"));
    await page.tap("#subjects >> text=mission-11");
    await lists(page, "#name", ["mission-11"]);
    assert.ok(await isInWindow(page, "#picture"));
  };
  await withReportIn(report, drive, PHONE);

  for (const [name, red] of [["old.bin", 0.123456], ["new.bin", 0.987654]]) {
    save(folder, name, square(1234567890, 25, -130), paint(1234567890, red, 0.234567, 0.345678), commit());
  }
  shell(folder, 1, "vpxm diff old.bin new.bin --out fields");
  await withReportIn(path.join(folder, "fields"), async (page) => {
    await lists(page, "#fields td:first-child", ["material 1234567890"]);
    assert.deepEqual(await brokenWords(page, "table"), []);
    await audit(page, "report-fields");
  }, PHONE);
});
