// The free camera, and the pointer on the picture: a drag looks around, and a click picks.

import { canvas, pixelAt, viewInForce } from "../../web/compare.js";
import { byId, clamp, press } from "../../web/dom.js";
import { isForPage, onKey } from "../../web/keys.js";
import { defaults, navigate, state, update, watch } from "../../web/state.js";
import { ask } from "./api.js";
import { pickPixel } from "./pick.js";
import { freeCamera } from "./session.js";

const RADIANS_A_PIXEL = 0.004;
const RADIANS_A_SECOND = 1;
const STEEPEST = 1.55;
/** A tap moves as far as a key that is held this long. */
const TAP_SECONDS = 1 / 60;
/** By the keys' places, so that they work on any keyboard: move right, up and forward; turn right and down. */
const MOVES = {
  KeyD: [1, 0, 0, 0, 0],
  KeyA: [-1, 0, 0, 0, 0],
  KeyE: [0, 1, 0, 0, 0],
  KeyQ: [0, -1, 0, 0, 0],
  KeyW: [0, 0, 1, 0, 0],
  KeyS: [0, 0, -1, 0, 0],
  KeyK: [0, 0, 0, 1, 0],
  KeyH: [0, 0, 0, -1, 0],
  KeyJ: [0, 0, 0, 0, 1],
  KeyU: [0, 0, 0, 0, -1],
};

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const scaled = (a, factor) => a.map((value) => value * factor);
const sum = (...vectors) => vectors.reduce((a, b) => a.map((value, axis) => value + b[axis]));
const unit = (a) => (Math.hypot(...a) > 1e-9 ? scaled(a, 1 / Math.hypot(...a)) : null);

const held = new Set();
/** The camera at full precision, with the rounded one that it last put in the state. */
let flight = null;
let takingOff = null;
let isFast = false;
let drag = null;

/** A capture may have any axis up, so the one nearest to its camera's own is taken. */
function nearestAxis(vector) {
  const axis = vector.map(Math.abs).indexOf(Math.max(...vector.map(Math.abs)));
  return vector.map((value, index) => (index === axis ? Math.sign(value) || 1 : 0));
}

/** Starts from the camera in the address, or else from the frame's own. */
async function startFlight() {
  const { camera: own, handedness, depth } = await ask("takeoff", state.shown);
  const camera = freeCamera() ?? own;
  const forward = unit(sum(camera.target, scaled(camera.eye, -1))) ?? [0, 0, -1];
  const up = nearestAxis(camera.up ?? [0, 1, 0]);
  const heading = unit(sum(forward, scaled(up, -dot(forward, up)))) ?? [up[1], up[2], up[0]];
  const pitch = clamp(Math.asin(clamp(dot(forward, up), -1, 1)), -STEEPEST, STEEPEST);
  flight = { eye: camera.eye, up, heading, pitch, handedness, speed: depth };
  publish(navigate);
}

/** If this fails, so has the picture, which says why. */
function takeOff() {
  if (!flight && state.shown) takingOff ??= startFlight().catch(() => {}).finally(() => (takingOff = null));
  return takingOff;
}

const right = () => scaled(cross(flight.heading, flight.up), flight.handedness);
const forward = () => sum(scaled(flight.heading, Math.cos(flight.pitch)), scaled(flight.up, Math.sin(flight.pitch)));

/** The picture is drawn from the rounded numbers, so those in its command are both short and exact. */
function publish(change = update) {
  const reach = Math.max(flight.speed, Math.hypot(...flight.eye));
  const decimals = clamp(5 - Math.floor(Math.log10(flight.speed)), 0, 20);
  const rounded = (point) => point.map((value) => Number(value.toFixed(decimals)) + 0);
  flight.published = { eye: rounded(flight.eye), target: rounded(sum(flight.eye, scaled(forward(), reach))), up: flight.up };
  change(flight.published);
}

function turn(across, down) {
  flight.heading = unit(sum(scaled(flight.heading, Math.cos(across)), scaled(right(), Math.sin(across))));
  flight.pitch = clamp(flight.pitch - down, -STEEPEST, STEEPEST);
}

function move(keys, seconds) {
  if (!flight) return;
  const [x, y, z, across, down] = scaled(sum(...keys.map((key) => MOVES[key])), seconds * (isFast ? 4 : 1));
  flight.eye = sum(flight.eye, scaled(sum(scaled(right(), x), scaled(flight.up, y), scaled(forward(), z)), flight.speed));
  turn(across * RADIANS_A_SECOND, down * RADIANS_A_SECOND);
  publish();
}

let moveRequest = 0;

function keepMoving(before) {
  moveRequest = requestAnimationFrame((now) => {
    if (!held.size) return;
    if (before) move([...held], Math.min((now - before) / 1000, 0.1));
    keepMoving(now);
  });
}

function changeSpeed(factor) {
  if (!flight) return false;
  flight.speed = clamp(flight.speed * factor, 1e-6, 1e9);
  describe();
}

addEventListener("keydown", async (event) => {
  isFast = event.shiftKey;
  if (!MOVES[event.code] || !isForPage(event)) return;
  event.preventDefault();
  if (held.has(event.code)) return;
  held.add(event.code);
  cancelAnimationFrame(moveRequest);
  keepMoving(null);
  await takeOff();
  move([event.code], TAP_SECONDS);
});
addEventListener("keyup", (event) => {
  isFast = event.shiftKey;
  held.delete(event.code);
});
addEventListener("blur", () => held.clear());

canvas.onpointerdown = (event) => {
  if (event.button !== 0 || !state.shown) return;
  drag = { x: event.clientX, y: event.clientY, hasMoved: false, frame: state.shown.frame };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return;
  const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
  drag.hasMoved ||= Math.hypot(across, down) >= 4;
  if (!drag.hasMoved || viewInForce() === "swipe") return;
  if (!flight) return void takeOff();
  Object.assign(drag, { x: event.clientX, y: event.clientY });
  turn(across * RADIANS_A_PIXEL, down * RADIANS_A_PIXEL);
  publish();
};
canvas.onpointerup = (event) => {
  if (drag && !drag.hasMoved) pickPixel(pixelAt(event), drag.frame);
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.addEventListener("wheel", (event) => changeSpeed(event.deltaY < 0 ? 1.25 : 0.8) ?? event.preventDefault(), { passive: false });

function describe() {
  // Back, or another address, has put a camera of its own in the state.
  if (JSON.stringify(flight?.published) !== JSON.stringify(freeCamera())) flight = null;
  press(byId("fly"), freeCamera());
  const speed = flight ? `, at ${Number(flight.speed.toPrecision(3))} units a second` : "";
  byId("hint").textContent = freeCamera() ? `W A S D Q E fly${speed}. U H J K turn.` : "Click or P picks. Drag or W A S D flies.";
}

byId("fly").onclick = () => (freeCamera() ? navigate(defaults("eye", "target", "up")) : takeOff());
onKey("f", byId("fly").onclick);
onKey("]", () => changeSpeed(1.25));
onKey("[", () => changeSpeed(0.8));
watch(() => freeCamera(), describe);
