// Debug modes, hidden nodes, saving, the theme and the list of keys.

import { button, byId, fill, onKey, press } from "./dom.js";
import { currentPicture } from "./screen.js";
import { state, update, watch } from "./state.js";

const modes = [...byId("modes").children];
if (!modes.some((mode) => mode.dataset.mode === state.mode)) state.mode = "shaded";
modes.forEach((mode, index) => {
  mode.onclick = () => update({ mode: mode.dataset.mode });
  onKey(String(index + 1), mode.onclick);
});
watch(
  () => state.mode,
  () => modes.forEach((mode) => press(mode, mode.dataset.mode === state.mode)),
);

const samples = byId("samples");
samples.onchange = () => {
  update({ samples: Number(samples.value) });
  samples.blur();
};
watch(
  () => state.status.samples,
  () => (samples.value = state.samples ?? state.status.samples),
);

/** `list` is "hide" or "isolate". */
export function toggleFilter(list, name) {
  const others = state[list].filter((other) => other !== name);
  update({ [list]: state[list].includes(name) ? others : [...others, name] });
}

watch(
  () => [state.hide, state.isolate],
  () => {
    const chips = (list, word) =>
      state[list].map((name) => button("small", `${word} ${name} ×`, () => toggleFilter(list, name)));
    fill(byId("filters"), chips("hide", "without"), chips("isolate", "only"));
  },
);
onKey("escape", () => update({ pixel: null, node: null, offset: null, hide: [], isolate: [] }));

byId("save").onclick = () => {
  const { blob, frame } = currentPicture();
  if (!blob) return;
  const download = `${String(frame).padStart(6, "0")}.png`;
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { download, href }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
};

const root = document.documentElement;
root.dataset.theme = localStorage.theme ?? "";
byId("theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
};
onKey("t", byId("theme").onclick);

byId("help").onclick = () => byId("keys").showModal();
onKey("?", byId("help").onclick);
