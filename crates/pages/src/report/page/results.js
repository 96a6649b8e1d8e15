// The report's data, and which result and frame the reader is at.

import { byId, make } from "../../web/dom.js";
import { inflated } from "../../web/pictures.js";
import { keepInAddress, navigate, read, state } from "../../web/state.js";

export const report = JSON.parse(byId("data").textContent);

export const fromBase64 = (text) => text && Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/** From each gap and length to a run, `[first, last]`. */
function toRuns(ranges) {
  let end = 0;
  return ranges.map(([gap, length]) => [end + gap, (end += gap + length) - 1]);
}

(await inflated(fromBase64(report.frame_sets)).json()).forEach(({ faults, advice, ...sets }, index) => {
  const labelled = (entries) => entries.map(([words, ranges]) => [words, toRuns(ranges)]);
  Object.assign(report.subjects[index], Object.fromEntries(labelled(Object.entries(sets))), { faults: labelled(faults), advice: labelled(advice) });
});

keepInAddress({
  capture: [null, read.text],
  frame: [null, read.count],
  /** The title of the one material to outline. */
  material: [null, read.text],
  filter: ["", read.text],
});

/** Undefined if the address names one that this report lacks. */
export const currentSubject = () => report.subjects.find(({ name }) => name === state.capture);

export const currentFinding = () => currentSubject()?.findings.find(({ frame }) => frame === state.frame);

/** Goes to a frame of a result: by default its worst. */
export function goTo({ name, findings }, { frame = findings[0]?.frame ?? null, material = null } = {}) {
  const isAnother = name !== state.capture;
  navigate({ capture: name, frame, material, pixel: null });
  if (isAnother) scrollTo(0, 0);
  if (material) byId("frame-box").scrollIntoView({ block: "nearest" });
}

/** A link that does as `goTo`, and can also be copied or opened in a new tab. */
export function linkTo(subject, place, ...children) {
  const href = `#${new URLSearchParams({ capture: subject.name, ...place })}`;
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(subject, place);
  };
  return make("a", { href, onclick }, children);
}
