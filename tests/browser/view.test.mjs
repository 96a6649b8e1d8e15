// Drives `vpxm view` as a person would.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { audit, closeBrowser, copied, drag, eventually, focused, hasColour, isInWindow, lists, press, says } from "./browser.mjs";
import { scratchFolder, screenPoint, shell, tabTo, texts } from "./browser.mjs";
import { CENTRE, commit, committed, frames, opening, paint, png, record, save, square } from "./captures.mjs";
import { PLAIN, checkCommand, frameOnCanvas, passes, saveCanvas, shows, withViewer } from "./viewer.mjs";

after(closeBrowser);
const folder = scratchFolder();
const BLUE = [0, 0, 255];
const squares = save(folder, "squares.raw.bin", opening(), frames(0, 250));
/** Playing it to the end takes minutes. */
const long = save(folder, "long.raw.bin", opening(), ...Array(80).fill(frames(0, 250)));

const withSquares = (drive, file = squares, options = {}) =>
  withViewer([file, ...PLAIN], async (page) => {
    await says(page, "#progress", /^(250|20,000) frames · profile rel410$/);
    await shows(page, 0);
    await drive(page);
  }, options);

const parameter = (page, name) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);

test("scrubbing, stepping and playing show the right frames", () =>
  withSquares(async (page) => {
    for (const frame of [200, 17, 249]) {
      await page.locator("#scrub").fill(String(frame));
      await hasColour(page, CENTRE, [frame, 255, 0]);
    }
    for (const [key, frame] of [["ArrowLeft", 248], ["Shift+ArrowLeft", 188], ["Home", 0], ["ArrowRight", 1]]) {
      await press(page, key);
      await hasColour(page, CENTRE, [frame, 255, 0]);
    }

    await page.fill("#number", "999");
    await shows(page, 249);
    await page.fill("#number", "9999");
    await lists(page, "#number", ["249"]);
    await page.fill("#number", "230");
    await shows(page, 230);
    await press(page, "Space");
    await shows(page, 249);
    await lists(page, "#play, #number", ["Play", "249"]);
    await page.fill("#number", "");
    await press(page, "Enter");
    await lists(page, "#number", ["249"]);
  }));

test("while frames play, the panels keep up and a click picks the frame on screen", () =>
  withSquares(async (page) => {
    await press(page, "Space");
    for (const [tab, heading] of [["Nodes", "#tree h2"], ["Records", "#records h2"]]) {
      const frame = await frameOnCanvas(page);
      await page.click(`#tabs >> text=${tab}`);
      await eventually(async () => assert.ok((await texts(page, heading))[0].match(/\d+/)[0] > frame + 10));
      await lists(page, "#play", ["Pause"]);
    }

    await page.$eval("#picture", (canvas) => canvas.addEventListener("pointerdown", () => (window.pressedOn = Number(canvas.dataset.frame))));
    await page.mouse.move(...(await screenPoint(page, CENTRE)));
    await page.mouse.down();
    const frame = await page.evaluate(() => window.pressedOn);
    await passes(page, frame);
    await page.mouse.up();
    await says(page, "#pick h2", `of frame ${frame}`);
    await hasColour(page, CENTRE, [frame % 250, 255, 0]);
    await lists(page, "#play, #number", ["Play", `${frame}`]);
  }, long));

test("a reload during play keeps the frame, the sampling, the camera and the filters", () =>
  withSquares(async (page) => {
    await page.evaluate(() => (location.hash = "hide=22&mode=node"));
    await page.selectOption("#samples", "4");
    await drag(page, CENTRE, [440, 256]);
    await says(page, "#command", "--eye");
    await page.click("#play");
    await eventually(() => assert.ok(parameter(page, "frame") > 30));
    const options = async () => (await page.textContent("#command code")).match(/--ss.* -o/)[0];
    const before = await options();
    assert.match(before, /--ss 4 .*--mode node --hide 22 --eye/);
    await page.reload();
    await passes(page, 30);
    assert.equal(await options(), before);
    await lists(page, "#samples, #filters button", ["without 22 ×", "4"]);
  }, long));

