// The viewer's page while the server, the capture and the profile change under it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { audit, closeBrowser, hasColour, lists, press, says, scratchFolder, shell } from "./browser.mjs";
import { CENTRE, camera, frames, opening, record, save } from "./captures.mjs";
import { PLAIN, checkCommand, passes, shows, startViewer, withViewer } from "./viewer.mjs";

after(closeBrowser);
const folder = scratchFolder();
const NOTICES = "#notices .notice span";

async function pickAndHide(page) {
  await press(page, "p");
  await page.click("[aria-label='Hide geometry 12']");
  await hasColour(page, CENTRE, [0, 0, 255]);
}

async function hasNoPicks(page) {
  await lists(page, "#filters button, #marker", []);
  await says(page, "#pick", "Click a pixel");
}

test("--follow keeps up with another process, and says when the file is truncated, replaced or deleted", () => {
  const file = save(folder, "growing.raw.bin");
  return withViewer([file, "--follow", ...PLAIN], async (page) => {
    await says(page, "#progress", "0 frames");
    const writer = spawn("sh", ["-c", 'cat >> "$0"', file], { stdio: ["pipe", "ignore", "inherit"] });
    try {
      const later = frames(10, 30);
      await page.click("#tabs >> text=Records");
      writer.stdin.write(Buffer.concat([opening(), frames(0, 10), later.subarray(0, 50)]));
      await hasColour(page, CENTRE, [9, 255, 0]);
      await lists(page, NOTICES, []);
      writer.stdin.write(later.subarray(50));
      await hasColour(page, CENTRE, [39, 255, 0]);
      await says(page, "#records h2", "Frame 39:");

      await press(page, "Home");
      writer.stdin.write(frames(40, 5));
      await says(page, "#progress", "45 frames");
      await shows(page, 0);
      await page.click("#live");
      await shows(page, 44);
    } finally {
      writer.stdin.end();
    }

    const truncate = () => save(folder, "growing.raw.bin", opening(), frames(200, 3));
    const replace = () => renameSync(save(folder, "next", opening(), frames(100, 60)), file);
    for (const [change, red] of [[truncate, 202], [replace, 159]]) {
      await pickAndHide(page);
      change();
      await says(page, NOTICES, "truncated or replaced");
      await hasColour(page, CENTRE, [red, 255, 0]);
      await hasNoPicks(page);
      await page.click("#notices button");
      await lists(page, NOTICES, []);
    }
    rmSync(file);
    await says(page, NOTICES, "has been deleted");
    truncate();
    await hasColour(page, CENTRE, [202, 255, 0]);
    await lists(page, NOTICES, ["The file was truncated or replaced, so the viewer started over. Picks and filters were cleared."]);
  });
});

test("a cut capture says so, and so does one that changes on disk", () => {
  const file = save(folder, "cut.raw.bin", opening(), frames(0, 5).subarray(0, -30));
  return withViewer([file], async (page) => {
    await says(page, NOTICES, "cut short");
    await says(page, "#progress", "4 frames, then cut short");
    renameSync(save(folder, "next", opening(), frames(0, 9)), file);
    await says(page, NOTICES, "has changed since it was read");
  });
});

test("damage is told beside the picture, and the page follows a server that stops and starts", () => {
  const name = "<img src=x onerror=alert(1)>&";
  const damaged = save(folder, name, opening(), frames(0, 5), Buffer.from("<b>this is no record</b>"));
  const other = save(folder, "other.raw.bin", opening(), frames(100, 9));
  const drive = async (page, first) => {
    await says(page, NOTICES, "<b>this is no record");
    await lists(page, "#name", [damaged]);
    await press(page, "End");
    await hasColour(page, CENTRE, [4, 255, 0]);
    await checkCommand(page, folder);
    const [notices, picture] = await Promise.all(["#notices", "#picture"].map((it) => page.locator(it).boundingBox()));
    assert.ok(notices.y + notices.height <= picture.y);
    await pickAndHide(page);

    await first.stop();
    await says(page, NOTICES, /has stopped.*still frame 4/);
    await audit(page, "view-stopped");
    await page.fill("#number", "2");
    const restart = (file) => startViewer([file, "--port", new URL(first.url).port, ...PLAIN]);
    let viewer = await restart(damaged);
    try {
      await shows(page, 2);
      await says(page, "#pick h2", "of frame 2");
      await lists(page, "#filters button", ["without 12 ×"]);
      await page.click("#notices button");
      await lists(page, NOTICES, []);

      await viewer.stop();
      viewer = await restart(other);
      await hasColour(page, CENTRE, [100, 255, 0]);
      await lists(page, "#name", [other]);
      await lists(page, NOTICES, [`This viewer now shows ${other}, not ${damaged}. Picks and filters were cleared.`]);
      await hasNoPicks(page);
    } finally {
      await viewer.stop();
    }
  };
  return withViewer([damaged, ...PLAIN], drive, { excused: /net::ERR_/ });
});

