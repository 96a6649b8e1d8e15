// Opening the page of a report from disk, as it is from a CI artifact.

import path from "node:path";
import { pathToFileURL } from "node:url";
import { lists, withPage } from "./browser.mjs";

export const pageOf = (folder) => pathToFileURL(path.join(folder, "index.html")).href;

/** Runs `drive(page)` on the report in a folder, with the network off. */
export const withReportIn = (folder, drive, options = {}) =>
  withPage(async (page) => {
    await page.goto(pageOf(folder));
    await page.waitForSelector("#subjects a");
    await drive(page);
  }, { offline: true, ...options });

export const ready = (page, frame) => page.waitForSelector(`#frame-box[data-ready="${frame}"]`);
export const values = (page, ...wanted) => lists(page, "#loupes samp", wanted);
