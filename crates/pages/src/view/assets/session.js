// The viewer's part of the state, and what follows from it.

import { defaults, keepInAddress, read, state } from "../../web/state.js";

export const MODES = ["shaded", "depth", "node", "polygon", "overdraw", "wireframe"];

const readName = (text) => (read.count(text) < 2 ** 32 ? Number(text) : undefined);
/** A name, or else a decoder's path. */
const readNode = (text) => readName(text) ?? (text || undefined);
const readPoint = read.list(read.finite, 3);

keepInAddress({
  /** The file that the rest of the address is about. */
  capture: [null, read.text],
  /** Indexing may not have reached it yet. Null for the newest of a followed file, and else the first. */
  frame: [null, read.count],
  mode: ["shaded", read.oneOf(...MODES)],
  /** Null for the command line's choice. */
  samples: [null, read.oneOf(1, 2, 4)],
  hide: [[], read.list(readNode)],
  isolate: [[], read.list(readNode)],
  /** The free camera. */
  eye: [null, readPoint],
  target: [null, readPoint],
  up: [null, readPoint],
  /** What the side panels are about. */
  tab: ["pick", read.oneOf("pick", "nodes", "records", "capture")],
  node: [null, readName],
  search: ["", read.text],
  offset: [null, read.count],
});

Object.assign(state, {
  status: { frames: 0, diagnostics: [] },
  /** Whether the server has failed to answer, and how often it has come back. */
  isStopped: false,
  recoveries: 0,
  /** What has lately happened to the server or the file. */
  news: null,
  playing: false,
  /** How often the reader has moved to another frame. */
  seeks: 0,
  /** The scene that is on screen, which trails `wantedScene`. The panels go by this. */
  shown: null,
  /** What the server said of that picture. */
  caption: {},
});

export const lastFrame = () => Math.max(0, state.status.frames - 1);
export const isLive = () => state.frame === null && Boolean(state.status.is_following);
export const mayGrow = () => !state.status.is_indexed || state.status.is_following;

/** While more frames may come, this can lie past the last. */
export function wantedFrame() {
  if (isLive()) return lastFrame();
  return Math.min(state.frame ?? 0, mayGrow() ? Infinity : lastFrame());
}

/** Whether the wanted frame has yet to be indexed or written. The picture then stays as it is. */
export const isAwaited = () => mayGrow() && wantedFrame() >= state.status.frames;

export const freeCamera = ({ eye, target, up } = state) => eye && target && { eye, target, up };

/** The changes that drop whatever refers to the nodes, pixels and bytes of one file. */
export const withoutPicks = () => defaults("pixel", "node", "offset", "search", "hide", "isolate");

/** The part of every question that says which picture is meant. */
export function wantedScene() {
  const { mode, hide, isolate, samples, status } = state;
  return { as_of: [status.run, status.epoch], frame: wantedFrame(), samples, shot: { mode, hide, isolate, camera: freeCamera() } };
}
