// The tabs at the side, and the way that each keeps up with the picture.

import { byId, fill, make, press, prose, remark } from "../../web/dom.js";
import { navigate, state, watch } from "../../web/state.js";
import { isMoving } from "./transport.js";

/** While frames arrive, a panel rests this many times as long as it worked, and leaves the server to the picture. */
const REST_RATIO = 4;
const MIN_REST_MS = 150;

const tabs = [...byId("tabs").children];
for (const tab of tabs) tab.onclick = () => navigate({ tab: tab.dataset.tab });

function showTab() {
  const hadFocus = document.activeElement.closest(".panel");
  for (const tab of tabs) {
    press(tab, tab.dataset.tab === state.tab);
    byId(`${tab.dataset.tab}-panel`).hidden = tab.dataset.tab !== state.tab;
  }
  if (hadFocus?.hidden) byId(`${state.tab}-panel`).focus({ preventScroll: true });
}
watch(() => state.tab, showTab);

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Fills `element` with what `build` makes of the scene on screen, whenever its tab shows and what `depends`
 * takes from that scene or the state has changed. `then` runs once the content is in place.
 */
export function keepFilled(tab, element, depends, build, then = () => {}) {
  const subject = () => state.tab === tab && JSON.stringify([state.shown && depends(state.shown), state.shown?.as_of, state.recoveries]);
  let [filledFor, isWorking] = [null, false];

  async function catchUp() {
    if (isWorking) return;
    isWorking = true;
    while (subject() && subject() !== filledFor) {
      element.ariaBusy = true;
      const [about, started] = [subject(), performance.now()];
      const content = state.shown ? await build(state.shown).catch((error) => make("p.bad", prose(error.message))) : remark("There is no frame to show yet.");
      const worked = performance.now() - started;
      // A button that is replaced between press and release is not clicked.
      while (isMoving() && element.matches(":active")) await sleep(MIN_REST_MS);
      filledFor = about;
      fill(element, content).ariaBusy = false;
      then();
      if (isMoving() || subject() !== filledFor) await sleep(Math.max(MIN_REST_MS, isMoving() ? worked * REST_RATIO : 0));
    }
    isWorking = false;
  }
  watch(subject, catchUp);
}
