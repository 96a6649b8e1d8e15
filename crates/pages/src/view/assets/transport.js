// Scrubbing, stepping and playing.

import { byId, clamp, press } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { state, update, watch } from "../../web/state.js";
import { holdPicture } from "./screen.js";
import { isAwaited, isLive, lastFrame, mayGrow, wantedFrame } from "./session.js";

const frameRate = () => state.status.frame_rate || 60;
const [scrub, number] = [byId("scrub"), byId("number")];
/** Playback goes by the clock, from this frame and time. */
let origin = null;
let tickRequest = 0;

function seek(frame, changes = { playing: false }) {
  origin = null;
  update({ frame: clamp(frame, 0, mayGrow() ? Infinity : lastFrame()), offset: null, seeks: state.seeks + 1, ...changes });
}

export const isMoving = () => state.playing || isLive();

/** Stops on a frame that has been seen, not on one that is still being drawn. */
export function pause(frame = state.shown?.frame ?? wantedFrame()) {
  if (!isMoving()) return;
  holdPicture();
  seek(frame);
}

function togglePlay() {
  if (isMoving()) pause();
  else seek(wantedFrame() === lastFrame() && !mayGrow() ? 0 : wantedFrame(), { playing: !state.isStopped });
}

function tick(time) {
  tickRequest = requestAnimationFrame(tick);
  // The clock stands while the capture is read again, as after a change to the profile.
  if (isAwaited()) return (origin = null);
  origin ??= { frame: wantedFrame(), time };
  const frame = origin.frame + Math.round(((time - origin.time) * frameRate()) / 1000);
  if (frame < lastFrame()) return update({ frame });
  origin = null;
  if (state.status.is_following && state.status.is_indexed) goLive();
  // A profile with a mistake in it may have cut the capture short for now.
  else update({ frame: Math.max(state.frame, lastFrame()), playing: !state.status.is_indexed });
}

const goLive = () => update({ frame: null, offset: null, playing: false });
const toggleLive = () => state.status.is_following && (isLive() ? pause() : goLive());

function clock(frame) {
  const seconds = (frame / frameRate()) % 60;
  return `${Math.floor(frame / frameRate() / 60)}:${seconds.toFixed(2).padStart(5, "0")}`;
}

function showPlace() {
  scrub.value = wantedFrame();
  byId("clock").textContent = `${clock(wantedFrame())} / ${clock(lastFrame())}`;
}

function showControls() {
  scrub.max = lastFrame();
  number.max = mayGrow() ? "" : lastFrame();
  byId("play").textContent = isMoving() ? "Pause" : "Play";
  byId("live").hidden = !state.status.is_following;
  press(byId("live"), isLive());
}

function showNumber() {
  if (number.valueAsNumber !== wantedFrame()) number.value = wantedFrame();
}

const step = (direction) => (event) => {
  const frames = event.shiftKey ? Math.ceil(frameRate()) : 1;
  seek(Math.min(wantedFrame() + direction * frames, Math.max(wantedFrame(), lastFrame())));
};

scrub.oninput = () => seek(scrub.valueAsNumber, {});
scrub.onkeydown = (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!direction || event.altKey || event.metaKey) return;
  event.preventDefault();
  step(direction)(event);
};
number.onfocus = () => pause();
number.oninput = () => {
  if (!Number.isSafeInteger(number.valueAsNumber)) return;
  seek(number.valueAsNumber);
  showNumber();
};
number.onchange = number.onblur = showNumber;
byId("play").onclick = togglePlay;
byId("back").onclick = step(-1);
byId("forward").onclick = step(1);
byId("live").onclick = toggleLive;
onKey(" ", togglePlay);
onKey("arrowleft", step(-1));
onKey("arrowright", step(1));
onKey("home", () => seek(0));
onKey("end", () => seek(lastFrame()));
onKey("l", toggleLive);
addEventListener("popstate", () => update({ playing: false }));

watch(
  () => state.playing,
  () => {
    cancelAnimationFrame(tickRequest);
    if (state.playing) tickRequest = requestAnimationFrame(tick);
  },
);
watch(() => [lastFrame(), state.playing, isLive(), mayGrow(), state.status.is_following], showControls);
watch(() => [wantedFrame(), lastFrame(), frameRate()], showPlace);
watch(wantedFrame, showNumber);
