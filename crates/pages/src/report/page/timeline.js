// What became of each frame: as a strip, as counts and in words.

import { byId, clamp, counted, fill, make, prose } from "../../web/dom.js";
import { state, watch } from "../../web/state.js";
import { currentSubject, goTo, linkTo, report } from "./results.js";

/** However long a capture is, its strip has no more cells than this. */
const MAX_CELLS = 300;
/** A click this near to a frame with pictures, in CSS pixels, goes to it. */
const SNAP = 5;

// A set of frames is a list of runs, each `[first, last]`, in order.
const hasFrame = (runs, frame) => runs.some(([first, last]) => first <= frame && frame <= last);
const frameCount = (runs) => runs.reduce((sum, [first, last]) => sum + last - first + 1, 0);
const framesPerCell = ({ frames }) => Math.ceil(frames / MAX_CELLS);

function countsByCell(subject, runs) {
  const each = framesPerCell(subject);
  const counts = Array(Math.ceil(subject.frames / each)).fill(0);
  for (const [first, last] of runs) {
    for (let cell = Math.floor(first / each); cell * each <= last && cell < counts.length; cell++) {
      counts[cell] += Math.min(last + 1, (cell + 1) * each) - Math.max(first, cell * each);
    }
  }
  return counts;
}

/** A cell is green only if all its frames were compared and passed. */
export function strip(subject) {
  if (subject.frames < 2) return null;
  const [failing, judged] = [subject.failing, subject.judged].map((runs) => countsByCell(subject, runs));
  const stretches = [];
  failing.forEach((failed, cell) => {
    const first = cell * framesPerCell(subject);
    const count = Math.min(framesPerCell(subject), subject.frames - first);
    const kind = failed ? "failing" : judged[cell] === count ? "passing" : judged[cell] ? "partly" : "uncompared";
    if (stretches.at(-1)?.kind !== kind) stretches.push({ kind, first, count: 0 });
    stretches.at(-1).count += count;
  });
  const words = { failing: "failing", passing: "passed", partly: "some passed, and the rest were not compared", uncompared: "not compared" };
  const piece = ({ kind, first, count }) => {
    const which = count > 1 ? `frames ${first}-${first + count - 1}` : `frame ${first}`;
    return make(`i.${kind}`, { title: `${which}: ${words[kind]}`, style: `flex-grow: ${count}` });
  };
  return make("span.strip", stretches.map(piece));
}

/** What there is to say of a frame that has no finding: a headline, and notes. */
export function describeFrame(subject, frame) {
  if (frame >= subject.frames) return [`There is no frame ${frame} in this result`, []];
  if (!hasFrame(subject.judged, frame)) return [`Frame ${frame} was not compared in this run`, []];
  const faults = subject.faults.filter(([, runs]) => hasFrame(runs, frame)).map(([words]) => words);
  if (!faults.length) return [`Frame ${frame} passed`, []];
  const distance = (finding) => Math.abs(finding.frame - frame);
  const [nearest] = subject.findings.toSorted((a, b) => distance(a) - distance(b));
  const isUnpictured = hasFrame(subject.unpictured, frame);
  const advice = isUnpictured && subject.advice.find(([, runs]) => hasFrame(runs, frame))?.[0];
  const notes = [
    ["note", hasFrame(subject.differing, frame) && !isUnpictured && report.picture_rule],
    ["with no stored picture", advice && prose(advice)],
    ["nearest with a picture", nearest && linkTo(subject, { frame: nearest.frame }, `frame ${nearest.frame}`)],
  ];
  return [`Frame ${frame} ${faults.join(", and ")}. This report has no picture of it`, notes];
}

function showTimeline() {
  const subject = currentSubject();
  byId("frames").hidden = !(subject?.frames > 1);
  if (byId("frames").hidden) return;
  const { frames, findings } = subject;
  const tick = (kind, frame) => make(kind, { title: `frame ${frame}`, style: `left: ${(100 * (frame + 0.5)) / frames}%` });
  const isOnStrip = state.frame !== null && state.frame < frames;
  fill(byId("timeline"), strip(subject), findings.map(({ frame }) => tick("b", frame)), isOnStrip && tick("b.current", state.frame));

  const [failing, judged] = [subject.failing, subject.judged].map(frameCount);
  const share = (kind, count, words) => count > 0 && make("span", make(`i.chip.${kind}`), `${counted(count, "frame")} ${words}`);
  const shares = [share("failing", failing, "failed"), share("passing", judged - failing, "passed"), share("uncompared", frames - judged, "not compared")];
  fill(byId("tally"), shares, make("span.last", `frames 0 to ${frames - 1}`));

  const link = ({ frame }) => Object.assign(linkTo(subject, { frame }, `${frame}`), { ariaCurrent: frame === state.frame });
  fill(byId("findings"), findings.length > 0 && [make("span.hint", "With pictures, worst first ", make("kbd", "N"), " ", make("kbd", "P")), findings.map(link)]);
  Object.assign(byId("number"), { max: frames - 1, value: state.frame ?? "" });
}

byId("timeline").onclick = (event) => {
  const [subject, box] = [currentSubject(), byId("timeline").getBoundingClientRect()];
  const place = ((event.clientX - box.left) / box.width) * subject.frames;
  const pointed = clamp(Math.floor(place), 0, subject.frames - 1);
  const distance = (frame) => (Math.abs(frame + 0.5 - place) * box.width) / subject.frames;
  const [nearest] = subject.findings.map(({ frame }) => frame).sort((a, b) => distance(a) - distance(b));
  // A cell is red for one failing frame among many, and that is the one which the reader means.
  const start = pointed - (pointed % framesPerCell(subject));
  const run = subject.failing.find(([first, last]) => last >= start && first < start + framesPerCell(subject));
  const inCell = run && !hasFrame(subject.failing, pointed) ? clamp(pointed, ...run) : pointed;
  goTo(subject, { frame: distance(nearest) <= SNAP ? nearest : inCell });
};

byId("number").onchange = ({ target }) => {
  if (target.value && target.checkValidity()) goTo(currentSubject(), { frame: target.valueAsNumber });
  target.value = state.frame ?? "";
};

watch(() => [state.capture, state.frame], showTimeline);
