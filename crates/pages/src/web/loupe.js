// The loupes: each side's pixels around one point, magnified, with that point's values.

import { canvas, overlay } from "./compare.js";
import { byId, clamp, fill, make } from "./dom.js";
import { onKey } from "./keys.js";
import { STEP, liesIn, valuesAt } from "./pictures.js";
import { keepInAddress, navigate, read, state, update, watch } from "./state.js";

const LOUPE_SIDE = 270;
const LONG_STEP = 10;
export const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

const readPixel = read.list(read.count, 2);
keepInAddress({
  /** The pixel that the reader chose. */
  pixel: [null, readPixel],
  /** How many pixels a loupe shows on each side of its centre. */
  reach: [7, read.count],
});
/** Where the loupes are while no pixel is chosen. */
state.pointer = null;

const loupePixel = () => state.pixel ?? state.pointer;
const loupeReach = () => clamp(state.reach, 1, 31);
export const centrePixel = () => [canvas.width >> 1, canvas.height >> 1];

/** Moves the chosen pixel as an arrow key says. */
export function nudgePixel(event) {
  const [from, step] = [loupePixel() ?? centrePixel(), ARROWS[event.key.toLowerCase()]];
  const move = (size, axis) => clamp(from[axis] + step[axis] * (event.shiftKey ? LONG_STEP : 1), 0, size - 1);
  update({ pixel: [canvas.width, canvas.height].map(move) });
}

function drawLoupe(picture, [x, y]) {
  const reach = loupeReach();
  const span = 2 * reach + 1;
  const scale = Math.ceil(LOUPE_SIDE / span);
  const loupe = make("canvas", { width: span * scale, height: span * scale, ariaHidden: true });
  const context = loupe.getContext("2d");
  const cutting = new OffscreenCanvas(span, span);
  cutting.getContext("2d").putImageData(picture.pixels(), reach - x, reach - y);
  context.imageSmoothingEnabled = false;
  context.drawImage(cutting, 0, 0, loupe.width, loupe.height);
  for (const [strokeStyle, lineWidth] of [["#000", 6], ["#fff", 2]]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.strokeRect(reach * scale - 3, reach * scale - 3, scale + 6, scale + 6);
  }
  return loupe;
}

function showLoupes() {
  const pixel = loupePixel();
  const sides = pixel ? ["expected", "actual"].filter((side) => state.pictures[side]) : [];
  const values = sides.map((side) => valuesAt(state.pictures[side], pixel));
  const known = values.filter(Boolean);
  const channels = known.some((rgba) => rgba[3] < 255 * STEP) ? 4 : 3;
  const unit = known.flat().every((value) => value % STEP === 0) ? STEP : 1;
  const spell = (rgba) => rgba.slice(0, channels).map((value) => value / unit).join(", ") + (unit === 1 ? " of 65535" : "");

  const figures = sides.map((side, index) => {
    const caption = make("figcaption", state.sides[side], make("samp", values[index] ? spell(values[index]) : "outside the picture"));
    return make("figure", drawLoupe(state.pictures[side], pixel), caption);
  });
  const ignored = pixel && state.ignored.some((box) => liesIn(pixel, box)) && " (ignored here)";
  const difference = known.length === 2 && make("p", "Difference: ", make("samp", spell(known[1].map((value, n) => value - known[0][n]))), ignored);
  fill(byId("loupes"), figures, difference);
  overlay(byId("marker"), known.length ? pixel.map((value) => value + 0.5) : null);
}

const position = byId("position");
const showPosition = () => (position.value = loupePixel() ?? "");
position.onchange = () => {
  const pixel = readPixel(position.value.trim().split(/[\s,]+/).join());
  const isInside = pixel && pixel[0] < canvas.width && pixel[1] < canvas.height;
  if (isInside || !position.value) navigate({ pixel: pixel ?? null });
  showPosition();
};

byId("loupes").onkeydown = (event) => {
  if (!(event.key.toLowerCase() in ARROWS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  nudgePixel(event);
};
for (const [key, change] of [["+", -2], ["=", -2], ["-", 2]]) {
  onKey(key, () => update({ reach: clamp(loupeReach() + change, 1, 31) }));
}
watch(loupePixel, showPosition);
watch(() => loupePixel() && [loupePixel(), state.pictureSerial, state.reach, state.sides, state.ignored], showLoupes);
