// Keeps the canvas showing the picture that the state asks for, with the command that draws it.

import { canvas, showPictures } from "../../web/compare.js";
import { byId, commandLine, fill, prose } from "../../web/dom.js";
import { decodePicture, pictureOfRgb } from "../../web/pictures.js";
import { state, watch } from "../../web/state.js";
import { OutOfTouch, fetchPictures } from "./api.js";
import { isAwaited, wantedFrame, wantedScene } from "./session.js";

const RATE_INTERVAL_MS = 500;
/** Rendering, sending and showing overlap, up to this many requests and pictures. */
const MAX_REQUESTS = 2;
const MAX_WAITING = 3;

/** Requests are numbered, and a picture shows only if its request is `oldestWanted` or later. */
let sent = 0;
let oldestWanted = 0;
let underWay = 0;
let waiting = 0;
let lastTurn = null;
let requested = null;
/** The shot of the last request, unless that was a film which came to an end. */
let steadyShot = null;
let shownAt = [];

/** In playback the server moves on from frame to frame by itself. */
const wanted = () => JSON.stringify([{ ...wantedScene(), ...(state.playing && { frame: null, seeks: state.seeks }) }, state.recoveries, state.status.against?.version]);

/** Discards the pictures that are on their way, so that the one on screen stays. */
export function holdPicture() {
  oldestWanted = sent + 1;
  if (underWay) requested = null;
}

export function clearPicture() {
  [oldestWanted, requested] = [sent + 1, null];
  showPictures({}, { shown: null, caption: {} });
}

/** Pictures show one to a refresh of the display. Else one that came late would be covered before it was seen. */
function showInTurn({ serial, started }, pictures, shown, caption) {
  const show = () => {
    waiting--;
    if (serial < oldestWanted) return;
    oldestWanted = serial;
    showPictures(pictures, { shown, caption });
    showSpeed(performance.now() - started);
    canvas.dispatchEvent(new CustomEvent("shown", { detail: shown.frame }));
  };
  waiting++;
  lastTurn = Promise.resolve(lastTurn).then(nextRefresh).then(show);
}

const nextRefresh = () => new Promise(requestAnimationFrame);

async function receive(scene, isFilm) {
  const [request, about] = [{ serial: ++sent, started: performance.now() }, wanted()];
  try {
    for await (const { frame, caption, size, rgb, pngs } of fetchPictures(scene, isFilm)) {
      if (!isFilm || waiting < MAX_WAITING) {
        const others = await Promise.all(Object.entries(pngs).map(async ([view, png]) => [view, await decodePicture(png)]));
        showInTurn(request, { expected: pictureOfRgb(rgb, size), ...Object.fromEntries(others) }, { ...scene, frame }, caption);
      }
      if (isFilm && (request.serial !== sent || about !== wanted() || document.hidden)) return;
    }
    // A film stops short of a frame that cannot be drawn. Asked for alone, that one says why.
    if (isFilm) steadyShot = null;
  } catch (error) {
    if (!(error instanceof OutOfTouch)) showInTurn(request, {}, scene, { problem: error.message });
  } finally {
    await nextRefresh();
    if (state.playing && request.serial === sent) requested = null;
  }
}

async function refresh() {
  if (!state.status.frames || isAwaited() || wanted() === requested || underWay === MAX_REQUESTS) return;
  const scene = wantedScene();
  // While the camera flies, a film would be out of date after one picture.
  const isFilm = state.playing && JSON.stringify(scene.shot) === steadyShot;
  [requested, steadyShot] = [wanted(), JSON.stringify(scene.shot)];
  underWay++;
  await receive(scene, isFilm);
  underWay--;
  refresh();
}

function showSpeed(milliseconds) {
  const now = performance.now();
  shownAt = state.playing ? [...shownAt, now] : [];
  if (state.playing && now - shownAt[0] < RATE_INTERVAL_MS) return;
  const rate = ((shownAt.length - 1) * 1000) / (now - shownAt[0]);
  const speed = state.playing ? `${rate.toFixed(0)} frames a second` : `${milliseconds.toFixed(0)} ms`;
  shownAt = shownAt.slice(-1);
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
watch(() => state.caption.verdict, () => fill(byId("verdict"), prose(state.caption.verdict ?? "")));
watch(obstacle, () => {
  const note = fill(byId("no-picture"), prose(obstacle() ?? ""));
  Object.assign(note, { hidden: !obstacle(), className: isAwaited() ? "waiting" : "bad" });
});
