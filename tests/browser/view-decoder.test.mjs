// The viewer, on frames that come from the user's decoder.

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { audit, closeBrowser, hasColour, lists, press, says, scratchFolder, screenPoint, shell } from "./browser.mjs";
import { record, save } from "./captures.mjs";
import { PLAIN, checkCommand, shows, withViewer } from "./viewer.mjs";

after(closeBrowser);
const folder = scratchFolder();
const DECODER = `node '${fileURLToPath(new URL("decoder.mjs", import.meta.url))}' {capture}`;
const [FIRST_ARM, SECOND_ARM, ARM] = [[40, 50], [120, 50], "arm, 50% <b>"];
const NOTICES = "#notices .notice span";

/** Each frame is 28 bytes, and its red is its number. */
const frames = (first, count) => Buffer.concat(Array.from({ length: count }, (_, n) => [record(50, first + n), record(51)]).flat());
save(folder, "match.raw.bin", frames(0, 250));

const withDecoder = (args, drive, flags = "") => withViewer([...args, "--decoder", `${DECODER} ${flags}`.trim(), ...PLAIN], drive, { cwd: folder });

async function pickFirstArm(page, frame) {
  await page.fill("#number", `${frame}`);
  await hasColour(page, FIRST_ARM, [frame, 255, 0]);
  await page.mouse.click(...(await screenPoint(page, FIRST_ARM)));
  await says(page, "#pick h2", `of frame ${frame}`);
}

test("a pick, the tree and Hide speak in the decoder's labels and paths", () =>
  withDecoder(["match.raw.bin"], async (page) => {
    await lists(page, "#progress", ["250 frames · your decoder"]);
    await pickFirstArm(page, 7);
    await lists(page, "#pick summary b", [`mech 1/${ARM}`]);
    await audit(page, "view-decoder");
    await page.click(`[aria-label='Hide mech 1/${ARM}']`);
    await hasColour(page, FIRST_ARM, [0, 0, 0]);
    await hasColour(page, SECOND_ARM, [0, 0, 255]);
    await page.reload();
    await lists(page, "#filters button", [`without mech 1/${ARM} ×`]);
    await shows(page, 7);
    assert.match(await checkCommand(page, folder), /--hide 'mech 1\/arm.*--decoder/);

    await press(page, "Escape", "/");
    await page.keyboard.type("arm");
    await lists(page, "#tree .link", [`mech 1/${ARM}`, `mech 2/${ARM}`]);
    await page.fill("#search", `mech 2/${ARM}`);
    await press(page, "Enter");
    await says(page, "#node", /^mech 2\/arm.*Shows in 1,600 pixels/);
    await page.click("#node b button");
    await lists(page, "#tree .link", ["view 0", "mech 1", "mech 2", ARM]);
    await audit(page, "view-decoder-nodes");
  }));

test("links open the original record, in a compressed file too", async () => {
  save(folder, "match.gz", gzipSync(frames(0, 250)));
  for (const file of ["match.raw.bin", "match.gz"]) {
    await withDecoder([file], async (page) => {
      await pickFirstArm(page, 200);
      await lists(page, "#pick .values .link", ["end of frame @5616", "flush @5600"]);
      await page.click("#pick >> text=flush @5600");
      await lists(page, "#records h2, #records b", ["Frame 200: 2 records", "action 50", "action 51"]);
      await says(page, "#records .chosen", /^@5600action 50/);
      await says(page, "#records .chosen td", "0x000000c8");
      await audit(page, "view-decoder-records");
      await press(page, "Home");
      await lists(page, "#records h2, #records .quiet:first-child", ["Frame 0: 2 records", "@0", "@16"]);
    });
  }
});

test("records are not put in frames where the decoder does not say where those end", () => {
  const drive = async (page) => {
    await pickFirstArm(page, 150);
    await page.click("#pick >> text=flush @4200");
    await says(page, "#records .heading", /^The capture: 500 records‹2 of 3›$/);
    await says(page, "#records .chosen", /^@4200action 50/);
  };
  return withDecoder(["match.raw.bin"], drive, "--no-ends");
});

test("a link in a decoder's saved output does not open a record of that file", () => {
  shell(folder, 0, `${DECODER.replace("{capture}", "match.raw.bin")} > saved.raw.bin`);
  const drive = async (page) => {
    await pickFirstArm(page, 100);
    await page.click("#pick >> text=flush @2800");
    await says(page, "#records", "decoded from");
    await lists(page, "#records .record", []);
  };
  return withViewer(["saved.raw.bin", ...PLAIN], drive, { cwd: folder });
});

test("--follow decodes a growing file, starts over with it, and shows the decoder's failure", () => {
  const file = save(folder, "growing.raw.bin");
  return withDecoder([file, "--follow"], async (page) => {
    await says(page, "#progress", "0 frames");
    appendFileSync(file, frames(0, 5));
    await hasColour(page, FIRST_ARM, [4, 255, 0]);
    await page.click("#tabs >> text=Records");
    appendFileSync(file, frames(5, 3));
    await lists(page, "#records h2, #records .quiet:first-child", ["Frame 7: 2 records", "@196", "@212"]);

    save(folder, "growing.raw.bin", frames(100, 2));
    await hasColour(page, FIRST_ARM, [101, 255, 0]);
    await says(page, NOTICES, "truncated or replaced");
    appendFileSync(file, Buffer.concat([record(52), frames(0, 1)]));
    await says(page, NOTICES, /it failed[^]*no such action: 52/);
    await lists(page, "#progress", ["2 frames, then an error · your decoder"]);
    await audit(page, "view-decoder-failed");
  });
});

test("a decoder that fails before its first frame shows its output", () =>
  withDecoder(["match.raw.bin"], (page) => says(page, NOTICES, /it failed[^]*Unknown option '--wrong'/), "--wrong"));

test("--against compares a decoder's frames", () => {
  save(folder, "theirs.raw.bin", frames(0, 1), frames(31, 1));
  shell(folder, 0, `vpxm render theirs.raw.bin --decoder "${DECODER}" --frames all -o theirs ${PLAIN.join(" ")}`);
  return withDecoder(["match.raw.bin", "--against", "theirs"], async (page) => {
    await says(page, "#verdict", "frame 0: every pixel is the same");
    await pickFirstArm(page, 1);
    await says(page, "#verdict", "frame 1: 1600 pixels changed, by up to 30");
  });
});

test("the clock, a second's step and playback go by the capture's frame rate", () => {
  const drive = async (page) => {
    await lists(page, "#clock", ["0:00.00 / 0:49.80"]);
    await press(page, "Shift+ArrowRight");
    await shows(page, 5);
    // A busy machine can only make a frame later.
    const earliness = await page.evaluate(() => {
      const began = performance.now();
      document.getElementById("play").click();
      const early = (frame) => (frame - 5) / 5 - (performance.now() - began) / 1000;
      return new Promise((resolve) => document.getElementById("picture").addEventListener("shown", ({ detail }) => detail >= 15 && resolve(early(detail))));
    });
    assert.ok(earliness < 0.2, `a frame showed ${earliness} s early`);
  };
  return withDecoder(["match.raw.bin"], drive, "--rate 5");
});
