// The picture of one finding: flip, swipe and diff views, the loupes and the blame outlines.
"use strict";

const $ = (selector) => document.querySelector(selector);
const MARK_COLOURS = ["#ff4fd8", "#ffd21f", "#3ddc84", "#4fb3ff", "#ff8a3d", "#b78cff"];
const markColour = (index) => MARK_COLOURS[index % MARK_COLOURS.length];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const stage = {
  finding: null,
  pictures: {},
  mode: "flip",
  side: "actual",
  outlined: true,
  /** The one culprit to outline, if the reader points at one. */
  singled: null,
  x: 0,
  y: 0,
  held: false,
  /** How many pixels a loupe shows on each side of its centre. */
  reach: 7,
};

function showPictures(finding) {
  Object.assign(stage, { finding, pictures: {}, singled: null, held: false });
  delete $("#stage").dataset.ready;
  $("#showing").textContent = "loading";
  const script = document.createElement("script");
  script.src = finding.script;
  script.onload = () => script.remove();
  script.onerror = () => {
    $("#picture").width = 0;
    $("#showing").textContent = "the images folder is not beside this page: unzip the whole report";
  };
  document.head.append(script);
}

/** Called by the script that `showPictures` loads. */
async function picturesArrived(key, encoded) {
  const pictures = {};
  for (const [view, base64] of Object.entries(encoded)) {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const bitmap = await createImageBitmap(new Blob([bytes]), { colorSpaceConversion: "none" });
    const { width, height } = bitmap;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(bitmap, 0, 0);
    pictures[view] = { canvas, width, height, data: context.getImageData(0, 0, width, height).data };
  }
  if (key !== stage.finding.key) return;
  stage.pictures = pictures;
  const all = Object.values(pictures);
  const width = Math.max(...all.map((picture) => picture.width));
  const height = Math.max(...all.map((picture) => picture.height));
  Object.assign($("#picture"), { width, height });
  $("#marks").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("#stage").style.maxWidth = $("#swipe").style.maxWidth = `${(70 * width) / height}vh`;
  drawStage();
  pointAt(...greatestDifference());
  $("#stage").dataset.ready = key;
}

function pixel(view, x, y) {
  const picture = stage.pictures[view];
  if (!picture || x >= picture.width || y >= picture.height) return null;
  const start = 4 * (y * picture.width + x);
  return picture.data.subarray(start, start + 4);
}

function greatestDifference() {
  const { bounds } = stage.finding;
  if (!bounds) return [0, 0];
  const { expected, actual } = stage.pictures;
  let best = { delta: 0, at: [bounds.left, bounds.top] };
  for (let y = bounds.top; y <= bounds.bottom; y++) {
    for (let byte = 4 * bounds.left; byte < 4 * (bounds.right + 1); byte++) {
      const index = 4 * y * actual.width + byte;
      const delta = Math.abs(expected.data[index] - actual.data[index]);
      if (delta > best.delta) best = { delta, at: [byte >> 2, y] };
    }
  }
  return best.at;
}

/** Choosing the flip view again turns it over. */
function setMode(mode) {
  if (mode === "flip" && stage.mode === "flip") {
    stage.side = stage.side === "actual" ? "expected" : "actual";
  }
  stage.mode = mode;
  drawStage();
}

function drawStage() {
  const { expected, actual, diff } = stage.pictures;
  if (!actual) return;
  const possible = { flip: true, swipe: expected, diff };
  const mode = possible[stage.mode] ? stage.mode : "flip";
  for (const button of document.querySelectorAll("[data-mode]")) {
    button.disabled = !possible[button.dataset.mode];
    button.ariaPressed = button.dataset.mode === mode;
  }
  $("#swipe").hidden = mode !== "swipe";

  const { width, height } = $("#picture");
  const context = $("#picture").getContext("2d");
  const view = { flip: expected ? stage.side : "actual", swipe: "actual", diff: "diff" }[mode];
  context.clearRect(0, 0, width, height);
  context.drawImage(stage.pictures[view].canvas, 0, 0);
  $("#showing").textContent = mode === "swipe" ? "expected | actual" : view;
  if (mode === "swipe") {
    const split = Math.round((width * $("#swipe").value) / 100);
    context.clearRect(0, 0, split, height);
    context.drawImage(expected.canvas, 0, 0, split, height, 0, 0, split, height);
    context.fillStyle = "#fff";
    context.fillRect(split, 0, Math.ceil(width / 900), height);
  }
  drawMarks();
}