test("a click names the nodes, which lead to their records and can be hidden, and Back returns", () =>
  withSquares(async (page) => {
    await page.locator("#scrub").fill("100");
    await shows(page, 100);
    await page.mouse.click(...(await screenPoint(page, CENTRE)));
    await says(page, "#pick h2", /^Pixel 41[56],25[56] of frame 100/);
    await lists(page, "#pick summary", ["geometry 12 · depth 20 · 1 of 1 samples", "geometry 22 · depth 60 · hidden"]);
    await lists(page, "#loupes samp", ["100, 255, 0"]);

    await page.click("#pick >> text=/^link @/");
    await says(page, "#records .heading", /Frame 0: .*The picture is of frame 100/);
    await page.goBack();
    const flush = opening().length + frames(0, 100).length;
    await page.click(`#pick >> text=flush @${flush}`);
    await says(page, "#records .chosen", `@${flush}flush`);
    await audit(page, "view-records");
    await page.click("#records .chosen >> text=#10");
    await says(page, "#node", /material 10.*Shows in/);

    await page.click("#node >> text=Hide");
    await hasColour(page, CENTRE, BLUE);
    await says(page, "#node", "left out by hiding");
    await page.click("#node >> text=Only");
    await lists(page, "#filters button", ["only 10 ×"]);
    await hasColour(page, CENTRE, [100, 255, 0]);
    await hasColour(page, [300, 256], [0, 0, 0]);
    await page.goBack();
    await hasColour(page, CENTRE, BLUE);
    await page.click("#filters button");

    await page.click("[aria-label='Below geogroup']");
    await page.click("[aria-label='Below geogroup 21']");
    await page.click("#tree >> text=geometry 22");
    await says(page, "#node", "hidden by geometry 12");
  }));

test("a link reveals its node in a long tree, and its record under a heading that stays", () => {
  const many = Array.from({ length: 450 }, (_, n) => square(1, 2, -900 + n, { geogroup: 10 + 2 * n }));
  const isInView = (page, selector) =>
    page.$eval(selector, (element) => {
      const { left, top } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(left + 5, top + 5));
    });
  return withViewer([save(folder, "many.raw.bin", paint(1, 1, 1, 1), ...many, commit(), commit())], async (page) => {
    await says(page, "#progress", "2 frames");
    await press(page, "End");
    await shows(page, 1);
    await press(page, "p");
    await page.click("#pick .facts >> text=geometry 909");
    await lists(page, "#tree .chosen button, #tree .small", ["400 before", "geometry 909"]);
    await says(page, "#node", "Shows in");
    await eventually(async () => assert.ok(await isInView(page, "#tree .chosen")));
    await page.click("#node >> text=/^create @/");
    await says(page, "#records .chosen", "create");
    assert.deepEqual([await isInView(page, "#records .chosen"), await isInView(page, "#records h2")], [true, true]);
    await page.click("text=Show frame 0");
    await shows(page, 0);
  });
});

test("the camera flies and turns the way that it is told", () =>
  withSquares(async (page) => {
    const green = [0, 255, 0];
    await press(page, "f");
    await says(page, "#command", "--eye 0,0,0");
    // Turning right moves the small square to the left.
    await drag(page, CENTRE, [466, 256]);
    await hasColour(page, [306, 256], green);
    await hasColour(page, CENTRE, BLUE);

    // The board mirrors x, so the right of the picture is -x.
    const moves = [["d", "eye", 0, -1], ["s", "eye", 2, 1], ["e", "eye", 1, 1], ["k", "target", 0, -1], ["u", "target", 1, 1]];
    for (const [key, point, axis, sign] of moves) {
      await press(page, "f");
      await says(page, "#command", /linear -o/);
      await hasColour(page, CENTRE, green);
      await press(page, key);
      await eventually(async () => {
        const value = (await page.textContent("#command")).match(`--${point}[ =](\\S+)`)[1].split(",")[axis];
        assert.equal(Math.sign(value), sign, key);
      });
    }
  }));

test("the command under the picture, run, gives the canvas's pixels", () => {
  const name = "-the  arena's.raw.bin";
  copyFileSync(committed("arena"), path.join(folder, name));
  const drive = async (page) => {
    await says(page, "#progress", /^120 frames · profile baked1$/);
    await page.fill("#number", "37");
    await shows(page, 37);
    assert.equal(await checkCommand(page, folder), await copied(page, "#command"));

    await page.selectOption("#samples", "1");
    await page.mouse.click(...(await screenPoint(page, [416, 380])));
    await page.click("#pick >> text=Hide");
    await press(page, "w", "q", "h");
    await says(page, "#command", "--eye");
    await drag(page, CENTRE, [450, 240]);
    for (const [key, ending] of [["6", "wireframe"], ["2", "depth"], ["1", "--far 900 --hide"]]) {
      await press(page, key);
      await says(page, "#command", ending);
      assert.match(await checkCommand(page, folder), /--frame 37 --ss 1 .*--hide \d+ --eye/);
    }
  };
  return withViewer(["--far", "900", "--", name], drive, { cwd: folder });
});

