// The canvas, which shows one picture or compares two: flip, swipe and diff.

import { button, byId, clamp, fill, make, press } from "./dom.js";
import { onKey } from "./keys.js";
import { defaults, keepInAddress, read, state, update, watch } from "./state.js";

/** Square pixels help once they are this large, but look uneven at smaller magnifications. */
const SHARP_FROM = 1.5;

keepInAddress({
  /** Where the swipe stands, in percent of the width. */
  split: [50, read.count],
});
Object.assign(state, {
  /** Any of `expected`, `actual` and `diff`, from `decodePicture`. */
  pictures: {},
  /** Which of those there are, or will be once they have loaded. */
  kinds: [],
  /** Counts the changes to `pictures`, which are too large to compare. */
  pictureSerial: 0,
  /** What the two sides are called. */
  sides: { expected: "expected", actual: "actual" },
  /** The rectangles in which no difference counts. */
  ignored: [],
});

export const canvas = byId("picture");

/** Puts other pictures on the canvas, together with the `changes` to the state that describe them. */
export function showPictures(pictures, changes = {}) {
  update({ kinds: Object.keys(pictures), ...changes, pictures, pictureSerial: state.pictureSerial + 1 });
}

/** The chosen view, or the nearest to it that these pictures allow. */
export function viewInForce() {
  const { expected, actual, diff } = state.pictures;
  const possible = { actual, expected, swipe: expected && actual, diff };
  return [state.view, defaults("view").view, "expected"].find((view) => possible[view]);
}

function drawPictures() {
  const { pictures, sides } = state;
  const [view, context] = [viewInForce(), canvas.getContext("2d")];
  const [width, height] = ["width", "height"].map((side) => Math.max(...Object.values(pictures).map((it) => it[side])));
  if (view && (canvas.width !== width || canvas.height !== height)) {
    Object.assign(canvas, { width, height });
    byId("frame-box").style.setProperty("--aspect", width / height);
    fitPixels();
  }
  const drawLeftOf = (right, picture) => {
    if (picture?.width !== width || picture.height !== height) context.clearRect(0, 0, right, canvas.height);
    if (picture) context.putImageData(picture.pixels(), 0, 0, 0, 0, right, height);
  };
  drawLeftOf(canvas.width, pictures[view === "swipe" ? "actual" : view]);
  if (view === "swipe") drawLeftOf(Math.round((width * state.split) / 100), pictures.expected);
  canvas.ariaLabel = view ? `The picture ${sides[view] ?? view}`.trim() : "No picture";
}

function fitPixels() {
  canvas.classList.toggle("magnified", canvas.clientWidth * devicePixelRatio >= SHARP_FROM * canvas.width);
}

/** The pixel under the pointer. */
export function pixelAt(event) {
  const box = canvas.getBoundingClientRect();
  return [
    clamp(Math.floor(((event.clientX - box.left) / box.width) * canvas.width), 0, canvas.width - 1),
    clamp(Math.floor(((event.clientY - box.top) / box.height) * canvas.height), 0, canvas.height - 1),
  ];
}

/** Lays an element over the picture at a point or a box in pixels, or hides it for null. */
export function overlay(element, place) {
  element.hidden = !place;
  ["left", "top", "width", "height"].slice(0, place?.length ?? 0).forEach((side, index) => {
    element.style[side] = `${(100 * place[index]) / (index % 2 ? canvas.height : canvas.width)}%`;
  });
  return element;
}

function swipeTo(event) {
  if (viewInForce() !== "swipe" || !event.buttons) return;
  canvas.setPointerCapture(event.pointerId);
  update({ split: Math.round((100 * pixelAt(event)[0]) / canvas.width) });
}

/** The colours are those of `image/diff/paint.rs`. */
function diffLegend() {
  const entry = (kind, words) => make("span", make(`i.chip.${kind}`), words);
  const ignored = state.ignored.length > 0 && entry("ignored", "ignored");
  return [entry("changed", "changed, by 1 to 255"), entry("tolerated", "within tolerance"), ignored, entry("region", "around a region")];
}

/** Fills `#views` with the controls. Each of `flip`, `swipe` and `diff` is a key. The page opens on `firstView`. */
export function addViewControls(keys, firstView) {
  keepInAddress({ view: [firstView, read.oneOf("actual", "expected", "swipe", "diff")] });
  const choose = {
    flip: () => update({ view: (viewInForce() ?? state.view) === "actual" ? "expected" : "actual" }),
    swipe: () => update({ view: "swipe" }),
    diff: () => update({ view: "diff" }),
  };
  const buttons = Object.entries({ flip: "Flip ", swipe: "Swipe ", diff: "Diff " }).map(([name, label]) => {
    const act = () => control.ariaDisabled === "true" || choose[name]();
    const control = Object.assign(button("", [label, make("kbd", keys[name])], act), { id: name });
    onKey(keys[name].toLowerCase(), () => control.click());
    return control;
  });
  const slider = make("input", { id: "split", type: "range", ariaLabel: "Swipe position" });
  slider.oninput = () => update({ split: slider.valueAsNumber });
  const [legend, showing] = [make("span.legend", { id: "legend" }), make("b.last", { id: "showing", ariaLive: "polite" })];
  const divider = make("div", { id: "divider" });
  byId("frame-box").append(divider);
  fill(byId("views"), buttons, slider, legend, showing);

  watch(() => state.ignored, () => fill(legend, diffLegend()));
  watch(
    () => [viewInForce(), state.kinds, state.split, state.sides],
    () => {
      const [view, { kinds, sides }] = [viewInForce(), state];
      for (const control of buttons) {
        // A button that is `disabled` would lose the focus.
        control.ariaDisabled = !(control.id === "diff" ? ["diff"] : ["expected", "actual"]).every((kind) => kinds.includes(kind));
        press(control, control.id === (view in sides ? "flip" : view));
      }
      slider.value = state.split;
      divider.style.left = `${slider.value}%`;
      slider.hidden = divider.hidden = !canvas.classList.toggle("swiping", view === "swipe");
      legend.hidden = view !== "diff";
      showing.textContent = view === "swipe" ? `${sides.expected} | ${sides.actual}` : (sides[view] ?? view ?? "");
    },
  );
}

canvas.addEventListener("pointerdown", swipeTo);
canvas.addEventListener("pointermove", swipeTo);
new ResizeObserver(fitPixels).observe(canvas);
watch(() => [state.pictureSerial, state.view, state.split], drawPictures);
