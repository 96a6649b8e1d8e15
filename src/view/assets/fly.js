// The free camera, and the pointer on the picture: a drag looks around, and a click picks.

import { ask } from "./api.js";
import { byId, isForPage, onKey, press } from "./dom.js";
import { pixelAt, setProblem } from "./screen.js";
import { scene, state, update, watch } from "./state.js";

const RADIANS_A_PIXEL = 0.004;
const STEEPEST = 1.55;
/** By the keys' places, so that they work on any keyboard: right, up, forward. */
const MOVES = { KeyD: [1, 0, 0], KeyA: [-1, 0, 0], KeyE: [0, 1, 0], KeyQ: [0, -1, 0], KeyW: [0, 0, 1], KeyS: [0, 0, -1] };

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const scaled = (a, factor) => a.map((value) => value * factor);
const sum = (...vectors) => vectors.reduce((a, b) => a.map((value, axis) => value + b[axis]));
const unit = (a) => (Math.hypot(...a) > 1e-9 ? scaled(a, 1 / Math.hypot(...a)) : null);

const canvas = byId("picture");
const held = new Set();
let flight = null;
let isTakingOff = false;
let isFast = false;
let drag = null;

/** A capture may have any axis up, so the one nearest to its camera's own is taken. */
function nearestAxis(vector) {
  const axis = vector.map(Math.abs).indexOf(Math.max(...vector.map(Math.abs)));
  return vector.map((value, index) => (index === axis ? Math.sign(value) || 1 : 0));
}

async function takeOff() {
  if (flight || isTakingOff || !state.status.frames) return;
  isTakingOff = true;
  try {
    const { camera, handedness, depth } = await ask("takeoff", scene());
    const forward = unit(sum(camera.target, scaled(camera.eye, -1))) ?? [0, 0, -1];
    const up = nearestAxis(camera.up);
    const heading = unit(sum(forward, scaled(up, -dot(forward, up)))) ?? [up[1], up[2], up[0]];
    const pitch = Math.asin(Math.max(-1, Math.min(1, dot(forward, up))));
    flight = { eye: camera.eye, up, heading, pitch, handedness, speed: depth };
    publish();
  } catch (error) {
    setProblem("picture", error.message);
  }
  isTakingOff = false;
}

function land() {
  flight = null;
  held.clear();
  update({ camera: null });
}

const right = () => scaled(cross(flight.heading, flight.up), flight.handedness);
const forward = () => sum(scaled(flight.heading, Math.cos(flight.pitch)), scaled(flight.up, Math.sin(flight.pitch)));

function publish() {
  update({ camera: { eye: flight.eye, target: sum(flight.eye, forward()), up: flight.up } });
}

function look(across, down) {
  flight.heading = unit(sum(scaled(flight.heading, Math.cos(across)), scaled(right(), Math.sin(across))));
  flight.pitch = Math.max(-STEEPEST, Math.min(STEEPEST, flight.pitch - down));
  publish();
}

let moveRequest = 0;

function keepMoving(before) {
  moveRequest = requestAnimationFrame((now) => {
    if (!held.size) return;
    if (flight && before) {
      const distance = flight.speed * (isFast ? 4 : 1) * Math.min((now - before) / 1000, 0.1);
      const [x, y, z] = scaled(sum(...[...held].map((key) => MOVES[key])), distance);
      flight.eye = sum(flight.eye, scaled(right(), x), scaled(flight.up, y), scaled(forward(), z));
      publish();
    }
    keepMoving(now);
  });
}

addEventListener("keydown", (event) => {
  isFast = event.shiftKey;
  if (!MOVES[event.code] || !isForPage(event) || held.has(event.code)) return;
  held.add(event.code);
  takeOff();
  cancelAnimationFrame(moveRequest);
  keepMoving(null);
});
addEventListener("keyup", (event) => {
  isFast = event.shiftKey;
  held.delete(event.code);
});
addEventListener("blur", () => held.clear());

canvas.onpointerdown = (event) => {
  if (event.button !== 0) return;
  drag = { x: event.clientX, y: event.clientY, hasMoved: false };
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!drag) return;
  const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
  if (!drag.hasMoved && Math.hypot(across, down) < 4) return;
  drag.hasMoved = true;
  if (!flight) return void takeOff();
  Object.assign(drag, { x: event.clientX, y: event.clientY });
  look(across * RADIANS_A_PIXEL, down * RADIANS_A_PIXEL);
};
canvas.onpointerup = (event) => {
  if (drag && !drag.hasMoved) {
    update({ pixel: pixelAt(event), tab: "pick", playing: false, live: false, frame: scene().frame });
  }
  drag = null;
};
canvas.onpointercancel = () => (drag = null);
canvas.addEventListener(
  "wheel",
  (event) => {
    if (!flight) return;
    event.preventDefault();
    flight.speed *= event.deltaY < 0 ? 1.25 : 0.8;
    describe();
  },
  { passive: false },
);

function describe() {
  const point = (vector) => vector.map((value) => Number(value.toFixed(2))).join(",");
  press(byId("fly"), flight);
  byId("hint").textContent = flight
    ? `--eye ${point(flight.eye)} --target ${point(sum(flight.eye, scaled(forward(), 100)))}${flight.up[1] === 1 ? "" : ` --up ${flight.up}`} · ${Number(flight.speed.toPrecision(3))} units a second`
    : "Click to pick. Drag, or press W A S D, to fly.";
}

const toggle = () => (flight ? land() : takeOff());
byId("fly").onclick = toggle;
onKey("f", toggle);
watch(() => state.camera, describe);
