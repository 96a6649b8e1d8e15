// The reports with which a change is accepted, and the accepted change reviewed.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { audit, closeBrowser, hasColour, lists, press, says, scratchFolder, shell } from "./browser.mjs";
import { CENTRE, blues, save } from "./captures.mjs";
import { ready, values, withReportIn } from "./reports.mjs";

after(closeBrowser);

test("a capture with no goldens is shown, and the page's command accepts it from the report", () => {
  const folder = scratchFolder();
  save(folder, "captures/old.raw.bin", blues(0));
  shell(folder, 0, "vpxm bless");
  save(folder, "captures/new.raw.bin", blues(1, 0, 1));
  shell(folder, 1, "vpxm check --out report");
  return withReportIn(path.join(folder, "report"), async (page) => {
    await ready(page, 0);
    await hasColour(page, CENTRE, [255, 0, 255]);
    await values(page, "255, 0, 255");
    assert.doesNotMatch(await page.innerText("main"), /hash changed|differs|Difference/);
    await audit(page, "report-new");
    shell(folder, 0, await page.innerText("#facts code:has-text('--from')"));
    shell(folder, 0, "vpxm check");
  });
});

test("goldens that only the second store has are shown", () => {
  const folder = scratchFolder();
  save(folder, "captures/new.raw.bin", blues(1, 0));
  shell(folder, 1, "vpxm bless --max-delta 3 && mkdir base && vpxm diff base golden --out report");
  return withReportIn(path.join(folder, "report"), async (page) => {
    await ready(page, 0);
    await values(page, "255, 0, 255");
    await says(page, "#facts dd", "max-delta 3");
  });
});

test("two golden stores are shown old against new, and a frame with no old picture says so", () => {
  const folder = scratchFolder();
  save(folder, "captures/a.raw.bin", blues(0, 0.2, 0.4));
  save(folder, "captures/gone.raw.bin", blues(0));
  shell(folder, 0, "vpxm bless --keys 0");
  cpSync(path.join(folder, "golden"), path.join(folder, "base/golden"), { recursive: true });
  save(folder, "captures/a.raw.bin", blues(1, 0.2, 0.6));
  shell(folder, 0, "vpxm bless a && rm -r golden/gone");
  shell(folder, 1, "vpxm diff base/golden golden --out report");
  return withReportIn(path.join(folder, "report"), async (page) => {
    await ready(page, 0);
    await values(page, "255, 0, 0", "255, 0, 255", "0, 0, 255");
    await says(page, "#facts dd", /^frame 2, for want of a picture/);
    await audit(page, "report-stores");
    await page.fill("#number", "2");
    await press(page, "Enter");
    await says(page, "#frame-headline", "Frame 2");
    assert.doesNotMatch(await page.innerText("main"), /--pictures N/);
    await press(page, "j");
    await lists(page, "#name", ["gone"]);
    await audit(page, "report-store-gone");
  });
});
