// Keeps asking the server about itself and the file, and says what the reader must know of them.

import { button, byId, counted, definitions, fill, make, prose, remark } from "../../web/dom.js";
import { defaults, navigate, state, update, watch } from "../../web/state.js";
import { fetchStatus } from "./api.js";
import { clearPicture } from "./screen.js";
import { isLive, withoutPicks } from "./session.js";

const POLL_MS = { live: 15, growing: 100, still: 300 };
const CLEARED = "Picks and filters were cleared.";

/** The notices that the reader has closed. They are still in the Capture tab. */
const dismissed = new Set();

/** What a new status means for the rest of the state. */
function consequences(before, status) {
  const afresh = (news, place = defaults("frame", "eye", "target", "up")) => {
    dismissed.clear();
    clearPicture();
    return { ...withoutPicks(), ...place, playing: false, news: `${news} ${CLEARED}` };
  };
  const isRestarted = before.run !== undefined && before.run !== status.run;
  if (state.capture !== null && state.capture !== status.name) return afresh(`This viewer now shows ${status.name}, not ${state.capture}.`);
  if (isRestarted && before.file?.stamp !== status.file?.stamp) {
    // A followed file that has only grown still has the frame.
    const hasGrown = (before.is_following || status.is_following) && status.file?.bytes > before.file?.bytes;
    return afresh("The viewer was restarted, and the file has changed.", hasGrown ? {} : undefined);
  }
  if (!isRestarted && before.restarts < status.restarts) return afresh("The file was truncated or replaced, so the viewer started over.");
  return isRestarted ? { news: null } : {};
}

async function poll() {
  // A failure has set `isStopped`.
  const status = await fetchStatus().catch(() => null);
  if (status) {
    const changes = consequences(state.status, status);
    const recoveries = state.recoveries + Number(state.isStopped);
    const sides = { expected: status.against ? "vpxm" : "", actual: status.against?.name };
    update({ ...changes, status, capture: status.name, isStopped: false, recoveries, sides, ignored: status.against?.ignored ?? [] });
  }
  const isGrowing = status && (status.is_following || !status.is_indexed);
  setTimeout(poll, POLL_MS[isGrowing ? (isLive() ? "live" : "growing") : "still"]);
}

/** What is wrong with the file. */
function fileProblems({ name, file, is_following, is_indexed, frames, problem, cut }) {
  const fates = {
    deleted: `${name} has been deleted or moved. ${is_following ? "If it comes back, the viewer will start over." : "These frames are those that it had."}`,
    changed: `${name} has changed since it was read. Run vpxm view again, with --follow to keep up with it.`,
  };
  const isEmpty = is_indexed && !is_following && !frames;
  return [file?.is_deleted ? fates.deleted : file?.is_changed && fates.changed, problem ?? (isEmpty && "The capture has no frames."), cut].filter(Boolean);
}

function notices() {
  const { status, shown, isStopped, news } = state;
  const picture = shown ? ` The picture is still frame ${shown.frame}.` : "";
  return {
    lasting: [
      isStopped && `The viewer has stopped, or does not answer. Run vpxm view again with --port ${location.port}, and this page will go on.${picture}`,
      !isStopped && status.profile_error && `${status.profile_error}\nThe last profile that could be read is still in force.`,
    ].filter(Boolean),
    closable: [news, ...fileProblems(status)].filter((text) => text && !dismissed.has(text)),
  };
}

function showNotices() {
  const { lasting, closable } = notices();
  const close = (text) => {
    dismissed.add(text);
    update({});
  };
  const notice = (text, control) => make("div.notice", make("span", { tabIndex: 0 }, prose(text)), control);
  fill(byId("notices"), lasting.map((text) => notice(text)), closable.map((text) => notice(text, button("small.last", "Close", () => close(text)))));
}

function progress({ frames, profile, decoder, bytes, bytes_indexed, is_indexed, is_following, problem, cut }) {
  const indexing = decoder ? "decoding" : `indexing, ${Math.floor((100 * bytes_indexed) / (bytes || 1))}%`;
  const ending = problem ? `, then ${decoder ? "an error" : "damage"}` : cut ? ", then cut short" : "";
  const reading = decoder ? "your decoder" : profile && `profile ${profile}`;
  // A decoder that has failed is not started again.
  const parts = [counted(frames, "frame") + ending, reading, !is_indexed && indexing, is_following && !(decoder && problem) && "following"];
  return [state.isStopped && "stopped", ...parts].filter(Boolean).join(" · ");
}

function showStatus() {
  const { status } = state;
  if (!status.name) return;
  document.title = `${status.name} · vpxm view`;
  byId("name").textContent = status.name;
  byId("progress").textContent = progress(status);
  byId("comparison").hidden = !status.against;
  const count = status.diagnostics.length;
  Object.assign(byId("diagnostics"), { hidden: !count, textContent: counted(count, "diagnostic") });
  const reading = status.decoder ? { Decoder: status.decoder } : { Size: counted(status.bytes, "byte"), Profile: status.profile };
  const rows = { Capture: status.name, ...reading, Frames: `${status.frames}`, "Frames a second": status.frame_rate, Against: status.against?.name, Tolerance: status.against?.tolerance };
  const problems = fileProblems({ ...status, cut: null });
  fill(
    byId("capture-panel"),
    make("dl", definitions(Object.entries(rows))),
    status.remark && [make("h2", "Inference"), make("p", prose(status.remark))],
    make("h2", "Diagnostics"),
    problems.map((line) => make("p.bad", prose(line))),
    status.diagnostics.map((line) => make("p", prose(line))),
    !problems.length && !count && remark("None."),
  );
}

byId("diagnostics").onclick = () => navigate({ tab: "capture" });
watch(() => [state.status, state.isStopped], showStatus);
// An alert is read out, and a selection in it lost, each time that its text is set.
watch(notices, showNotices);
poll();
