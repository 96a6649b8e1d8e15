// Light or dark. This is the reader's preference, so it is stored and not put in the address.

import { byId } from "./dom.js";
import { onKey } from "./keys.js";

/** A page in a sandbox may not touch the storage. */
function preferences() {
  try {
    return localStorage;
  } catch {
    return {};
  }
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  preferences().theme = dataset.theme = isDark ? "light" : "dark";
}

document.documentElement.dataset.theme = preferences().theme ?? "";
byId("theme").onclick = toggleTheme;
onKey("t", toggleTheme);
