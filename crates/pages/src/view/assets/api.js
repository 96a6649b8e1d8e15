// Talking to the server.

import { update } from "../../web/state.js";

const STATUS_TIMEOUT_MS = 10_000;
const NO_CONTENT = 204;
const NEWLINE = 10;

/** The server is gone, or has moved on to other frames. The next status will say which. */
export class OutOfTouch extends Error {}

function lost() {
  update({ isStopped: true, playing: false });
  throw new OutOfTouch("The viewer does not answer.");
}

/** The response, if it is of this type. Any other holds a message. */
async function exchange(type, path, options) {
  const response = await fetch(path, options).catch(lost);
  if (response.status === NO_CONTENT) throw new OutOfTouch("The capture is being read again.");
  if (response.headers.get("Content-Type") !== type) throw new Error(await response.text().catch(lost));
  return response;
}

const json = async (path, options) => (await exchange("application/json", path, options)).json().catch(lost);
const posting = (topic, question) => ({ method: "POST", body: JSON.stringify({ ask: topic, ...question }) });

export const fetchStatus = () => json("status", { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });

export const ask = (topic, question) => json("ask", posting(topic, question));

/** Cuts a stream into parts. Each is a list of pieces, as joining them would cost more than receiving them. */
class Cutter {
  rest = new Uint8Array();

  constructor(reader) {
    this.reader = reader;
  }

  async hasMore() {
    if (this.rest?.length === 0) this.rest = (await this.reader.read().catch(lost)).value;
    return Boolean(this.rest);
  }

  async cut(lengthOf) {
    if (!(await this.hasMore())) lost();
    const piece = this.rest.subarray(0, lengthOf(this.rest));
    this.rest = this.rest.subarray(piece.length);
    return piece;
  }

  async bytes(count) {
    const pieces = [];
    for (let left = count; left > 0; left -= pieces.at(-1).length) pieces.push(await this.cut(() => left));
    return pieces;
  }

  async line() {
    const decoder = new TextDecoder();
    let text = "";
    while (!text.endsWith("\n")) text += decoder.decode(await this.cut((rest) => rest.indexOf(NEWLINE) + 1 || rest.length), { stream: true });
    return text;
  }
}

/**
 * Yields the scene's picture and, for a film, each later one when it is due. One comes as a line of JSON,
 * then the pixels of its `size`, then each of its `files`, which are a name and a size.
 */
export async function* fetchPictures(scene, isFilm) {
  const reader = (await exchange("application/octet-stream", isFilm ? "play" : "ask", posting("picture", scene))).body.getReader();
  const body = new Cutter(reader);
  try {
    while (await body.hasMore()) {
      const { frame, size, files, ...caption } = JSON.parse(await body.line());
      const [rgb, pngs] = [await body.bytes(3 * size[0] * size[1]), {}];
      for (const [name, count] of files) pngs[name] = new Uint8Array(await new Blob(await body.bytes(count)).arrayBuffer());
      yield { frame, caption, size, rgb, pngs };
    }
  } finally {
    // This tells the server to stop a film. It fails only if the stream has, which has been told already.
    reader.cancel().catch(() => {});
  }
}