test("the arena's pick gives each factor of a colour, and its nodes are found as they are printed", () => {
  const drive = async (page) => {
    await says(page, "#progress", /^120 frames · profile baked1$/);
    await page.fill("#number", "2");
    await page.fill("#position", "580,240");
    await press(page, "Enter");
    await says(page, "#pick h2", "Pixel 580,240 of frame 2");
    await says(page, ".factors", /texel0\.\d+.*diffuse0\.\d+.*light0\.\d+.*fog share/);
    await audit(page, "view-pick");

    const link = page.locator("#pick .facts b button", { hasText: "dcs" }).first();
    const title = await link.textContent();
    const name = title.split(" ")[1];
    await link.click();
    await says(page, "#tree .chosen", title);
    await page.waitForSelector("#cover");
    await audit(page, "view-nodes");
    for (const text of [`#${name}`, `dcs ${name}`, title, `0x${Number(name).toString(16)}`]) {
      await page.fill("#search", `material ${name}`);
      await says(page, "#tree", "No node has");
      await page.fill("#search", text);
      await lists(page, "#tree .link", [title]);
    }

    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
    assert.equal(download.suggestedFilename(), "000002.png");
    assert.equal(readFileSync(await download.path()).toString("latin1", 1, 4), "PNG");
  };
  return withViewer(["captures/arena.raw.bin"], drive, { cwd: path.join(committed("arena"), "../..") });
});

test("a small capture opens sharp, and a pick shows its vertex colours", () =>
  withViewer([committed("generated/baked-vertex-colours"), ...PLAIN], async (page) => {
    await shows(page, 0);
    assert.equal(await page.$eval("#picture", (canvas) => getComputedStyle(canvas).imageRendering), "pixelated");
    await page.fill("#position", "45,70");
    await press(page, "Enter");
    await says(page, ".factors", /vertex colour\d/);
    const row = await page.locator(".factors tr", { hasText: "vertex colour" }).first().locator("td").allTextContents();
    await lists(page, "#loupes samp", [row.slice(2).map((value) => Math.round(255 * value)).join(", ")]);
  }));

test("every job can be done by keyboard alone, and the focus stays", () =>
  withSquares(async (page) => {
    await tabTo(page, "Depth");
    await press(page, "Space");
    await hasColour(page, CENTRE, [255, 255, 255]);
    await lists(page, "#play", ["Play"]);
    await tabTo(page, "Samples a pixel");
    await press(page, "ArrowDown");
    await says(page, "#command", "--ss 2");
    assert.equal(await focused(page), "Samples a pixel");
    await tabTo(page, "Copy");
    await press(page, "1", "p", "ArrowLeft", "Shift+ArrowUp");
    await says(page, "#pick h2", "Pixel 415,246 of frame 0");

    await tabTo(page, "Hide geometry 12");
    await press(page, "ArrowRight");
    await says(page, "#pick h2", "of frame 1");
    assert.equal(await focused(page), "Hide geometry 12");
    await press(page, "Space");
    await lists(page, "#pick summary b", ["geometry 22"]);
    assert.equal(await focused(page), "Hide geometry 22");
    await press(page, "Escape", "/");
    await page.keyboard.type("geogroup 11");
    await lists(page, "#tree .link", ["geogroup 11"]);
    await press(page, "Enter");
    await says(page, "#node", "Shows in");
    await tabTo(page, "Hide geogroup 11");
    await press(page, "Enter");
    await says(page, "#node", "left out by hiding");
    assert.equal(await focused(page), "Hide geogroup 11");
    await tabTo(page, "flush @0");
    await press(page, "Enter");
    await says(page, "#records .chosen", "@0flush");
    assert.equal(await focused(page), "Records");
    await press(page, "?");
    await says(page, "#keys", "Pick a pixel");
    await audit(page, "view-keys");
  }));

