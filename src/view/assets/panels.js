// The tabs at the side, and the way that each keeps up with the state.

import { byId, fill, make, press } from "./dom.js";
import { state, update, watch } from "./state.js";

/** While frames or the camera change faster than this, a panel waits, and leaves the server to the picture. */
const SETTLE_MS = 90;

const tabs = [...byId("tabs").children];
for (const tab of tabs) tab.onclick = () => update({ tab: tab.dataset.tab });
watch(
  () => state.tab,
  () => {
    for (const tab of tabs) {
      press(tab, tab.dataset.tab === state.tab);
      byId(tab.dataset.tab).hidden = tab.dataset.tab !== state.tab;
    }
  },
);

export const remark = (text) => make("p.quiet", text);

/**
 * Fills `element` with what `build` resolves to, whenever its tab shows and `depends` has changed.
 * `then` runs once the content is in place.
 */
export function keepFilled(tab, element, depends, build, then = () => {}) {
  let [timer, latest] = [0, 0];
  watch(
    () => state.tab === tab && [depends(), state.status.frames > 0],
    () => {
      const turn = ++latest;
      clearTimeout(timer);
      if (state.tab !== tab) return;
      element.setAttribute("aria-busy", true);
      timer = setTimeout(async () => {
        const building = state.status.frames ? build() : remark("There are no frames yet.");
        const content = await Promise.resolve(building).catch((error) => make("p.bad", error.message));
        if (turn !== latest) return;
        fill(element, content).removeAttribute("aria-busy");
        then();
      }, SETTLE_MS);
    },
  );
}
