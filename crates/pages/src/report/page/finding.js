// One frame: what changed in it, and its pictures.

import { addViewControls, canvas, pixelAt, showPictures, viewInForce } from "../../web/compare.js";
import { byId, commandLine, definitions, fill, make, prose, table } from "../../web/dom.js";
import { onKey } from "../../web/keys.js";
import { ARROWS, centrePixel, nudgePixel } from "../../web/loupe.js";
import { decodePicture, greatestDifference } from "../../web/pictures.js";
import { state, update, watch } from "../../web/state.js";
import { chosenGroup } from "./blame.js";
import { currentFinding, currentSubject, fromBase64 } from "./results.js";
import { describeFrame } from "./timeline.js";

function showFrame() {
  const [subject, finding] = [currentSubject(), currentFinding()];
  const [headline, notes] = finding
    ? [`Frame ${finding.frame}: ${finding.headline}`, finding.notes.map((note) => ["note", prose(note)])]
    : subject && state.frame !== null
      ? describeFrame(subject, state.frame)
      : ["", []];
  byId("frame-headline").textContent = headline;
  fill(byId("frame-notes"), definitions(notes));
  byId("finding").hidden = !finding;
  byId("views").hidden = byId("frame-box").hidden = !Object.keys(finding?.pictures ?? {}).length;
  delete byId("frame-box").dataset.ready;
  showPictures({}, { kinds: Object.keys(finding?.pictures ?? {}), pointer: null, ignored: subject?.ignored ?? [] });
  if (!finding) return;

  const { reproduce, pictures, fields, field_count: fieldCount } = finding;
  const files = Object.entries(pictures).map(([view, href]) => make("a", { href }, view));
  fill(byId("frame-facts"), definitions([["reproduce", reproduce && commandLine(reproduce)], ["files", files.length > 0 && files]]));
  byId("fields-part").hidden = fieldCount === 0;
  fill(
    byId("fields"),
    fieldCount > fields.length && make("caption", `The first ${fields.length} of ${fieldCount}`),
    table([["node", "field", "expected", "actual"]], "th"),
    table(fields.map((it) => [it.node, it.field, it.expected ?? "none", it.actual ?? "none"])),
  );
  if (files.length) loadPictures(finding);
}

/** Runs a script of the report's, which calls `picturesArrived`. */
function fetchEncoded(src) {
  return new Promise((resolve, reject) => {
    const script = make("script", { src, onarrival: resolve });
    script.onerror = () => reject(new Error(`${src} is not beside this page. Unzip the whole report.`));
    script.onload = () => reject(new Error(`${src} is damaged.`));
    document.head.append(script);
    script.remove();
  });
}
window.picturesArrived = (encoded) => document.currentScript.onarrival(encoded);

async function loadPictures(finding) {
  const say = (text) => Object.assign(byId("no-picture"), { hidden: !text, textContent: text });
  const decode = async ([view, { png, deep }]) => [view, await decodePicture(fromBase64(png), fromBase64(deep))];
  say("Loading the pictures");
  try {
    const pictures = Object.fromEntries(await Promise.all(Object.entries(await fetchEncoded(finding.script)).map(decode)));
    if (finding !== currentFinding()) return;
    showPictures(pictures);
    say("");
    byId("frame-box").dataset.ready = finding.frame;
  } catch (error) {
    if (finding === currentFinding()) say(`No picture: ${error.message}`);
  }
}

/** Puts the loupes on the greatest change, or on that in the chosen material's largest region. */
function pointAtChange() {
  const { expected, actual } = state.pictures;
  const bounds = chosenGroup()?.regions[0] ?? currentFinding()?.bounds;
  if (viewInForce()) update({ pointer: bounds && expected && actual ? greatestDifference(expected, actual, bounds, state.ignored) : centrePixel() });
}

addViewControls({ flip: "F", swipe: "S", diff: "D" }, "actual");
canvas.onpointermove = (event) => update({ pointer: pixelAt(event) });
canvas.onclick = (event) => {
  if (viewInForce() !== "swipe") update({ pixel: state.pixel ? null : pixelAt(event), pointer: pixelAt(event) });
};
for (const arrow of Object.keys(ARROWS)) onKey(arrow, (event) => Boolean(viewInForce()) && nudgePixel(event));
onKey("escape", () => update(state.pixel ? { pixel: null, pointer: state.pixel } : { material: null }));
watch(() => [state.capture, state.frame], showFrame);
watch(() => [state.pictureSerial, state.material], pointAtChange);
watch(
  () => [state.pixel, state.pictureSerial],
  () => {
    byId("held").hidden = !state.pixel;
    byId("loupe-part").hidden = !viewInForce();
  },
);
