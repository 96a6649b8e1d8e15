// What the browser tests share: finding the programs, and a page that may not complain.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

/** The binary under test, from the VPXM environment variable. */
export function vpxmPath() {
  assert.ok(process.env.VPXM, "set VPXM to the path of the vpxm binary");
  return path.resolve(process.env.VPXM);
}

function chromiumPath() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const folders = process.env.PATH.split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert.ok(found, "put chromium on PATH, or set CHROMIUM to its path");
  return found;
}

/**
 * Runs `drive(page)` in headless Chromium, and fails if the console shows an error or a warning,
 * a script throws or a dialog opens. `options` are Playwright's for a browser context.
 */
export async function withPage(drive, options = {}) {
  const args = ["--disable-gpu", "--disable-quic"];
  const browser = await chromium.launch({ executablePath: chromiumPath(), args });
  try {
    const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
    const complaints = [];
    page.on("console", (message) => {
      if (["error", "warning"].includes(message.type())) complaints.push(message.text());
    });
    page.on("pageerror", (error) => complaints.push(String(error)));
    page.on("dialog", (dialog) => {
      complaints.push(`a dialog opened: ${dialog.message()}`);
      dialog.dismiss();
    });
    const result = await drive(page);
    assert.deepEqual(complaints, [], "the console must be clean");
    return result;
  } finally {
    await browser.close();
  }
}

/** Saves NAME.png in the folder that SCREENSHOTS names, if it is set. */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) {
    await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
  }
}
