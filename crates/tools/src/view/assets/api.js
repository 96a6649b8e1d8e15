// Talking to the server.

import { update } from "../../web/state.js";

const STATUS_TIMEOUT_MS = 10_000;
const NO_CONTENT = 204;

/** The server is gone, or has moved on to other frames. The next status will say which. */
export class OutOfTouch extends Error {}

/** A line of JSON, then the pixels of a picture of its `size`, then each of its `files`, which are a name and a size. */
function unpack(bytes) {
  let end = bytes.indexOf(10) + 1;
  const take = (count) => bytes.subarray(end, (end += count));
  const { size, files, ...caption } = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { caption, size, rgb: take(3 * size[0] * size[1]), files: files.map(([name, count]) => [name, take(count)]) };
}

async function exchange(path, options) {
  let response, bytes;
  try {
    response = await fetch(path, options);
    bytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    update({ isStopped: true, playing: false });
    throw new OutOfTouch("The viewer does not answer.");
  }
  if (response.status === NO_CONTENT) throw new OutOfTouch("The capture is being read again.");
  const type = response.headers.get("Content-Type");
  if (type === "application/octet-stream") return unpack(bytes);
  const text = new TextDecoder().decode(bytes);
  if (type === "application/json") return JSON.parse(text);
  throw new Error(text);
}

export const fetchStatus = () => exchange("status", { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });

export const ask = (topic, question) => exchange("ask", { method: "POST", body: JSON.stringify({ ask: topic, ...question }) });
