// Keeps the canvas showing the picture that the state asks for, with the command that draws it.

import { canvas, showPictures } from "../../web/compare.js";
import { byId, commandLine, fill, prose } from "../../web/dom.js";
import { decodePicture, pictureOfRgb } from "../../web/pictures.js";
import { state, watch } from "../../web/state.js";
import { OutOfTouch, ask } from "./api.js";
import { isAwaited, wantedFrame, wantedScene } from "./session.js";

/** Rendering, sending and decoding overlap in playback. A frame that finds no room is skipped. */
export const hasRoom = () => underWay < (state.playing ? 3 : 2);

/** Requests are numbered, and a picture shows only if it is later than `shownSerial`. */
let sent = 0;
let shownSerial = 0;
let underWay = 0;
let requested = null;
let shownAt = [];

const wanted = () => JSON.stringify([wantedScene(), state.recoveries, state.status.against?.version]);

/** Discards the pictures that are on their way, so that the one on screen stays. */
export function holdPicture() {
  shownSerial = sent;
  if (underWay) requested = null;
}

export function clearPicture() {
  [shownSerial, requested] = [sent, null];
  showPictures({}, { shown: null, caption: {} });
}

async function fetchPictures(scene) {
  try {
    const { caption, size, rgb, files } = await ask("picture", scene);
    const others = await Promise.all(files.map(async ([view, png]) => [view, await decodePicture(png)]));
    return { pictures: { expected: await pictureOfRgb(rgb, size), ...Object.fromEntries(others) }, caption };
  } catch (error) {
    return error instanceof OutOfTouch ? null : { pictures: {}, caption: { problem: error.message } };
  }
}

async function refresh() {
  if (!state.status.frames || isAwaited() || wanted() === requested || !hasRoom()) return;
  requested = wanted();
  const [scene, serial, started] = [wantedScene(), ++sent, performance.now()];
  underWay++;
  const answer = await fetchPictures(scene);
  underWay--;
  if (answer && serial > shownSerial) {
    shownSerial = serial;
    showPictures(answer.pictures, { shown: scene, caption: answer.caption });
    showSpeed(performance.now() - started);
    canvas.dispatchEvent(new CustomEvent("shown", { detail: scene.frame }));
  }
  refresh();
}

function showSpeed(milliseconds) {
  const now = performance.now();
  shownAt = state.playing ? [...shownAt.filter((time) => now - time < 1000), now] : [];
  const rate = ((shownAt.length - 1) * 1000) / (now - shownAt[0]);
  const speed = shownAt.length > 5 ? `${rate.toFixed(0)} frames a second` : `${milliseconds.toFixed(0)} ms`;
  byId("rate").textContent = `${canvas.width} × ${canvas.height} · ${speed}`;
}

const command = commandLine("");
fill(byId("command"), command);
Object.assign(command.firstChild, { tabIndex: 0, role: "group", ariaLabel: "The command that draws this picture" });

function showCaption() {
  const { caption, shown } = state;
  canvas.dataset.frame = shown?.frame ?? "";
  command.firstChild.textContent = caption.command ?? "";
  command.hidden = !caption.command;
  fill(byId("verdict"), prose(caption.verdict ?? ""));
}

/** Why the picture is not the wanted one. */
function obstacle() {
  if (!isAwaited() || !state.status.name) return state.caption.problem;
  const still = state.shown ? ` This is still frame ${state.shown.frame}.` : "";
  return `Frame ${wantedFrame()} has not been ${state.status.is_indexed ? "written" : "indexed"} yet.${still}`;
}

const isEmpty = () => !state.status.frames && !isAwaited();
watch(() => [wanted(), isAwaited(), isEmpty()], () => (isEmpty() ? clearPicture() : refresh()));
watch(() => state.pictureSerial, showCaption);
watch(obstacle, () => {
  const note = fill(byId("no-picture"), prose(obstacle() ?? ""));
  Object.assign(note, { hidden: !obstacle(), className: isAwaited() ? "waiting" : "bad" });
});