test("Space plays after a click on any control, and keys typed in the frame field stay there", () =>
  withSquares(async (page) => {
    for (const control of ["#fly", "#modes >> text=Node", "#tabs >> text=Nodes", "#theme"]) {
      await page.click(control);
      await says(page, "#command", "--eye");
      await press(page, "Space");
      await lists(page, "#play", ["Pause"]);
      await press(page, "Space");
      await lists(page, "#play", ["Play"]);
    }
    await says(page, "#command", "--mode node");
    const before = await page.textContent("#command code");
    await page.fill("#number", "");
    await page.keyboard.type("fwpt/?7");
    await shows(page, 7);
    assert.equal(await focused(page), "Frame number");
    await lists(page, "#command code, #marker, #keys", [before.replaceAll(/(?<=frame[ -])\d+/g, "7")]);
    await press(page, "Enter", "2");
    await says(page, "#command", "--frame 7 --ss 1 --gamma linear --mode depth");
  }, long));

test("P leaves the picture in sight in a small window", () => {
  const drive = async (page) => {
    await press(page, "p", "ArrowDown");
    await says(page, "#pick h2", "Pixel 416,257");
    assert.deepEqual([await page.evaluate(() => scrollY), await isInWindow(page, "#picture")], [0, true]);
  };
  return withSquares(drive, squares, { viewport: { width: 600, height: 500 } });
});

test("Enter in the search takes the node that was typed, however soon it comes", () => {
  const mech = (number) => record(3, number, 50, ...new Uint32Array(new TextEncoder().encode(`mech ${number}`.padEnd(8, "\0")).buffer));
  const capture = save(folder, "mechs.raw.bin", ...[1, 21, 2].map(mech), commit());
  const profile = save(folder, "mechs.toml", Buffer.from("extends = 'rel410'\n[types.50]\nbytes = 16\nwords.label = 2\n"));
  return withViewer([capture, "--profile", profile], async (page) => {
    await shows(page, 0);
    await press(page, "/");
    await page.keyboard.type("mech");
    await says(page, "#tree .link", "mech 1");
    await page.$eval("#search", (search) => {
      search.value = "mech 2";
      search.dispatchEvent(new Event("input"));
      search.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    });
    await says(page, "#node b", "“mech 2”");
  });
});

test("with --against, the controls show their effect, and Save PNG saves what is on screen", () => {
  save(folder, "other.raw.bin", opening(), frames(101, 1));
  shell(folder, 0, `vpxm render other.raw.bin --frames all -o other ${PLAIN.join(" ")}`);
  const drive = async (page) => {
    await hasColour(page, CENTRE, [0, 255, 0]);
    for (const [key, name] of [["x", "000000.swipe.png"], ["c", "000000.diff.png"], ["z", "000000.theirs.png"], ["z", "000000.png"]]) {
      await press(page, key);
      const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
      assert.equal(download.suggestedFilename(), name);
      await download.saveAs(path.join(folder, name));
      await saveCanvas(page, folder);
      shell(folder, 0, `vpxm diff canvas.png ${name}`);
    }
    shell(folder, 0, "vpxm diff other/000000.png 000000.theirs.png");

    const hide = async () => (await press(page, "p"), page.click("[aria-label='Hide geometry 12']"));
    for (const act of [hide, () => press(page, "2"), () => press(page, "f")]) {
      await press(page, "z");
      await lists(page, "#showing", ["other"]);
      await act();
      await lists(page, "#showing", ["vpxm"]);
    }
  };
  return withViewer(["squares.raw.bin", "--against", "other", ...PLAIN], drive, { cwd: folder });
});

