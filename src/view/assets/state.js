// All that the page shows follows from this one object.

const link = new URLSearchParams(location.hash.slice(1));
const linkedFrame = Math.max(0, parseInt(link.get("frame")) || 0);

export const state = {
  status: { frames: 0, epoch: 0, diagnostics: [] },
  /** The frame that was asked for, which indexing may not have reached yet. */
  frame: linkedFrame,
  playing: false,
  live: !link.has("frame"),
  mode: link.get("mode") ?? "shaded",
  hide: [],
  isolate: [],
  camera: null,
  /** Null for the command line's choice. */
  samples: null,
  tab: "pick",
  /** What the side panels are about. */
  pixel: null,
  node: null,
  offset: null,
};

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const watcher of watchers) watcher();
}

/** Calls `act` whenever what `depends` returns has changed. */
export function watch(depends, act) {
  let before;
  watchers.push(() => {
    const now = JSON.stringify(depends());
    if (now !== before) {
      before = now;
      act();
    }
  });
}

export const lastFrame = () => Math.max(0, state.status.frames - 1);
export const isLive = () => state.live && state.status.is_following;
export const shownFrame = () => (isLive() ? lastFrame() : Math.min(state.frame, lastFrame()));

/** The part of every question that says which picture is meant. */
export function scene() {
  const { mode, hide, isolate, camera, samples } = state;
  return { epoch: state.status.epoch, frame: shownFrame(), samples, shot: { mode, hide, isolate, camera } };
}

// Browsers limit how often the address may change, so it waits for a quiet moment.
let linkTimer;
watch(
  () => [state.frame, state.mode, isLive()],
  () => {
    clearTimeout(linkTimer);
    const hash = `#${isLive() ? "" : `frame=${state.frame}&`}mode=${state.mode}`;
    linkTimer = setTimeout(() => history.replaceState(null, "", hash), 300);
  },
);
