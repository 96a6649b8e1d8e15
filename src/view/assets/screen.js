// Keeps the canvas showing the picture that the state asks for.

import { ask } from "./api.js";
import { byId } from "./dom.js";
import { scene, state, watch } from "./state.js";

/** Rendering, sending and decoding overlap in playback. A frame that finds no room is skipped. */
export const hasRoom = () => underWay < (state.playing ? 3 : 2);

const canvas = byId("picture");
const context = canvas.getContext("bitmaprenderer");
const problems = { picture: null, capture: null, profile: null };
let requested = null;
let underWay = 0;
let sent = 0;
let shown = { serial: 0 };
let shownAt = [];

export const currentPicture = () => shown;

export function setProblem(source, text) {
  problems[source] = text;
  const problem = problems.profile ?? problems.capture ?? problems.picture ?? "";
  // An alert is read out, and a selection in it lost, each time that its text is set.
  if (problem === byId("problem").textContent) return;
  Object.assign(byId("problem"), { hidden: !problem, textContent: problem });
}

/** The pixel under the pointer. */
export function pixelAt(event) {
  const box = canvas.getBoundingClientRect();
  const within = (share, size) => Math.max(0, Math.min(size - 1, Math.floor(share * size)));
  return [
    within((event.clientX - box.left) / box.width, canvas.width),
    within((event.clientY - box.top) / box.height, canvas.height),
  ];
}

/** Lays an element over the picture at a point or a box in pixels, or hides it for null. */
export function overlay(element, place) {
  element.hidden = !place;
  ["left", "top", "width", "height"].slice(0, place?.length ?? 0).forEach((side, index) => {
    element.style[side] = `${(100 * place[index]) / (index % 2 ? canvas.height : canvas.width)}%`;
  });
}

async function refresh() {
  const question = scene();
  const key = JSON.stringify(question);
  if (!state.status.frames) {
    requested = null;
    shown = { serial: ++sent };
    delete canvas.dataset.frame;
    setProblem("picture", null);
    return context.transferFromImageBitmap(null);
  }
  if (key === requested || !hasRoom()) return;
  requested = key;
  const [serial, started] = [++sent, performance.now()];
  underWay++;
  try {
    const blob = await ask("picture", question);
    const bitmap = await createImageBitmap(blob, { colorSpaceConversion: "none" });
    if (serial > shown.serial) {
      shown = { serial, blob, frame: question.frame };
      present(bitmap, performance.now() - started);
    }
    bitmap.close();
  } catch (error) {
    if (serial > shown.serial) {
      shown = { serial };
      context.transferFromImageBitmap(null);
      setProblem("picture", error.message);
    }
  }
  underWay--;
  refresh();
}

function present(bitmap, milliseconds) {
  const { width, height } = bitmap;
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
    byId("frame-box").style.setProperty("--aspect", width / height);
  }
  context.transferFromImageBitmap(bitmap);
  canvas.dataset.frame = shown.frame;
  if (problems.picture) setProblem("picture", null);

  const now = performance.now();
  shownAt = state.playing ? [...shownAt.filter((time) => now - time < 1000), now] : [];
  const rate = ((shownAt.length - 1) * 1000) / (now - shownAt[0]);
  const speed = shownAt.length > 5 ? `${rate.toFixed(0)} frames a second` : `${milliseconds.toFixed(0)} ms`;
  byId("rate").textContent = `${width} × ${height} · ${speed}`;
  canvas.dispatchEvent(new CustomEvent("shown", { detail: shown.frame }));
}

watch(() => [scene(), state.status.frames > 0], refresh);

// Square pixels help once they are large, but look uneven at small magnifications.
const fitPixels = () => canvas.classList.toggle("magnified", canvas.clientWidth >= 2 * canvas.width);
new ResizeObserver(fitPixels).observe(canvas);