function drawMarks() {
  $("#outline").ariaPressed = stage.outlined;
  $("#marks").replaceChildren();
  stage.finding.blame.forEach(({ regions }, index) => {
    if (stage.singled === null ? !stage.outlined : stage.singled !== index) return;
    for (const { left, top, right, bottom } of regions) {
      const box = document.createElementNS($("#marks").namespaceURI, "rect");
      const place = { x: left - 1, y: top - 1, width: right - left + 3, height: bottom - top + 3 };
      for (const [name, value] of Object.entries(place)) box.setAttribute(name, value);
      box.style.setProperty("--mark", markColour(index));
      $("#marks").prepend(box);
    }
  });
}

function pointAt(x, y) {
  if (!stage.pictures.actual) return;
  stage.x = clamp(Math.floor(x), 0, $("#picture").width - 1);
  stage.y = clamp(Math.floor(y), 0, $("#picture").height - 1);
  $("#position").textContent = `${stage.x},${stage.y}${stage.held ? " (held)" : ""}`;
  const [before, after] = ["expected", "actual"].map((view) => pixel(view, stage.x, stage.y));
  const channels = [before, after].some((rgba) => rgba?.[3] < 255) ? 4 : 3;
  const spell = (values) => (values ? [...values].slice(0, channels).join(", ") : "none");
  for (const loupe of document.querySelectorAll("#loupes canvas")) {
    drawLoupe(loupe, stage.pictures[loupe.dataset.view]);
    const values = loupe.dataset.view === "expected" ? before : after;
    loupe.parentNode.querySelector("output").value = spell(values);
  }
  $("#delta").value = spell(before && after && [...after].map((value, n) => value - before[n]));
}

function drawLoupe(loupe, picture) {
  const span = 2 * stage.reach + 1;
  const scale = Math.ceil(270 / span);
  loupe.width = loupe.height = span * scale;
  if (!picture) return;
  const context = loupe.getContext("2d");
  context.imageSmoothingEnabled = false;
  const [left, top] = [stage.x - stage.reach, stage.y - stage.reach];
  context.drawImage(picture.canvas, left, top, span, span, 0, 0, loupe.width, loupe.height);
  for (const [colour, lineWidth] of [["#000", 6], ["#fff", 2]]) {
    Object.assign(context, { strokeStyle: colour, lineWidth });
    context.strokeRect(stage.reach * scale - 3, stage.reach * scale - 3, scale + 6, scale + 6);
  }
}

function zoom(steps) {
  stage.reach = clamp(stage.reach - 2 * steps, 1, 31);
  pointAt(stage.x, stage.y);
}

function nudge(dx, dy) {
  stage.held = true;
  pointAt(stage.x + dx, stage.y + dy);
}

function toggleOutlines() {
  stage.outlined = !stage.outlined;
  drawMarks();
}

function singleOut(index) {
  stage.singled = index;
  drawMarks();
}

function followPointer(event) {
  const box = $("#picture").getBoundingClientRect();
  const [u, v] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  if (event.type === "pointerdown" && stage.mode !== "swipe") stage.held = !stage.held;
  if (event.buttons && stage.mode === "swipe") {
    $("#swipe").value = 100 * u;
    drawStage();
  }
  if (!stage.held || event.type === "pointerdown") {
    pointAt(u * $("#picture").width, v * $("#picture").height);
  }
}

$("#stage").onpointermove = $("#stage").onpointerdown = followPointer;
$("#swipe").oninput = drawStage;
$("#outline").onclick = toggleOutlines;
for (const button of document.querySelectorAll("[data-mode]")) {
  button.onclick = () => setMode(button.dataset.mode);
}
