// Starts the parts of the page.

import "../../web/theme.js";
import "./fly.js";
import "./nodes.js";
import "./pick.js";
import "./records.js";
import "./status.js";
import { addViewControls } from "../../web/compare.js";
import { update } from "../../web/state.js";

addViewControls({ flip: "Z", swipe: "X", diff: "C" }, "expected");
update({});
