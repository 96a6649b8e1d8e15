// Starts the parts of the page, and keeps asking the server how far it has read.

import "./fly.js";
import "./nodes.js";
import "./pick.js";
import "./records.js";
import { fetchStatus } from "./api.js";
import { byId, counted, fill, make } from "./dom.js";
import { remark } from "./panels.js";
import { setProblem } from "./screen.js";
import { isLive, state, update, watch } from "./state.js";

function progress({ frames, profile, bytes, bytes_indexed, is_indexed, is_following }) {
  const indexing = !is_indexed && `indexing, ${Math.floor((100 * bytes_indexed) / (bytes || 1))}%`;
  const parts = [counted(frames, "frame"), profile && `profile ${profile}`, indexing, is_following && "following"];
  return parts.filter(Boolean).join(" · ");
}

function showStatus() {
  const { status } = state;
  document.title = `${status.name} · vpxm view`;
  byId("name").textContent = status.name;
  byId("progress").textContent = progress(status);
  const count = status.diagnostics.length;
  Object.assign(byId("diagnostics"), { hidden: !count, textContent: counted(count, "diagnostic") });
  const rows = { Capture: status.name, Size: counted(status.bytes, "byte"), Frames: status.frames, Profile: status.profile };
  fill(
    byId("capture"),
    make("dl", Object.entries(rows).map(([key, value]) => [make("dt", key), make("dd", value)])),
    status.remark && [make("h2", "Inference"), make("p", status.remark)],
    make("h2", "Diagnostics"),
    status.problem && make("p.bad", status.problem),
    status.diagnostics.map((line) => make("p", line)),
    !status.problem && !status.diagnostics.length && remark("None."),
  );
}

async function poll() {
  try {
    const status = await fetchStatus();
    const isEmpty = status.is_indexed && !status.is_following && !status.frames;
    setProblem("profile", status.profile_error && `${status.profile_error}\nThe last profile that could be read is still in force.`);
    setProblem("capture", status.problem ?? (isEmpty ? "The capture has no frames." : null));
    // Byte offsets mean nothing in a file that has started over.
    update(status.epoch === state.status.epoch ? { status } : { status, offset: null });
    const isChanging = status.is_following || !status.is_indexed;
    if (isChanging) setTimeout(poll, isLive() ? 15 : 100);
    else if (status.is_watching_profile) setTimeout(poll, 200);
  } catch (error) {
    setProblem("profile", null);
    setProblem("capture", error.message);
  }
}

byId("diagnostics").onclick = () => update({ tab: "capture" });
watch(() => state.status, showStatus);
poll();
