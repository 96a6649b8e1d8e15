// Debug modes, sampling, hidden nodes, saving and the list of keys.

import { canvas, viewInForce } from "../../web/compare.js";
import { button, byId, fill, make, press } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { navigate, state, update, watch } from "../../web/state.js";
import { MODES, wantedScene, withoutPicks } from "./session.js";

const modes = [...byId("modes").children];
modes.forEach((control, index) => {
  control.onclick = () => navigate({ mode: MODES[index] });
  onKey(String(index + 1), control.onclick);
});
watch(
  () => state.mode,
  () => modes.forEach((control, index) => press(control, MODES[index] === state.mode)),
);

const samples = byId("samples");
samples.onchange = () => navigate({ samples: Number(samples.value) });
watch(
  () => [state.samples, state.status.samples],
  () => (samples.value = state.samples ?? state.status.samples),
);

/** `list` is "hide" or "isolate". The latest wish wins: Only shows hidden nodes again, and Hide ends that node's Only. */
export function toggleFilter(list, name) {
  const without = (names) => names.filter((other) => other !== name);
  if (state[list].includes(name)) navigate({ [list]: without(state[list]) });
  else if (list === "hide") navigate({ hide: [...state.hide, name], isolate: without(state.isolate) });
  else navigate({ hide: [], isolate: [...state.isolate, name] });
}

watch(
  () => [state.hide, state.isolate],
  () => {
    const chips = (list, word) => state[list].map((name) => button("small", `${word} ${name} ×`, () => toggleFilter(list, name)));
    fill(byId("filters"), chips("hide", "without"), chips("isolate", "only"));
  },
);
onKey("escape", () => navigate(withoutPicks()));

// These controls work on vpxm's picture alone, so each brings that forward if the other renderer's covers it.
let viewBefore = null;
watch(
  () => [wantedScene().shot, state.samples],
  () => state.view === "actual" && viewBefore === "actual" && update({ view: "expected" }),
);
watch(() => state.view, () => (viewBefore = state.view));

const FILE_ENDINGS = { expected: "png", actual: "theirs.png", swipe: "swipe.png", diff: "diff.png" };

byId("save").onclick = async () => {
  const view = viewInForce();
  if (!view) return;
  const download = `${String(state.shown.frame).padStart(6, "0")}.${FILE_ENDINGS[view]}`;
  // The canvas is as large as the larger side.
  const { width, height } = state.pictures[view] ?? canvas;
  const copy = new OffscreenCanvas(width, height);
  copy.getContext("2d").drawImage(canvas, 0, 0);
  const href = URL.createObjectURL(await copy.convertToBlob());
  make("a", { download, href }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
};

byId("help").onclick = () => byId("keys").showModal();
onKey("?", byId("help").onclick);