test("saving a profile redraws the frame, and an error in it shows on the page", () => {
  const capture = save(folder, "unknown.raw.bin", opening(), camera(), record(77, 1), frames(0, 9));
  const [own, base, draft] = ["own.toml", "base.toml", "draft"].map((name) => path.join(folder, name));
  writeFileSync(own, "extends = 'base.toml'\n");
  writeFileSync(base, "extends = 'rel410'\n");
  return withViewer([capture, "--profile", own, ...PLAIN], async (page) => {
    await says(page, "#progress", "9 frames");
    await page.locator("#scrub").fill("7");
    await hasColour(page, CENTRE, [7, 255, 0]);
    await page.click("#diagnostics");
    await says(page, "#capture-panel", "action 77");
    await says(page, "#capture-panel code", /^vpxm dump \S+\.raw\.bin --action \w+$/);
    assert.doesNotMatch(await page.innerText("body"), /`/);

    writeFileSync(own, "extends = 'base.toml'\n\n'<b>' = 1\n");
    await says(page, NOTICES, /own\.toml: line 3: .*<b>/);
    await hasColour(page, CENTRE, [7, 255, 0]);

    writeFileSync(own, "extends = 'base.toml'\n[actions.77]\nop = 'ignore'\n");
    await lists(page, `${NOTICES}, #diagnostics`, []);

    // The file that it extends, saved by rename. The colour is now read a word early.
    writeFileSync(draft, "extends = 'rel410'\n[types.11]\nwords.diffuse = 11\n");
    renameSync(draft, base);
    await hasColour(page, CENTRE, [0, 7, 255]);
    await checkCommand(page, folder);
  });
});

test("a damaged gzip file is called that", () => {
  const packed = gzipSync(Buffer.concat([opening(), ...Array(80).fill(frames(0, 250))]));
  packed[packed.length - 6] ^= 1;
  return withViewer([save(folder, "damaged.gz", packed)], async (page) => {
    await says(page, NOTICES, /byte \d+: cannot read on: corrupt gzip/);
    assert.doesNotMatch(await page.innerText("#notices"), /temporary/);
  });
});

test("a frame that is typed before it is indexed shows when it is", () => {
  shell(folder, 0, "mkfifo pipe");
  const writer = spawn("sh", ["-c", "cat > pipe"], { cwd: folder, stdio: ["pipe", "ignore", "inherit"] });
  writer.stdin.write(Buffer.concat([opening(), frames(0, 10)]));
  const drive = async (page) => {
    await says(page, "#progress", /^10 frames.*indexing/);
    await shows(page, 0);
    await page.fill("#number", "120");
    await says(page, "#no-picture", "Frame 120 has not been indexed yet. This is still frame 0.");
    writer.stdin.end(frames(10, 200));
    await hasColour(page, CENTRE, [120, 255, 0]);
    await lists(page, "#number, #no-picture", ["120"]);
  };
  return withViewer(["pipe", ...PLAIN], drive, { cwd: folder }).finally(() => writer.kill());
});

test("saving a profile during playback goes on from the same frame", () => {
  const capture = save(folder, "long.raw.bin", opening(), ...Array(800).fill(frames(0, 250)));
  const profile = save(folder, "playing.toml", Buffer.from("extends = 'rel410'\n"));
  return withViewer([capture, "--profile", profile, ...PLAIN], async (page) => {
    await says(page, "#progress", /^200,000 frames · profile \w+$/);
    await page.fill("#number", "150000");
    await shows(page, 150_000);
    await page.click("#play");
    await passes(page, 150_000);
    await page.$eval("#picture", (canvas) => canvas.addEventListener("shown", ({ detail }) => (window.lowest = Math.min(detail, window.lowest ?? detail))));
    writeFileSync(profile, "extends = 'rel410'\nname = 'saved'\n");
    await says(page, "#progress", /^200,000 frames · profile saved$/);
    await passes(page, Number(await page.inputValue("#number")));
    assert.ok((await page.evaluate(() => window.lowest)) >= 150_000);

    // With this mistake the capture has no frames.
    writeFileSync(profile, "extends = 'rel410'\n[actions.9]\nop = 'ignore'\n[actions.99]\nop = 'commit'\n");
    await says(page, NOTICES, "no frames");
    writeFileSync(profile, "extends = 'rel410'\n");
    await passes(page, 150_000);
  });
});

test("a following viewer that restarts keeps the frame, and the picks too if the file is the same", () => {
  const file = save(folder, "followed.raw.bin", opening(), frames(0, 10));
  const options = [file, "--follow", ...PLAIN];
  return withViewer(options, async (page, first) => {
    await shows(page, 9);
    appendFileSync(file, frames(10, 30));
    await shows(page, 39);
    await page.fill("#number", "25");
    await press(page, "Enter");
    await shows(page, 25);
    await pickAndHide(page);

    let viewer = first;
    const restart = async (change) => {
      await viewer.stop();
      await says(page, NOTICES, "has stopped");
      change();
      viewer = await startViewer([...options, "--port", new URL(first.url).port]);
    };
    try {
      await restart(() => {});
      await lists(page, `${NOTICES}, #filters button, #number`, ["without 12 ×", "25"]);
      await restart(() => appendFileSync(file, frames(40, 5)));
      await says(page, "#progress", "45 frames");
      await hasColour(page, CENTRE, [25, 255, 0]);
    } finally {
      await viewer.stop();
    }
  }, { excused: /net::ERR_/ });
});
