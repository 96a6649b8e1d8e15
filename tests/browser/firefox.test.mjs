// The main paths of both pages in Firefox, which Puppeteer drives over WebDriver BiDi.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { complaintsOf, drag, eventually, findProgram, focused, hasColour, lists, press, says } from "./browser.mjs";
import { scratchFolder, screenPoint, shell, tabTo } from "./browser.mjs";
import { CENTRE, blues, frames, opening, png, save } from "./captures.mjs";
import { pageOf } from "./reports.mjs";
import { PLAIN, checkCommand, shows, startViewer } from "./viewer.mjs";

const folder = scratchFolder();
const executablePath = findProgram("FIREFOX", "firefox-esr", "firefox");
const browser = await puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: { width: 1280, height: 720 }, timeout: 120_000 });
after(() => browser.close());

async function withFirefox(url, name, drive) {
  const page = await browser.newPage();
  const complaints = complaintsOf(page);
  await page.goto(url);
  await drive(page);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}-firefox.png`) });
  assert.deepEqual(complaints, []);
  await page.close();
}

const report = (name) => pageOf(path.join(folder, name));

test("the report", async () => {
  for (const name of ["a", "b"]) save(folder, `captures/${name}.raw.bin`, blues(0, 0, 0, 0));
  shell(folder, 0, "vpxm bless --gamma linear");
  save(folder, "captures/b.raw.bin", blues(0, 0.2, 0, 0.4));
  shell(folder, 1, "vpxm check --out report");
  save(folder, "a.png", png(8, 8, [200, 100, 50, 10]));
  save(folder, "b.png", png(8, 8, [201, 100, 50, 10]));
  shell(folder, 1, "vpxm diff a.png b.png --out alpha");
  await withFirefox(report("alpha"), "alpha", (page) => lists(page, "#loupes samp", ["200, 100, 50, 10", "201, 100, 50, 10", "1, 0, 0, 0"]));
  await withFirefox(report("report"), "report", async (page) => {
    await lists(page, "#loupes samp", ["255, 0, 0", "255, 0, 51", "0, 0, 51"]);
    await says(page, "#blame", "43264 pixels on material 11");
    await press(page, "f");
    await hasColour(page, CENTRE, [255, 0, 0]);
    await press(page, "s");
    await drag(page, CENTRE, [350, 256]);
    await hasColour(page, [400, 256], [255, 0, 51]);
    await press(page, "d");
    await hasColour(page, CENTRE, [255, 184, 40]);
    await press(page, "n", "j");
    await lists(page, "#name", ["a"]);
    await page.evaluate(() => history.back());
    await lists(page, "#loupes samp", ["255, 0, 0", "255, 0, 102", "0, 0, 102"]);
    await page.click("#facts .command button");
    await says(page, "#facts .command button", "Copied");
  });
});

test("the viewer", async () => {
  save(folder, "squares.raw.bin", opening(), frames(0, 30));
  save(folder, "theirs.raw.bin", opening(), frames(100, 2));
  shell(folder, 0, `vpxm render theirs.raw.bin --frames all -o theirs ${PLAIN.join(" ")}`);
  const viewer = await startViewer(["squares.raw.bin", "--against", "theirs", ...PLAIN], folder);
  const drive = async (page) => {
    await says(page, "#progress", "30 frames");
    await hasColour(page, CENTRE, [0, 255, 0]);
    await press(page, "z");
    await hasColour(page, CENTRE, [100, 255, 0]);
    await press(page, "c");
    await hasColour(page, CENTRE, [255, 145, 40]);
    await press(page, " ");
    await hasColour(page, CENTRE, [29, 255, 0]);
    await press(page, "ArrowLeft");
    await shows(page, 28);
    await page.mouse.click(...(await screenPoint(page, CENTRE)));
    await says(page, "#pick h2", "of frame 28");
    await press(page, "p");
    await tabTo(page, "Hide geogroup 11");
    await press(page, " ");
    await lists(page, "#pick summary b", ["geometry 22"]);
    assert.equal(await focused(page), "Hide geogroup 21");
    await page.click("#pick .facts b button");
    await says(page, "#tree .chosen", "geometry 22");

    await press(page, "w");
    await says(page, "#command", "--eye");
    await drag(page, CENTRE, [460, 230]);
    await press(page, "6");
    await says(page, "#command", "wireframe");
    const command = await checkCommand(page, folder);
    await eventually(async () => assert.match(await page.evaluate(() => location.hash), /wireframe/));
    await page.reload();
    await lists(page, "#command code", [command]);
    await viewer.stop();
    await says(page, "#notices", "has stopped");
  };
  await withFirefox(viewer.url, "view", drive).finally(viewer.stop);
});
