// Scrubbing, stepping and playing.

import { byId, onKey, press } from "./dom.js";
import { hasRoom } from "./screen.js";
import { isLive, lastFrame, shownFrame, state, update, watch } from "./state.js";

const FRAMES_A_SECOND = 60;
const [scrub, number] = [byId("scrub"), byId("number")];
/** Playback goes by the clock, from this frame and time. */
let origin = null;
let tickRequest = 0;

export function seek(frame, changes = { playing: false }) {
  origin = null;
  update({ frame: Math.max(0, Math.min(frame, lastFrame())), live: false, offset: null, ...changes });
}

function togglePlay() {
  const playing = !state.playing && !isLive();
  seek(playing && shownFrame() === lastFrame() ? 0 : shownFrame(), { playing });
}

function tick(time) {
  origin ??= { frame: shownFrame(), time };
  const frame = origin.frame + Math.round(((time - origin.time) * FRAMES_A_SECOND) / 1000);
  tickRequest = requestAnimationFrame(tick);
  if (frame < lastFrame()) return hasRoom() && update({ frame });
  const { is_following, is_indexed } = state.status;
  seek(lastFrame(), { playing: !is_indexed && !is_following, live: is_following });
}

function clock(frame) {
  const seconds = (frame / FRAMES_A_SECOND) % 60;
  return `${Math.floor(frame / FRAMES_A_SECOND / 60)}:${seconds.toFixed(2).padStart(5, "0")}`;
}

watch(
  () => state.playing,
  () => {
    cancelAnimationFrame(tickRequest);
    if (state.playing) tickRequest = requestAnimationFrame(tick);
  },
);

watch(
  () => [shownFrame(), lastFrame(), state.playing, isLive(), state.status.is_following],
  () => {
    scrub.max = number.max = lastFrame();
    scrub.value = shownFrame();
    if (document.activeElement !== number) number.value = shownFrame();
    byId("clock").textContent = `${clock(shownFrame())} / ${clock(lastFrame())}`;
    byId("play").textContent = state.playing || isLive() ? "Pause" : "Play";
    byId("live").hidden = !state.status.is_following;
    press(byId("live"), isLive());
  },
);

const step = (direction) => (event) => seek(shownFrame() + direction * (event.shiftKey ? FRAMES_A_SECOND : 1));
const toggleLive = () => seek(shownFrame(), { playing: false, live: !isLive() });

scrub.oninput = () => seek(scrub.valueAsNumber, {});
number.oninput = () => Number.isInteger(number.valueAsNumber) && seek(number.valueAsNumber);
number.onblur = () => (number.value = shownFrame());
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