test("--against flips, swipes and diffs another renderer's frames, with picking", () => {
  save(folder, "theirs.raw.bin", opening(), frames(0, 1), frames(101, 1), frames(2, 1));
  shell(folder, 0, `vpxm render theirs.raw.bin --frames all -o theirs ${PLAIN.join(" ")}`);
  const drive = async (page) => {
    await says(page, "#verdict", "frame 0: every pixel is the same");
    await says(page, "#progress", "250 frames");
    await press(page, "ArrowRight");
    await says(page, "#verdict", "frame 1: 11664 pixels changed, by up to 100");
    await lists(page, "#showing", ["vpxm"]);
    await hasColour(page, CENTRE, [1, 255, 0]);
    await press(page, "z");
    await hasColour(page, CENTRE, [101, 255, 0]);

    await press(page, "x");
    await hasColour(page, [440, 256], [101, 255, 0]);
    await drag(page, CENTRE, [460, 256]);
    await hasColour(page, [440, 256], [1, 255, 0]);
    await press(page, "c");
    await hasColour(page, CENTRE, [255, 145, 40]);
    await page.mouse.click(...(await screenPoint(page, CENTRE)));
    await lists(page, "#loupes samp", ["1, 255, 0", "101, 255, 0", "100, 0, 0"]);
    await says(page, "#pick summary", "geometry 12");
    await audit(page, "view-against");

    // The renderer runs again, and then fails in several ways.
    save(folder, "theirs/000001.png", readFileSync(path.join(folder, "theirs/000002.png")));
    await says(page, "#verdict", "within the tolerance");
    await hasColour(page, CENTRE, [60, 110, 220]);
    save(folder, "theirs/000001.png", png(8, 8, [9, 9, 9, 0]));
    await says(page, "#verdict", "frame 1 is 8x8 there, and 832x512 in vpxm");
    await press(page, "z");
    await hasColour(page, [0, 0], [9, 9, 9]);
    save(folder, "theirs/000001.png", Buffer.from("no picture"));
    await says(page, "#verdict", "cannot read");
    rmSync(path.join(folder, "theirs/000001.png"));
    await says(page, "#verdict", "theirs has no picture of frame 1");
    await lists(page, "#showing, #loupes samp", ["vpxm", "1, 255, 0"]);
  };
  return withViewer(["squares.raw.bin", "--against", "theirs", "--max-delta", "1", ...PLAIN], drive, { cwd: folder });
});

test("--against says why a folder has no picture of a frame, and shows the tolerance", () => {
  const blank = png(8, 8, [0, 0, 0, 255]);
  save(folder, "odd/notes.txt");
  const drive = async (page) => {
    await says(page, "#verdict", "there are no pictures");
    for (const name of ["left", "right"]) save(folder, `odd/${name}.png`, blank);
    await says(page, "#verdict", "no series of pictures whose names differ only in a frame number");
    for (const name of ["left", "right"]) rmSync(path.join(folder, `odd/${name}.png`));
    for (const frame of [1, 2]) save(folder, `odd/${frame}.png`, blank);
    await says(page, "#verdict", /odd has no picture of frame 0.*--first-number 1/);
    await page.click("#tabs >> text=Capture");
    await says(page, "#capture-panel dd", "--ignore 1,2,3,4");
  };
  return withViewer(["squares.raw.bin", "--against", "odd", "--ignore", "1,2,3,4"], drive, { cwd: folder });
});

test("playback goes on while the camera flies, and from wherever the slider is put", () =>
  withSquares(async (page) => {
    await press(page, "Space");
    await passes(page, 10);
    await page.keyboard.down("s");
    await says(page, "#command", "--eye");
    await passes(page, (await frameOnCanvas(page)) + 10);
    await page.keyboard.up("s");
    await page.locator("#scrub").fill("9000");
    await passes(page, 9010);
    await page.locator("#scrub").fill("1000");
    await eventually(async () => assert.ok((await frameOnCanvas(page)) < 9000));
    await lists(page, "#play", ["Pause"]);
  }, long));

test("a field that is read via another node links to the record that holds it", () => {
  const start = Buffer.concat([square(10, 2, -20), record(3, 10, 11, 77, ...Array(20).fill(0))]);
  const palette = (...rgb) => record(3, 77, 50, ...new Uint32Array(new Float32Array(rgb).buffer));
  const first = Buffer.concat([start, palette(1, 0, 0), commit()]);
  const capture = save(folder, "via.raw.bin", first, palette(0, 1, 0), commit());
  const profile = save(folder, "via.toml", Buffer.from("extends = 'rel410'\ntypes.11.words.diffuse = { via = 2, word = 2 }\ntypes.50.bytes = 20\n"));
  return withViewer([capture, "--profile", profile, ...PLAIN], async (page) => {
    await page.fill("#number", "1");
    await hasColour(page, CENTRE, [0, 255, 0]);
    await press(page, "Enter", "p");
    await page.click(`#pick >> text=diffuse @${first.length}`);
    await says(page, "#records .chosen", `@${first.length}flush#77`);
  });
});
