// Talking to the server.

const GONE = "The viewer has stopped. Run vpxm view again.";

async function exchange(path, options) {
  const response = await fetch(path, options).catch(() => Promise.reject(new Error(GONE)));
  const type = response.headers.get("Content-Type");
  if (type === "application/json") return response.json();
  if (type === "image/png") return response.blob();
  throw new Error(await response.text());
}

export const fetchStatus = () => exchange("status");

/** Resolves to an object, or to a blob for a picture. */
export const ask = (topic, question) =>
  exchange("ask", { method: "POST", body: JSON.stringify({ ask: topic, ...question }) });
